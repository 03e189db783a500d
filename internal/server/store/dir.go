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

// loadIdentity checks the format of a state directory, or makes a new one, and returns the controller's id.
func loadIdentity(stateDir string) (string, error) {
	path := filepath.Join(stateDir, identityName)
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return newIdentity(stateDir)
	} else if err != nil {
		return "", err
	}
	var version int
	var id string
	_, malformed := fmt.Sscanf(string(text), identityFormat, &version, &id)
	if err := state.CheckVersion(version); err != nil {
		return "", fmt.Errorf("%s: %w", stateDir, err)
	}
	if malformed != nil {
		return "", fmt.Errorf("%s is damaged: %w", path, malformed)
	}
	return id, os.Chmod(stateDir, privateDir)
}

func newIdentity(stateDir string) (string, error) {
	path := filepath.Join(stateDir, identityName)
	if _, err := os.Stat(filepath.Join(stateDir, logName)); err == nil {
		return "", fmt.Errorf("%s is missing", path)
	}
	if err := os.MkdirAll(stateDir, privateDir); err != nil {
		return "", err
	}
	id := strings.ToLower(rand.Text()[:12])
	if err := statefile.Write(path, fmt.Appendf(nil, identityFormat, state.FormatVersion, id)); err != nil {
		return "", err
	}
	return id, statefile.SyncDir(filepath.Dir(stateDir))
}
