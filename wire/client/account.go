package client

import (
	"context"
	"iter"
	"time"

	"github.com/myxce/xce/internal/proto/rpc"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

// Report sums up what jobs have used. An older controller answers wire.ErrVersion, here and to the calls that follow.
func (c *Client) Report(ctx context.Context, query wire.ReportQuery) (wire.Report, error) {
	reply, err := c.call(ctx, rpc.Request{Op: rpc.OpReport, Report: &query})
	return value(reply.Report), err
}

// Waits splits all the time for which a job or an element has waited by its reasons, longest first.
func (c *Client) Waits(ctx context.Context, ref sched.JobRef) ([]wire.Wait, error) {
	reply, err := c.call(ctx, rpc.Request{Op: rpc.OpWaits, Job: ref})
	return reply.Waits, err
}

// Audit lists the changes of a period, oldest first. A zero time is no bound. Whoever is not an admin gets only
// what they did, and what was done to their jobs. The sequence ends after an error.
func (c *Client) Audit(ctx context.Context, since, until time.Time) iter.Seq2[wire.AuditEntry, error] {
	return func(yield func(wire.AuditEntry, error) bool) {
		query := rpc.AuditQuery{Since: since, Until: until}
		for more := true; more; {
			reply, err := c.call(ctx, rpc.Request{Op: rpc.OpAudit, Audit: &query})
			if err != nil {
				yield(wire.AuditEntry{}, err)
				return
			}
			page := value(reply.Audit)
			for _, entry := range page.Entries {
				if !yield(entry, nil) {
					return
				}
			}
			query.After, more = page.Next, page.Next != 0
		}
	}
}
