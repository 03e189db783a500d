package simdriver

import (
	"context"
	"maps"
	"reflect"
	"sync"
	"time"

	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/simdriver/workload"
)

const (
	// A stretch has marks after 1/64, 1/32 and so on of its jobs, up to a half.
	leastStretch = 64
	// forgottenAfter is the number of histories of fair share after which no CPU time is left of any int64.
	forgottenAfter = 20
)

// stretch simulates part of a trace, from an empty cluster. A cluster forgets its past, so that it soon is in the state
// that it would have been in anyway. The simulation from the start proves that by reaching an equal state at one of
// the marks, and then skips the rest of the stretch. If it finds none, it runs through the stretch itself.
type stretch struct {
	*simulation
	// first and end are positions in the trace.
	first, end int
	marks      []mark
	err        error
}

// mark is a simulation at one time: all that bears on its future, and what it has summed up of its past.
type mark struct {
	at     int64
	future future

	rows, ended int
	slotTimes   slotTimes
	notes       map[string]int
}

type future struct {
	now, wake int64
	core      []sched.Change
	jobs      map[sched.JobRef]liveJob
}

type liveJob struct {
	simJob
	result JobResult
}

// stretchCount is 1 where a simulation must be watched in order, or has a state that does not fade.
func (s *simulation) stretchCount() int {
	w, scenario := s.workload, &s.scenario
	isWatched := scenario.Observe != nil || s.forecaster != nil
	learns := scenario.Strategy.Name != "" || s.cluster.policy == sched.Adaptive
	if w.trace == nil || w.trace.Format != workload.SWF || isWatched || learns || s.result.Elastic {
		return 1
	}
	return max(1, min(scenario.Cores, w.size/leastStretch))
}

// runInStretches returns the simulation that has reached the end.
func (s *simulation) runInStretches(ctx context.Context, count int) (*simulation, error) {
	scenario, size := s.scenario, s.workload.size
	s.scenario.EditJob = oneAtATime(scenario.EditJob)
	stretches := []*stretch{{simulation: s, end: size / count}}
	for i := 1; i < count; i++ {
		stretches = append(stretches, newStretch(s, size*i/count, size*(i+1)/count))
	}
	for _, t := range stretches {
		if err := t.round(ctx, s.workload.start); err != nil { // the hosts
			return nil, err
		}
	}
	if scenario.Progress != nil {
		s.scenario.Progress = func(ended, total int) { scenario.Progress(min(ended*count, total-1), total) }
	}
	var others sync.WaitGroup
	for _, t := range stretches[1:] {
		others.Go(func() { t.err = t.run(ctx) })
	}
	err := s.runUntil(ctx, s.workload.justBefore(stretches[0].end))
	others.Wait()
	for _, t := range stretches[1:] {
		if err == nil && t.err == nil {
			s, err = t.takeOver(ctx, s)
		}
	}
	if err != nil {
		return nil, err
	}
	s.scenario.Progress = scenario.Progress
	return s, s.runUntil(ctx, simNever)
}

func oneAtATime(edit func(sched.Job, Use) sched.Job) func(sched.Job, Use) sched.Job {
	if edit == nil {
		return nil
	}
	var mu sync.Mutex
	return func(job sched.Job, use Use) sched.Job {
		mu.Lock()
		defer mu.Unlock()
		return edit(job, use)
	}
}

func newStretch(whole *simulation, first, end int) *stretch {
	scenario := whole.scenario
	scenario.Progress = nil
	t := &stretch{simulation: newSimulation(whole.workload, end-first, scenario), first: first, end: end}
	t.source.(*traceSource).next = first
	return t
}

// justBefore returns the last instant before a job of a trace arrives.
func (w *Workload) justBefore(position int) int64 {
	if position == w.size {
		return simNever
	}
	return w.origin.UnixNano() + int64(w.trace.Jobs[position].Submit) - 1
}

func (t *stretch) run(ctx context.Context) error {
	for part := leastStretch; part > 1; part /= 2 {
		at := t.workload.justBefore(t.first + (t.end-t.first)/part)
		if err := t.runUntil(ctx, at); err != nil {
			return err
		}
		if len(t.result.Jobs) > 0 {
			t.marks = append(t.marks, mark{
				at: at, future: t.future(),
				rows: len(t.result.Jobs), ended: t.ended, slotTimes: t.cluster.slotTimes, notes: maps.Clone(t.result.Notes),
			})
		}
	}
	return t.runUntil(ctx, t.workload.justBefore(t.end))
}

func (s *simulation) future() future {
	f := future{now: s.now, wake: s.wake, jobs: make(map[sched.JobRef]liveJob, len(s.live))}
	config := s.core.Config()
	for change := range s.core.Checkpoint().Changes {
		u, isUsage := change.(sched.Usage)
		if !isUsage || time.Duration(s.now-u.At)/forgottenAfter <= config.FactorsOf(u.Queue).History {
			f.core = append(f.core, change)
		}
	}
	for ref, job := range s.live {
		live := liveJob{*job, s.result.Jobs[job.row]}
		live.row, live.place = 0, 0
		f.jobs[ref] = live
	}
	return f
}

// takeOver runs the true simulation on until it meets the stretch. It returns the one to go on with.
func (t *stretch) takeOver(ctx context.Context, s *simulation) (*simulation, error) {
	for i := range t.marks {
		m := &t.marks[i]
		if err := s.runUntil(ctx, m.at); err != nil {
			return nil, err
		}
		if len(s.live) == len(m.future.jobs) && reflect.DeepEqual(s.future(), m.future) {
			t.inheritPast(s, m)
			return t.simulation, nil
		}
	}
	return s, nil
}

// inheritPast replaces what the stretch made of the time before a mark.
func (t *stretch) inheritPast(s *simulation, m *mark) {
	for _, job := range s.live {
		s.result.Jobs[job.row] = t.result.Jobs[job.row-t.first]
	}
	for _, job := range t.live {
		job.row += t.first
	}
	for note, count := range t.result.Notes {
		if more := count - m.notes[note]; more > 0 {
			s.result.Notes[note] += more
		}
	}
	s.noteWarnings(t.result.Warnings)
	s.result.Jobs = append(s.result.Jobs, t.result.Jobs[m.rows:]...)
	t.result = s.result
	t.ended += s.ended - m.ended
	t.cluster.slotTimes = s.cluster.extended(m.slotTimes, t.cluster.slotTimes)
}
