package report

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/myxce/xce/internal/textui"
	"github.com/myxce/xce/sched"
)

// The most that the page shows of each. It takes the largest.
const (
	maxPools  = 12
	maxQueues = 6
	maxCauses = 12
)

// layout draws each subject for all runs, to one scale.
type layout struct {
	runs []Run
	axis timeAxis
}

// bar is one row of a bar chart.
type bar struct {
	Label, Value string
	// Share is the bar's length, as a percentage.
	Share string
}

func (l layout) sections() []section {
	sections := []section{l.plotted(
		section{ID: "slots", Title: "Slots", Caption: "Held by jobs, against the slots of the hosts that were open."},
		func(t *Timeline) plot { return l.axis.usePlot(&t.slots, "open") },
	)}
	sections = append(sections, l.pools()...)
	return append(sections, l.queueDepth(), l.waits(), l.causes(), l.hosts())
}

func (l layout) plotted(s section, plotOf func(*Timeline) plot) section {
	var plots []plot
	most := 0.0
	for _, run := range l.runs {
		p := plotOf(run.Timeline)
		plots, most = append(plots, p), max(most, p.most())
	}
	for i, p := range plots {
		s.Panels = append(s.Panels, panel{Run: l.runs[i].Name, Chart: l.axis.draw(p, most)})
	}
	return s
}

// largest returns the keys of weights, heaviest first, then by name.
func largest[K comparable](weights map[K]float64, name func(K) string) []K {
	return slices.SortedFunc(maps.Keys(weights), func(a, b K) int {
		return cmp.Or(cmp.Compare(weights[b], weights[a]), cmp.Compare(name(a), name(b)))
	})
}

func (l layout) pools() []section {
	weights := map[poolResource]float64{}
	for _, run := range l.runs {
		for key, u := range run.Timeline.pools {
			weights[key] += u.used.integral()
		}
	}
	keys := largest(weights, poolResource.String)
	var sections []section
	for i, key := range keys[:min(len(keys), maxPools)] {
		s := section{ID: fmt.Sprint("pool-", i+1), Title: "Pool: " + key.String(), Caption: "Reserved by jobs, against the pool's size."}
		if i+1 == maxPools && len(keys) > maxPools {
			s.Caption += fmt.Sprintf(" Pools that were used less are left out: %d.", len(keys)-maxPools)
		}
		sections = append(sections, l.plotted(s, func(t *Timeline) plot {
			return l.axis.usePlot(cmp.Or(t.pools[key], &use{}), "size")
		}))
	}
	return sections
}

func (k poolResource) String() string {
	if k.pool == k.resource {
		return k.resource
	}
	return k.resource + " (" + k.pool + ")"
}

func (l layout) queueDepth() section {
	weights := map[string]float64{}
	for _, run := range l.runs {
		for queue, queued := range run.Timeline.queued {
			weights[queue] += queued.integral()
		}
	}
	queues := largest(weights, func(queue string) string { return queue })
	s := section{ID: "depth", Title: "Queue depth", Caption: "Jobs waiting, stacked by queue."}
	return l.plotted(s, func(t *Timeline) plot {
		var p plot
		var others []*series
		for i, queue := range queues {
			if queued := cmp.Or(t.queued[queue], &series{}); i < maxQueues {
				p.areas = append(p.areas, l.axis.curve(queue, queued))
			} else {
				others = append(others, queued)
			}
		}
		if len(others) > 0 {
			p.areas = append(p.areas, l.axis.curve("other queues", others...))
		}
		return p
	})
}

// barred draws values[run][row], and shows each value with format.
func (l layout) barred(s section, labels []string, values [][]float64, format func(float64) string) section {
	most := 0.0
	for _, row := range slices.Concat(values...) {
		most = max(most, row)
	}
	for i, run := range l.runs {
		p, total := panel{Run: run.Name}, 0.0
		for _, value := range values[i] {
			total += value
		}
		for k, value := range values[i] {
			if total > 0 {
				text := fmt.Sprintf("%s · %.0f%%", format(value), 100*value/total)
				p.Bars = append(p.Bars, bar{Label: labels[k], Value: text, Share: percent(value / most)})
			}
		}
		s.Panels = append(s.Panels, p)
	}
	return s
}

var (
	waitBounds = []time.Duration{time.Second, 10 * time.Second, time.Minute, 10 * time.Minute, time.Hour, 6 * time.Hour, day, 7 * day}
	waitLabels = []string{
		"under 1 s", "1 to 10 s", "10 s to 1 min", "1 to 10 min", "10 min to 1 h", "1 to 6 h", "6 to 24 h", "1 to 7 days", "over 7 days",
	}
)

func (l layout) waits() section {
	counts := make([][]float64, len(l.runs))
	bins := 0
	for i, run := range l.runs {
		counts[i] = make([]float64, len(waitLabels))
		for _, wait := range run.Timeline.waits {
			bin, _ := slices.BinarySearch(waitBounds, wait+1)
			counts[i][bin]++
			bins = max(bins, bin+1)
		}
	}
	for i := range counts {
		counts[i] = counts[i][:bins]
	}
	s := section{ID: "waits", Title: "Distribution of waits", Caption: "Jobs by the time from submission to first start."}
	return l.barred(s, waitLabels, counts, func(n float64) string { return textui.Count(int(n), "job") })
}

func (l layout) causes() section {
	weights := map[sched.Reason]float64{}
	for _, run := range l.runs {
		for reason, waited := range run.Timeline.causes.waited {
			if waited > 0 {
				weights[reason] += waited
			}
		}
	}
	reasons := largest(weights, sched.Reason.String)
	labels := make([]string, min(len(reasons), maxCauses+1))
	waited := make([][]float64, len(l.runs))
	for i, run := range l.runs {
		waited[i] = make([]float64, len(labels))
		for k, reason := range reasons {
			waited[i][min(k, maxCauses)] += run.Timeline.causes.waited[reason]
			labels[min(k, maxCauses)] = causeLabel(reason)
		}
	}
	if len(reasons) > len(labels) {
		labels[maxCauses] = "other causes"
	}
	s := section{ID: "causes", Title: "Waiting time by cause", Caption: "All jobs' waiting, added up under the reason that the scheduler gave at the time."}
	if slices.ContainsFunc(l.runs, func(run Run) bool { return !run.Timeline.causes.exact() }) {
		s.Caption += " In a run this long, the split is estimated from a sample of the rounds."
	}
	return l.barred(s, labels, waited, jobTime)
}

// glosses explains the causes whose names do not speak for themselves.
var glosses = map[sched.Cause]string{
	sched.CauseSlots:    "held by other jobs",
	sched.CauseResource: "held by other jobs",
	sched.CauseReserved: "behind a blocked job",
	sched.CauseHosts:    "down, closed, loaded or outdated",
	sched.CauseNever:    "fits no hosts",
	sched.CauseThrottle: "its array's cap",
}

func causeLabel(reason sched.Reason) string {
	if gloss, has := glosses[reason.Cause]; has {
		return reason.String() + ": " + gloss
	}
	return reason.String()
}

// jobTime shows a sum of waits, which may be more than a Duration holds.
func jobTime(seconds float64) string {
	if days := seconds / day.Seconds(); days >= 100 {
		return number(math.Round(days)) + " days"
	}
	return textui.Duration(time.Duration(seconds * float64(time.Second)))
}

func (l layout) hosts() section {
	s := section{ID: "hosts", Title: "Host timeline", Caption: "The share of each host's slots that jobs held."}
	for _, run := range l.runs {
		s.Panels = append(s.Panels, panel{Run: run.Name, Heat: l.axis.heatMap(run.Timeline)})
	}
	return s
}

// shortName suits a name that every tooltip repeats.
func shortName(name string) string { return textui.Truncate(textui.Safe(name), 32) }
