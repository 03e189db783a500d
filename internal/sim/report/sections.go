package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
)

// The most that the page shows of each. It takes the largest.
const (
	maxPools = 12
	maxAreas = 6
)

// layout draws each subject for all runs, to one scale.
type layout struct {
	runs  []Run
	axis  Axis
	times []tick
}

// section is one subject, with a panel for each run.
type section struct {
	ID, Title, Caption string
	Panels             []panel
}

// panel holds one drawing.
type panel struct {
	Run   string
	Chart *chart
	Bars  []bar
	Heat  *heatMap
}

// timeSections are those that zoom.
func (l layout) timeSections() []section {
	return slices.Concat([]section{l.queueDepth()}, l.causesInTime(), []section{l.slots()}, l.pools(), []section{l.hosts()})
}

func (l layout) plotted(s section, plotOf func(*Timeline) *plot) section {
	var plots []*plot
	most := 0.0
	for _, run := range l.runs {
		p := plotOf(run.Timeline)
		plots, most = append(plots, p), max(most, p.most())
	}
	for i, p := range plots {
		s.Panels = append(s.Panels, panel{Run: l.runs[i].Name, Chart: l.draw(p, most)})
	}
	return s
}

// largest returns the keys of weights, heaviest first, then by name.
func largest[K comparable](weights map[K]float64, name func(K) string) []K {
	return slices.SortedFunc(maps.Keys(weights), func(a, b K) int {
		return cmp.Or(cmp.Compare(weights[b], weights[a]), cmp.Compare(name(a), name(b)))
	})
}

func itself(name string) string { return name }

func (l layout) slots() section {
	s := section{ID: "slots", Title: "Slots", Caption: "Held by jobs. What they hold of a closed host counts as open."}
	u := counting("slots")
	return l.plotted(s, func(t *Timeline) *plot {
		p, c := newPlot(u, &t.cluster.held), t.cluster
		running := t.meanCurve("running", "c0", u, &t.running)
		p.addIfAny(running)
		p.addIfAny(t.meanCurve("suspended", "c1", u, &c.held).less(running))
		p.Lines = append(p.Lines, t.meanCurve("open", "limit", u, &c.available))
		if up := t.meanCurve("up", "limit dotted", u, &c.up); !slices.Equal(up.Values, p.Lines[0].Values) {
			p.Lines = append(p.Lines, up)
		}
		return p
	})
}

func (k poolResource) String() string {
	if k.pool == k.resource {
		return k.resource
	}
	return k.resource + " (" + k.pool + ")"
}

func (l layout) pools() (sections []section) {
	fullness := map[poolResource]float64{}
	for _, run := range l.runs {
		for key, pool := range run.Timeline.pools {
			if pool.definition.Consumable {
				fullness[key] += pool.taken.mean() / max(1, pool.size.mean())
			}
		}
	}
	keys := largest(fullness, poolResource.String)
	for i, key := range keys[:min(len(keys), maxPools)] {
		s := section{ID: fmt.Sprint("pool-", i+1), Title: "Pool: " + key.String(), Caption: "In use, against the pool's size."}
		if i+1 == maxPools && len(keys) > maxPools {
			s.Caption += fmt.Sprintf(" Pools that were less full are left out: %d.", len(keys)-maxPools)
		}
		u := l.unitOf(key)
		sections = append(sections, l.plotted(s, func(t *Timeline) *plot {
			pool := t.pool(key)
			p := newPlot(u, &pool.taken)
			p.addIfAny(t.meanCurve("reserved by jobs", "c0", u, &pool.reserved))
			p.addIfAny(t.meanCurve("outside the cluster", "c1", u, &pool.outside))
			p.addIfAny(t.meanCurve("not known: no fresh report", "c6", u, &pool.unknown))
			p.Lines = append(p.Lines, t.meanCurve("size", "limit", u, &pool.size))
			return p
		}))
	}
	return sections
}

func (l layout) unitOf(key poolResource) unit {
	isMemory, most := false, 0.0
	for _, run := range l.runs {
		pool := run.Timeline.pool(key)
		isMemory, most = isMemory || pool.definition.Memory, max(most, pool.size.finished().peak)
	}
	if isMemory {
		return memoryUnit(shortName(key.resource), most)
	}
	return counting(shortName(key.resource))
}

// stack returns what stacks the largest parts of any run, each in the same colour for all runs, and then the rest.
func (l layout) stack(partsOf func(*Timeline) named, rest string) func(*Timeline, *plot) {
	weights, parts := map[string]float64{}, map[*Timeline]named{}
	for _, run := range l.runs {
		parts[run.Timeline] = partsOf(run.Timeline)
		for name, part := range parts[run.Timeline].series {
			weights[name] += part.finished().integral
		}
	}
	names := largest(weights, itself)
	return func(t *Timeline, p *plot) {
		var others []*series
		for i, name := range names {
			if i < maxAreas {
				p.addIfAny(t.meanCurve(name, "c"+strconv.Itoa(i), p.Unit, parts[t].get(name)))
			} else {
				others = append(others, parts[t].get(name))
			}
		}
		p.addIfAny(t.meanCurve(rest, "c6", p.Unit, others...))
	}
}

func (l layout) queueDepth() section {
	s := section{ID: "depth", Title: "Jobs waiting, by queue", Caption: "The queue is the one that each job was submitted to."}
	stack := l.stack((*Timeline).firstWaits, "other queues")
	return l.plotted(s, func(t *Timeline) *plot {
		p := newPlot(counting("jobs"), &t.waiting)
		stack(t, p)
		// Less than this is rounding, or the moment between a submission and its round.
		const noise = 0.01
		rest := t.meanCurve("requeued, or never run", "c7", p.Unit, &t.waiting).less(p.Areas...)
		if len(rest.Values) > 0 && rest.Values.mean() > noise*t.waiting.mean() {
			p.Areas = append(p.Areas, rest)
		}
		return p
	})
}

// firstWaits counts, by queue, the jobs that wait for their first start. It goes by the result, as the tables do:
// the core knows only the queues of its configuration.
func (t *Timeline) firstWaits() named {
	type event struct {
		at    int64
		queue *series
		delta float64
	}
	queues := newNamed(&t.grid)
	var events []event
	for i := range t.result.Jobs {
		job := &t.result.Jobs[i]
		until := job.End
		if job.Started {
			until = job.Start
		}
		if until > job.Submit {
			queue := queues.get(job.Queue)
			events = append(events, event{t.timeOf(job.Submit), queue, +1}, event{t.timeOf(until), queue, -1})
		}
	}
	slices.SortFunc(events, func(a, b event) int { return cmp.Compare(a.at, b.at) })
	for _, e := range events {
		e.queue.add(e.at, e.delta)
	}
	return queues
}

// causesInTime is left out if it would repeat the chart before it.
func (l layout) causesInTime() []section {
	hasSeveral := func(run Run) bool { return len(run.Timeline.Causes.Split()) > 1 }
	if !slices.ContainsFunc(l.runs, hasSeveral) {
		return nil
	}
	s := section{ID: "holdups", Title: "Jobs waiting or suspended, by cause"}
	stack := l.stack(func(t *Timeline) named { return t.byCause }, "other causes")
	return []section{l.plotted(s, func(t *Timeline) *plot {
		p := newPlot(counting("jobs"), &t.heldUp)
		stack(t, p)
		return p
	})}
}

func (l layout) hosts() section {
	s := section{ID: "hosts", Title: "Host timeline", Caption: "The share of each host's slots that jobs held."}
	for _, run := range l.runs {
		s.Panels = append(s.Panels, panel{Run: run.Name, Heat: l.heatMap(run.Timeline.cluster)})
	}
	return s
}
