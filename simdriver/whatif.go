package simdriver

import (
	"container/heap"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/myxce/xce/sched"
)

const (
	// simPatience is how long an idle cluster is left to wake by itself. Windows repeat each week, so a job
	// that two weeks do not start will never start.
	simPatience = int64(15 * 24 * time.Hour)
	// simHorizon leaves room in an int64 for the longest run limit after the latest start.
	simHorizon = int64(5e9 * time.Second)
	simNever   = math.MaxInt64
	// simCheckEvery is the number of rounds between looks at the context and reports of progress.
	simCheckEvery  = 64
	simMaxWarnings = 10
)

// Scenario is what a simulation changes about a workload's cluster. The zero Scenario changes nothing.
type Scenario struct {
	// EditConfig, if set, is given each configuration of the workload, and returns the one to use.
	// It must replace, and not alter, the slices in it.
	// Jobs of a queue that it lacks go to its default queue. A job that took a default queue or run limit, or whose
	// MaxSlots a queue capped, gets what the new configuration gives.
	EditConfig func(sched.Config) sched.Config
	// Policy, if set, overrides the configuration's.
	Policy sched.Policy
	// Strategy, if set, steers the core. If a recording was made under it, it starts with the Memory that it had then.
	Strategy sched.Strategy
	// EditHost, if set, is given each description of a host of the workload. It returns the one to use,
	// or false to leave the host out.
	EditHost func(sched.Host) (sched.Host, bool)
	// EditJob, if set, is given each submission and each change to a job, with what the job went on to use. It returns
	// the request to simulate, under the same ID. Jobs from before the start of a recording stay as they are.
	EditJob func(sched.Job, Use) sched.Job
	// EditGroupLimit, if set, is given each limit of a job group in a recording, and returns the one to use.
	EditGroupLimit func(sched.JobGroupLimit) sched.JobGroupLimit
	// AddHosts are there, and idle, from the start. One without a Level can run any job.
	AddHosts []sched.Host
	// Observe, if set, is called after each round. It may inspect the core, and may keep none of its arguments.
	// The core knows the jobs of a trace by their order of arrival, from 1, and not by the trace's ids.
	Observe func(*sched.Core, sched.Input, sched.Outcome)
	// ForecastEvery, if positive, fills Result.Forecasts: for the first job that has to wait, and from then on for one in so many.
	ForecastEvery int
	// Since and Until, unless they are zero, bound the time that Result.Utilisation covers.
	Since, Until time.Time
	// Progress, if set, is told now and then how many of the jobs have ended.
	Progress func(ended, total int)
	// Cores, if more than 1, lets an SWF trace be simulated in so many stretches at once, to the same result.
	// The Edit functions may then be given one thing twice, out of order and on another goroutine, though not at once.
	Cores int
}

// Simulate runs a workload through a new scheduler core on a virtual clock, which jumps from one event to the
// next. At each instant it applies every finish and every arrival, and then runs one round.
// It ends when nothing more can happen. Equal arguments give equal results.
func Simulate(ctx context.Context, w *Workload, scenario Scenario) (*Result, error) {
	s := newSimulation(w, w.size, scenario)
	var err error
	if count := s.stretchCount(); count > 1 {
		s, err = s.runInStretches(ctx, count)
	} else {
		err = s.runUntil(ctx, simNever)
	}
	if err != nil {
		return nil, err
	}
	return s.conclude(), nil
}

// runUntil runs each round that is due by a time.
func (s *simulation) runUntil(ctx context.Context, until int64) error {
	for round := 0; ; round++ {
		if round%simCheckEvery == 0 {
			if err := ctx.Err(); err != nil {
				return err
			}
			s.reportProgress()
		}
		now := s.nextInstant()
		if now == simNever || now > until {
			s.reportProgress()
			return nil
		}
		if err := s.round(ctx, now); err != nil {
			return err
		}
	}
}

// simSource feeds a workload's events to a simulation, in order of time.
type simSource interface {
	// nextTime is simNever after the last event.
	nextTime() int64
	// emit applies the next event, and those that came together with it.
	emit(s *simulation)
}

type simulation struct {
	workload *Workload
	scenario Scenario
	source   simSource
	core     *sched.Core
	// admitter is nil if the scenario keeps the configuration.
	admitter *simAdmitter
	cluster  simCluster
	provider provider
	result   *Result

	now, wake int64
	zone      int
	// latestEvent is the latest time at which something is known to happen: an event so far, or a job's begin time.
	latestEvent int64
	changes     []sched.Change
	specs       []sched.Job
	fault       error
	// elasticChanges counts the changes that are the provider's, and lastChange is when there last was another.
	elasticChanges int
	lastChange     int64

	live    map[sched.JobRef]*simJob
	timers  simTimers
	spare   []*simJob
	endings map[int64]simEndings
	ended   int
	// reasons holds the first reason for which each job waited. Only a baseline has it.
	reasons map[int64]sched.Reason
	// forecaster is nil unless the scenario asks for forecasts. waited counts the jobs that did not start at once.
	forecaster *Forecaster
	waited     int
}

// newSimulation makes room for the results of size jobs.
func newSimulation(w *Workload, size int, scenario Scenario) *simulation {
	s := &simulation{
		workload: w, scenario: scenario, now: w.start, wake: simNever,
		core:    sched.New(sched.WithStrategy(scenario.Strategy), withAdaptive),
		cluster: simCluster{hosts: map[string]int{}},
		live:    map[sched.JobRef]*simJob{},
		endings: map[int64]simEndings{},
		result:  &Result{Origin: w.origin, Jobs: make([]JobResult, 0, size), Notes: map[string]int{}},
	}
	if scenario.EditConfig != nil {
		s.admitter = &simAdmitter{core: sched.New()}
	}
	if scenario.ForecastEvery > 0 {
		s.forecaster = &Forecaster{Strategy: scenario.Strategy}
	}
	if w.trace != nil {
		s.source = newTraceSource(w)
	} else {
		s.source = &recordedSource{events: w.events}
	}
	for id, endings := range w.earlier {
		s.endings[id] = maps.Clone(endings)
	}
	s.provider = provider{observed: w.startDelays, send: s.sendElastic}
	s.configure(w.config)
	return s
}

func (s *simulation) nextInstant() int64 {
	next := s.source.nextTime()
	if len(s.timers) > 0 {
		next = min(next, s.timers[0].due)
	}
	wake := min(s.wake, s.provider.nextTime())
	switch {
	case len(s.changes) > 0:
		return s.now
	case next == simNever && (len(s.live)+len(s.provider.began) == 0 || wake > s.latestEvent+simPatience):
		return simNever
	}
	return max(s.now, min(next, wake))
}

func (s *simulation) round(ctx context.Context, now int64) error {
	if now > simHorizon {
		return errors.New("the simulation would run past the year 2128; check the workload's times")
	}
	s.cluster.advance(s.measuredUntil(now))
	s.now = now
	for len(s.timers) > 0 && s.timers[0].due <= now {
		s.expire(heap.Pop(&s.timers).(*simJob))
	}
	s.provider.joinDue(now)
	if s.source.nextTime() <= now {
		s.source.emit(s)
	}
	if s.fault != nil {
		return s.fault
	}
	in := sched.Input{Now: now, Zone: s.zone, Changes: s.changes}
	out, err := s.core.Round(in)
	if err != nil {
		return fmt.Errorf("simulating the round at %s: %w", time.Unix(0, now).Format(time.DateTime), err)
	}
	if s.scenario.Observe != nil {
		s.scenario.Observe(s.core, in, out)
	}
	s.noteWake(in, out)
	s.noteWarnings(out.Warnings)
	s.changes, s.specs, s.elasticChanges = s.changes[:0], s.specs[:0], 0
	for i := range out.Decisions {
		s.carryOut(&out.Decisions[i])
	}
	for _, host := range out.Elastic {
		s.provider.carryOut(host, now, s.hasHost(host.Name))
	}
	if s.forecaster != nil {
		return s.forecast(ctx, out.Decisions)
	}
	return nil
}

// measuredUntil returns how much of the time from the last round to the next lies in the scenario's period.
func (s *simulation) measuredUntil(next int64) int64 {
	from := s.now
	if !s.scenario.Since.IsZero() {
		from = max(from, s.scenario.Since.UnixNano())
	}
	if !s.scenario.Until.IsZero() {
		next = min(next, s.scenario.Until.UnixNano())
	}
	return max(0, next-from)
}

func (s *simulation) noteWake(in sched.Input, out sched.Outcome) {
	if len(in.Changes) > s.elasticChanges {
		s.latestEvent, s.lastChange = max(s.latestEvent, s.now), s.now
	}
	s.wake = wakeAfter(in, out)
}

// wakeAfter returns when a virtual clock is to bring the next round if nothing happens.
func wakeAfter(in sched.Input, out sched.Outcome) int64 {
	switch {
	case out.Wake == 0:
		return simNever
	case out.Wake <= in.Now && len(in.Changes) == 0 && len(out.Decisions) == 0:
		return in.Now + int64(time.Second) // The clock must move, or the simulation would not end.
	}
	return out.Wake
}

func (s *simulation) noteWarnings(warnings []string) {
	for _, warning := range warnings {
		if len(s.result.Warnings) < simMaxWarnings && !slices.Contains(s.result.Warnings, warning) {
			s.result.Warnings = append(s.result.Warnings, warning)
		}
	}
}

func (s *simulation) warnf(format string, args ...any) {
	s.noteWarnings([]string{fmt.Sprintf(format, args...)})
}

func (s *simulation) send(change sched.Change) {
	s.changes = append(s.changes, change)
	if s.admitter != nil {
		s.admitter.hear(change)
	}
}

func (s *simulation) reportProgress() {
	if s.scenario.Progress != nil {
		s.scenario.Progress(min(s.ended, s.workload.size), s.workload.size)
	}
}

// conclude gives each job that is left its reason.
func (s *simulation) conclude() *Result {
	for ref, job := range s.live {
		_, reason := s.core.Reason(ref)
		s.result.Jobs[job.row].Stuck = reason
	}
	s.result.Policy = s.cluster.policy
	s.result.Hosts, s.result.Slots = s.cluster.mostHosts, s.cluster.mostSlots
	s.result.HostHours = s.provider.hours(s.lastChange)
	s.result.Utilisation = s.cluster.utilisation()
	return s.result
}
