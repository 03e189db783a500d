package simdriver_test

import (
	"testing"
	"time"

	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/simdriver"
)

func TestAWhatIfKeepsReservationsForcedStartsAndBackoffs(t *testing.T) {
	const second = int64(time.Second)
	onH1 := []sched.Placement{{Host: "h1", Slots: 1}}
	run := newScriptedRun(t, t.TempDir(), sched.Host{Name: "h1", Slots: 1}).record(2)
	run.at(5, sched.AdvanceReservation{Name: "demo", Users: []string{"ann"}, Hosts: onH1, Begin: 20 * second, End: 30 * second})
	run.at(10, sched.Job{ID: 1, User: "ann", Reservation: "demo"}, sched.Job{ID: 2}, sched.Job{ID: 3})
	run.at(12, sched.Running{Job: sched.JobRef{ID: 3}, Allocation: sched.Allocation{Hosts: onH1}, Started: 12 * second, Since: 12 * second, Forced: true})
	run.at(15, run.done(3))
	run.at(25, run.done(1))
	run.at(31, sched.Requeue{Job: sched.JobRef{ID: 2}}, sched.Backoff{Job: sched.JobRef{ID: 2}, Until: 38 * second})
	run.at(40, run.done(2))
	w, want := run.workload(), map[string]string{"1": "20-25", "2": "30-40", "3": "12-15"}
	wantFates(t, simulate(t, w, simdriver.Scenario{}), want)
	wantFates(t, simulate(t, w, simdriver.Scenario{EditConfig: withQueues(sched.Queue{Name: "normal"})}), want)

	// On an added host the others start at once, and the reservation's job still waits for it.
	more := simdriver.Scenario{AddHosts: []sched.Host{{Name: "h2", Slots: 2}}}
	wantFates(t, simulate(t, w, more), map[string]string{"1": "20-25", "2": "10-20", "3": "10-13"})
}
