package controller

import (
	"cmp"
	"context"
	"io"
	"math/rand/v2"
	"net"
	"sync"
	"time"

	"github.com/myxce/xce/internal/proto/agentproto"
	"github.com/myxce/xce/internal/proto/rpc"
	"github.com/myxce/xce/internal/server/admission"
	"github.com/myxce/xce/internal/server/fleet"
	"github.com/myxce/xce/internal/server/state"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

// streams pairs the connections that agents dial with the clients that wait for them.
type streams struct {
	mu       sync.Mutex
	expected map[uint64]*meeting
}

// meeting is a client that waits for the agent of host.
type meeting struct {
	host  string
	agent chan net.Conn
	// over is closed when the client has done with the meeting.
	over chan struct{}
}

// expect returns the number that the agent must give. It is random, so that one from an earlier term fits none.
func (s *streams) expect(host string) (number uint64, m *meeting, forget func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.expected == nil {
		s.expected = map[uint64]*meeting{}
	}
	number, m = rand.Uint64(), &meeting{host, make(chan net.Conn, 1), make(chan struct{})}
	s.expected[number] = m
	return number, m, func() {
		s.take(number, host)
		close(m.over)
	}
}

func (s *streams) take(number uint64, host string) *meeting {
	s.mu.Lock()
	defer s.mu.Unlock()
	m := s.expected[number]
	if m == nil || m.host != host {
		return nil
	}
	delete(s.expected, number)
	return m
}

// arrive hands an agent's connection to its client, and returns when that has done with it.
func (s *streams) arrive(v visitor) error {
	m := s.take(v.hello.Stream, v.hello.Host)
	if m == nil {
		return v.refuse(wire.ErrNotFound.Errorf("no client waits for this stream"))
	}
	if err := v.welcome(); err != nil {
		return err
	}
	m.agent <- v.Conn
	<-m.over
	return nil
}

// connect has the agent of host open a stream, and joins the client to it until either leaves.
func (t *term) connect(conn *rpc.Conn, c call, host string, open agentproto.Open) error {
	if c.resumes() {
		return t.connectResumable(conn, c, host, open)
	}
	number, m, forget := t.streams.expect(host)
	defer forget()
	open.Stream = number
	agent, err := t.awaitAgent(m, open, nil)
	if err != nil {
		return err
	}
	if err := conn.SendReply(rpc.Reply{ID: c.ID, Data: []byte(host)}); err != nil {
		return err
	}
	rpc.Splice(conn, agent)
	return nil
}

// awaitAgent sends open, and returns the connection that the agent dials. It gives up if left closes.
func (t *term) awaitAgent(m *meeting, open agentproto.Open, left <-chan struct{}) (net.Conn, error) {
	if !t.fleet.SendTo(m.host, agentproto.Command{Open: &open}) {
		return nil, wire.ErrState.Errorf("host %s is unavailable", m.host)
	}
	select {
	case agent := <-m.agent:
		return agent, nil
	case <-left:
		return nil, wire.ErrState.Errorf("host %s has left", m.host)
	case <-time.After(helloTimeout):
		return nil, wire.ErrState.Errorf("host %s did not answer within %s", m.host, helloTimeout)
	case <-t.ctx.Done():
		return nil, t.ctx.Err()
	}
}

func checkActive(job state.Job) error {
	switch {
	case job.State.Ended():
		return wire.ErrEnded.Errorf("Job <%s> has already finished", job.Ref)
	case waiting(job.State):
		return wire.ErrState.Errorf("Job <%s> has not started yet", job.Ref)
	}
	return nil
}

func (t *term) peek(conn *rpc.Conn, c call) error {
	job, err := first(t.store, c.Job, active)
	if err != nil {
		return err
	}
	if err := cmp.Or(t.checkOwner(c.who, job), checkActive(job)); err != nil {
		return err
	}
	c.Patience = 0 // a peek does not resume
	return t.connect(conn, c, job.Host(), agentproto.Open{Attempt: job.Attempt(), Peek: &agentproto.Peek{Follow: c.Follow}})
}

// checkSelf admits only the user whom a job runs as. Not even an admin may run commands as another.
func checkSelf(who caller, job state.Job) error {
	if user := job.Spec().User; user.Name != who.User || user.UID != int(who.UID) {
		return wire.ErrDenied.Errorf("permission denied: job <%s> belongs to %s", job.Ref, job.User())
	}
	return nil
}

func (t *term) attach(conn *rpc.Conn, c call) error {
	job, err := first(t.store, c.Job, anyState)
	if err != nil {
		return err
	}
	if err := cmp.Or(t.checkTrusted(c.who), checkSelf(c.who, job), t.checkResumable(c)); err != nil {
		return err
	}
	if !job.Spec().Submission.Interactive {
		return wire.ErrInvalid.Errorf("Job <%s> is not interactive", job.Ref)
	}
	ctx, stop := t.whileOpen(conn)
	job, err = t.awaitStart(ctx, job.Ref)
	interrupted := ctx.Err() != nil
	stop()
	if interrupted && t.ctx.Err() == nil {
		if !hasLeft(conn, c) {
			return nil
		}
		return t.store.Act(t.ctx, t.request(c.who, ""), c.Job, wire.Action{Verb: wire.Kill}, nil)
	}
	if err != nil {
		return err
	}
	return t.connect(conn, c, job.Host(), agentproto.Open{Attempt: job.Attempt()})
}

// awaitStart returns a job once it has been dispatched.
func (t *term) awaitStart(ctx context.Context, ref sched.JobRef) (job state.Job, err error) {
	err = t.until(ctx, []int64{ref.ID}, anyEffect, func() (started bool, err error) {
		job, err = t.store.View().Job(ref)
		return !waiting(job.State), err
	})
	if err != nil {
		return job, err
	}
	// The store shows a dispatch a moment before observe sends its Start, which must precede an Open.
	// Repeating it is harmless until the attempt's end is acknowledged, and this lock holds that back.
	t.fleet.InOrder(func(hosts fleet.Locked) []sched.Change {
		if job, err = t.store.View().Job(ref); err == nil {
			err = checkActive(job)
		}
		if err == nil {
			hosts.Order(&state.JobEffect{Job: job, Order: state.OrderStart, Host: job.Host()})
		}
		return nil
	})
	return job, err
}

// task is the plain stream of a command that blaunch started, which must end with its attempt.
type task struct {
	attempt agentproto.Attempt
	client  io.Closer
}

func (k task) endWith(job state.Job) {
	if job.Ref == k.attempt.Job && (!active(job.State) || job.Attempt() != k.attempt) {
		hangUp(k.client)
	}
}

func (t *term) launch(conn *rpc.Conn, c call) error {
	wanted := given(c.Task)
	job, err := t.store.View().Job(c.Job)
	if err != nil {
		return err
	}
	if !onHost(job, c.who.host) { // root within its own job's allocation gains nothing by a task
		err = t.checkTrusted(c.who)
	}
	if err := cmp.Or(err, checkSelf(c.who, job), checkActive(job), checkTask(wanted), t.checkResumable(c)); err != nil {
		return err
	}
	if !onHost(job, wanted.Host) {
		return wire.ErrDenied.Errorf("host %s is not in the allocation of job <%s>", wanted.Host, job.Ref)
	}
	if !c.resumes() {
		running := task{job.Attempt(), conn}
		defer t.tasks.enlist(job.Ref, running)()
		if now, err := t.store.View().Job(job.Ref); err == nil {
			running.endWith(now) // in case it ended before the task was enlisted
		}
	}
	start := t.fleet.Start(job)
	start.Command, start.Script, start.Dir = wanted.Command, "", cmp.Or(wanted.Dir, start.Dir)
	if len(wanted.Env) > 0 {
		start.Env = wanted.Env
	}
	return t.connect(conn, c, wanted.Host, agentproto.Open{Attempt: job.Attempt(), Task: start})
}

func checkTask(k wire.Task) error {
	return admission.Check(&wire.Submission{Command: k.Command, Env: k.Env, Dir: k.Dir})
}
