package store

import (
	"context"
	"crypto/sha256"
	"errors"
	"slices"
	"strconv"

	"github.com/myxce/xce/internal/proto/agentproto"
	"github.com/myxce/xce/internal/proto/pki"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

// Long lists are split over commands of at most this many items.
const (
	decisionsPerCommand = 1000
	revivalsPerCommand  = 1000
)

// keyOf scopes a client's key to its user and to one job, since one request may act on many.
func keyOf(key, user string, ref sched.JobRef) requestKey {
	if key == "" {
		return requestKey{}
	}
	sum := sha256.Sum256([]byte(strconv.Quote(user) + ref.String() + " " + key))
	return requestKey(sum[:])
}

// prepared applies the command that prepare makes from the latest view, and starts over if it is overtaken.
func (s *Store) prepared(ctx context.Context, key requestKey, prepare func(*View) (command, error)) (int64, error) {
	for {
		c, err := prepare(s.view())
		if err != nil {
			return 0, err
		}
		if res := s.propose(ctx, request{Key: key, Command: c}); !errors.Is(res.err, errStale) {
			return res.job, res.err
		}
	}
}

// Submit stores a job, with the names in its dependency resolved, and returns its id. key is as in Request.
// maxPending, if positive, caps the user's jobs that wait; an array counts once.
func (s *Store) Submit(ctx context.Context, key string, spec Spec, maxPending int) (int64, error) {
	return s.prepared(ctx, keyOf(key, spec.User.Name, sched.JobRef{}), func(v *View) (command, error) {
		d, err := s.describe(v, spec)
		return submit{Description: d, User: spec.User.Name, MaxPending: maxPending}, err
	})
}

// Submitted returns the job that an earlier Submit with this key stored.
func (s *Store) Submitted(key, user string) (id int64, ok bool) {
	return s.machine.receipt(keyOf(key, user, sched.JobRef{}))
}

// Modify changes a job by edit, which is called again if the job changes meanwhile. started says that some of
// the job holds an allocation. Its user, its array indices and whether it is held stay as they are.
func (s *Store) Modify(ctx context.Context, by Caller, id int64, edit func(spec *Spec, started bool) error) error {
	ref := sched.JobRef{ID: id}
	_, err := s.prepared(ctx, keyOf(by.Key, by.User, ref), func(v *View) (command, error) {
		j, live, err := s.find(v, id)
		if err != nil {
			return nil, err
		}
		if err := mayChange(j, by.User, by.Admin); err != nil {
			return nil, err
		}
		if !live {
			return nil, errEnded(ref)
		}
		c := modify{By: by.User, Revision: j.extra.Revision}
		c.Started = slices.ContainsFunc(v.liveElements(j), func(el *Element) bool { return el.Phase == active })
		spec := j.spec()
		spec.Submission.Env = splitEnv(j.env.text())
		if err := edit(&spec, c.Started); err != nil {
			return nil, err
		}
		spec.User, spec.Submission.Array = j.shared().User, nil
		if c.Description, err = s.describe(v, spec); err != nil {
			return nil, err
		}
		if x := c.Description.Job.Extra; x != nil && slices.Contains(x.DependsOn, id) {
			return nil, wire.ErrInvalid.Errorf("job %d cannot depend on itself", id)
		}
		c.Description.Job.ID = id
		return c, nil
	})
	return err
}

// Act takes every verb but Signal. Index 0 of an array means each element; for Requeue, each one that is
// active, or all of them if the whole array has ended. Top and Bottom move a whole array.
func (s *Store) Act(ctx context.Context, by Caller, ref sched.JobRef, action wire.Action) error {
	j, _, err := s.find(s.view(), ref.ID)
	if err != nil {
		return err
	}
	if ref.Index != 0 && !j.indices().has(ref.Index) {
		return errNoJob(ref)
	}
	if err := mayChange(j, by.User, by.Admin); err != nil {
		return err
	}
	if action.Verb == wire.Requeue && s.carriedOut(revivalKey(by, ref, 0)) {
		return s.revive(ctx, by, j, ref, action.Hold) // An earlier try may have been cut short.
	}
	c := act{Job: ref, Action: action, User: by.User, Admin: by.Admin}
	err = s.propose(ctx, request{Key: keyOf(by.Key, by.User, ref), Command: c}).err
	if action.Verb == wire.Requeue && errors.Is(err, wire.ErrEnded) {
		return s.revive(ctx, by, j, ref, action.Hold)
	}
	return err
}

func (s *Store) carriedOut(key requestKey) bool {
	_, ok := s.machine.receipt(key)
	return ok
}

// revivalKey is for one of the commands over which a requeue of ended elements is split.
func revivalKey(by Caller, ref sched.JobRef, part int) requestKey {
	if by.Key == "" {
		return requestKey{}
	}
	return keyOf(strconv.Itoa(part)+" of "+by.Key, by.User, ref)
}

func (s *Store) revive(ctx context.Context, by Caller, j *job, ref sched.JobRef, hold bool) error {
	indices := []int{ref.Index}
	if ref.Index == 0 {
		indices = slices.Collect(j.indices().each(0, lastIndex))
	}
	for i, part := range slices.Collect(slices.Chunk(indices, revivalsPerCommand)) {
		key := revivalKey(by, ref, i)
		if s.carriedOut(key) {
			continue
		}
		_, err := s.prepared(ctx, key, func(v *View) (command, error) {
			return s.prepareRevival(v, ref.ID, part, revive{By: by.User, Hold: hold})
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// prepareRevival fills c with what the archive has of those of a job's elements that have ended.
func (s *Store) prepareRevival(v *View, id int64, indices []int, c revive) (command, error) {
	j := v.job(id)
	c.Description = description{Job: jobRecord{ID: id}, Revivals: v.Revivals}
	if j == nil {
		r, complete, err := s.archive.job(id)
		if err != nil {
			return nil, err
		}
		if !complete {
			return nil, wire.ErrState.Errorf("job %d ended too long ago to requeue: its script and environment are gone", id)
		}
		j, c.Outcome, c.Description.Job = r.job, &r.outcome, r.job.record()
		for _, b := range j.blobs() {
			if b != nil {
				c.Description.Blobs = append(c.Description.Blobs, b.data)
			}
		}
		if err := s.addOutcomes(v, &c.Description); err != nil {
			return nil, err
		}
	}
	for _, index := range indices {
		if el := v.elementAt(j.ref(index)); c.Outcome == nil && (el == nil || el.Phase != ended) {
			continue
		}
		el, err := s.archive.element(j, index)
		if err != nil {
			return nil, err
		}
		c.Elements = append(c.Elements, *el)
	}
	if len(c.Elements) == 0 {
		return nil, wire.ErrState.Errorf("job %d has just been requeued", id)
	}
	return c, nil
}

// Expire kills a job that waits, or an array's elements that do, with TERM_DEADLINE.
func (s *Store) Expire(ctx context.Context, id int64) error { return s.do(ctx, expire{ID: id}) }

// Decide queues the decisions of a round, and does not wait. Call it for every round of a term, in order.
func (s *Store) Decide(in sched.Input, decisions []sched.Decision) {
	heeded := s.heeded.Add(countModifications(in.Changes...))
	var lasting []sched.Decision
	for _, d := range decisions {
		if d.Kind != sched.Pend {
			lasting = append(lasting, d)
		}
	}
	for part := range slices.Chunk(lasting, decisionsPerCommand) {
		s.enqueue(decide{Now: in.Now, Decisions: part, Heeded: heeded}, nil)
	}
}

// Finish queues a host's report, and does not wait. A report of any attempt but the current one changes nothing.
// durable, which must not block, is called once the report may be acknowledged.
func (s *Store) Finish(host string, report Report, durable func()) {
	s.enqueue(finish{Host: host, Report: report}, durable)
}

// Join adds a host, or updates its attributes and keeps what admins have set.
func (s *Store) Join(ctx context.Context, name, instance string, attributes agentproto.Attributes) error {
	return s.do(ctx, join{Host: name, Instance: instance, Attributes: attributes})
}

// Silence queues the loss of a host, and does not wait. Its rerunnable jobs, and those of rerunQueues, wait again.
func (s *Store) Silence(host string, rerunQueues []string) {
	s.enqueue(silence{Host: host, RerunQueues: rerunQueues}, nil)
}

// Enrol binds a host's name to a key. With HostRecord, it makes a Store a pki.Registry.
func (s *Store) Enrol(e pki.Enrolment) error { return s.do(context.Background(), enrol{Enrolment: e}) }

// ActOnHost does what an admin asks. A removed host's rerunnable jobs, and those of rerunQueues, wait again.
func (s *Store) ActOnHost(ctx context.Context, name string, verb wire.HostVerb, comment string, rerunQueues []string) error {
	return s.do(ctx, actOnHost{Host: name, Verb: verb, Comment: comment, RerunQueues: rerunQueues})
}

// ActOnQueue does what an admin asks. configured is the state that the configuration gives the queue.
func (s *Store) ActOnQueue(ctx context.Context, configured sched.QueueState, verb wire.QueueVerb) error {
	return s.do(ctx, actOnQueue{Configured: configured, Verb: verb})
}

// SetConfig replaces the configuration.
func (s *Store) SetConfig(ctx context.Context, config Config) error {
	return s.do(ctx, setConfig{Config: config})
}

// SetSecret stores a value that every controller must have.
func (s *Store) SetSecret(ctx context.Context, name string, value []byte) error {
	return s.do(ctx, setSecret{Secret: secret{Name: name, Value: value}})
}

func (s *Store) do(ctx context.Context, c command) error {
	return s.propose(ctx, request{Command: c}).err
}
