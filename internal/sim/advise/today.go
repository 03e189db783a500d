package advise

import (
	"context"
	"math"
	"reflect"
	"slices"
	"time"

	"github.com/myxce/xce/internal/config/scenario"
	"github.com/myxce/xce/internal/sim/waiting"
	"github.com/myxce/xce/resmgr"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/simdriver"
)

// splitEffort is that of the tally of today's waiting. It is exact for a thousand jobs.
const splitEffort = 500_000

// today is the simulation that every trial is held against, and what it shows of the cluster.
type today struct {
	result *simdriver.Result
	// causes guide the search, and split is for the reader.
	causes causes
	split  waiting.Split
	// waited is in seconds, over the counted jobs: all but the stuck ones, which can never run.
	waited         float64
	counted, stuck int
	// pinned counts the jobs that name their hosts.
	pinned int

	// config is the last in force. poolsChanged means that an earlier one had other pools.
	config       *sched.Config
	poolsChanged bool
	hosts        map[string]*hostUse
	running      map[sched.JobRef]stay
	pools        map[poolResource]poolUse
	groupLimits  map[string]int
	// excess holds, for each request and user, how much was asked for and not used.
	excess map[*request]map[string]float64
}

// hostUse is a host as it was last described, and the slot-seconds that jobs held on it.
type hostUse struct {
	sched.Host
	held float64
}

// stay is where a job has been since a time.
type stay struct {
	hosts []sched.Placement
	since int64
}

type poolResource struct{ pool, resource string }

// poolUse is the greatest total of a pool, and the most that jobs and outsiders held at once.
type poolUse struct{ total, peak resmgr.Amount }

// surveyToday simulates the configuration that the advice starts from.
func (s *search) surveyToday(ctx context.Context) error {
	t := &today{
		hosts: map[string]*hostUse{}, running: map[sched.JobRef]stay{}, pools: map[poolResource]poolUse{},
		groupLimits: map[string]int{}, excess: map[*request]map[string]float64{},
	}
	tally, holdups, meter := newTally(s.subject.Len()), waiting.NewTally(splitEffort), newCostMeter()
	result, cautions, err := s.simulate(ctx, s.files.base, func(changes *simdriver.Scenario) {
		changes.Observe = func(core *sched.Core, in sched.Input, out sched.Outcome) {
			tally.observe(core, in, out)
			holdups.Observe(core, in, out)
			meter.observe(in, out)
			t.observe(core, in, out)
		}
		edit := changes.EditJob
		changes.EditJob = func(job sched.Job, use simdriver.Use) sched.Job {
			job = edit(job, use)
			if len(job.Hosts) > 0 {
				t.pinned++
			}
			t.noteExcess(job, use, s.files.base.Sched.ReservePerSlot)
			return job
		}
	})
	if err != nil {
		return err
	}
	if t.poolsChanged && !s.files.base.Has("resources") {
		// A remedy's pools apply throughout, and must not get the credit for what a reload has already done.
		if err := s.files.pinResources(); err != nil {
			return err
		}
		return s.surveyToday(ctx)
	}
	if s.subject.Baseline != nil {
		s.subject.Baseline.MarkWaiting(result)
	}
	t.result, t.causes, t.split = result, tally.waited, holdups.Split()
	t.sumWaits()
	s.budget = meter.budget()
	s.most = s.budget
	s.today, s.warnings = t, slices.Concat(cautions, result.Warnings)
	return nil
}

func (t *today) sumWaits() {
	for i := range t.result.Jobs {
		if wait := waitOf(&t.result.Jobs[i]); wait == simdriver.Unbounded {
			t.stuck++
		} else {
			t.waited, t.counted = t.waited+wait.Seconds(), t.counted+1
		}
	}
}

// meanAfter is the mean wait, in seconds, once so many have been saved.
func (t *today) meanAfter(saved float64) float64 {
	return math.Round(1000*max(0, t.waited-saved)/float64(max(1, t.counted))) / 1000
}

// shareOf is the part of today's waiting that so many seconds are.
func (t *today) shareOf(saved float64) float64 {
	if t.waited == 0 {
		return 0
	}
	return saved / t.waited
}

func (t *today) observe(core *sched.Core, in sched.Input, out sched.Outcome) {
	for _, change := range in.Changes {
		switch c := change.(type) {
		case sched.Config:
			t.poolsChanged = t.poolsChanged || t.config != nil && !reflect.DeepEqual(t.config.Pools, c.Pools)
			t.config = &c
		case sched.Host:
			if t.hosts[c.Name] == nil {
				t.hosts[c.Name] = &hostUse{}
			}
			t.hosts[c.Name].Host = c
		case sched.JobGroupLimit:
			t.groupLimits[c.Group] = c.Jobs
		case sched.Running:
			t.running[c.Job] = stay{c.Allocation.Hosts, in.Now}
		case sched.Finish:
			t.leave(c.Job, in.Now)
		case sched.Requeue:
			t.leave(c.Job, in.Now)
		}
	}
	for i := range out.Decisions {
		if d := &out.Decisions[i]; d.Kind == sched.Dispatch {
			t.running[d.Job] = stay{slices.Clone(d.Allocation.Hosts), in.Now}
		}
	}
	t.notePools(core)
}

func (t *today) leave(job sched.JobRef, now int64) {
	left := t.running[job]
	for _, placement := range left.hosts {
		if host := t.hosts[placement.Host]; host != nil {
			host.held += float64(placement.Slots) * time.Duration(now-left.since).Seconds()
		}
	}
	delete(t.running, job)
}

func (t *today) notePools(core *sched.Core) {
	for _, pool := range core.Pools() {
		for _, use := range pool.Resources {
			key := poolResource{pool.Name, use.Resource}
			most := t.pools[key]
			t.pools[key] = poolUse{total: max(most.total, use.Total.Amount), peak: max(most.peak, use.Used+use.Outside.Amount)}
		}
	}
}

func (t *today) noteExcess(job sched.Job, use simdriver.Use, perSlot bool) {
	note := func(r *request, excess float64) {
		if excess <= 0 {
			return
		}
		if t.excess[r] == nil {
			t.excess[r] = map[string]float64{}
		}
		t.excess[r][job.User] += excess
	}
	_, memory := scenario.CutMemory(job, use, perSlot)
	note(memoryRequest, memory.Float()*use.Run.Seconds())
	note(slotsRequest, float64(job.Slots-scenario.CutSlots(job, use).Slots)*use.Run.Seconds())
	note(runLimitRequest, float64(max(1, job.Slots))*(job.RunLimit-scenario.CutRunLimit(job, use).RunLimit).Seconds())
}
