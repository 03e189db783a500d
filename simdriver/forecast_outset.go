package simdriver

import (
	"slices"

	"github.com/myxce/xce/sched"
)

// outset is what all the plays of one forecast start from.
type outset struct {
	forecaster *Forecaster
	checkpoint sched.Checkpoint
	result     *Forecasts

	// lastDate is the latest time that a job's begin, a back-off or an advance reservation names.
	lastID, lastDate int64
	running          []sched.Running
	// waiting counts the waiting elements of each job that is asked about.
	waiting map[int64]int
	// quietLoads has each host's report as it would be without our jobs.
	quietLoads map[string]sched.Load
	// spreads caches the run times of jobs that start in a play, and runningSpreads those of the running ones.
	spreads        map[jobKind]*spread
	runningSpreads []*spread
}

func newOutset(f *Forecaster, cp sched.Checkpoint, only []int64) *outset {
	o := &outset{
		forecaster: f, checkpoint: withoutServers(cp),
		result:  &Forecasts{made: cp.Now, starts: map[sched.JobRef]*[plays]int64{}, obstacles: map[int64]string{}, competing: map[int64]bool{}},
		waiting: map[int64]int{}, quietLoads: map[string]sched.Load{}, spreads: map[jobKind]*spread{},
	}
	filter := newLoadFilter()
	var loads []sched.Load
	for change := range cp.Changes {
		switch c := change.(type) {
		case sched.Config:
			filter.define(c)
		case sched.Load:
			loads = append(loads, c)
		case sched.Job:
			o.lastID, o.lastDate = max(o.lastID, c.ID), max(o.lastDate, c.Begin)
			if len(only) == 0 || slices.Contains(only, c.ID) {
				o.waiting[c.ID] = len(elementIndices(c.Array))
			}
		case sched.AdvanceReservation:
			o.lastDate = max(o.lastDate, c.Begin, c.End)
		case sched.Backoff:
			o.lastDate = max(o.lastDate, c.Until)
		case sched.Running:
			o.running = append(o.running, c)
			o.discount(c.Job.ID, 1)
		case sched.Ended:
			o.lastID = max(o.lastID, c.ID)
			o.discount(c.ID, len(elementIndices(c.Indices)))
		}
	}
	o.quieten(filter, loads)
	o.runningSpreads = make([]*spread, len(o.running))
	for id := range o.waiting {
		o.result.obstacles[id] = ""
	}
	return o
}

func (o *outset) discount(id int64, elements int) { countDown(o.waiting, id, elements) }

func countDown(counts map[int64]int, id int64, n int) {
	if counts[id] > n {
		counts[id] -= n
	} else {
		delete(counts, id)
	}
}

func (o *outset) quieten(filter loadFilter, loads []sched.Load) {
	if len(loads) == 0 {
		return
	}
	for i := range o.running {
		filter.count(&o.running[i].Allocation, +1)
	}
	for _, load := range loads {
		if load.Host != "" {
			o.quietLoads[load.Host], _ = filter.withoutJobs(load)
		}
	}
}

// withoutServers leaves each reported pool with its estimate of outside use, since no more reports will come.
func withoutServers(cp sched.Checkpoint) sched.Checkpoint {
	all := cp.Changes
	cp.Changes = func(yield func(sched.Change) bool) {
		for change := range all {
			switch change.(type) {
			case sched.PoolState, sched.Sweep:
			default:
				if !yield(change) {
					return
				}
			}
		}
	}
	return cp
}
