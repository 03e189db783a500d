package bsub

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/myxce/xce/wire"
)

// Inherit gives the job this process's directory, environment and umask, and settles the paths that depend on them.
func (r *Request) Inherit() error {
	here, err := r.settleDir()
	if err != nil {
		return err
	}
	r.SubmitDir = here
	r.Env = r.env.apply(os.Environ())
	r.heedReportVariable()
	r.keepCommands()
	r.Umask = umask
	r.settleFiles()
	return nil
}

func (r *Request) settleFiles() {
	r.Stdin = expandHome(r.Stdin)
	r.Stdout, r.Stderr = r.outputFile(r.Stdout, "%J.out"), r.outputFile(r.Stderr, "%J.err")
	r.warnOfMissingDirs()
}

// settleDir makes the job's directories absolute, and returns this process's.
func (r *Request) settleDir() (here string, err error) {
	here, err = os.Getwd()
	if err != nil {
		return "", fmt.Errorf("finding the working directory: %w", err)
	}
	if strings.Contains(r.Dir, "%U") {
		me, err := user.Current()
		if err != nil {
			return "", fmt.Errorf("finding the user's name for the %%U of -cwd: %w", err)
		}
		r.Dir = strings.ReplaceAll(r.Dir, "%U", me.Username)
	}
	r.Dir = absolute(r.Dir, here)
	if r.Options != nil && r.Options.OutputDir != "" {
		r.options().OutputDir = absolute(r.Options.OutputDir, here)
	}
	return here, nil
}

// warnOfMissingDirs speaks up now, because a job that cannot open its output has nowhere to say so.
// It is no error, since the job's host may have the directory, or an earlier job may make it.
func (r *Request) warnOfMissingDirs() {
	dirs := []string{r.Dir}
	for _, file := range []string{r.Stdout, r.Stderr} {
		dir := filepath.Dir(absolute(file, r.Dir))
		willBeMade := r.Options != nil && strings.HasPrefix(r.Options.OutputDir+"/", dir+"/")
		if file != "" && !willBeMade && (filepath.IsAbs(file) || exists(r.Dir)) {
			dirs = append(dirs, dir)
		}
	}
	for _, dir := range slices.Compact(dirs) {
		perJob := strings.Contains(dir, "%J") || strings.Contains(dir, "%I")
		if _, err := os.Stat(dir); errors.Is(err, os.ErrNotExist) && !perJob {
			r.Warnings = append(r.Warnings, fmt.Sprintf("the directory %s does not exist, and the job will fail without it", dir))
		}
	}
}

// outputFile puts a file called name in path if that is a directory.
func (r *Request) outputFile(path, name string) string {
	if path = expandHome(path); path == "" {
		return ""
	}
	if info, err := os.Stat(absolute(path, r.Dir)); strings.HasSuffix(path, "/") || err == nil && info.IsDir() {
		return filepath.Join(path, name)
	}
	return path
}

func absolute(path, base string) string {
	if path = expandHome(path); filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(base, path)
}

// expandHome does for a directive what the shell does for a command line.
func expandHome(path string) string {
	if home := os.Getenv("HOME"); home != "" && (path == "~" || strings.HasPrefix(path, "~/")) {
		return home + path[1:]
	}
	return path
}

// umask is read before any goroutine runs, because the system call must set the mask to read it.
var umask = func() int {
	mask := syscall.Umask(0o077)
	syscall.Umask(mask)
	return cmp.Or(mask, wire.EmptyUmask)
}()
