package store

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"github.com/myxce/xce/internal/statefile"
)

const (
	privateFile = 0o600
	privateDir  = 0o700
)

// The names in the cluster's directory, and in its state directory.
const (
	lockName  = "controller.lock"
	stateName = "state"

	identityName = "identity"
	logName      = "log"
	archiveName  = "archive.db"
)

// ErrLocked is wrapped by the error about a directory that another controller uses.
var ErrLocked = errors.New("another controller is running")

// lockDir holds the directory until the file is closed or the process ends.
func lockDir(dir string) (*os.File, error) {
	// Users must be able to reach the socket that lies beside the state.
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, err
	}
	path := filepath.Join(dir, lockName)
	f, err := statefile.Lock(path)
	if errors.Is(err, statefile.ErrLocked) {
		holder, _ := os.ReadFile(path)
		if pid, err := strconv.Atoi(strings.TrimSpace(string(holder))); err == nil {
			return nil, fmt.Errorf("%w in %s, as process %d", ErrLocked, dir, pid)
		}
		return nil, fmt.Errorf("%w in %s", ErrLocked, dir)
	} else if err != nil {
		return nil, err
	}
	// The process id only improves a message, so a full disk may do without it.
	_, _ = f.WriteAt(fmt.Appendf(nil, "%-10d\n", os.Getpid()), 0)
	return f, nil
}

// shareDir keeps a controller out of the directory, as lockDir does, but writes nothing. The file is nil if none has run there.
func shareDir(dir string) (*os.File, error) {
	f, err := os.Open(filepath.Join(dir, lockName))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	if err = syscall.Flock(int(f.Fd()), syscall.LOCK_SH|syscall.LOCK_NB); errors.Is(err, syscall.EWOULDBLOCK) {
		err = fmt.Errorf("%w in %s: stop it first", ErrLocked, dir)
	}
	if err != nil {
		return nil, errors.Join(err, f.Close())
	}
	return f, nil
}

// stateIn returns the state directory of a controller that has run.
func stateIn(dir string) (string, error) {
	stateDir := filepath.Join(dir, stateName)
	_, err := os.Stat(stateDir)
	if errors.Is(err, fs.ErrNotExist) {
		err = fmt.Errorf("no controller has kept its state in %s", dir)
	}
	return stateDir, err
}
