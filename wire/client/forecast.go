package client

import (
	"context"

	"github.com/myxce/xce/internal/proto/rpc"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

// When says when a waiting job will start, or for a whole array its first element that waits. That may take some
// seconds on a large cluster. It fails with wire.ErrState if nothing of the job waits, and with wire.ErrVersion on an
// older controller. For many jobs at once, set Filter.Forecast.
func (c *Client) When(ctx context.Context, ref sched.JobRef) (wire.Forecast, error) {
	filter := wire.Filter{Jobs: []sched.JobRef{ref}, States: []wire.State{wire.Pending, wire.Held}, Forecast: true}
	var page wire.Page
	for more := true; more; more = len(page.Jobs) == 0 && page.Next.ID != 0 {
		var err error
		if page, err = c.Page(ctx, filter, page.Next, 1); err != nil {
			return wire.Forecast{}, err
		}
	}
	switch {
	case len(page.Jobs) == 0:
		return wire.Forecast{}, c.notWaiting(ctx, ref)
	case page.Jobs[0].Forecast == nil:
		return wire.Forecast{}, wire.ErrVersion.Errorf("the controller is of a release that makes no forecasts")
	}
	return *page.Jobs[0].Forecast, nil
}

func (c *Client) notWaiting(ctx context.Context, ref sched.JobRef) error {
	page, err := c.Page(ctx, wire.Filter{Jobs: []sched.JobRef{ref}}, sched.JobRef{}, 1)
	switch {
	case err != nil:
		return err
	case len(page.Jobs) == 0:
		return wire.ErrNotFound.Errorf("Job <%s> is not found", ref)
	}
	return wire.ErrState.Errorf("Job <%s> is not waiting", ref)
}

// CheckWhen is Check, and fills the receipt's Forecast with the start that the job would have if it were submitted
// now. It heeds the dependency. An older controller answers wire.ErrVersion.
func (c *Client) CheckWhen(ctx context.Context, job wire.Submission) (wire.Receipt, error) {
	return c.offer(ctx, rpc.Request{Op: rpc.OpCheckWhen}, job)
}
