package simdriver

import (
	"slices"

	"github.com/myxce/xce/sched"
)

// endOutages keeps the shutdown that ends a recording from stranding the jobs of a slower scenario. Outages that began
// after the last job event are left out or, if they may have kept jobs waiting, end with the recording.
func (x *extractor) endOutages() {
	w := x.workload
	isLast := func(e simEvent) bool { return e.undo != nil && e.at >= x.lastJobEvent }
	if !slices.ContainsFunc(w.actual.Jobs, func(job JobResult) bool { return job.Waiting }) {
		w.events = slices.DeleteFunc(w.events, isLast)
		return
	}
	for _, event := range slices.Backward(w.events) {
		if isLast(event) {
			w.events = append(w.events, simEvent{at: w.end + 1, apply: func(s *simulation) {
				for _, change := range event.undo {
					s.changeCluster(change)
				}
			}})
		}
	}
}

// hostAsItWas returns the changes that take back an outage of a host. They are never nil.
func (x *extractor) hostAsItWas(name string) []sched.Change {
	host, known := x.hosts[name]
	if !known {
		return []sched.Change{}
	}
	return append([]sched.Change{host}, x.reportAsItWas(loadKey{host: name})...)
}

// reportAsItWas returns the changes that bring back the latest report of a host or pool. They are never nil.
func (x *extractor) reportAsItWas(place loadKey) []sched.Change {
	report, known := x.reports[place]
	if !known {
		return []sched.Change{}
	}
	return []sched.Change{report}
}
