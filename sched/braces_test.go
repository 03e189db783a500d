package sched_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/myxce/xce/resmgr"
	"github.com/myxce/xce/sched"
)

// summit returns 4,608 hosts of 42 slots, of which the first 8 are for launching and the first 1,008 are big.
func summit() []sched.Change {
	changes := []sched.Change{sched.Config{Resources: []resmgr.Definition{{Name: "LN", Kind: resmgr.KindBool}, {Name: "big", Kind: resmgr.KindBool}}}}
	for i := range 4608 {
		changes = append(changes, sched.Host{Name: fmt.Sprintf("h%04d", i), Slots: 42, Values: []resmgr.NameValue{
			{Name: "LN", Value: resmgr.Bool(i < 8)}, {Name: "big", Value: resmgr.Bool(i < 1008)},
		}})
	}
	return changes
}

// The first term would begin on the big hosts, which the other two need to the last slot.
func TestATightFitIsFoundOnALargeCluster(t *testing.T) {
	job := sched.Job{ID: 1, Slots: 100 + 1008*42, Requirement: "100*{} + 21000*{big span[ptile=42]} + {big}"}
	d := mustRound(t, sched.New(), sched.Input{Changes: append(summit(), job)}).Decisions[0]
	if d.Kind != sched.Dispatch || d.Allocation.Hosts[0].Host != "h1008" {
		t.Errorf("got %.200s", d)
	}
}

// Each round backfills 200 distinct jobs, or tries to, beside the reservation of a job that needs nearly all hosts.
func BenchmarkBackfillBesideBraces(b *testing.B) {
	for _, c := range []struct{ name, requirement string }{
		{"simple", "select[!LN] span[ptile=42]"},
		{"apart", "1*{LN} + {!LN span[ptile=42]}"},
		{"overlapping", "1*{} + {!LN span[ptile=42]}"},
	} {
		b.Run(c.name, func(b *testing.B) {
			for b.Loop() {
				b.StopTimer()
				core, running := sched.New(), summit()
				for id := range int64(2000) {
					running = append(running, sched.Job{ID: id + 1, Slots: 42, RunLimit: time.Duration(id+1) * time.Second, Requirement: "!LN"})
				}
				mustRound(b, core, sched.Input{Changes: running})
				waiting := []sched.Change{sched.Job{ID: 2001, Slots: 4500*42 + 1, RunLimit: time.Hour, Requirement: c.requirement}}
				for id := range int64(200) {
					waiting = append(waiting, sched.Job{ID: 2002 + id, Slots: 42, RunLimit: time.Hour + time.Duration(id), Requirement: "!LN"})
				}
				b.StartTimer()
				if _, err := core.Round(sched.Input{Changes: waiting}); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
