package simdriver

import (
	"container/heap"
	"context"
	"maps"
	"time"

	"github.com/myxce/xce/sched"
)

// maxPlayStarts bounds the work and the memory of one play.
const maxPlayStarts = 100_000

const (
	obstacleFar     = "too many jobs start before it to follow them all"
	obstacleEndless = "it waits for jobs that are suspended, or that have no run limit and no like among the ended jobs"
)

// play is one run of the core into one possible future.
type play struct {
	*outset
	number int
	core   *sched.Core

	now, wake, latestEvent int64
	changes                []sched.Change
	arrivals               arrivalFeed
	// started holds the jobs that have had an allocation and have not ended. One that never will has no timer.
	started map[sched.JobRef]*playJob
	timers  playTimers
	starts  int
	// awaited is what is left of the outset's waiting jobs.
	awaited map[int64]int
	// quiet holds the hosts whose load has been replaced.
	quiet map[string]bool
	// elasticChanges counts the changes that are the provider's. unforeseeable says, by pool, why its starts have no time.
	provider       provider
	elasticChanges int
	unforeseeable  map[string]string
}

type playJob struct {
	ref   sched.JobRef
	hosts []sched.Placement
	slots int
	// run is its whole run time, and left what remains of that as of its latest start, suspension or resumption.
	run, left time.Duration
	// due is when it ends, or 0 while it does not run.
	due int64
}

func (o *outset) play(ctx context.Context, number int) error {
	inTime := ctx
	if limit := o.forecaster.TimeLimit; limit > 0 {
		var cancel context.CancelFunc
		inTime, cancel = context.WithTimeout(ctx, limit/plays)
		defer cancel()
	}
	p := o.newPlay(number)
	for next := p.now; next != simNever; next = p.nextInstant() {
		if err := p.round(next); err != nil {
			return err
		}
		if len(p.awaited) == 0 {
			break
		}
		if inTime.Err() != nil || p.starts > maxPlayStarts {
			p.giveUp(func(int64) string { return obstacleFar })
			return ctx.Err()
		}
	}
	p.giveUp(p.obstacleOf)
	return ctx.Err()
}

func (o *outset) newPlay(number int) *play {
	now := o.checkpoint.Now
	p := &play{
		outset: o, number: number, now: now, wake: simNever, latestEvent: now,
		arrivals: o.forecaster.arrivals.feed(now, number, o.lastID),
		started:  make(map[sched.JobRef]*playJob, len(o.running)), awaited: maps.Clone(o.waiting), quiet: map[string]bool{},
	}
	p.core, _ = sched.Restore(o.checkpoint, sched.WithStrategy(o.forecaster.Strategy), withAdaptive)
	p.provide()
	if number == 0 {
		p.sortOut()
	}
	for i := range o.running {
		p.adopt(i)
	}
	return p
}

// sortOut notes the jobs that compete for room. It takes those that only a person can help out of all the plays, so
// that none goes on for their sake.
func (p *play) sortOut() {
	for id := range p.waiting {
		switch reason, summary := p.core.Reason(sched.JobRef{ID: id}); reason.Cause {
		case sched.CauseSlots, sched.CauseResource, sched.CauseReserved, sched.CauseLimit, sched.CauseUnexamined, sched.CauseElastic:
			p.result.competing[id] = true
		case sched.CauseHeld, sched.CauseNever, sched.CauseInvalid, sched.CauseQueueInactive:
			// The reason is that of the first element, and the others may not be held.
			if reason.Cause != sched.CauseHeld || p.waiting[id] == 1 {
				p.result.obstacles[id] = summary
				delete(p.waiting, id)
				delete(p.awaited, id)
			}
		}
	}
}

// adopt takes over the outset's i-th running job.
func (p *play) adopt(i int) {
	running := &p.running[i]
	ran := running.Ran
	if isProceeding(*running) {
		ran += time.Duration(p.now - running.Since)
	}
	if p.runningSpreads[i] == nil {
		status, _ := p.core.Job(running.Job)
		if running.Terms != nil {
			status.Job.RunLimit = running.Terms.RunLimit
		}
		p.runningSpreads[i] = p.forecaster.runs.spreadOf(kindOf(&status.Job), ran)
	}
	job := p.place(running.Job, running.Allocation, p.runningSpreads[i])
	if job.run != endless {
		job.left -= ran
	}
	switch {
	case running.Evicted:
		p.requeue(job)
	case isProceeding(*running):
		p.proceed(job)
	}
}

func (p *play) nextInstant() int64 {
	next := min(p.arrivals.nextTime(), p.timers.nextTime())
	wake := min(p.wake, p.provider.nextTime())
	switch {
	case len(p.changes) > 0:
		return p.now
	case next == simNever && wake > max(p.latestEvent, p.lastDate)+simPatience, min(next, wake) > simHorizon:
		return simNever
	}
	return max(p.now, min(next, wake))
}

func (p *play) round(now int64) error {
	p.now = now
	for p.timers.nextTime() <= now {
		p.finish(heap.Pop(&p.timers).(playTimer).job)
	}
	p.provider.joinDue(now)
	for p.arrivals.nextTime() <= now {
		p.changes = append(p.changes, p.arrivals.take())
	}
	in := sched.Input{Now: now, Zone: p.checkpoint.Zone, Changes: p.changes}
	out, err := p.core.Round(in)
	if err != nil {
		return err
	}
	if len(in.Changes) > p.elasticChanges {
		p.latestEvent = now
	}
	p.wake = wakeAfter(in, out)
	p.changes, p.elasticChanges = p.changes[:0], 0
	for i := range out.Decisions {
		p.carryOut(&out.Decisions[i])
	}
	p.scale(out.Elastic)
	return nil
}

func (p *play) carryOut(d *sched.Decision) {
	switch job := p.started[d.Job]; {
	case d.Kind == sched.Dispatch:
		p.dispatch(d)
	case job == nil:
	case d.Kind == sched.Resume:
		p.proceed(job)
	case d.Kind == sched.Preempt && d.Requeue:
		p.requeue(job)
	case d.Kind == sched.Preempt, d.Kind == sched.Suspend:
		p.pause(job)
	}
}

func (p *play) dispatch(d *sched.Decision) {
	p.starts++
	if p.started[d.Job] == nil && p.awaited[d.Job.ID] > 0 {
		p.result.noteStart(d.Job, p.number, p.now)
		countDown(p.awaited, d.Job.ID, 1)
	}
	status, _ := p.core.Job(d.Job)
	kind := kindOf(&status.Job)
	if p.spreads[kind] == nil {
		p.spreads[kind] = p.forecaster.runs.spreadOf(kind, 0)
	}
	p.proceed(p.place(d.Job, d.Allocation, p.spreads[kind]))
}

func (p *play) place(ref sched.JobRef, allocation sched.Allocation, runs *spread) *playJob {
	run := runs.draw(ref, p.number)
	job := &playJob{ref: ref, hosts: allocation.Hosts, run: run, left: run}
	for _, placement := range job.hosts {
		job.slots += placement.Slots
	}
	p.started[ref] = job
	return job
}

func (p *play) proceed(job *playJob) {
	if job.due == 0 && job.run != endless {
		job.due = p.now + int64(min(max(job.left, 1), time.Duration(simHorizon/2)))
		heap.Push(&p.timers, playTimer{job.due, job})
	}
}

func (p *play) pause(job *playJob) {
	if job.due != 0 {
		job.left, job.due = time.Duration(job.due-p.now), 0
	}
}

func (p *play) requeue(job *playJob) {
	p.pause(job)
	p.changes = append(p.changes, sched.Requeue{Job: job.ref})
}

// finish takes the job to succeed and to have kept its slots busy. With it goes the load that jobs put on its hosts.
func (p *play) finish(job *playJob) {
	cpu := time.Duration(min(float64(job.run)*float64(job.slots), float64(simHorizon/1000)))
	p.changes = append(p.changes, sched.Finish{Job: job.ref, Done: true, CPUTime: cpu})
	job.due = 0
	delete(p.started, job.ref)
	for _, placement := range job.hosts {
		if load, reported := p.quietLoads[placement.Host]; reported && !p.quiet[placement.Host] {
			p.quiet[placement.Host] = true
			p.changes = append(p.changes, load)
		}
	}
}

func (p *play) giveUp(obstacle func(id int64) string) {
	for id := range p.awaited {
		p.result.obstacles[id] = obstacle(id)
	}
}

// obstacleOf says why a job still waits when nothing more is going to happen.
func (p *play) obstacleOf(id int64) string {
	reason, summary := p.core.Reason(sched.JobRef{ID: id})
	switch reason.Cause {
	case sched.CauseHeld:
		return summary
	case sched.CauseElastic:
		if why := p.unforeseeable[reason.Subject]; why != "" {
			return "it waits for hosts of elastic pool " + reason.Subject + ", " + why
		}
	case sched.CauseSlots, sched.CauseResource, sched.CauseReserved, sched.CauseLimit, sched.CauseThrottle:
		if len(p.started) > 0 {
			return obstacleEndless
		}
	case sched.CauseDependency:
		if reason.Subject != "impossible" {
			return "the jobs that it depends on have no forecast, or no end in sight: " + summary
		}
	}
	return "even if the jobs ahead of it all succeed, " + summary
}

type playTimer struct {
	due int64
	job *playJob
}

// playTimers is a heap, soonest first. A timer is void once its job is due at another time.
type playTimers []playTimer

func (t playTimers) Len() int           { return len(t) }
func (t playTimers) Less(i, j int) bool { return t[i].due < t[j].due }
func (t playTimers) Swap(i, j int)      { t[i], t[j] = t[j], t[i] }
func (t *playTimers) Push(x any)        { *t = append(*t, x.(playTimer)) }

func (t *playTimers) Pop() any {
	last := (*t)[len(*t)-1]
	*t = (*t)[:len(*t)-1]
	return last
}

// nextTime drops the void timers that come first.
func (t *playTimers) nextTime() int64 {
	for len(*t) > 0 {
		if first := (*t)[0]; first.due == first.job.due {
			return first.due
		}
		heap.Pop(t)
	}
	return simNever
}
