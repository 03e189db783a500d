package store

import (
	"bufio"
	"bytes"
	"fmt"
	"io"
	"sync"
	"sync/atomic"

	"github.com/hashicorp/raft"

	"github.com/myxce/xce/internal/server/archive"
	"github.com/myxce/xce/internal/server/state"
	"github.com/myxce/xce/sched"
)

// Observer hears the effects of each log entry, in order, before the entry's callers are answered.
// It may read the store, and call the methods that do not wait. Nothing else is applied until it returns.
type Observer func(state.Effects)

// machine is the state as raft drives it.
type machine struct {
	archive *archive.Archive
	// halt stops the store for good. Skipping an entry would make this controller differ from its peers.
	halt func(error)

	published atomic.Pointer[state.View]
	expected  atomic.Pointer[expectedEntry]
	// applied is the latest command's index. raft's own also counts entries that only wait here for their turn.
	applied atomic.Uint64
	// logBytes is the size of the entries since the latest snapshot, and snapshotBytes the size of that.
	logBytes, snapshotBytes atomic.Int64

	// telling is held from the publication of an entry's view until the observer has heard its effects.
	telling sync.Mutex

	mu       sync.Mutex
	state    *state.State
	observer Observer
	halted   error
}

func newMachine(ended *archive.Archive, halt func(error)) *machine {
	m := &machine{archive: ended, halt: halt}
	m.replace(state.New(ended))
	return m
}

func (m *machine) replace(s *state.State) {
	m.state = s
	m.published.Store(s.Freeze())
}

func (m *machine) observe(start func(*state.View, state.Heard) (Observer, error)) (err error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.observer, err = start(m.published.Load(), m.state.Lead())
	return err
}

func (m *machine) stopObserving() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.observer = nil
	m.state.StepDown()
}

func (m *machine) receipt(key state.Key) (job int64, ok bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.state.Receipt(key)
}

// swept returns the latest view, and which of a sweep's next targets are carried out in it.
func (m *machine) swept(w *state.Sweep) (*state.View, map[sched.JobRef]bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.published.Load(), m.state.Swept(w)
}

// An expected entry is decoded while the disk writes it.
type expectedEntry struct {
	data   []byte
	decode func() (state.Entry, error)
}

// expect returns the work on an entry that can be done before it is applied.
func (m *machine) expect(data []byte) (work func()) {
	decode := sync.OnceValues(func() (state.Entry, error) { return state.DecodeEntry(data) })
	m.expected.Store(&expectedEntry{data, decode})
	return func() { _, _ = decode() }
}

func (m *machine) decode(data []byte) (state.Entry, error) {
	if e := m.expected.Swap(nil); e != nil && bytes.Equal(e.data, data) {
		return e.decode()
	}
	return state.DecodeEntry(data)
}

// Apply returns a []result, or nil for an entry that it did not apply.
func (m *machine) Apply(l *raft.Log) any {
	m.mu.Lock()
	defer m.mu.Unlock()
	defer m.applied.Store(l.Index)
	e, err := m.decode(l.Data)
	if err != nil && m.halted == nil {
		m.halted = fmt.Errorf("cannot read log entry %d: %w", l.Index, err)
		m.halt(m.halted)
	}
	if m.halted != nil || e.Term != l.Term {
		return nil
	}
	m.logBytes.Add(int64(len(l.Data)))
	results, effects := m.state.Apply(e)
	view := m.state.Freeze()
	m.telling.Lock()
	defer m.telling.Unlock()
	m.published.Store(view)
	if m.observer != nil && len(effects) > 0 {
		m.observer(effects)
	}
	return results
}

func (m *machine) Snapshot() (raft.FSMSnapshot, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	return &snapshot{machine: m, view: m.published.Load(), logBytes: m.logBytes.Load()}, m.halted
}

func (m *machine) Restore(source io.ReadCloser) error {
	counted := &byteCounter{}
	r := bufio.NewReader(io.TeeReader(source, counted))
	s, err := state.Read(r, m.archive)
	stateBytes, imported := counted.n, false
	for err == nil {
		if _, end := r.Peek(1); end != nil {
			break
		}
		imported, err = true, m.archive.Import(r)
	}
	if err != nil {
		return err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	m.replace(s)
	m.snapshotBytes.Store(stateBytes)
	// An archive that came from a peer counts as log, so that a plain snapshot soon replaces this one.
	m.logBytes.Store(counted.n - stateBytes)
	if imported {
		return m.archive.Imported()
	}
	return nil
}

// minLogBytes is the least log that is worth a snapshot.
const minLogBytes = 32 << 20

// wantsSnapshot waits for the log to outweigh the last snapshot, so the work of snapshots stays linear.
func (m *machine) wantsSnapshot(least int64) bool {
	return m.logBytes.Load() > max(least, m.snapshotBytes.Load())
}

type snapshot struct {
	machine  *machine
	view     *state.View
	logBytes int64
}

func (s *snapshot) Persist(sink raft.SnapshotSink) error {
	// The log is about to go, and with it the only other copy of the jobs that have ended.
	if err := s.machine.archive.Flush(); err != nil {
		return err
	}
	counted := &byteCounter{}
	if err := s.view.WriteSnapshot(io.MultiWriter(sink, counted)); err != nil {
		return err
	}
	s.machine.logBytes.Add(-s.logBytes)
	s.machine.snapshotBytes.Store(counted.n)
	return nil
}

func (*snapshot) Release() {}

type byteCounter struct{ n int64 }

func (c *byteCounter) Write(p []byte) (int, error) {
	c.n += int64(len(p))
	return len(p), nil
}
