package simdriver

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"time"

	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire/recording"
)

// harvest takes from a recording what came from outside the scheduler, and leaves what the scheduler decided.
type harvest struct {
	workload *Workload
	now      int64
	zone     int
	begun    bool
	// lastJobEvent is when the recording last shows a job to arrive, start or end.
	lastJobEvent int64

	jobs  map[int64]*harvestedJob
	order []*harvestedJob
	hosts map[string]sched.Host
	load  loadFilter
}

func openRecorded(ctx context.Context, path string) (*Workload, error) {
	reader, err := recording.Open(path)
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	h := &harvest{
		workload: &Workload{
			origin: time.Unix(0, 0).UTC(),
			arrays: map[int64][]int{}, recalled: map[int64]bool{}, earlier: map[int64]simEndings{},
		},
		jobs: map[int64]*harvestedJob{}, hosts: map[string]sched.Host{}, load: newLoadFilter(),
	}
	for ctx.Err() == nil {
		entry, err := reader.Next()
		if errors.Is(err, io.EOF) {
			return h.conclude(path)
		}
		if err != nil {
			return nil, err
		}
		h.take(entry)
	}
	return nil, ctx.Err()
}

func (h *harvest) take(entry recording.Entry) {
	switch e := entry.(type) {
	case *recording.Checkpoint:
		if !h.begun || !e.Continues {
			h.checkpoint(e.Checkpoint)
		}
	case *recording.Round:
		h.tick(e.Input.Now, e.Input.Zone)
		h.changes(e.Input.Changes, false)
		for i := range e.Outcome.Decisions {
			h.decision(&e.Outcome.Decisions[i])
		}
	case fmt.Stringer:
		h.workload.warnings = append(h.workload.warnings, e.String())
	}
}

func (h *harvest) emit(apply func(*simulation)) {
	h.workload.events = append(h.workload.events, simEvent{at: h.now, apply: apply})
}

func (h *harvest) tick(now int64, zone int) {
	h.now = max(h.now, now)
	if zone != h.zone {
		h.zone = zone
		h.emit(func(s *simulation) { s.zone = zone })
	}
}

// checkpoint takes the state at the start, or catches up with what a restart or a gap has hidden.
func (h *harvest) checkpoint(cp sched.Checkpoint) {
	if !h.begun {
		h.workload.start = cp.Now
	}
	h.tick(cp.Now, cp.Zone)
	changes := slices.Collect(cp.Changes)
	if h.begun {
		h.reconcile(changes)
	}
	h.changes(changes, true)
	h.begun = true
}

func (h *harvest) changes(changes []sched.Change, fromCheckpoint bool) {
	stayEnded := h.endings(changes)
	for _, change := range changes {
		switch c := change.(type) {
		case sched.Job:
			h.submit(c, stayEnded[c.ID], fromCheckpoint)
		case sched.Finish:
			h.finish(c)
		case sched.Requeue:
			h.requeue(c)
		case sched.Hold:
			h.hold(c)
		case sched.Running:
			h.running(c)
		case sched.Modify:
			h.recall(c.Job.Dependency)
			h.emit(func(s *simulation) { s.modify(c) })
		default:
			h.clusterChange(change)
		}
	}
}

func (h *harvest) clusterChange(change sched.Change) {
	outage := false
	switch c := change.(type) {
	case sched.Ended, sched.Sweep:
		return
	case sched.Usage:
		if h.begun {
			return // From the start on, the simulated jobs make their own usage.
		}
	case sched.StrategyState:
		atStart := !h.begun // From then on, the simulated jobs make the strategy's memory.
		h.emit(func(s *simulation) { s.meetStrategy(c, atStart) })
		return
	case sched.Config:
		h.load.define(c.Resources)
		h.workload.lastConfig = c
		if !h.begun {
			h.workload.config = c
			return
		}
	case sched.Host:
		h.hosts[c.Name], outage = c, c.Down
		h.load.forget(c)
	case sched.RemoveHost:
		outage = true
	case sched.Load:
		var changed bool
		if change, changed = h.load.withoutJobs(c); !changed {
			return
		}
		outage = len(c.Values) == 0
	}
	h.workload.events = append(h.workload.events, simEvent{
		at: h.now, outage: outage, apply: func(s *simulation) { s.changeCluster(change) },
	})
}

// endings gathers the Ended changes of one input. It keeps those about jobs from before the recording, and
// lets the others end what was not seen to end.
func (h *harvest) endings(changes []sched.Change) map[int64]simEndings {
	var all map[int64]simEndings
	for _, change := range changes {
		ended, isEnded := change.(sched.Ended)
		if !isEnded {
			continue
		}
		if all == nil {
			all = map[int64]simEndings{}
		}
		outcome := simOutcome{done: ended.Done, exitCode: ended.ExitCode}
		for _, index := range elementIndices(ended.Indices) {
			ref := sched.JobRef{ID: ended.ID, Index: index}
			setEnding(all, ref, outcome)
			if element := h.element(ref); element == nil {
				setEnding(h.workload.earlier, ref, outcome)
			} else if !element.ended {
				h.cutOff(ref, element, outcome)
			}
		}
	}
	return all
}

// elementIndices lists an array's indices, or just 0 for a job that is no array.
func elementIndices(ranges []sched.Range) []int {
	if len(ranges) == 0 {
		return []int{0}
	}
	indices, _ := sched.ExpandRanges(ranges) // The live core skipped a malformed array, and so has it no elements here.
	return indices
}

func (h *harvest) recall(dependency string) {
	for _, id := range dependencyIDs(dependency) {
		h.workload.recalled[id] = true
	}
}

func (h *harvest) conclude(path string) (*Workload, error) {
	w := h.workload
	if w.size == 0 {
		return nil, fmt.Errorf("%s: the recording holds no jobs", path)
	}
	h.assumeRunTimes()
	// The shutdown that ends a recording must not strand the jobs of a slower scenario.
	w.events = slices.DeleteFunc(w.events, func(e simEvent) bool { return e.outage && e.at >= h.lastJobEvent })
	for _, name := range slices.Sorted(maps.Keys(h.hosts)) {
		w.hosts = append(w.hosts, h.hosts[name])
	}
	return w, nil
}
