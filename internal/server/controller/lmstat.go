package controller

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/myxce/xce/internal/config"
	"github.com/myxce/xce/internal/probe"
	"github.com/myxce/xce/internal/probe/lmstat"
	"github.com/myxce/xce/internal/server/state"
	"github.com/myxce/xce/internal/textui"
	"github.com/myxce/xce/resmgr"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

// maxOutsideName bounds each name that a listing takes from a server.
const maxOutsideName = 255

// watchLmstat asks a FlexLM server about all the pools of a query, again and again.
func (t *term) watchLmstat(ctx context.Context, q config.Query) {
	matchers := make([]lmstat.Matcher, len(q.Pools))
	probe.WatchOutput(ctx, probe.Query{Command: q.Command, Interval: q.Interval}, t.log, func() func(probe.Output) error {
		before := t.store.View()
		return func(out probe.Output) error {
			status, jobs := lmstat.Parse(out.Text), jobsAcross(before, t.store.View())
			var reports []sched.Change
			var faults []error
			for i, pool := range q.Pools {
				feature, err := featureOf(pool, status, out)
				if err != nil {
					t.outsiders.set(pool.Name, nil)
					reports, faults = append(reports, reportTo(pool, err.Error())), append(faults, fmt.Errorf("pool %s: %w", pool.Name, err))
					continue
				}
				held, outside := matchers[i].Match(feature.Checkouts, candidatesFor(pool, feature, jobs))
				t.outsiders.set(pool.Name, outsideHolders(outside))
				reports = append(reports, itemize(pool, feature, held))
			}
			t.sendReports(q, reports)
			return errors.Join(faults...)
		}
	})
	for _, pool := range q.Pools {
		t.outsiders.set(pool.Name, nil)
	}
}

// featureOf heeds the exit status only if the output says nothing, since lmstat fails when one server of three is down.
func featureOf(pool config.ReportedPool, status *lmstat.Status, out probe.Output) (*lmstat.Feature, error) {
	feature, err := status.Feature(pool.Feature)
	switch {
	case !out.Whole, errors.Is(err, lmstat.ErrUnreadable) && out.Fault != "":
		return nil, errors.New(out.Fault)
	case err == nil && feature.Uncounted && !pool.Amount.IsSet():
		return nil, fmt.Errorf("the licence server does not count the feature %s, so the pool needs an amount", pool.Feature)
	}
	return feature, err
}

func licences(n int) resmgr.Amount { return resmgr.Amount(min(n, 1e12)) * resmgr.One }

// itemize makes a report that names jobs, and no person.
func itemize(pool config.ReportedPool, feature *lmstat.Feature, held map[sched.JobRef]int) sched.PoolReport {
	report := reportTo(pool, "")
	report.Total, report.Free = resmgr.Number(licences(feature.Issued)), licences(feature.Issued)-licences(feature.InUse)
	if feature.Uncounted {
		report.Total, report.Free = pool.Amount, pool.Amount.Amount
	}
	for ref, n := range held {
		report.Checkouts = append(report.Checkouts, sched.Checkout{Job: ref, Amount: licences(n)})
	}
	slices.SortFunc(report.Checkouts, func(a, b sched.Checkout) int { return a.Job.Compare(b.Job) })
	return report
}

// placedJob is a job that had an allocation at some time during a query.
type placedJob struct {
	state.Job
	ended bool
}

// jobsAcross returns the jobs that have an allocation in either view, oldest first.
func jobsAcross(before, after *state.View) (jobs []placedJob) {
	listed := map[sched.JobRef]bool{}
	for i, view := range []*state.View{after, before} {
		for _, host := range view.Hosts() {
			for _, job := range view.OnHost(host.Name) {
				if !listed[job.Ref] {
					listed[job.Ref], jobs = true, append(jobs, placedJob{job, i > 0})
				}
			}
		}
	}
	slices.SortStableFunc(jobs, func(a, b placedJob) int { return a.Since().Compare(b.Since()) })
	return jobs
}

func candidatesFor(pool config.ReportedPool, feature *lmstat.Feature, jobs []placedJob) (candidates []lmstat.Job) {
	if len(feature.Checkouts) == 0 {
		return nil
	}
	settled := time.Now().Add(-cmp.Or(pool.CheckoutTime, sched.DefaultCheckoutTime))
	for _, job := range jobs {
		candidate := lmstat.Job{Ref: job.Ref, User: job.User()}
		for _, placement := range job.Allocation().Hosts {
			candidate.Hosts = append(candidate.Hosts, placement.Host)
		}
		for _, charge := range job.Allocation().Charges {
			if charge.Resource == pool.Resource && charge.Pool == pool.Name {
				candidate.Reserved += int((charge.Amount + resmgr.One - 1) / resmgr.One)
			}
		}
		_, dying := job.Kill()
		switch {
		case job.ended:
			candidate.Phase = lmstat.Ended
		case dying || job.Suspended():
			candidate.Phase = lmstat.Suspended
		case job.Since().After(settled):
			candidate.Phase = lmstat.Starting
		}
		candidates = append(candidates, candidate)
	}
	return candidates
}

// outsideHolders sums checkouts by user and host, in the server's order.
func outsideHolders(checkouts []lmstat.Checkout) (holders []wire.OutsideHolder) {
	places := map[wire.OutsideHolder]int{}
	for _, c := range checkouts {
		user, host := c.Holder()
		key := wire.OutsideHolder{User: textui.Truncate(user, maxOutsideName), Host: textui.Truncate(host, maxOutsideName)}
		if _, listed := places[key]; !listed {
			places[key], holders = len(holders), append(holders, key)
		}
		holders[places[key]].Amount += licences(c.Count)
	}
	return holders
}
