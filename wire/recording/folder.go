package recording

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// folder is a Writer's account of the segments that it no longer writes.
type folder struct {
	dir string
	// closed is oldest first, and size is their total.
	closed []closedSegment
	size   int64
	// serial is the number in the newest segment's name.
	serial int64
}

type closedSegment struct {
	path string
	size int64
}

// openFolder takes stock of dir, and removes what a crash left half written.
func openFolder(dir string) (*folder, error) {
	if err := os.MkdirAll(dir, 0o750); err != nil {
		return nil, err
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	f := &folder{dir: dir}
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		if strings.HasSuffix(path, extension+unfinished) {
			os.Remove(path)
		}
		stem, isSegment := strings.CutSuffix(entry.Name(), extension)
		serial, err := strconv.ParseInt(stem, 10, 64)
		if !isSegment || err != nil {
			continue
		}
		info, err := entry.Info()
		if err != nil {
			return nil, err
		}
		f.add(path, info.Size())
		f.serial = max(f.serial, serial)
	}
	return f, nil
}

// lastRound returns the last round of the newest segment that can be read, or 0.
func (f *folder) lastRound() int64 {
	for _, segment := range slices.Backward(f.closed) {
		if last, err := lastRound(segment.path); err == nil {
			return last.Round
		}
	}
	return 0
}

func (f *folder) nextPath() string {
	f.serial++
	return filepath.Join(f.dir, fmt.Sprintf("%08d%s", f.serial, extension))
}

func (f *folder) add(path string, size int64) {
	f.closed = append(f.closed, closedSegment{path, size})
	f.size += size
}

// trim removes the oldest segments until the rest fit in room bytes.
func (f *folder) trim(room int64) error {
	for len(f.closed) > 0 && f.size > room {
		oldest := f.closed[0]
		f.closed, f.size = f.closed[1:], f.size-oldest.size
		if err := os.Remove(oldest.path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}
