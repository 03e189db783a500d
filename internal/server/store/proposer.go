package store

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"github.com/hashicorp/raft"

	"github.com/myxce/xce/internal/server/state"
	"github.com/myxce/xce/internal/version"
	"github.com/myxce/xce/wire"
)

const (
	// entryBytes is the size at which an entry takes no more requests.
	entryBytes = 1 << 20
	// maxRequestBytes keeps an entry within what the log can hold.
	maxRequestBytes = 48 << 20
)

var errNotLeading = wire.ErrUnavailable.Errorf("this controller does not lead the cluster")

// A proposal is an encoded request on its way to the log.
type proposal struct {
	data []byte
	// A patient proposal waits for a failing disk to heal, where any other is refused.
	patient bool
	answer  func(state.Result)
}

// A proposer is one spell of leadership. It has one entry in flight at a time, so that all the requests that arrive
// during one fsync share the next.
type proposer struct {
	term uint64
	// level returns the feature level, which is the format version of an entry.
	level func() version.Level
	now   func() time.Time
	wake  chan struct{}

	mu              sync.Mutex
	queue, inFlight []proposal
	over            bool
}

// Lead waits until this controller leads and has applied the whole log. It then calls start, while nothing is
// applied, and passes the effects of all later entries to the Observer that start returns. It returns nil
// once leadership is lost, and otherwise the error of start, of ctx or of a state that cannot be read.
//
// Changes are accepted from the call of start until Lead returns. start itself must not wait for one.
func (s *Store) Lead(ctx context.Context, start func(*state.View) (Observer, error)) error {
	number, err := s.awaitLeadership(ctx)
	if err != nil {
		return err
	}
	t := &proposer{term: number, level: s.featureLevel, now: s.rig.now, wake: make(chan struct{}, 1)}
	s.proposer.Store(t)
	defer t.end()
	defer s.machine.stopObserving()
	err = s.machine.observe(func(v *state.View, heard state.Heard) (Observer, error) {
		s.heard = heard
		return start(v)
	})
	if err != nil {
		return err
	}
	go t.run(s.commit)
	for err == nil && s.raft.State() == raft.Leader && s.raft.CurrentTerm() == number {
		err = s.await(ctx, s.raft.LeaderCh())
	}
	return err
}

func (s *Store) awaitLeadership(ctx context.Context) (term uint64, err error) {
	for {
		if term = s.raft.CurrentTerm(); s.raft.State() == raft.Leader {
			var behind error
			caughtUp := make(chan bool)
			go func() {
				defer close(caughtUp)
				if behind = s.raft.Barrier(0).Error(); behind == nil {
					behind = s.advertise()
				}
			}()
			if err := s.await(ctx, caughtUp); err != nil {
				return 0, err
			}
			if behind == nil {
				return term, context.Cause(s.alive)
			}
		} else if err := s.await(ctx, s.raft.LeaderCh()); err != nil {
			return 0, err
		}
	}
}

func (s *Store) await(ctx context.Context, signal <-chan bool) error {
	select {
	case <-signal:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	case <-s.alive.Done():
		return context.Cause(s.alive)
	}
}

// sendAndWait waits until a request has been applied or refused.
func (s *Store) sendAndWait(ctx context.Context, r state.Request) (res state.Result) {
	answered := make(chan state.Result, 1)
	s.send(r, proposal{answer: func(res state.Result) { answered <- res }})
	select {
	case res = <-answered:
	case <-ctx.Done():
		return state.Result{Err: ctx.Err()}
	}
	if errors.Is(res.Err, wire.ErrStorage) {
		// The retry of a request that was carried out must not be told that it was refused.
		if id, ok := s.machine.receipt(r.Key); ok {
			return state.Result{Job: id}
		}
	}
	return res
}

// enqueue does not wait. If leadership is lost first, the command is dropped, and the next leader learns the
// same from its own scheduler or from the agents.
func (s *Store) enqueue(c state.Command, applied func()) {
	s.send(state.Request{Command: c}, proposal{patient: true, answer: func(res state.Result) {
		if res.Err == nil && applied != nil {
			applied()
		}
	}})
}

func (s *Store) send(r state.Request, p proposal) {
	encode := state.EncodeRequest
	if r.IsBulky() && s.featureLevel() >= version.Second {
		encode = state.EncodeZipped
	}
	var err error
	if p.data, err = encode(r); err != nil || len(p.data) > maxRequestBytes {
		p.answer(state.Result{Err: wire.ErrLimit.Errorf("the request is larger than the limit of %d MiB", maxRequestBytes>>20)})
	} else if t := s.proposer.Load(); t == nil || !t.add(p) {
		p.answer(state.Result{Err: errNotLeading})
	}
}

func (t *proposer) add(p proposal) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.over {
		return false
	}
	t.queue = append(t.queue, p)
	select {
	case t.wake <- struct{}{}:
	default:
	}
	return true
}

// commit returns the results of an entry, or nil if its fate is unknown.
func (s *Store) commit(entry []byte) (results []state.Result) {
	ahead := s.machine.expect(entry)
	future := s.raft.Apply(entry, 0)
	go ahead()
	if future.Error() == nil {
		results, _ = future.Response().([]state.Result)
	}
	return results
}

func (t *proposer) run(commit func(entry []byte) []state.Result) {
	for range t.wake {
		for entry := t.nextEntry(); entry != nil; entry = t.nextEntry() {
			t.answer(commit(entry))
		}
	}
}

// nextEntry moves the head of the queue into flight, and returns its entry, or nil if the queue is empty.
func (t *proposer) nextEntry() []byte {
	t.mu.Lock()
	defer t.mu.Unlock()
	n := 0
	for size := 0; n < len(t.queue) && size < entryBytes; n++ {
		size += len(t.queue[n].data)
	}
	if n == 0 {
		return nil
	}
	t.inFlight = slices.Clone(t.queue[:n])
	t.queue = slices.Delete(t.queue, 0, n)
	return t.encodeInFlight()
}

func (t *proposer) encodeInFlight() []byte {
	requests := make([][]byte, len(t.inFlight))
	for i, p := range t.inFlight {
		requests[i] = p.data
	}
	return state.EncodeEntry(t.level(), t.term, t.now().UnixNano(), requests)
}

// answer answers the proposals in flight.
func (t *proposer) answer(results []state.Result) {
	t.mu.Lock()
	flight := t.inFlight
	t.inFlight = nil
	t.mu.Unlock()
	for i, p := range flight {
		if i < len(results) {
			p.answer(results[i])
		} else {
			p.answer(state.Result{Err: errNotLeading})
		}
	}
}

// refuse turns down the proposals that will not wait for the disk, and takes those in flight out of their
// entry, which is among the unwritten ones. That is sound only while no peer can have seen the entry.
func (t *proposer) refuse(err error, unwritten []*raft.Log) {
	t.mu.Lock()
	defer t.mu.Unlock()
	refused := func(p proposal) bool {
		if !p.patient {
			p.answer(state.Result{Err: err})
		}
		return !p.patient
	}
	t.queue = slices.DeleteFunc(t.queue, refused)
	for _, l := range unwritten {
		if l.Type == raft.LogCommand && !t.over {
			t.inFlight = slices.DeleteFunc(t.inFlight, refused)
			l.Data = t.encodeInFlight()
		}
	}
}

func (t *proposer) end() {
	t.mu.Lock()
	unanswered := append(t.inFlight, t.queue...)
	t.over, t.inFlight, t.queue = true, nil, nil
	close(t.wake)
	t.mu.Unlock()
	for _, p := range unanswered {
		p.answer(state.Result{Err: errNotLeading})
	}
}
