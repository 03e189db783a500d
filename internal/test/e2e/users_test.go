package e2e

import (
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/myxce/xce/internal/test/clustertest"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

// account is an unprivileged user. Its id is in no user database, so nothing has to be removed afterwards.
type account uint32

const ann, bob account = 62001, 62002

func needRoot(t *testing.T) {
	t.Helper()
	if os.Geteuid() != 0 {
		t.Skip("acting as other users needs root")
	}
}

func (a account) runs(cmd *exec.Cmd) *exec.Cmd {
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	cmd.SysProcAttr.Credential = &syscall.Credential{Uid: uint32(a), Gid: uint32(a), Groups: []uint32{uint32(a) + 100}}
	return cmd
}

// shell runs a line as the user, with the commands of the cluster that dir serves on its PATH.
func (a account) shell(t *testing.T, c *clustertest.Cluster, dir, line string) clustertest.Output {
	t.Helper()
	cmd := exec.CommandContext(c.Context(), "/bin/sh", "-c", line)
	bin := clustertest.TempDir(t)
	for _, name := range []string{"xce", "bsub", "bjobs", "bpeek"} {
		must(t, os.Symlink(clustertest.Binary(t, "xce"), filepath.Join(bin, name)))
	}
	cmd.Dir, cmd.Env = c.WorkDir, []string{"PATH=" + bin + ":/usr/bin:/bin", "XCE_DIR=" + dir}
	return clustertest.Run(t, a.runs(cmd))
}

func submitted(t *testing.T, out clustertest.Output) (ref sched.JobRef) {
	t.Helper()
	wantExit(t, out, 0)
	_, err := fmt.Sscanf(out.Stdout, "Job <%d>", &ref.ID)
	must(t, err)
	return ref
}

func TestUsersAreKeptApart(t *testing.T) {
	needRoot(t)
	c, address := startListening(t, slots(4))
	remote := joinRemotely(t, c, "remote", address, token(t, c))
	for name, dir := range map[string]string{"controller": c.Dir, "worker": remote.Dir} {
		gate := clustertest.NewGate(t)
		job := submitted(t, ann.shell(t, c, dir, fmt.Sprintf(
			`umask 077; HIDDEN=hunter2 xce submit -o %[1]s.out 'id -u; id -G; umask; echo $HIDDEN-swordfish; echo $$ >%[1]s.pid; '"%[2]s"`,
			name, gate.Command())))
		awaitPID(t, c.WorkDir, name+".pid")
		id := strconv.FormatInt(job.ID, 10)
		wantText(t, ann.shell(t, c, dir, "bpeek "+id).Stdout, "62001\n62001 62101\n0077\nhunter2-swordfish\n")
		wantText(t, ann.shell(t, c, dir, "bjobs -env "+id).Stdout, "HIDDEN=hunter2\n")

		for _, line := range []string{"xce kill " + id, "xce stop " + id, "xce requeue " + id, "bpeek " + id, "bjobs -env " + id, "bjobs -script " + id, "xce host close remote", "xce reload", "cat " + name + ".out"} {
			if out := bob.shell(t, c, dir, line); out.Code == 0 {
				t.Errorf("another user could run %q through the %s: %s", line, name, out.Stdout)
			}
		}
		seen := bob.shell(t, c, dir, "bjobs -l "+id+"; bjobs -w -u all; bjobs -o all "+id+"; xce jobs --json "+id)
		if !strings.Contains(seen.Stdout, "RUN") || strings.Contains(seen.Stdout, "swordfish") || strings.Contains(seen.Stdout, "hunter2") {
			t.Errorf("another user sees through the %s:\n%s", name, seen.Stdout)
		}
		wantExit(t, ann.shell(t, c, dir, "xce kill "+id), 0)
		if ended := c.AwaitState(job, wire.Exited); ended.ExitReason != "TERM_OWNER" {
			t.Errorf("the job ended with %q", ended.ExitReason)
		}

		roots := writeFile(t, c.WorkDir, name+".root", "kept\n")
		for _, option := range []string{"-o", "-oo", "-eo"} {
			job := submitted(t, bob.shell(t, c, dir, "xce submit "+option+" "+roots+" echo spoilt"))
			wantText(t, c.AwaitState(job, wire.Exited).ExitMessage, roots, "permission denied")
		}
		if text := c.ReadFile(name + ".root"); text != "kept\n" {
			t.Errorf("root's file holds %q", text)
		}
		wantClosedToOthers(t, dir)
	}
	wantText(t, account(0).shell(t, c, remote.Dir, "xce submit true").Stderr, "allow_remote_root")
}

func wantClosedToOthers(t *testing.T, dir string) {
	t.Helper()
	must(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		switch info, err := entry.Info(); {
		case err != nil:
		case info.IsDir() && info.Mode()&0o001 == 0:
			return filepath.SkipDir
		case info.Mode().IsRegular() && info.Mode()&0o006 != 0:
			t.Errorf("%s has the mode %v", path, info.Mode())
		}
		return nil
	}))
}

func TestUnprivilegedWorkerServesOnlyItsUser(t *testing.T) {
	needRoot(t)
	c, address := startListening(t, "")
	dir := clustertest.TempDir(t)
	must(t, os.Chown(dir, int(ann), int(ann)))
	worker := ann.runs(clustertest.Command(t, "xce-worker", "--join", address, "--token", token(t, c), "--name", "anns", "--dir", dir, "--kill-on-exit"))
	must(t, worker.Start())
	defer func() {
		must(t, worker.Process.Signal(syscall.SIGTERM))
		must(t, worker.Wait())
	}()
	c.AwaitHost("anns", "ok")

	c.AwaitState(submitted(t, ann.shell(t, c, dir, "xce submit true")), wire.Done)
	wantText(t, bob.shell(t, c, dir, "xce jobs").Stderr, "only its own user")
	job := submitted(t, bob.shell(t, c, c.Dir, "xce submit true"))
	wantText(t, c.AwaitState(job, wire.Exited).ExitMessage, "does not run as root")
}
