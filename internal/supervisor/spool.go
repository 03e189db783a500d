//go:build linux

package supervisor

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"

	"github.com/myxce/xce/internal/jobfile"
)

const (
	spoolPrefix = "xce-spool-"
	// sharedPrefix starts the name of a host file that serves every job with that many slots here and none elsewhere.
	sharedPrefix = "slots-"
)

// spool holds the scripts and host files of running jobs. It is in the temporary directory, because
// users may have no way into the worker's own.
type spool struct {
	// created is told of each new directory.
	created func(dir string) error
	serial  atomic.Int64

	mu  sync.Mutex
	dir string
}

// write returns the paths of the job's host file and, if it needs one, of its script.
func (s *spool) write(job jobfile.Job) (hostFile, script string, err error) {
	if hostFile, err = s.writeHostFile(job); err != nil {
		return "", "", fmt.Errorf("cannot write the job's host file: %w", err)
	}
	if text := job.ScriptText(); text != "" {
		script = s.name(filepath.Dir(hostFile), job, ".script")
		if err := writeFile(script, text, 0o500, job.User.UID); err != nil {
			return hostFile, script, fmt.Errorf("cannot write the job's script: %w", err)
		}
	}
	return hostFile, script, nil
}

func (s *spool) name(dir string, job jobfile.Job, extension string) string {
	return fmt.Sprintf("%s/%d.%d%s", dir, job.Attempt.Job.ID, s.serial.Add(1), extension)
}

func (s *spool) writeHostFile(job jobfile.Job) (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if err := s.ensureDir(); err != nil {
		return "", err
	}
	path := s.dir + "/" + sharedPrefix + strconv.Itoa(job.Slots())
	if len(job.Allocation.Hosts) != 1 {
		path = s.name(s.dir, job, ".hosts")
	} else if syscall.Access(path, 0) == nil {
		return path, nil
	}
	return path, writeFile(path, job.HostList("\n"), 0o444, ownUID)
}

// ensureDir makes a new directory if a cleaner of temporary files has removed the last.
func (s *spool) ensureDir() error {
	if isOwnDir(s.dir) {
		return nil
	}
	dir, err := os.MkdirTemp("", spoolPrefix)
	if err != nil {
		return err
	}
	s.dir = dir
	return errors.Join(os.Chmod(dir, 0o711), s.created(dir))
}

func isOwnDir(path string) bool {
	var stat syscall.Stat_t
	return syscall.Lstat(path, &stat) == nil && stat.Mode&syscall.S_IFMT == syscall.S_IFDIR && int(stat.Uid) == ownUID
}

func writeFile(path, text string, mode fs.FileMode, owner int) error {
	// Package os would spend several system calls on offering the file to the poller.
	fd, err := syscall.Open(path, syscall.O_WRONLY|syscall.O_CREAT|syscall.O_EXCL|syscall.O_CLOEXEC, uint32(mode))
	if err != nil {
		return &os.PathError{Op: "create", Path: path, Err: err}
	}
	file := os.NewFile(uintptr(fd), path)
	if err = errors.Join(file.Chmod(mode), file.Chown(owner, -1)); err == nil {
		_, err = file.WriteString(text)
	}
	if err = errors.Join(err, file.Close()); err != nil {
		os.Remove(path)
	}
	return err
}

func (s *spool) discard(paths ...string) {
	for _, path := range paths {
		if path != "" && !strings.HasPrefix(filepath.Base(path), sharedPrefix) && isOwnDir(filepath.Dir(path)) {
			_ = syscall.Unlink(path) // the directory goes when the supervisor does
		}
	}
}

func (s *spool) remove() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return removeSpool(s.dir)
}

func removeSpool(dir string) error {
	if !isOwnDir(dir) {
		return nil
	}
	return os.RemoveAll(dir)
}
