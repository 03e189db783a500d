package statefile

import (
	"io"
	"io/fs"
	"os"
)

// Disk is the way to the files that a daemon keeps changing. A simulated one can fill up, stall, and lose what was not synced.
type Disk interface {
	// Open is as os.OpenFile, for a file that will be written.
	Open(path string, flags int, mode fs.FileMode) (File, error)
	// Ready is asked before a write that does not go through a File, and may fail in its place.
	Ready(path string) error
}

// File is an open file of a Disk.
type File interface {
	io.WriteCloser
	io.WriterAt
	io.ReaderAt
	Truncate(size int64) error
	Sync() error
}

// OrReal returns the machine's own disk in place of nil.
func OrReal(d Disk) Disk {
	if d == nil {
		return realDisk{}
	}
	return d
}

type realDisk struct{}

func (realDisk) Open(path string, flags int, mode fs.FileMode) (File, error) {
	file, err := os.OpenFile(path, flags, mode)
	if err != nil {
		return nil, err
	}
	return file, nil
}

func (realDisk) Ready(string) error { return nil }
