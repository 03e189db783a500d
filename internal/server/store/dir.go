package store

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/myxce/xce/internal/server/state"
	"github.com/myxce/xce/internal/statefile"
	"github.com/myxce/xce/internal/version"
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

const identityFormat = "XCE state, format version %d\ncontroller %s\n"

// identity is the file that names the controller, and that keeps a release which is too old out of the directory.
type identity struct {
	path, id string
	format   int
}

// loadIdentity checks the format of a state directory, or makes a new one.
func loadIdentity(stateDir string) (*identity, error) {
	i := &identity{path: filepath.Join(stateDir, identityName)}
	text, err := os.ReadFile(i.path)
	if errors.Is(err, fs.ErrNotExist) {
		return newIdentity(stateDir)
	} else if err != nil {
		return nil, err
	}
	_, malformed := fmt.Sscanf(string(text), identityFormat, &i.format, &i.id)
	if err := state.CheckVersion(i.format); err != nil {
		return nil, fmt.Errorf("%s: %w", stateDir, err)
	}
	if malformed != nil {
		return nil, fmt.Errorf("%s is damaged: %w", i.path, malformed)
	}
	return i, os.Chmod(stateDir, privateDir)
}

func newIdentity(stateDir string) (*identity, error) {
	i := &identity{path: filepath.Join(stateDir, identityName), id: strings.ToLower(rand.Text()[:12])}
	if _, err := os.Stat(filepath.Join(stateDir, logName)); err == nil {
		return nil, fmt.Errorf("%s is missing", i.path)
	}
	if err := os.MkdirAll(stateDir, privateDir); err != nil {
		return nil, err
	}
	if err := i.raise(version.First); err != nil {
		return nil, err
	}
	return i, statefile.SyncDir(filepath.Dir(stateDir))
}

// raise brings the file's format version up to a feature level.
func (i *identity) raise(level version.Level) error {
	if i.format >= int(level) {
		return nil
	}
	err := statefile.Write(i.path, fmt.Appendf(nil, identityFormat, level, i.id))
	if err == nil {
		i.format = int(level)
	}
	return err
}
