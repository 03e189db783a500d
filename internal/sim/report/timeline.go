package report

import (
	"slices"
	"time"

	"github.com/myxce/xce/sched"
)

// Timeline watches a scheduler core, round by round, and keeps what the charts need. Apart from one number
// for each job's wait, its size does not grow with the length of the run.
type Timeline struct {
	begun bool
	start int64
	now   time.Duration

	slots  use
	hosts  map[string]*hostUse
	pools  map[poolResource]*use
	queued map[string]*series

	causes causeTally
	waits  []time.Duration
	// held has an entry for each job that has started and not ended.
	held map[sched.JobRef][]sched.Placement
}

type hostUse struct {
	use
	// slots is the most that the host has had. Its total is 0 while it takes no jobs.
	slots int
}

type poolResource struct{ pool, resource string }

// NewTimeline returns a Timeline that starts with whatever it is shown first.
func NewTimeline() *Timeline {
	return &Timeline{
		hosts: map[string]*hostUse{}, pools: map[poolResource]*use{}, queued: map[string]*series{},
		causes: causeTally{waited: map[sched.Reason]float64{}}, held: map[sched.JobRef][]sched.Placement{},
	}
}

// Restore takes in a core that has just been loaded from a checkpoint.
func (t *Timeline) Restore(core *sched.Core) {
	t.advance(core.Now())
	for name := range t.hosts {
		t.setHost(sched.Host{Name: name})
	}
	for _, status := range core.Hosts() {
		t.setHost(status.Host)
	}
	for ref := range t.held {
		t.follow(core, ref)
	}
	for status := range core.Jobs() {
		if len(status.Holding.Hosts) > 0 {
			t.follow(core, status.Ref)
		}
	}
	t.sample(core, false)
}

// Observe takes in a core just after a round, with that round's input and committed outcome.
func (t *Timeline) Observe(core *sched.Core, in sched.Input, out sched.Outcome) {
	t.advance(in.Now)
	for _, change := range in.Changes {
		switch c := change.(type) {
		case sched.Host:
			t.setHost(c)
		case sched.RemoveHost:
			t.setHost(sched.Host{Name: c.Name})
		case sched.Finish:
			t.follow(core, c.Job)
		case sched.Requeue:
			t.follow(core, c.Job)
		case sched.Running:
			t.follow(core, c.Job)
		}
	}
	for i := range out.Decisions {
		if d := &out.Decisions[i]; d.Kind != sched.Pend {
			_, startedBefore := t.held[d.Job]
			if submitted := t.follow(core, d.Job); d.Kind == sched.Dispatch && !startedBefore {
				t.waits = append(t.waits, time.Duration(max(0, in.Now-submitted)))
			}
		}
	}
	t.sample(core, len(in.Changes) > 0 && !slices.ContainsFunc(in.Changes, isUnusual))
}

func isUnusual(change sched.Change) bool {
	switch change.(type) {
	case sched.Job, sched.Finish, sched.Ended, sched.Load:
		return false
	}
	return true
}

func (t *Timeline) advance(now int64) {
	if !t.begun || t.start == 0 && len(t.hosts) == 0 {
		t.begun, t.start = true, now // A core that has had no round yet has no time.
	}
	elapsed := max(0, time.Duration(now-t.start)-t.now)
	t.causes.advance(elapsed)
	t.now += elapsed
}

func (t *Timeline) setHost(change sched.Host) {
	host := entry(t.hosts, change.Name)
	host.slots = max(host.slots, change.Slots)
	offered := float64(change.Slots)
	if change.Down || change.Closed || change.Locked || change.Fault != "" {
		offered = 0
	}
	t.slots.total.add(t.now, offered-host.total.level)
	host.total.set(t.now, offered)
}

// follow brings the hosts' use up to date with what a job holds now, and returns when it was submitted.
func (t *Timeline) follow(core *sched.Core, ref sched.JobRef) (submitted int64) {
	before, started := t.held[ref]
	t.charge(before, -1)
	status, known := core.Job(ref)
	switch {
	case !known || status.State == "DONE" || status.State == "EXIT":
		delete(t.held, ref)
	case started || len(status.Holding.Hosts) > 0:
		t.held[ref] = status.Holding.Hosts
		t.charge(status.Holding.Hosts, +1)
	}
	return status.Job.Submitted
}

func (t *Timeline) charge(placements []sched.Placement, sign float64) {
	for _, placement := range placements {
		entry(t.hosts, placement.Host).used.add(t.now, sign*float64(placement.Slots))
		t.slots.used.add(t.now, sign*float64(placement.Slots))
	}
}

func (t *Timeline) sample(core *sched.Core, routine bool) {
	pending := 0
	for _, status := range core.Queues() {
		entry(t.queued, status.Queue.Name).set(t.now, float64(status.Pending))
		pending += status.Pending
	}
	t.causes.update(core, pending, routine)
	for _, pool := range core.Pools() {
		for _, resource := range pool.Resources {
			u := entry(t.pools, poolResource{pool.Name, resource.Resource})
			u.used.set(t.now, resource.Used.Float())
			if resource.Total.IsSet() {
				u.total.set(t.now, resource.Total.Amount.Float())
			} else {
				u.total.set(t.now, (resource.Used + max(0, resource.Available)).Float())
			}
		}
	}
}

// settle extends every series to the present, for drawing.
func (t *Timeline) settle() {
	t.slots.extend(t.now)
	for _, host := range t.hosts {
		host.extend(t.now)
	}
	for _, pool := range t.pools {
		pool.extend(t.now)
	}
	for _, queued := range t.queued {
		queued.extend(t.now)
	}
}

func entry[K comparable, V any](m map[K]*V, key K) *V {
	v := m[key]
	if v == nil {
		v = new(V)
		m[key] = v
	}
	return v
}
