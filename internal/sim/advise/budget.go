package advise

import (
	"time"

	"github.com/myxce/xce/sched"
)

// The budget goes by an estimate of CPU time, and not by a clock, so that every machine gives the same advice.
const (
	searchCost              = time.Minute
	leastTrials, mostTrials = 10, 200
	// A round takes about roundCost, and classCost more for each distinct request that waits.
	roundCost, classCost = 5 * time.Microsecond, 250 * time.Nanosecond
)

// class is what the waiting jobs that a round tries as one have in common.
type class struct {
	user, queue, requirement string
	slots                    int
	runLimit                 time.Duration
}

// costMeter estimates the CPU time of a simulation.
type costMeter struct {
	cost    time.Duration
	waiting map[int64]class
	classes map[class]int
}

func newCostMeter() *costMeter {
	return &costMeter{waiting: map[int64]class{}, classes: map[class]int{}}
}

func (m *costMeter) observe(in sched.Input, out sched.Outcome) {
	for _, change := range in.Changes {
		switch c := change.(type) {
		case sched.Job:
			m.leave(c.ID)
			m.waiting[c.ID] = class{c.User, c.Queue, c.Requirement, c.Slots, c.RunLimit}
			m.classes[m.waiting[c.ID]]++
		case sched.Finish:
			m.leave(c.Job.ID)
		}
	}
	for i := range out.Decisions {
		if d := &out.Decisions[i]; d.Kind == sched.Dispatch {
			m.leave(d.Job.ID)
		}
	}
	m.cost += roundCost + classCost*time.Duration(len(m.classes))
}

func (m *costMeter) leave(id int64) {
	key, waits := m.waiting[id]
	if !waits {
		return
	}
	delete(m.waiting, id)
	m.classes[key]--
	if m.classes[key] == 0 {
		delete(m.classes, key)
	}
}

// budget is how many such simulations a search may run.
func (m *costMeter) budget() int {
	return int(min(max(searchCost/max(m.cost, roundCost), leastTrials), mostTrials))
}
