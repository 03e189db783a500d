package esub

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/myxce/xce/internal/config"
)

const (
	abortValue = 97
	// maxMessage bounds what a script says to the user, and maxModifyFile each file that it writes.
	maxMessage    = 4 << 10
	maxModifyFile = 4 << 20
	// lingering is how long a script's children may keep its output open after it has exited. They are then killed.
	lingering = 100 * time.Millisecond
	// draining is how long that output is read, which takes a while on a busy host, and for ever if a child has escaped.
	draining = time.Second

	parmFile, modifyFile, modifyEnvFile = "parameters", "modify", "modify-env"
)

// output is what a script leaves.
type output struct{ modify, modifyEnv, message string }

// execute runs a script in a folder of its own, which only the site's account can enter.
func execute(ctx context.Context, site *config.Config, s script, request *Request, parameters string) (out output, err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, site.Esub.Timeout, fmt.Errorf("it did not end within %s", site.Esub.Timeout))
	defer cancel()
	account, err := findAccount(ctx, site.Esub.User)
	if err != nil {
		return out, err
	}
	dir, err := os.MkdirTemp("", "xce-esub-")
	if err != nil {
		return out, err
	}
	defer os.RemoveAll(dir)
	if err := os.WriteFile(filepath.Join(dir, parmFile), []byte(parameters), 0o600); err != nil {
		return out, err
	}
	if account != nil {
		uid, gid := int(account.Uid), int(account.Gid)
		if err := errors.Join(os.Chown(filepath.Join(dir, parmFile), uid, gid), os.Chown(dir, uid, gid)); err != nil {
			return out, err
		}
	}

	// Through sh, a script needs no #! line, and a hung file server stops no thread of this process.
	cmd := exec.CommandContext(ctx, "/bin/sh", append([]string{"-c", `exec "$0" "$@"`, filepath.Join(site.Esub.Dir, s.file)}, s.args...)...)
	cmd.Dir, cmd.Env = dir, environment(site, request, dir)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Credential: account}
	if out.message, err = run(ctx, cmd); err != nil {
		return out, err
	}
	if out.modify, err = readResult(dir, modifyFile); err != nil {
		return out, err
	}
	out.modifyEnv, err = readResult(dir, modifyEnvFile)
	return out, err
}

// environment holds nothing of the user's, and nothing of this process's.
func environment(site *config.Config, r *Request, dir string) []string {
	env := []string{
		"PATH=/usr/local/bin:/usr/bin:/bin", "HOME=" + dir, "TMPDIR=" + dir,
		"LSB_SUB_PARM_FILE=" + filepath.Join(dir, parmFile),
		"LSB_SUB_MODIFY_FILE=" + filepath.Join(dir, modifyFile),
		"LSB_SUB_MODIFY_ENVFILE=" + filepath.Join(dir, modifyEnvFile),
		"LSB_SUB_ABORT_VALUE=" + strconv.Itoa(abortValue),
		"LSF_SERVERDIR=" + site.Esub.Dir, "LSF_UNIT_FOR_LIMITS=" + site.Sched.MemoryUnit,
		"USER=" + r.User, "LOGNAME=" + r.User, "LSFUSER=" + r.User, "LSB_SUB_USER=" + r.User, "LSB_SUB_HOST=" + r.Host,
		"XCE_UID=" + strconv.Itoa(r.UID), "XCE_OWNER=" + r.Owner,
	}
	if r.DryRun {
		env = append(env, "XCE_DRY_RUN=Y")
	}
	if r.JobID != 0 {
		return append(env, "LSF_INVOKE_CMD=bmod", "LSB_JOBID="+strconv.FormatInt(r.JobID, 10))
	}
	return append(env, "LSF_INVOKE_CMD=bsub")
}

// run returns what the script has said on stderr, and leaves none of its processes.
func run(ctx context.Context, cmd *exec.Cmd) (message string, err error) {
	var stdout, stderr head
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = &stdout, &stderr, draining
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	if err := cmd.Start(); err != nil {
		return "", err
	}
	ended := make(chan error, 1)
	go func() {
		awaitExit(cmd.Process.Pid)
		killRest := func() { _ = cmd.Cancel() } // as a rule there are none left
		overdue := time.AfterFunc(lingering, killRest)
		err := cmd.Wait()
		overdue.Stop()
		killRest()
		ended <- err
	}()
	select {
	case err = <-ended:
	case <-ctx.Done(): // a process that waits for a file server may outlast SIGKILL
	}
	if ctx.Err() != nil {
		return "", context.Cause(ctx)
	}
	said := cmp.Or(stderr.String(), stdout.String())
	switch {
	case cmd.ProcessState.Success():
		return stderr.String(), nil
	case cmd.ProcessState.ExitCode() == abortValue:
		return "", errors.New(cmp.Or(said, "it gave no reason"))
	}
	return "", errors.New(strings.TrimSuffix(fmt.Sprintf("it failed (%v): %s", err, said), ": "))
}

// awaitExit leaves the process for Wait to collect.
func awaitExit(pid int) {
	for errors.Is(unix.Waitid(unix.P_PID, pid, new(unix.Siginfo), unix.WEXITED|unix.WNOWAIT, nil), unix.EINTR) {
	}
}

// head keeps the start of what is written to it.
type head []byte

func (h *head) Write(data []byte) (int, error) {
	*h = append(*h, data[:min(len(data), maxMessage-len(*h))]...)
	return len(data), nil
}

func (h head) String() string { return strings.TrimSpace(strings.ToValidUTF8(string(h), "?")) }

// readResult returns nothing for a file that is not there. It follows no link, since this process may be root.
func readResult(dir, name string) (string, error) {
	f, err := os.OpenFile(filepath.Join(dir, name), os.O_RDONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0)
	if errors.Is(err, fs.ErrNotExist) {
		return "", nil
	}
	if err != nil {
		return "", err
	}
	defer f.Close()
	if info, err := f.Stat(); err != nil || !info.Mode().IsRegular() || info.Size() > maxModifyFile {
		return "", fmt.Errorf("its file %q must be a plain one of at most %d MB", name, maxModifyFile>>20)
	}
	data, err := io.ReadAll(io.LimitReader(f, maxModifyFile))
	return string(data), err
}
