package sched_test

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/myxce/xce/resmgr"
	"github.com/myxce/xce/sched"
)

// refTree is the plain twin of a tree of fair share over both queues. It sums each holder's use afresh at each turn.
type refTree struct {
	factors sched.ShareFactors
	shares  map[string]int
	usage   map[refUse]sched.Usage
}

type refUse struct {
	user   string
	urgent bool
}

// refPaths has each user's holders, from the top.
var refPaths = map[string][]string{"ann": {"eng", "chips", "ann"}, "bob": {"eng", "chips", "bob"}, "cy": {"eng", "cy"}, "di": {"di"}}

func (w *world) drawRefTree(cfg *sched.Config) *refTree {
	tree := &refTree{shares: map[string]int{}, usage: map[refUse]sched.Usage{}, factors: sched.ShareFactors{
		CPUTime: pick(w, 0, resmgr.One), RunTime: pick(w, 0, 9*resmgr.One), RunJob: pick(w, resmgr.One, 3*resmgr.One),
		History: pick(w, 5*time.Hour, 10*time.Minute),
	}}
	divide := func(holders ...string) (list []sched.Share) {
		for _, holder := range holders {
			tree.shares[holder] = w.between(1, 3)
			list = append(list, sched.Share{Holder: holder, Shares: tree.shares[holder]})
		}
		return list
	}
	cfg.UserGroups = []sched.Group{
		{Name: "eng", Members: []string{"chips", "cy"}, Shares: divide("chips", "cy")},
		{Name: "chips", Members: []string{"ann", "bob"}, Shares: divide("ann", "bob")},
	}
	cfg.ShareFactors, cfg.Queues[0].Shares, cfg.Queues[0].ShareQueues = &tree.factors, divide("eng", "di"), []string{"urgent"}
	return tree
}

func (t *refTree) use(j refJob, now int64, cpu time.Duration) {
	if key := (refUse{j.user, j.urgent}); t != nil && cpu > 0 {
		t.usage[key] = t.usage[key].AddOver(t.factors.History, now, cpu)
	}
}

func (p *refPass) costOf(holder string) int64 {
	f := p.tree.factors
	cost := int64(f.RunJob) * 3600
	for key, u := range p.tree.usage {
		if slices.Contains(refPaths[key.user], holder) {
			cost += int64(f.CPUTime) * int64(u.AddOver(f.History, p.now, 0).CPUTime/time.Second)
		}
	}
	for i, run := range p.running {
		// A job that an admin has put first counts from the next round on.
		if slices.Contains(refPaths[run.user], holder) && (i < p.began || !run.first) {
			cost += int64(f.RunTime)*((p.now-run.started)/int64(time.Second)) + int64(f.RunJob)*3600*int64(run.slots)
		}
	}
	return cost
}

// byShares returns the next of some jobs, whose holders agree above depth.
func (p *refPass) byShares(jobs []refJob, depth int, bestRanked func([]refJob) refJob) refJob {
	if depth == len(refPaths[jobs[0].user]) {
		return bestRanked(jobs)
	}
	byHolder := map[string][]refJob{}
	for _, j := range jobs {
		holder := refPaths[j.user][depth]
		byHolder[holder] = append(byHolder[holder], j)
	}
	order := func(a, b string) int {
		return cmp.Compare(int64(p.tree.shares[b])*p.costOf(a), int64(p.tree.shares[a])*p.costOf(b))
	}
	best := slices.MinFunc(slices.Collect(maps.Keys(byHolder)), order)
	var tied []refJob
	for holder, own := range byHolder {
		if order(holder, best) == 0 {
			tied = append(tied, p.byShares(own, depth+1, bestRanked))
		}
	}
	slices.SortFunc(tied, func(a, b refJob) int { return cmp.Compare(a.id, b.id) })
	return bestRanked(tied)
}

func (r *reference) withinJobGroup(j refJob) bool {
	counts := func(j refJob) bool { return strings.HasPrefix(j.jobGroup+"/", "/a/") }
	running := 0
	for _, run := range r.running {
		if counts(run.refJob) {
			running++
		}
	}
	return !counts(j) || running < r.groupJobs
}
