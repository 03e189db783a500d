package simdriver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire/recording"
)

// extractor takes from a recording what came from outside the scheduler, and leaves what the scheduler decided.
type extractor struct {
	workload *Workload
	maxSize  int
	now      int64
	zone     int
	begun    bool
	// lastJobEvent is when the recording last shows a job to arrive, start or end.
	lastJobEvent int64

	jobs  map[int64]*recordedJob
	order []*recordedJob
	hosts map[string]sched.Host
	// reports holds the latest report with values of each host and pool.
	reports map[loadKey]sched.Load
	load    loadFilter
	// reservations names the advance reservations that have not been seen to go.
	reservations map[string]bool
	// jobSets has the ids of the sets that have been passed on.
	jobSets map[int64]bool
	holders memoryHolders
	leases  recordedLeases
}

func newExtractor(maxSize int) *extractor {
	return &extractor{
		workload: &Workload{
			origin: time.Unix(0, 0).UTC(),
			arrays: map[int64][]int{}, recalled: map[int64]bool{}, earlier: map[int64]simEndings{}, reasons: map[int64]sched.Reason{},
			pools: map[poolKey]*reportedPool{},
		},
		maxSize: cmp.Or(maxSize, math.MaxInt),
		jobs:    map[int64]*recordedJob{}, hosts: map[string]sched.Host{}, reports: map[loadKey]sched.Load{}, load: newLoadFilter(),
		reservations: map[string]bool{},
		jobSets:      map[int64]bool{},
		holders:      memoryHolders{},
	}
}

func (x *extractor) readAll(ctx context.Context, reader *recording.Reader, path string) (*Workload, error) {
	for ctx.Err() == nil {
		if x.workload.size+len(x.workload.events) > x.maxSize {
			return nil, fmt.Errorf("%s: %w", path, ErrTooLarge)
		}
		entry, err := reader.Next()
		if errors.Is(err, io.EOF) {
			return x.conclude(path)
		}
		if err != nil {
			return nil, err
		}
		x.take(entry)
	}
	return nil, ctx.Err()
}

func (x *extractor) take(entry recording.Entry) {
	switch e := entry.(type) {
	case *recording.Checkpoint:
		if name := recordedStrategy(e); !slices.Contains(x.workload.strategies, name) {
			x.workload.strategies = append(x.workload.strategies, name)
		}
		if !x.begun || !e.Continues {
			x.checkpoint(e.Checkpoint)
		}
	case *recording.Round:
		x.tick(e.Input.Now, e.Input.Zone)
		x.changes(e.Input.Changes, false)
		for _, estimate := range e.Outcome.Estimates {
			x.clusterChange(estimate)
		}
		for _, host := range e.Outcome.Elastic {
			x.leases.note(host)
		}
		for i := range e.Outcome.Decisions {
			x.decision(&e.Outcome.Decisions[i])
		}
	case *recording.Gap:
		x.workload.gaps++
		x.workload.warnings = append(x.workload.warnings, e.String())
	case fmt.Stringer:
		x.workload.warnings = append(x.workload.warnings, e.String())
	}
}

func (x *extractor) emit(apply func(*simulation)) {
	x.workload.events = append(x.workload.events, simEvent{at: x.now, apply: apply})
}

func (x *extractor) tick(now int64, zone int) {
	x.now = max(x.now, now)
	if zone != x.zone {
		x.zone = zone
		x.emit(func(s *simulation) { s.zone = zone })
	}
}

// checkpoint takes the state at the start, or catches up with what a restart or a gap has hidden.
func (x *extractor) checkpoint(cp sched.Checkpoint) {
	if !x.begun {
		x.workload.start = cp.Now
	}
	x.tick(cp.Now, cp.Zone)
	changes := slices.Collect(cp.Changes)
	x.noteLeases(changes)
	if x.begun {
		x.reconcile(changes)
		x.removeReservations()
	}
	x.changes(changes, true)
	x.begun = true
}

func (x *extractor) changes(changes []sched.Change, fromCheckpoint bool) {
	stayEnded := x.endings(changes)
	for _, change := range changes {
		switch c := change.(type) {
		case sched.Job:
			x.submit(c, stayEnded[c.ID], fromCheckpoint)
		case sched.Finish:
			x.finish(c)
		case sched.Requeue:
			x.requeue(c)
		case sched.Backoff:
			x.backoff(c, fromCheckpoint)
		case sched.Hold:
			x.hold(c)
		case sched.Running:
			x.running(c)
		case sched.JobSet:
			x.jobSet(c)
		case sched.Modify:
			x.recall(c.Job.Dependency)
			x.emit(func(s *simulation) { s.modify(c) })
		default:
			x.clusterChange(change)
		}
	}
}

func (x *extractor) clusterChange(change sched.Change) {
	if x.takesElastic(change) {
		return
	}
	var undo []sched.Change
	switch c := change.(type) {
	case sched.Ended, sched.Sweep:
		return
	case sched.PoolReport:
		pool := x.reportedPool(c.Pool, c.Resource)
		pool.itemized = pool.itemized || c.Total.IsSet()
		return
	case sched.PoolState:
		pool := x.reportedPool(c.Pool, c.Resource)
		pool.itemized = pool.itemized || c.Itemized
		return
	case sched.PoolEstimate:
		undo = x.noteEstimate(c)
	case sched.Usage:
		if x.begun {
			return // From the start on, the simulated jobs make their own usage.
		}
	case sched.StrategyState:
		atStart := !x.begun // From then on, the simulated jobs make the strategy's memory.
		policy := x.workload.lastConfig.Policy
		x.emit(func(s *simulation) { s.meetStrategy(c, policy, atStart) })
		return
	case sched.Config:
		x.load.define(c)
		x.workload.lastConfig = c
		if !x.begun {
			x.workload.config = c
			return
		}
	case sched.Host:
		if c.Down {
			undo = x.hostAsItWas(c.Name)
		}
		x.hosts[c.Name] = c
		x.load.forget(c)
	case sched.AdvanceReservation:
		x.reservations[c.Name] = true
	case sched.RemoveAdvanceReservation:
		delete(x.reservations, c.Name)
	case sched.RemoveHost:
		undo = x.hostAsItWas(c.Name)
	case sched.Load:
		x.noteMemory(c)
		quiet, changed := x.load.withoutJobs(c)
		if !changed {
			return
		}
		place := loadKey{host: c.Host, pool: c.Pool}
		if len(c.Values) == 0 {
			undo = x.reportAsItWas(place)
		} else {
			x.reports[place] = quiet
		}
		if c.Pool != "" {
			x.noteFreeCounts(quiet)
		}
		change = quiet
	}
	x.workload.events = append(x.workload.events, simEvent{
		at: x.now, undo: undo, apply: func(s *simulation) { s.changeCluster(change) },
	})
}

// endings gathers the Ended changes of one input. It keeps those about jobs from before the recording, and
// lets the others end what was not seen to end.
func (x *extractor) endings(changes []sched.Change) map[int64]simEndings {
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
			if element := x.element(ref); element == nil {
				setEnding(x.workload.earlier, ref, outcome)
			} else if !element.ended {
				x.cutOff(ref, element, outcome)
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

func (x *extractor) recall(dependency string) {
	for _, id := range dependencyIDs(dependency) {
		x.workload.recalled[id] = true
	}
}

func (x *extractor) conclude(path string) (*Workload, error) {
	w := x.workload
	if w.size == 0 {
		return nil, fmt.Errorf("%s: %w", path, ErrNoJobs)
	}
	w.end, w.jobs = x.now, x.jobs
	w.startDelays = x.leases.delays.typical()
	x.noteActual()
	x.assumeRunTimes()
	x.endOutages()
	for _, name := range slices.Sorted(maps.Keys(x.hosts)) {
		w.hosts = append(w.hosts, x.hosts[name])
	}
	return w, nil
}
