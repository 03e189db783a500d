//go:build linux

package supervisor

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"syscall"

	"github.com/myxce/xce/internal/host/jobfile"
)

const spoolName = "the temporary directory"

// spool holds the scripts and host files of running jobs. It is in the temporary directory, because users may
// have no way into the worker's own. Jobs of one user share equal files, so an array writes its script once.
type spool struct {
	// created is told of each new directory.
	created func(dir string) error

	mu      sync.Mutex
	dir     string
	serial  int
	files   map[contents]*spooled
	removed bool
}

type contents struct {
	text  string
	owner int
	mode  fs.FileMode
}

type spooled struct {
	contents
	path  string
	users int
}

// spoolFiles writes the job's host file and, if it needs one, its script.
func (f *files) spoolFiles(s *spool) (err error) {
	take := func(kind string, c contents) string {
		if c.text == "" || err != nil {
			return ""
		}
		file, cause := s.take(kind, c)
		if cause != nil {
			err = HostFault{Cause: fmt.Errorf("cannot write the job's %s file: %w", kind, cause)}
			return ""
		}
		f.spooled = append(f.spooled, file)
		return file.path
	}
	f.hostFile = take("hosts", hostFile(f.job))
	f.scriptFile = take("script", scriptFile(f.job))
	return err
}

func hostFile(j jobfile.Job) contents   { return contents{j.HostList("\n"), ownUID, 0o444} }
func scriptFile(j jobfile.Job) contents { return contents{j.ScriptText(), j.User.UID, 0o500} }

func newSpool(created func(dir string) error) *spool {
	return &spool{created: created, files: map[contents]*spooled{}}
}

// restore counts an adopted job among the users of its files.
func (s *spool) restore(j *job) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for path, c := range map[string]contents{j.Setting.HostFile: hostFile(j.Job), j.Setting.ScriptFile: scriptFile(j.Job)} {
		if filepath.Dir(path) != s.dir {
			continue
		}
		if s.files[c] == nil {
			s.files[c] = &spooled{contents: c, path: path}
		}
		s.files[c].users++
		j.spooled = append(j.spooled, s.files[c])
	}
}

func (s *spool) take(kind string, c contents) (*spooled, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.removed {
		return nil, fs.ErrClosed
	}
	if err := s.ensureDir(); err != nil {
		return nil, err
	}
	file := s.files[c]
	if file == nil || syscall.Access(file.path, 0) != nil {
		err := fs.ErrExist
		for errors.Is(err, fs.ErrExist) { // an earlier supervisor's files may be here
			s.serial++
			file = &spooled{contents: c, path: s.dir + "/" + kind + "." + strconv.Itoa(s.serial)}
			err = file.write()
		}
		if err != nil {
			return nil, err
		}
		s.files[c] = file
	}
	file.users++
	return file, nil
}

// ensureDir makes a new directory if a cleaner of temporary files has removed the last.
func (s *spool) ensureDir() error {
	if isOwnDir(s.dir) {
		return nil
	}
	dir, err := os.MkdirTemp("", "xce-spool-")
	if err != nil {
		return err
	}
	s.dir, s.files = dir, map[contents]*spooled{}
	return errors.Join(os.Chmod(dir, 0o711), s.created(dir))
}

func isOwnDir(path string) bool {
	var stat syscall.Stat_t
	return syscall.Lstat(path, &stat) == nil && stat.Mode&syscall.S_IFMT == syscall.S_IFDIR && int(stat.Uid) == ownUID
}

func (f *spooled) write() error {
	file, err := os.OpenFile(f.path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, f.mode)
	if err != nil {
		return err
	}
	_, err = file.WriteString(f.text)
	if err = errors.Join(err, file.Chmod(f.mode), file.Chown(f.owner, -1), file.Close()); err != nil {
		os.Remove(f.path)
	}
	return err
}

func (s *spool) release(files []*spooled) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, file := range files {
		file.users--
		if file.users > 0 || s.files[file.contents] != file {
			continue
		}
		delete(s.files, file.contents)
		if isOwnDir(s.dir) {
			_ = syscall.Unlink(file.path) // the directory goes when the supervisor does
		}
	}
}

func (s *spool) remove() error {
	return within(stuckPatience, spoolName, func() error {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.removed = true
		return removeSpool(s.dir)
	})
}

func removeSpool(dir string) error {
	return within(stuckPatience, spoolName, func() error {
		if !isOwnDir(dir) {
			return nil
		}
		return os.RemoveAll(dir)
	})
}
