package report

import (
	"math"
	"time"

	"github.com/myxce/xce/internal/sim/waiting"
	"github.com/myxce/xce/resmgr"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/simdriver"
)

// causeEffort is enough to ask for causes after every round of some ten thousand jobs.
const causeEffort = 5_000_000

// Timeline watches a scheduler core, round by round, and keeps what the charts need. Its size does not grow with
// the length of the run.
type Timeline struct {
	// Causes is bounded to the period.
	Causes *waiting.Tally
	// Config is the last that was in force.
	Config sched.Config

	grid   grid
	now    int64
	result *simdriver.Result

	cluster *cluster
	pools   map[poolResource]*poolUse
	// running is in slots, and the rest in jobs. heldUp counts those that wait or are suspended.
	running, waiting, heldUp series
	byCause                  named
	// levels is scratch space for byCause.
	levels map[string]float64
	work   workTime
}

type poolResource struct{ pool, resource string }

// poolUse has in unknown all that jobs had not reserved while the pool's report was stale.
type poolUse struct {
	reserved, outside, unknown, taken, size series
	definition                              resmgr.Definition
}

// workTime sums up slot-nanoseconds from the first arrival to the last finish, as a simulation's utilisation does.
type workTime struct {
	from, to               int64
	running, up, available float64
}

// NewTimeline returns a Timeline for a run whose result is already known. It stops at end, if the axis is longer.
func NewTimeline(axis Axis, result *simdriver.Result, end time.Time) *Timeline {
	t := &Timeline{
		Causes: waiting.NewTally(causeEffort), grid: axis.grid, result: result,
		pools: map[poolResource]*poolUse{}, levels: map[string]float64{},
	}
	t.grid.to = min(t.grid.to, end.UnixNano())
	t.Causes.Bound(t.grid.from, t.grid.to)
	t.cluster, t.byCause = newCluster(&t.grid), newNamed(&t.grid)
	t.running.grid, t.waiting.grid, t.heldUp.grid = &t.grid, &t.grid, &t.grid
	t.work.from = math.MaxInt64
	for i := range result.Jobs {
		job := &result.Jobs[i]
		t.work.from = min(t.work.from, t.timeOf(job.Submit))
		if job.Ran() {
			t.work.to = max(t.work.to, t.timeOf(job.End))
		}
	}
	t.work.from, t.work.to = max(t.work.from, t.grid.from), min(t.work.to, t.grid.to)
	return t
}

func (t *Timeline) timeOf(offset time.Duration) int64 {
	return t.result.Origin.UnixNano() + int64(offset)
}

// Replay takes in a step of a recording.
func (t *Timeline) Replay(core *sched.Core, step simdriver.Step) {
	if !step.Checkpoint {
		t.Observe(core, step.Input, step.Outcome)
		return
	}
	if step.Restart {
		t.Causes.Interrupt()
		t.sampleCauses()
	}
	t.advance(core.Now())
	t.Config = core.Config()
	t.cluster.restore(core, t.now)
	t.Causes.Restore(core)
	t.sample(core)
}

// Observe takes in a core just after a round, with that round's input and committed outcome.
func (t *Timeline) Observe(core *sched.Core, in sched.Input, out sched.Outcome) {
	t.advance(in.Now)
	for _, change := range in.Changes {
		if _, isConfig := change.(sched.Config); isConfig {
			t.Config = core.Config()
		}
	}
	t.cluster.observe(core, t.now, in, out)
	t.Causes.Observe(core, in, out)
	t.sample(core)
}

// Finish carries the last round's state to the end of the period.
func (t *Timeline) Finish() {
	t.advance(t.grid.to)
	t.Causes.Advance(t.grid.to)
}

func (t *Timeline) advance(now int64) {
	if elapsed := float64(min(now, t.work.to) - max(t.now, t.work.from)); elapsed > 0 {
		t.work.running += t.running.level * elapsed
		t.work.up += max(t.cluster.up.level, t.running.level) * elapsed
		t.work.available += t.cluster.available.level * elapsed
	}
	t.now = max(t.now, now)
}

// Utilisation is the share of slot time in which jobs ran: of the hosts that were up, and of those that were open.
// What jobs hold of a closed host counts as open.
func (t *Timeline) Utilisation() (ofUp, ofOpen float64) {
	return t.work.running / max(1, t.work.up), t.work.running / max(1, t.work.available)
}

// PeakWaiting is the most jobs that waited at once, and when they first did.
func (t *Timeline) PeakWaiting() (jobs int, at time.Time) {
	return int(t.waiting.finished().peak), time.Unix(0, max(t.waiting.peakAt, t.grid.from))
}

// Size is the most hosts and slots that the cluster had.
func (t *Timeline) Size() (hosts, slots int) { return t.cluster.mostHosts, t.cluster.mostSlots }

func (t *Timeline) sample(core *sched.Core) {
	var running, pending, suspended int
	for _, queue := range core.Queues() {
		running, pending, suspended = running+queue.RunningSlots, pending+queue.Pending, suspended+queue.Suspended
	}
	t.running.set(t.now, float64(running))
	t.waiting.set(t.now, float64(pending))
	t.heldUp.set(t.now, float64(pending+suspended))
	t.sampleCauses()
	t.samplePools(core)
}

func (t *Timeline) sampleCauses() {
	for name := range t.levels {
		t.levels[name] = 0
	}
	for name, jobs := range t.Causes.Waiting {
		t.levels[name] += jobs
	}
	for name, jobs := range t.levels {
		t.byCause.get(name).set(t.now, jobs)
		if jobs == 0 {
			delete(t.levels, name)
		}
	}
}

func (t *Timeline) samplePools(core *sched.Core) {
	for _, pool := range t.pools {
		pool.set(t.now, sched.ResourceUse{}) // A reload may have taken it away.
	}
	for _, pool := range core.Pools() {
		for _, use := range pool.Resources {
			t.pool(poolResource{pool.Name, use.Resource}).set(t.now, use)
		}
	}
}

func (t *Timeline) pool(key poolResource) *poolUse {
	if t.pools[key] == nil {
		empty := series{grid: &t.grid}
		t.pools[key] = &poolUse{reserved: empty, outside: empty, unknown: empty, taken: empty, size: empty}
		for _, definition := range t.Config.Resources {
			if definition.Name == key.resource {
				t.pools[key].definition = definition
			}
		}
	}
	return t.pools[key]
}

func (p *poolUse) set(now int64, use sched.ResourceUse) {
	size := use.Used + max(0, use.Available)
	if use.Total.IsSet() {
		size = use.Total.Amount
	}
	outside, unknown := max(0, size-use.Used-use.Available), resmgr.Amount(0)
	if use.Stale != "" {
		outside, unknown = 0, outside
	}
	p.reserved.set(now, use.Used.Float())
	p.outside.set(now, outside.Float())
	p.unknown.set(now, unknown.Float())
	p.taken.set(now, (use.Used + outside).Float())
	p.size.set(now, size.Float())
}
