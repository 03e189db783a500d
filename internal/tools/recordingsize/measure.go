// Package recordingsize tells what the bytes of a recording were spent on.
package recordingsize

import (
	"errors"
	"io"
	"os"
	"slices"
	"time"

	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire/recording"
)

// Sizes add up to the size of a recording's segments.
type Sizes struct{ Checkpoints, LoadReports, Rounds int64 }

// Measure splits a recording's size. All of a segment is one compressed stream, so it writes copies in a
// temporary folder with parts left out, and takes the differences.
func Measure(path string) (Sizes, error) {
	total, totalErr := size(path)
	whole, wholeErr := sizeOfCopy(path, func(*recording.Round) bool { return true })
	bare, bareErr := sizeOfCopy(path, func(*recording.Round) bool { return false })
	unloaded, unloadedErr := sizeOfCopy(path, dropLoadReports)
	loads := max(whole-unloaded, 0)
	return Sizes{Checkpoints: bare, LoadReports: loads, Rounds: total - bare - loads}, errors.Join(totalErr, wholeErr, bareErr, unloadedErr)
}

// dropLoadReports removes them from a round, and reports whether the round has any other purpose.
func dropLoadReports(r *recording.Round) bool {
	before := len(r.Input.Changes)
	r.Input.Changes = slices.DeleteFunc(r.Input.Changes, func(c sched.Change) bool {
		_, isLoad := c.(sched.Load)
		return isLoad
	})
	return before == 0 || len(r.Input.Changes)+len(r.Outcome.Decisions) > 0
}

func size(path string) (total int64, err error) {
	r, err := recording.Open(path)
	if err != nil {
		return 0, err
	}
	defer r.Close()
	for _, segment := range r.Segments() {
		info, err := os.Stat(segment.Path)
		if err != nil {
			return 0, err
		}
		total += info.Size()
	}
	return total, nil
}

func sizeOfCopy(path string, keep func(*recording.Round) bool) (int64, error) {
	dir, err := os.MkdirTemp("", "xce-recording")
	if err != nil {
		return 0, err
	}
	defer os.RemoveAll(dir)
	r, err := recording.Open(path)
	if err != nil {
		return 0, err
	}
	defer r.Close()
	w, err := recording.NewWriter(dir, recording.Options{MaxBytes: 1 << 62})
	if err != nil {
		return 0, err
	}
	if err := errors.Join(copyEntries(w, r, keep), w.Close()); err != nil {
		return 0, err
	}
	return size(dir)
}

// copyEntries ends a frame as often, in recorded time, as a live Writer does.
func copyEntries(w *recording.Writer, r *recording.Reader, keep func(*recording.Round) bool) error {
	const frameInterval = 20 * time.Millisecond
	for flushed := int64(0); ; {
		entry, err := r.Next()
		switch entry := entry.(type) {
		case *recording.Checkpoint:
			w.Checkpoint(entry.Checkpoint)
		case *recording.Round:
			if !keep(entry) {
				continue
			}
			if w.Record(entry.Input, entry.Outcome); time.Duration(entry.Input.Now-flushed) >= frameInterval {
				flushed, err = entry.Input.Now, w.Flush()
			}
		}
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}
