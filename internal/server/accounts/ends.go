package accounts

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"time"

	"github.com/myxce/xce/internal/proto/rpc"
	"github.com/myxce/xce/internal/server/state"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

const (
	maxIntervals = 1000
	maxInterval  = 24 * time.Hour
	latestEnds   = 20
)

type end struct {
	at  int64
	job sched.JobRef
}

// Ends counts the jobs and elements that ended in each interval, as a report does. It needs only View, Ledger and Now.
func (b Books) Ends(ctx context.Context, q rpc.EndsQuery, show func(state.Job) wire.Job) (rpc.Ends, error) {
	if q.Intervals < 1 || q.Intervals > maxIntervals || q.Interval < time.Second || q.Interval > maxInterval {
		return rpc.Ends{}, wire.ErrLimit.Errorf("ends are counted in 1 to %d intervals, each from a second to a day", maxIntervals)
	}
	interval := int64(q.Interval)
	since := (b.Now/interval - int64(q.Intervals) + 1) * interval
	ends := rpc.Ends{Since: time.Unix(0, since), Done: make([]int, q.Intervals), Exited: make([]int, q.Intervals)}
	var latest []end
	err := b.Ledger.Uses(max(since, 0), math.MaxInt64, func(u *state.Use) error {
		if u.Done+u.Exited == 0 || u.To < since || u.To > b.Now {
			return nil
		}
		i := (u.To - since) / interval
		ends.Done[i] += u.Done
		ends.Exited[i] += u.Exited
		latest = append(latest, end{u.To, u.Job})
		if len(latest) < 100*latestEnds {
			return nil
		}
		latest = lastOf(latest)
		return ctx.Err()
	})
	if err != nil {
		return rpc.Ends{}, err
	}
	for _, e := range lastOf(latest) {
		job, err := b.View.Job(e.job)
		if err != nil && !errors.Is(err, wire.ErrNotFound) {
			return rpc.Ends{}, err
		}
		// A job that was requeued has no such end any more.
		if err == nil && job.Ended().UnixNano() == e.at {
			ends.Latest = append(ends.Latest, show(job))
		}
	}
	return ends, nil
}

func lastOf(ends []end) []end {
	slices.SortFunc(ends, func(a, b end) int {
		return cmp.Or(cmp.Compare(a.at, b.at), a.job.Compare(b.job))
	})
	return slices.Delete(ends, 0, max(len(ends)-latestEnds, 0))
}
