package controller

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/myxce/xce/internal/proto/rpc"
	"github.com/myxce/xce/wire"
)

// packTime is how long the jobs of a pack are taken before they are answered, so that a slow hook delays no answer.
const packTime = 100 * time.Millisecond

func (t *term) submitPack(ctx context.Context, c call) (rpc.Reply, error) {
	pack := given(c.Pack)
	if c.Key == "" || len(pack.Jobs) == 0 || len(pack.Jobs) > rpc.MaxPack {
		return rpc.Reply{}, wire.ErrInvalid.Errorf("a pack needs a request key, and from 1 to %d jobs", rpc.MaxPack)
	}
	pack.ShareEnv()
	calls := make([]call, len(pack.Jobs))
	for i := range calls {
		calls[i] = call{rpc.Request{Op: rpc.OpSubmit, Key: rpc.PackKey(c.Key, pack.First+i), Submission: &pack.Jobs[i].Submission}, c.who}
	}
	answer := &rpc.PackAnswer{Receipts: t.earlierReceipts(calls)}
	receipts, err := t.submitInOrder(ctx, calls[len(answer.Receipts):])
	answer.Receipts = append(answer.Receipts, receipts...)
	if err == nil {
		return rpc.Reply{Pack: answer}, nil
	}
	answer.Refusal = refusal(err)
	if ctx.Err() != nil || errors.Is(answer.Refusal, wire.ErrUnavailable) {
		return rpc.Reply{}, err // any of the jobs may yet be stored, so the client asks again
	}
	return rpc.Reply{Pack: answer}, nil
}

// earlierReceipts are those of the first calls, if a try whose answer was lost has stored them.
func (t *term) earlierReceipts(calls []call) (receipts []wire.Receipt) {
	for _, c := range calls {
		earlier := t.earlierReceipt(c)
		if earlier == nil {
			break
		}
		receipts = append(receipts, *earlier)
	}
	return receipts
}

// submitInOrder returns the receipts of the first calls, and the error of the next unless their time ran out.
func (t *term) submitInOrder(ctx context.Context, calls []call) (receipts []wire.Receipt, err error) {
	series, began := t.store.NewSeries(t.config().MaxPendingPerUser), time.Now()
	var refused error
	for _, c := range calls {
		t.scans.noteSubmission()
		spec, receipt, verdict := t.consider(ctx, c)
		if verdict != nil {
			refused = verdict
			break
		}
		receipts = append(receipts, receipt)
		if err = series.Submit(ctx, c.Key, spec); err != nil || time.Since(began) > packTime {
			break
		}
	}
	if err == nil {
		err = cmp.Or(series.Wait(ctx), refused)
	}
	for i, id := range series.IDs {
		receipts[i].ID = id
	}
	return receipts[:len(series.IDs)], err
}
