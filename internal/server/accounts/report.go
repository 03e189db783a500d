// Package accounts sums up the ledger, and what still runs, into reports.
package accounts

import (
	"context"
	"math"
	"time"

	"github.com/myxce/xce/internal/proto/agentproto"
	"github.com/myxce/xce/internal/server/archive"
	"github.com/myxce/xce/internal/server/state"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

// Books are what a report is made from.
type Books struct {
	// View must be taken before the call, so that the ledger has all that it lacks.
	View   *state.View
	Ledger *archive.Archive
	// Now is the cluster's time, in Unix nanoseconds.
	Now int64
	// Usage returns what a running job had used at its host's latest report.
	Usage func(state.Job) agentproto.Usage
	// GroupOf returns the group that pays for those of a user's jobs that name none.
	GroupOf func(user string) string
}

// Report answers a query.
func (b Books) Report(ctx context.Context, q wire.ReportQuery) (wire.Report, error) {
	since, until := archive.Nanos(q.Since), int64(math.MaxInt64)
	if !q.Until.IsZero() {
		until = archive.Nanos(q.Until)
	}
	if until < since {
		return wire.Report{}, wire.ErrInvalid.Errorf("the period ends before it begins")
	}
	t, err := newTable(q, since, until, b.GroupOf)
	if err != nil {
		return wire.Report{}, err
	}
	booked := map[sched.JobRef]int64{}
	b.View.Unbooked(b.Now, b.Usage, func(uses []state.Use, upTo int64) {
		booked[uses[0].Job] = upTo
		for i := range uses {
			t.add(&uses[i])
		}
	})
	const checkEvery = 4096
	read := 0
	err = b.Ledger.Uses(since, until, func(u *state.Use) error {
		if upTo, isLive := booked[u.Job]; !isLive || u.To <= upTo {
			t.add(u)
		}
		read++
		if t.err == nil && read%checkEvery == 0 {
			return ctx.Err()
		}
		return t.err
	})
	if err != nil {
		return wire.Report{}, err
	}
	warnings, err := b.warnings(since)
	if err != nil {
		return wire.Report{}, err
	}
	return wire.Report{Until: time.Unix(0, min(until, b.Now+1)), Rows: t.sortedRows(), Warnings: warnings}, t.err
}

func (b Books) warnings(since int64) (warnings []string, err error) {
	gaps, err := b.Ledger.Gaps()
	shown := func(t int64) string { return time.Unix(0, t).Format(time.RFC3339) }
	if since < gaps.Pruned {
		warnings = append(warnings, "what ended before "+shown(gaps.Pruned)+" has been pruned (see archive_keep), and is left out")
	}
	if since < gaps.Salvaged {
		warnings = append(warnings, "a damaged archive was salvaged at "+shown(gaps.Salvaged)+", so some of what ended earlier may be missing")
	}
	return warnings, err
}
