package store

import (
	"context"
	"errors"
	"iter"
	"slices"
	"strconv"
	"time"

	"github.com/myxce/xce/internal/proto/codec"
	"github.com/myxce/xce/internal/proto/pki"
	"github.com/myxce/xce/internal/server/state"
	"github.com/myxce/xce/internal/version"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

// Long lists are split over commands of at most this many items.
const (
	decisionsPerCommand = 1000
	revivalsPerCommand  = 1000
)

// prepared applies the command that prepare makes from the latest view, and starts over if it is overtaken.
func (s *Store) prepared(ctx context.Context, key state.Key, prepare func(*state.View) (state.Command, error)) (int64, error) {
	for {
		c, err := prepare(s.View())
		if err != nil {
			return 0, err
		}
		if res := s.propose(ctx, state.Request{Key: key, Command: c}); !errors.Is(res.Err, state.ErrStale) {
			return res.Job, res.Err
		}
	}
}

// Submit stores a job as state.View.PrepareSubmit has it, and returns its id. key is as in state.Caller.
func (s *Store) Submit(ctx context.Context, key string, spec state.Spec, maxPending int) (int64, error) {
	return s.prepared(ctx, state.KeyOf(key, spec.User.Name, sched.JobRef{}), func(v *state.View) (state.Command, error) {
		return v.PrepareSubmit(spec, maxPending, time.Now())
	})
}

// Submitted returns the job that an earlier Submit with this key stored.
func (s *Store) Submitted(key, user string) (id int64, ok bool) {
	return s.machine.receipt(state.KeyOf(key, user, sched.JobRef{}))
}

// Modify changes a job as state.View.PrepareModify has it. edit is called again if the job changes meanwhile.
func (s *Store) Modify(ctx context.Context, by state.Caller, id int64, edit func(*state.Edit) error) error {
	_, err := s.prepared(ctx, state.KeyOf(by.Key, by.User, sched.JobRef{ID: id}), func(v *state.View) (state.Command, error) {
		return v.PrepareModify(by, id, time.Now(), edit)
	})
	return err
}

// Refresh queues what a job's next attempts get from resolve, if that differs, and does not wait.
// Call it just before queueing what may requeue the job.
func (s *Store) Refresh(id int64, resolve state.Resolver) {
	if c := s.View().PrepareRefresh(id, time.Now(), resolve); c != nil {
		s.enqueue(c, nil)
	}
}

// Act takes every verb but Signal. Index 0 of an array means each element; for Requeue, each one that is
// active, or all of them if the whole array has ended. Top and Bottom move a whole array. A job that is
// requeued after its end goes through resolve, unless that is nil.
func (s *Store) Act(ctx context.Context, by state.Caller, ref sched.JobRef, action wire.Action, resolve state.Resolver) error {
	indices, err := s.View().Targets(by, ref)
	if err != nil {
		return err
	}
	if action.Verb == wire.Requeue && s.carriedOut(revivalKey(by, ref, 0)) {
		return s.revive(ctx, by, ref, indices, action.Hold, resolve) // An earlier try may have been cut short.
	}
	c := state.Act{Job: ref, Action: action, User: by.User, Admin: by.Admin}
	err = s.propose(ctx, state.Request{Key: state.KeyOf(by.Key, by.User, ref), Command: c}).Err
	// An earlier try that was still on its way to the disk may have revived the job meanwhile.
	if action.Verb == wire.Requeue && (errors.Is(err, wire.ErrEnded) || s.carriedOut(revivalKey(by, ref, 0))) {
		return s.revive(ctx, by, ref, indices, action.Hold, resolve)
	}
	return err
}

func (s *Store) carriedOut(key state.Key) bool {
	_, ok := s.machine.receipt(key)
	return ok
}

// revivalKey is for one of the commands over which a requeue of ended elements is split.
func revivalKey(by state.Caller, ref sched.JobRef, part int) state.Key {
	if by.Key == "" {
		return state.Key{}
	}
	return state.KeyOf(strconv.Itoa(part)+" of "+by.Key, by.User, ref)
}

func (s *Store) revive(ctx context.Context, by state.Caller, ref sched.JobRef, indices iter.Seq[int], hold bool, resolve state.Resolver) error {
	for i, part := range slices.Collect(slices.Chunk(slices.Collect(indices), revivalsPerCommand)) {
		key := revivalKey(by, ref, i)
		if s.carriedOut(key) {
			continue
		}
		s.reviving.Lock()
		_, err := s.prepared(ctx, key, func(v *state.View) (state.Command, error) {
			return v.PrepareRevive(by, ref.ID, part, hold, time.Now(), resolve)
		})
		s.reviving.Unlock()
		if err != nil && !s.carriedOut(key) { // An earlier try may have had the lock first.
			return err
		}
		resolve = nil // It serves the whole array.
	}
	return nil
}

// Expire kills a job that waits, or an array's elements that do, with TERM_DEADLINE.
func (s *Store) Expire(ctx context.Context, id int64) error { return s.do(ctx, state.Expire{ID: id}) }

// Decide queues the decisions of a round, and does not wait. Call it for every round of a term, in order.
func (s *Store) Decide(in sched.Input, decisions []sched.Decision) {
	for _, c := range s.decisionCommands(in, decisions) {
		s.enqueue(c, nil)
	}
}

func (s *Store) decisionCommands(in sched.Input, decisions []sched.Decision) (commands []state.Decide) {
	for _, change := range in.Changes {
		s.heard.Add(change)
	}
	var lasting []sched.Decision
	for _, d := range decisions {
		if d.Kind != sched.Pend {
			lasting = append(lasting, d)
		}
	}
	for part := range codec.Batches(lasting, decisionsPerCommand, entryBytes) {
		commands = append(commands, state.Decide{Now: in.Now, Decisions: part, Heeded: s.heard.Modifications, Overrides: s.heard.Overrides})
	}
	return commands
}

// Finish queues a host's report, and does not wait. A report of any attempt but the current one changes nothing.
// durable, which must not block, is called once the report may be acknowledged.
func (s *Store) Finish(host string, report state.Report, durable func()) {
	s.enqueue(state.Finish{Host: host, Report: report}, durable)
}

// Join queues what lasts of a host that has joined, and does not wait. The channel says whether it was stored.
func (s *Store) Join(c state.Join) <-chan error {
	stored := make(chan error, 1)
	s.send(state.Request{Command: c}, proposal{answer: func(res state.Result) { stored <- res.Err }})
	return stored
}

// Silence queues the loss of a host, and does not wait. Its rerunnable jobs, and those of rerunQueues, wait again.
func (s *Store) Silence(host string, rerunQueues []string) {
	s.enqueue(state.Silence{Host: host, RerunQueues: rerunQueues}, nil)
}

// HostRecord and Enrol make a Store a pki.Registry.
func (s *Store) HostRecord(name string) pki.HostRecord { return s.View().HostRecord(name) }

// Enrol binds a host's name to a key.
func (s *Store) Enrol(e pki.Enrolment) error {
	return s.do(context.Background(), state.Enrol{Enrolment: e})
}

// ActOnHost does what an admin asks. A removed host's rerunnable jobs, and those of rerunQueues, wait again.
func (s *Store) ActOnHost(ctx context.Context, name string, verb wire.HostVerb, comment string, rerunQueues []string) error {
	return s.do(ctx, state.ActOnHost{Host: name, Verb: verb, Comment: comment, RerunQueues: rerunQueues})
}

// ActOnQueue does what an admin asks. configured is the state that the configuration gives the queue.
func (s *Store) ActOnQueue(ctx context.Context, configured sched.QueueState, verb wire.QueueVerb) error {
	return s.do(ctx, state.ActOnQueue{Configured: configured, Verb: verb})
}

// SetConfig replaces the configuration.
func (s *Store) SetConfig(ctx context.Context, config state.Config) error {
	return s.do(ctx, state.SetConfig{Config: config})
}

// SetSecret stores a value that every controller must have.
func (s *Store) SetSecret(ctx context.Context, name string, value []byte) error {
	return s.do(ctx, state.SetSecret{Secret: state.Secret{Name: name, Value: value}})
}

// RaiseLevel raises the feature level. Every controller must support it.
func (s *Store) RaiseLevel(ctx context.Context, level version.Level) error {
	return s.do(ctx, state.RaiseLevel{Level: level})
}

// SetMemory keeps what the scheduler's strategy has learnt.
func (s *Store) SetMemory(ctx context.Context, learnt sched.StrategyState) error {
	return s.do(ctx, state.SetMemory{Learnt: learnt})
}

// SetEstimates keeps the outside use of reported pools.
func (s *Store) SetEstimates(ctx context.Context, estimates []sched.PoolEstimate) error {
	return s.do(ctx, state.SetEstimates{Estimates: estimates})
}

func (s *Store) do(ctx context.Context, c state.Command) error {
	return s.propose(ctx, state.Request{Command: c}).Err
}
