package client

import (
	"context"
	"crypto/rand"
	"errors"

	"github.com/myxce/xce/internal/proto/rpc"
	"github.com/myxce/xce/internal/version"
	"github.com/myxce/xce/wire"
)

// SubmitInOrder does what a call of Submit for each job in turn would, but many jobs share a request and a write to
// the disk. So ids rise, each job is made once, and a job may depend on an earlier one by name.
//
// It hands stored the receipts, in order, as they come. It stops at the first job that fails, or once stored does,
// and returns that error. No job without a receipt has then been made, unless ctx has ended or the error is
// ErrOutcomeUnknown. A controller of the first release gets one job at a time.
func (c *Client) SubmitInOrder(ctx context.Context, jobs []wire.Submission, stored func([]wire.Receipt) error) error {
	key, most := rand.Text(), rpc.MaxPack
	for done := 0; done < len(jobs); {
		var answer rpc.PackAnswer
		err := c.exchange(ctx, rpc.OpSubmitPack, func(s *session) (err error) {
			answer, err = s.submitPack(ctx, key, done, jobs[done:min(done+most, len(jobs))])
			return err
		})
		if err == nil && len(answer.Receipts) > 0 {
			err = stored(answer.Receipts)
		}
		switch {
		case err != nil:
			return err
		case answer.Refusal != nil:
			return answer.Refusal
		case len(answer.Receipts) == 0:
			return wire.ErrInternal.Errorf("the controller's answer to a pack is empty")
		}
		done += len(answer.Receipts)
		most = min(2*len(answer.Receipts), rpc.MaxPack) // what a slow controller leaves would be sent again and again
	}
	return nil
}

// submitPack has the first of jobs answered, as many as one request can carry.
func (s *session) submitPack(ctx context.Context, key string, first int, jobs []wire.Submission) (rpc.PackAnswer, error) {
	if s.conn.Level < version.Second {
		receipt, err := s.offer(ctx, rpc.Request{Op: rpc.OpSubmit, Key: rpc.PackKey(key, first)}, jobs[0])
		return rpc.PackAnswer{Receipts: []wire.Receipt{receipt}}, err
	}
	reply, err := s.call(ctx, rpc.Request{Op: rpc.OpSubmitPack, Key: key, Pack: rpc.NewPack(first, jobs)})
	if errors.Is(err, wire.ErrLimit) && len(jobs) > 1 {
		return s.submitPack(ctx, key, first, jobs[:len(jobs)/2])
	}
	return value(reply.Pack), err
}
