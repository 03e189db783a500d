package sched_test

import (
	"fmt"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/myxce/xce/resmgr"
	"github.com/myxce/xce/sched"
)

func TestShortcutsChangeNoOutcome(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := newWorld(t)
		plain := w.newCore(sched.WithoutShortcuts())
		for in := range w.history {
			in.Budget = pick(w, in.Budget, in.Budget, 12, 100)
			requireSameOutcome(t, "the core with shortcuts", mustRound(t, plain, in), w.round(in))
		}
	})
}

// The world's own histories seldom have a job that needs several victims, or many to choose from.
func TestShortcutsChangeNoOutcomeInAStorm(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := newWorld(t)
		plain, kinds := w.newCore(sched.WithoutShortcuts()), w.stormJobs()
		for i := range w.between(4, 14) {
			in := w.stormInput(i, kinds)
			requireSameOutcome(t, "the core with shortcuts", mustRound(t, plain, in), w.round(in))
		}
	})
}

// stormJobs draws a few requests for each side, so that shapes come again.
func (w *world) stormJobs() (kinds [2][]sched.Job) {
	for range w.between(1, 4) {
		kinds[0] = append(kinds[0], sched.Job{
			Queue: pick(w, "normal", "normal", "night"), Slots: pick(w, 1, 1, 1, 2, 3), RunLimit: pick(w, 0, time.Minute, time.Hour),
			Requirement: pick(w, "", "", "span[hosts=1]", "span[ptile=1]") + " " +
				pick(w, "", "", "rusage[mem=10]", "rusage[disk=1]", "rusage[disk=3]", "rusage[vcs=1]", "rusage[gpu=1]", "rusage[mti=1||mem=15]"),
		})
		urgent := sched.Job{
			Queue: pick(w, "urgent", "urgent", "middle"), Slots: pick(w, 1, 2, 3, 4, 5, 7, 12), Exclusive: w.oneIn(8),
			RunLimit: pick(w, 0, time.Minute, time.Hour),
			Requirement: pick(w, "", "", "", "select[big]", "select[r1m<2]", "select[mem>30]", "select[disk<9]", "select[vcs>0]", "same[rack]") + " " +
				pick(w, "", "", "span[hosts=1]", "span[hosts=1]", "span[ptile=3]", "span[block=2]", "span[ptile='!']") + " " +
				pick(w, "", "", "rusage[mem=70]", "rusage[disk=7]", "rusage[disk=2/task]", "rusage[vcs=3]", "rusage[vcs=1:mem=50]", "rusage[gpu=2]",
					"rusage[mti=1||mem=60]"),
		}
		if w.oneIn(6) {
			urgent.Requirement = w.braces(urgent.Slots, urgent.Requirement)
		}
		urgent.Requirement += w.drawDeviceRequest()
		kinds[1] = append(kinds[1], urgent)
	}
	return kinds
}

func (w *world) stormCluster() []sched.Change {
	cfg := w.config()
	cfg.Queues[2].Preempts = []string{"normal", "night", "middle"}
	cfg.Queues = append(cfg.Queues, sched.Queue{Name: "middle", Priority: 60, Preempts: []string{"normal"}})
	cfg.Pools[0].Values[0] = number("vcs", w.between(3, 12))
	if w.oneIn(2) {
		cfg.Limits = nil
	}
	cfg.Resources = append(cfg.Resources, resmgr.Definition{Name: "disk", Kind: resmgr.KindNumber, Consumable: true, Preemptable: true})
	changes := []sched.Change{cfg}
	for range pick(w, 0, 0, 4, 30) {
		w.hosts = append(w.hosts, fmt.Sprintf("h%d", len(w.hosts)+1))
	}
	for _, name := range w.hosts {
		h := w.host(name)
		h.Slots, h.DispatchWindow = w.between(3, 8), ""
		h.Values = append(h.Values, number("disk", pick(w, 8, 12)))
		changes = append(changes, h)
	}
	return append(changes, w.reservations(2)...)
}

// stormInput fills the cluster in the first two rounds, and then brings urgent jobs as others come and go.
func (w *world) stormInput(round int, kinds [2][]sched.Job) sched.Input {
	w.now += int64(pick(w, 0, time.Second, time.Minute))
	in := sched.Input{Now: w.now, Budget: pick(w, 0, 0, 0, 5, 200)}
	counts := [2]int{w.between(0, 6), w.between(0, 5)}
	switch round {
	case 0:
		in.Changes, in.Budget = w.stormCluster(), 0
		counts = [2]int{6 * len(w.hosts), 0}
	case 1:
		counts = [2]int{2 * len(w.hosts), 0}
	}
	if round > 1 && w.oneIn(2) {
		counts[0] = 0
	}
	turnover, sweeps := pick(w, 3, 10, 40), w.oneIn(3)
	for job := range w.core.Jobs() {
		switch {
		case w.evicted[job.Ref]:
			delete(w.evicted, job.Ref)
			in.Changes = append(in.Changes, sched.Requeue{Job: job.Ref})
		case job.State == "PEND" && job.Job.Queue != "urgent" && sweeps:
			in.Changes = append(in.Changes, w.finish(job.Ref))
		case job.State == "RUN" && w.oneIn(turnover):
			in.Changes = append(in.Changes, w.finish(job.Ref))
		}
	}
	if round > 1 && w.oneIn(4) {
		in.Changes = append(in.Changes, w.event()...)
	}
	if w.reported && w.oneIn(3) {
		in.Changes = append(in.Changes, w.report())
	}
	for side, count := range counts {
		for range count {
			w.lastID++
			j := pick(w, kinds[side]...)
			j.ID, j.User = w.lastID, pick(w, "ann", "cy")
			in.Changes = append(in.Changes, j)
		}
	}
	return in
}
