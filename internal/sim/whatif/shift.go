package whatif

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/myxce/xce/internal/sim/report"
	"github.com/myxce/xce/internal/textui"
	"github.com/myxce/xce/simdriver"
)

// shift is how the waits of a user or a queue change from A to B.
type shift struct {
	name string
	// stranded counts the jobs that can never run only under B, and rescued those that can run only under B.
	stranded, rescued int
	// jobs counts those whose waits are bounded under both, and waitA and waitB are their sums in seconds.
	jobs         int
	waitA, waitB float64
}

func (s shift) meanA() float64 { return s.waitA / float64(max(1, s.jobs)) }
func (s shift) meanB() float64 { return s.waitB / float64(max(1, s.jobs)) }
func (s shift) added() float64 { return s.meanB() - s.meanA() }

func (s shift) loses() bool { return s.stranded > 0 || s.added() >= time.Millisecond.Seconds() }

func (s shift) describeLoss() string {
	if s.stranded > 0 {
		return textui.Count(s.stranded, "job") + " stranded"
	}
	return "mean wait " + showChange(s.meanA(), s.meanB(), showSeconds)
}

// shifts has the losers first, and then the others. Within each, the largest change comes first.
func (c Comparison) shifts(key func(*simdriver.JobResult) string) []shift {
	byName := map[string]shift{}
	for i := range c.A.Jobs {
		name := key(&c.A.Jobs[i])
		s := byName[name]
		s.name = name
		switch a, b := c.A.Jobs[i].Waited(), c.B.Jobs[i].Waited(); {
		case a != simdriver.Unbounded && b != simdriver.Unbounded:
			s.jobs, s.waitA, s.waitB = s.jobs+1, s.waitA+a.Seconds(), s.waitB+b.Seconds()
		case a != simdriver.Unbounded:
			s.stranded++
		case b != simdriver.Unbounded:
			s.rescued++
		}
		byName[name] = s
	}
	rank := func(s shift) int {
		if s.loses() {
			return 0
		}
		return 1
	}
	return slices.SortedFunc(maps.Values(byName), func(a, b shift) int {
		return cmp.Or(cmp.Compare(rank(a), rank(b)), cmp.Compare(b.stranded, a.stranded), cmp.Compare(b.rescued, a.rescued),
			cmp.Compare(math.Abs(b.added()), math.Abs(a.added())), cmp.Compare(a.name, b.name))
	})
}

func countLosers(shifts []shift) int {
	if i := slices.IndexFunc(shifts, func(s shift) bool { return !s.loses() }); i >= 0 {
		return i
	}
	return len(shifts)
}

// shiftTable lists queues or users. A job counts under the name that it has in A: one that names no queue may get
// another default in B.
func (c Comparison) shiftTable(title, heading string, key func(*simdriver.JobResult) string) report.Table {
	shifts := c.shifts(key)
	table := report.Table{
		Title: title, Labels: 1, Losers: countLosers(shifts),
		Header: []string{heading, "JOBS", "MEAN A", "MEAN B", "CHANGE", "P95 A", "P95 B"},
	}
	b := simdriver.Result{Jobs: slices.Clone(c.B.Jobs)}
	for i := range b.Jobs {
		b.Jobs[i].Queue = c.A.Jobs[i].Queue
	}
	totalsA, totalsB := c.A.TotalsBy(key), b.TotalsBy(key)
	for _, s := range shifts {
		table.Rows = append(table.Rows, s.row(totalsA[s.name], totalsB[s.name]))
	}
	return table
}

func (s shift) row(a, b simdriver.Totals) []string {
	jobs := strconv.Itoa(a.Ran)
	if b.Ran != a.Ran {
		jobs += " to " + strconv.Itoa(b.Ran)
	}
	change := showChange(s.meanA(), s.meanB(), showSeconds)
	switch {
	case s.stranded > 0:
		change = showChange(0, math.Inf(1), showSeconds)
	case s.rescued > 0 && !s.loses():
		change = showChange(math.Inf(1), 0, showSeconds)
	}
	return []string{s.name, jobs, textui.Wait(a.MeanWait), textui.Wait(b.MeanWait), change, textui.Wait(a.P95Wait), textui.Wait(b.P95Wait)}
}
