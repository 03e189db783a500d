package recording

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Mark is a place in a recording: just after a round, at a time in Unix nanoseconds.
type Mark struct{ Round, Now int64 }

// Segment describes one file of a recording. Its Mark is that of its checkpoint.
type Segment struct {
	Path string
	Mark
}

// Reader streams the entries of a recording, holding one at a time. It is not safe for concurrent use.
type Reader struct {
	segments []Segment
	last     Mark
	// next is the segment to open when open ends.
	next int
	open *segmentReader
	// round is the last round read or passed over, or -1 before the first checkpoint.
	round int64
	// queued follows a Gap.
	queued *Checkpoint
	err    error
}

// Open opens a segment, a folder of segments, or a state directory with such a folder named "recording".
// The Reader sees the segments that exist now.
func Open(path string) (*Reader, error) {
	paths, err := segmentPaths(path)
	if err != nil {
		return nil, err
	}
	r := &Reader{round: -1}
	for _, path := range paths {
		frames, err := openFrames(path)
		if errors.Is(err, fs.ErrNotExist) {
			continue // the size cap has just removed it
		} else if err != nil {
			return nil, err
		}
		frames.file.Close()
		r.segments = append(r.segments, Segment{path, frames.last})
	}
	if len(r.segments) == 0 {
		return nil, fmt.Errorf("%s: %w: the folder has no %s segments", path, ErrNotRecording, extension)
	}
	slices.SortStableFunc(r.segments, func(a, b Segment) int { return cmp.Compare(a.Round, b.Round) })
	if r.last, err = lastRound(r.segments[len(r.segments)-1].Path); err != nil {
		return nil, err
	}
	return r, nil
}

func segmentPaths(path string) ([]string, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, fmt.Errorf("%s: %w", path, errors.Unwrap(err))
	case info.Mode().IsRegular():
		return []string{path}, nil
	case !info.IsDir():
		return nil, fmt.Errorf("%s: %w: it is neither a file nor a folder", path, ErrNotRecording)
	}
	entries, err := os.ReadDir(path)
	var paths []string
	for _, entry := range entries {
		if entry.IsDir() && entry.Name() == "recording" {
			return segmentPaths(filepath.Join(path, entry.Name()))
		}
		// Archives made on macOS carry a hidden twin of each file.
		if strings.HasSuffix(entry.Name(), extension) && !strings.HasPrefix(entry.Name(), ".") {
			paths = append(paths, filepath.Join(path, entry.Name()))
		}
	}
	return paths, err
}

// Segments returns the segments, oldest first. There is at least one.
func (r *Reader) Segments() []Segment { return slices.Clone(r.segments) }

// End returns where the recording ended when it was opened.
func (r *Reader) End() Mark { return r.last }

// Next returns the next entry, or io.EOF. Each Round has a Checkpoint somewhere before it.
// Damage is a *DamageError. After any error, Next returns it again until the next seek.
func (r *Reader) Next() (entry Entry, err error) {
	for entry == nil && r.err == nil {
		switch {
		case r.queued != nil:
			entry, r.queued = r.queued, nil
		case r.open != nil:
			entry, r.err = r.nextRound()
		default:
			entry, r.err = r.nextSegment()
		}
	}
	return entry, r.err
}

func (r *Reader) nextRound() (Entry, error) {
	round, err := r.open.nextRound()
	if err != nil {
		return r.endSegment(err)
	}
	r.round = round.Number
	return round, nil
}

// endSegment closes the open segment, whose reading ended with err.
func (r *Reader) endSegment(err error) (Entry, error) {
	frames := r.open.frames
	r.closeSegment()
	switch {
	case errors.Is(err, errTorn) && r.round < 0:
		return nil, frames.damage(errors.New("the file ends within its checkpoint"))
	case errors.Is(err, errTorn):
		return &Torn{Path: frames.path, Offset: frames.start}, nil
	case errors.Is(err, io.EOF):
		return nil, nil
	}
	return nil, err
}

func (r *Reader) nextSegment() (_ Entry, err error) {
	if r.next == len(r.segments) {
		return nil, io.EOF
	}
	path := r.segments[r.next].Path
	r.next++
	r.open, err = openSegment(path)
	if errors.Is(err, fs.ErrNotExist) && r.next < len(r.segments) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	h := r.open.frames.header
	if h.Round < r.round {
		return nil, fmt.Errorf("%s: starts at round %d, but the segment before it ran to round %d: is it a copy, or from another recording?",
			path, h.Round+1, r.round)
	}
	checkpoint, err := r.open.checkpoint()
	if err != nil {
		return r.endSegment(err)
	}
	gap := gapBefore(h, r.round)
	r.round = h.Round
	if gap == nil {
		return checkpoint, nil
	}
	checkpoint.Continues = false
	r.queued = checkpoint
	return gap, nil
}

// gapBefore returns the gap between the last round read, or -1, and the segment with header h, if there is one.
func gapBefore(h header, read int64) *Gap {
	if read < 0 {
		read = h.Round - h.Lost
	}
	switch {
	case read == h.Round:
		return nil
	case read < h.Round-h.Lost:
		return &Gap{First: read + 1, Last: h.Round, Cause: "a segment was removed or cut short"}
	}
	return &Gap{First: read + 1, Last: h.Round, Cause: "the recorder failed: " + h.Cause}
}

// SeekCheckpoint moves to the start of the segment that holds a round, or that would if the round were recorded.
// It returns that segment.
func (r *Reader) SeekCheckpoint(round int64) Segment {
	r.closeSegment()
	after, _ := slices.BinarySearchFunc(r.segments, round, func(s Segment, round int64) int { return cmp.Compare(s.Round, round) })
	r.next, r.round, r.queued, r.err = max(after-1, 0), -1, nil, nil
	return r.segments[r.next]
}

// SeekAfter moves to the entry that follows a round. It is for a caller that has kept the state after that round.
func (r *Reader) SeekAfter(round int64) error {
	segment := r.SeekCheckpoint(round)
	r.next++
	r.round = round
	if r.open, r.err = openSegment(segment.Path); r.err == nil {
		r.err = r.open.skipThrough(round)
	}
	if round <= segment.Round || isEnd(r.err) {
		r.err = fmt.Errorf("round %d is not in the recording", round)
	}
	return r.err
}

func (r *Reader) closeSegment() {
	if r.open != nil {
		_ = r.open.close() // it was only read
		r.open = nil
	}
}

// Close releases the open file.
func (r *Reader) Close() error {
	r.closeSegment()
	r.queued, r.err = nil, fs.ErrClosed
	return nil
}
