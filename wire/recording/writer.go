package recording

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"sync"
	"time"

	"github.com/myxce/xce/sched"
)

const (
	defaultMaxBytes = 1 << 30
	// maxBacklog is how many rounds, changes and decisions may wait for the disk.
	maxBacklog = 1 << 20
	// batchDelay is the least time between writes, so that busy rounds share a frame.
	batchDelay = 20 * time.Millisecond
	// After a failure the Writer waits before it asks for a checkpoint, twice as long each time.
	firstRetry, longestRetry = 50 * time.Millisecond, 30 * time.Second
)

var errBacklog = errors.New("the disk did not keep up")

// Logger receives a Writer's messages. A *slog.Logger is one.
type Logger interface {
	Debug(msg string, args ...any)
	Info(msg string, args ...any)
	Warn(msg string, args ...any)
	Error(msg string, args ...any)
}

// Options adjust a Writer. The zero value is ready to use.
type Options struct {
	// MaxBytes caps the folder: the oldest segments are removed, though never the one being written.
	// 0 means 1 GiB.
	MaxBytes int64
	// Logger hears of failures.
	Logger Logger
	// Create makes a segment's file, and may wrap it. The file is synced if it has a Sync method.
	Create func(path string) (io.WriteCloser, error)
}

// Writer records rounds in a folder. It is the Recorder of package sched/driver.
//
// No method but Flush and Close waits for the disk. If the disk fails or falls far behind, the Writer drops
// rounds, asks for a checkpoint, and marks the gap in the segment that follows.
type Writer struct {
	opts Options
	// wake says that there is work, and hurry that someone waits for it.
	wake, hurry, done chan struct{}

	mu      sync.Mutex
	queue   []task
	backlog int
	round   int64
	// want means that a checkpoint is needed from retryAt on, and asked that Record has said so.
	want, asked bool
	retryAt     time.Time
	// overflowed means that rounds are dropped until the next checkpoint.
	overflowed, closed bool

	// The rest belongs to the goroutine that writes.
	folder  *folder
	segment *segmentWriter
	// safe is the last round in a closed segment, and failure why later ones are missing.
	safe       int64
	failure    error
	retryDelay time.Duration
}

// task is a checkpoint, a request to flush, a loss, or else a round.
type task struct {
	checkpoint *Checkpoint
	flushed    chan<- error
	loss       error
	in         sched.Input
	out        sched.Outcome
}

// NewWriter returns a Writer that adds segments to dir, numbering its rounds on from those already there.
// Only one Writer may use a folder at a time. It writes nothing before the first call of Checkpoint.
func NewWriter(dir string, opts Options) (*Writer, error) {
	if opts.MaxBytes < 0 {
		return nil, fmt.Errorf("recording: the size cap, %d, is negative", opts.MaxBytes)
	}
	opts.MaxBytes = cmp.Or(opts.MaxBytes, defaultMaxBytes)
	if opts.Logger == nil {
		opts.Logger = slog.New(slog.DiscardHandler)
	}
	if opts.Create == nil {
		opts.Create = createFile
	}
	folder, err := openFolder(dir)
	if err != nil {
		return nil, fmt.Errorf("recording: %w", err)
	}
	last := folder.lastRound()
	w := &Writer{
		opts: opts, folder: folder, round: last, safe: last, want: true,
		wake: make(chan struct{}, 1), hurry: make(chan struct{}, 1), done: make(chan struct{}),
	}
	go w.run()
	return w, nil
}

func createFile(path string) (io.WriteCloser, error) {
	return os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o640)
}

// Checkpoint starts a new segment. Unless Record has just asked for it, it is marked as a restart.
// Another goroutine ranges over cp.Changes later.
func (w *Writer) Checkpoint(cp sched.Checkpoint) {
	if cp.Changes == nil {
		cp.Changes = func(func(sched.Change) bool) {}
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.enqueue(task{checkpoint: &Checkpoint{Checkpoint: cp, Round: w.round, Continues: w.asked}})
	w.want, w.asked, w.overflowed = false, false, false
}

// Record adds a round, and keeps its arguments. If the result is true, call Checkpoint before the next round.
func (w *Writer) Record(in sched.Input, out sched.Outcome) (wantCheckpoint bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.round++
	switch {
	case w.overflowed:
	case w.backlog > maxBacklog:
		w.overflowed = true
		w.enqueue(task{loss: errBacklog})
	default:
		w.backlog += 1 + len(in.Changes) + len(out.Decisions)
		w.enqueue(task{in: in, out: out})
	}
	w.asked = w.want && !w.closed && !time.Now().Before(w.retryAt)
	return w.asked
}

func (w *Writer) enqueue(t task) {
	if !w.closed {
		w.queue = append(w.queue, t)
		signal(w.wake)
	}
}

func signal(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// Flush waits until a Reader can see all that was recorded so far.
// It returns the failure, if the Writer has not yet recovered from one.
func (w *Writer) Flush() error {
	flushed := make(chan error, 1)
	w.mu.Lock()
	w.enqueue(task{flushed: flushed})
	w.mu.Unlock()
	signal(w.hurry)
	select {
	case err := <-flushed:
		return err
	case <-w.done:
		return w.failure
	}
}

// Close is Flush, and then syncs the segment and stops the Writer. Later rounds are ignored.
func (w *Writer) Close() error {
	w.mu.Lock()
	w.closed = true
	w.mu.Unlock()
	signal(w.wake)
	signal(w.hurry)
	<-w.done
	return w.failure
}

func (w *Writer) run() {
	defer close(w.done)
	for range w.wake {
		w.mu.Lock()
		tasks, closed := w.queue, w.closed
		w.queue, w.backlog = nil, 0
		w.mu.Unlock()
		for i := range tasks {
			w.perform(&tasks[i])
		}
		w.flush()
		if closed {
			w.fail(w.closeSegment())
			return
		}
		select {
		case <-time.After(batchDelay):
		case <-w.hurry:
		}
	}
}

func (w *Writer) perform(t *task) {
	switch {
	case t.checkpoint != nil:
		w.flush()
		w.fail(w.closeSegment())
		w.fail(w.startSegment(t.checkpoint))
	case t.flushed != nil:
		w.flush()
		t.flushed <- w.failure
	case t.loss != nil:
		w.flush()
		w.fail(t.loss)
	case w.segment != nil:
		w.fail(w.segment.addRound(t.in, t.out))
	}
}

func (w *Writer) startSegment(cp *Checkpoint) (err error) {
	h := header{Round: cp.Round, Now: cp.Now, Zone: cp.Zone, Digest: cp.Digest, Lost: cp.Round - w.safe}
	h.Continues = cp.Continues && h.Lost == 0
	if h.Lost > 0 {
		h.Cause = cmp.Or(w.failure, errors.New("there was no checkpoint yet")).Error()
	}
	if w.segment, err = createSegment(w.folder.nextPath(), w.opts.Create, h, cp.Changes); err != nil {
		return err
	}
	if w.failure != nil {
		w.opts.Logger.Info("recording has resumed", "rounds_lost", h.Lost)
	}
	w.failure = nil
	w.wantCheckpoint(false, 0)
	return nil
}

func (w *Writer) flush() {
	if w.segment == nil {
		return
	}
	before := w.segment.stored.Round
	if err := w.segment.flush(); err != nil {
		w.fail(err)
		return
	}
	if w.segment.stored.Round > before {
		w.retryDelay = 0
	}
	if err := w.folder.trim(w.opts.MaxBytes - w.segment.size); err != nil {
		w.opts.Logger.Warn("cannot remove an old segment of the recording", "error", err)
	}
	if !w.segment.replaced && w.segment.full(w.opts.MaxBytes) {
		w.segment.replaced = true
		w.wantCheckpoint(true, 0)
	}
}

func (w *Writer) closeSegment() error {
	s := w.segment
	if s == nil {
		return nil
	}
	w.segment, w.safe = nil, s.stored.Round
	w.folder.add(s.path, s.size)
	return s.close()
}

// fail gives up the segment if err is not nil. Rounds are then dropped until the next checkpoint.
func (w *Writer) fail(err error) {
	if err == nil {
		return
	}
	_ = w.closeSegment() // err says more than any error that follows from it
	if w.failure == nil {
		w.opts.Logger.Error("recording has failed; scheduling goes on, and the recording will have a gap", "error", err)
		w.failure = err
	}
	w.retryDelay = min(max(2*w.retryDelay, firstRetry), longestRetry)
	w.wantCheckpoint(true, w.retryDelay)
}

func (w *Writer) wantCheckpoint(want bool, after time.Duration) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.want, w.retryAt = want, time.Now().Add(after)
}
