package raftlog

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	walfs "github.com/hashicorp/raft-wal/fs"
	"github.com/hashicorp/raft-wal/types"

	"github.com/myxce/xce/internal/statefile"
)

const (
	privateFile = 0o600
	privateDir  = 0o700
)

// logFiles makes the log's segments private, and lets them grow as they are written.
type logFiles struct {
	walfs.FS
	disk  statefile.Disk
	fault func(operation string) error
}

func (f *logFiles) injected(operation string) error {
	if f.fault == nil {
		return nil
	}
	return f.fault(operation)
}

func (f *logFiles) Create(dir, name string, _ uint64) (types.WritableFile, error) {
	if err := f.injected("create"); err != nil {
		return nil, err
	}
	return f.open(dir, name, os.O_CREATE|os.O_EXCL)
}

func (f *logFiles) OpenWriter(dir, name string) (types.WritableFile, error) {
	return f.open(dir, name, 0)
}

func (f *logFiles) open(dir, name string, flags int) (types.WritableFile, error) {
	file, err := f.disk.Open(filepath.Join(dir, name), os.O_RDWR|flags, privateFile)
	if err != nil {
		return nil, err
	}
	if err := statefile.SyncDir(dir); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return &logFile{File: file, files: f}, nil
}

// A logFile takes back a write that fails, so that a request that was refused does not turn up after a restart.
// The log syncs after each write.
type logFile struct {
	statefile.File
	files *logFiles
	// written is where the latest write began.
	written int64
}

func (f *logFile) WriteAt(p []byte, offset int64) (int, error) {
	f.written = offset
	n, err := f.File.WriteAt(p, offset)
	return n, f.undoIf(errors.Join(err, f.files.injected("write")))
}

func (f *logFile) Sync() error { return f.undoIf(errors.Join(f.File.Sync(), f.files.injected("sync"))) }

func (f *logFile) undoIf(err error) error {
	if err != nil && f.Truncate(f.written) == nil {
		_ = f.File.Sync() // the first error is the one to report
	}
	return err
}

// makePrivate closes to others what a library created in dir with its own modes.
func makePrivate(dir string) error {
	return filepath.WalkDir(dir, func(path string, d fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case d.IsDir():
			return os.Chmod(path, privateDir)
		}
		return os.Chmod(path, privateFile)
	})
}
