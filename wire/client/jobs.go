package client

import (
	"context"
	"crypto/rand"

	"github.com/myxce/xce/internal/proto/rpc"
	"github.com/myxce/xce/internal/proto/submission"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

// Submit returns once the job is on disk. If the connection breaks it asks again under the same
// request key, so the job is made once.
func (c *Client) Submit(ctx context.Context, job wire.Submission) (wire.Receipt, error) {
	return c.SubmitOnce(ctx, rand.Text(), job)
}

// SubmitOnce is Submit under a request key of the caller's, which a program can keep across its own restart.
// While the controller remembers the key, the same user gets the same job for it.
func (c *Client) SubmitOnce(ctx context.Context, key string, job wire.Submission) (wire.Receipt, error) {
	if key == "" {
		return wire.Receipt{}, wire.ErrInvalid.Errorf("the request key is empty")
	}
	return c.offer(ctx, rpc.Request{Op: rpc.OpSubmit, Key: key}, job)
}

func (c *Client) offer(ctx context.Context, request rpc.Request, job wire.Submission) (receipt wire.Receipt, err error) {
	err = c.exchange(ctx, request.Op, func(s *session) (err error) {
		receipt, err = s.offer(ctx, request, job)
		return err
	})
	return receipt, err
}

// offer sends a submission in the terms of the controller that answers, since an older one would skip new fields.
func (s *session) offer(ctx context.Context, request rpc.Request, job wire.Submission) (wire.Receipt, error) {
	warnings, err := submission.ForLevel(&job, s.conn.Level)
	if err != nil {
		return wire.Receipt{}, err
	}
	request.Submission = &job
	reply, err := s.call(ctx, request)
	if err != nil {
		return wire.Receipt{}, err
	}
	receipt := value(reply.Receipt)
	receipt.Warnings = append(receipt.Warnings, warnings...)
	return receipt, nil
}

// Check says whether Submit would accept job, and with what warnings, and submits nothing. The receipt has no ID.
// It does not look at the dependency or at the cap on pending jobs.
func (c *Client) Check(ctx context.Context, job wire.Submission) (wire.Receipt, error) {
	return c.offer(ctx, rpc.Request{Op: rpc.OpCheck}, job)
}

// Job returns one job or array element with its history. For a whole array, use Jobs.
func (c *Client) Job(ctx context.Context, ref sched.JobRef) (wire.Job, error) {
	page, err := c.Page(ctx, wire.Filter{Jobs: []sched.JobRef{ref}, History: true}, sched.JobRef{}, 1)
	switch {
	case err != nil:
		return wire.Job{}, err
	case len(page.Jobs) == 0:
		return wire.Job{}, wire.ErrNotFound.Errorf("Job <%s> is not found", ref)
	case page.Jobs[0].Ref() != ref:
		return wire.Job{}, wire.ErrInvalid.Errorf("Job <%s> is an array: name one of its elements", ref)
	}
	return page.Jobs[0], nil
}

// Submission returns a job as it was submitted and since modified, script and environment included.
// Only its owner or an admin may ask.
func (c *Client) Submission(ctx context.Context, id int64) (wire.Submission, error) {
	reply, err := c.call(ctx, rpc.Request{Op: rpc.OpSubmission, Job: sched.JobRef{ID: id}})
	return value(reply.Submission), err
}

// Wait returns once the job has ended, or every element of it has. It returns the first element that is
// not DONE, or else the last; so the result is DONE only if all are.
func (c *Client) Wait(ctx context.Context, ref sched.JobRef) (wire.Job, error) {
	reply, err := c.call(ctx, rpc.Request{Op: rpc.OpWait, Job: ref})
	if err != nil {
		return wire.Job{}, err
	}
	if reply.Page == nil || len(reply.Page.Jobs) == 0 {
		return wire.Job{}, wire.ErrInternal.Errorf("the controller's reply about job <%s> is empty", ref)
	}
	return reply.Page.Jobs[0], nil
}

// WaitFor returns once a condition in the language of dependencies holds, such as "done(12) && ended(sim*)".
// It fails with wire.ErrState if the condition never can.
func (c *Client) WaitFor(ctx context.Context, condition string) error {
	_, err := c.call(ctx, rpc.Request{Op: rpc.OpWaitFor, Text: condition})
	return err
}

// Why explains why a job waits or is suspended. For a job that has ended it fails with wire.ErrEnded.
func (c *Client) Why(ctx context.Context, ref sched.JobRef) (sched.Explanation, error) {
	reply, err := c.call(ctx, rpc.Request{Op: rpc.OpWhy, Job: ref})
	return value(reply.Why), err
}

// Kill ends one job, element or array.
func (c *Client) Kill(ctx context.Context, ref sched.JobRef) error {
	results, err := c.Control(ctx, wire.Action{Verb: wire.Kill}, wire.Filter{Jobs: []sched.JobRef{ref}})
	if len(results) > 0 && results[0].Err != nil {
		return results[0].Err
	}
	return err
}

// Modify changes a job or a whole array. To switch queues, name the field "Queue".
func (c *Client) Modify(ctx context.Context, id int64, change wire.Modification) (warnings []string, err error) {
	request := rpc.Request{Op: rpc.OpModify, Job: sched.JobRef{ID: id}, Fields: change.Fields, Submission: &change.To}
	reply, err := c.call(ctx, request)
	return reply.Warnings, err
}

func value[T any](p *T) (v T) {
	if p != nil {
		v = *p
	}
	return v
}
