package raftlog

import (
	"bytes"
	"encoding/binary"
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"sync"

	"github.com/myxce/xce/internal/statefile"
	"github.com/myxce/xce/wire"
)

// A log that has been cut short looks like one whose last write was torn. These two files tell them apart.
const (
	// closedName exists while the log is closed in good order, and holds the last index.
	closedName = "closed"
	// syncedName exists while it is not, and holds an index up to which the log is on disk. A rise in that is not
	// synced itself, so after a power cut it may be too low, or unreadable.
	syncedName = "synced"
)

// readEnd returns an index that the log must reach, and whether it was closed there.
func readEnd(dir string) (index uint64, wasClosed bool) {
	text, _ := os.ReadFile(filepath.Join(dir, closedName))
	if index, err := strconv.ParseUint(string(text), 10, 64); err == nil {
		return index, true
	}
	frame, _ := os.ReadFile(filepath.Join(dir, syncedName))
	if payload, err := wire.ReadFrame(bytes.NewReader(frame), len(frame)); err == nil && len(payload) == 8 {
		return binary.LittleEndian.Uint64(payload), false
	}
	return 0, false
}

// endFile is the file of syncedName. Goroutines may share it.
type endFile struct {
	path string
	mu   sync.Mutex
	// file is nil if it could not be made, as on a full disk.
	file *os.File
}

// raise needs no error: an index that is too low only vouches for less.
func (e *endFile) raise(index uint64) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.file == nil {
		e.file, _ = os.OpenFile(e.path, os.O_WRONLY|os.O_CREATE, privateFile)
	}
	frame, _ := wire.AppendFrame(nil, binary.LittleEndian.AppendUint64(nil, index))
	_, _ = e.file.WriteAt(frame, 0)
}

// remove must come before the log is cut back at its end.
func (e *endFile) remove() error {
	e.close()
	return errors.Join(os.RemoveAll(e.path), statefile.SyncDir(filepath.Dir(e.path)))
}

func (e *endFile) close() {
	e.mu.Lock()
	defer e.mu.Unlock()
	_ = e.file.Close()
	e.file = nil
}
