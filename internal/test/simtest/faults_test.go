//go:build linux

package simtest

import (
	"cmp"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"time"
)

// A fault is something that goes wrong for a while. Its function runs under the world's lock.
type fault struct {
	name   string
	weight int
	inject func(strike)
}

// To add a fault, add a row. Those that restart a daemon cost the most, and so are drawn the least.
var faults = []fault{
	{"crash", 5, func(s strike) { s.atAnyMoment(s.crash) }},
	{"power cut", 4, func(s strike) { s.atAnyMoment(s.cutPower) }},
	{"crash, then power cut", 2, crashThenCutPower},
	{"blackout", 1, blackout},
	{"restart", 1, restart},
	{"clone", 1, clone},
	{"stalled disk", 12, stallDisk},
	{"frozen machine", 8, freeze},
	{"full disk", 4, fillDisk},
	{"failed sync", 2, failSync},
	{"one-way partition", 30, partitionOneWay},
	{"isolation", 8, isolate},
	{"reset connection", 12, resetConnection},
	{"clock jump", 8, jumpClock},
}

// longestFault bounds every fault's duration.
const longestFault = 6 * time.Second

// A strike is one fault, with the machine that it is aimed at.
type strike struct {
	*machine
	random *rand.Rand
	// lasts is mostly short, but now and then outlasts an election or a host's timeout.
	lasts time.Duration
	// count enters the fault in the tally. One that finds nothing to act on is not counted.
	count func()
}

func (w *world) inject(f fault) {
	w.mu.Lock()
	defer w.mu.Unlock()
	s := strike{machine: pick(w.random, pick(w.random, w.controllers, w.workers)...), random: w.newRandom()}
	s.lasts = upTo(s.random, 100*time.Millisecond)
	if s.random.IntN(12) == 0 {
		s.lasts = upTo(s.random, longestFault)
	}
	s.count = func() {
		w.injected[f.name]++
		w.note("FAULT %s: %s for %s", f.name, s.name, s.lasts)
	}
	if s.isUp() {
		f.inject(s)
	}
}

// atAnyMoment acts now, or else in the midst of the daemon's work.
func (s strike) atAnyMoment(act func()) {
	moments := []moment{beforeWrite, beforeSync, afterSync, afterSend}
	if s.isWorker() {
		moments = []moment{beforeWrite, afterSend, afterJobStart}
	}
	if s.random.IntN(4) == 0 {
		act()
	} else {
		s.daemon.trap = &trap{at: pick(s.random, moments...), passes: s.random.IntN(3), spring: act}
	}
}

func (s strike) crash() {
	s.count()
	s.stayDown(s.lasts)
	s.daemon.kill()
}

func (s strike) cutPower() {
	s.count()
	s.machine.cutPower(s.lasts)
}

// crashThenCutPower lets the next daemon read what the last one wrote and never synced, before that is lost.
func crashThenCutPower(s strike) {
	s.daemon.trap = &trap{at: beforeSync, spring: func() {
		s.crash()
		s.w.after(s.lasts+upTo(s.random, 2*time.Second), s.cutPower)
	}}
}

// blackout cuts the power of every controller at once.
func blackout(s strike) {
	s.atAnyMoment(func() {
		s.count()
		for _, m := range s.w.controllers {
			m.cutPower(s.lasts)
		}
	})
}

func restart(s strike) {
	s.count()
	s.stayDown(s.lasts)
	s.daemon.stop()
}

// clone starts a second machine from a copy of a worker's directory, and scraps it after a while.
func clone(s strike) {
	if !s.isWorker() {
		return
	}
	s.count()
	twin := s.startTwin(s.random, s.lasts/4)
	s.w.after(upTo(s.random, longestFault), twin.scrap)
}

// startTwin copies a worker's directory now, and starts the copy after a delay.
func (m *machine) startTwin(random *rand.Rand, delay time.Duration) *machine {
	w := m.w
	twin := w.newMachine(fmt.Sprintf("%s-clone%d", m.name, len(w.machines)), m.host, runWorker)
	w.check(os.CopyFS(twin.dir, os.DirFS(m.dir)))
	// A virtual machine that is copied while it runs is in the same boot as its twin.
	twin.boots = pick(random, m.boots, -1)
	twin.stayDown(delay)
	w.cloned[m.host] = true
	w.ledger.excuseLosses(m.host)
	twin.switchOn()
	return twin
}

func stallDisk(s strike) {
	if !s.isWorker() {
		s.count()
		s.disk.stalledUntil = later(s.disk.stalledUntil, time.Now().Add(s.lasts))
	}
}

// freeze stops all that goes in or out of a machine, its own sockets and its log included. Its timers still run.
func freeze(s strike) {
	isolate(s)
	s.hold(s.machine, s.lasts)
	s.disk.stalledUntil = later(s.disk.stalledUntil, time.Now().Add(s.lasts))
}

func fillDisk(s strike) {
	s.count()
	s.disk.fullUntil = later(s.disk.fullUntil, time.Now().Add(s.lasts))
	s.w.ledger.excuseLosses(s.host)
}

func failSync(s strike) {
	s.daemon.trap = &trap{at: beforeSync, spring: func() {
		s.count()
		s.disk.badSyncs = 1
	}}
}

func partitionOneWay(s strike) {
	other := pick(s.random, s.w.controllers...)
	if !s.isWorker() {
		other = pick(s.random, pick(s.random, s.w.controllers, s.w.workers)...)
	}
	if other != s.machine {
		s.count()
		s.hold(other, s.lasts)
	}
}

func isolate(s strike) {
	s.count()
	for _, other := range s.w.machines {
		if other != s.machine {
			s.hold(other, s.lasts)
			other.hold(s.machine, s.lasts)
		}
	}
}

func resetConnection(s strike) {
	conns := slices.SortedFunc(maps.Keys(s.daemon.conns), func(a, b *conn) int { return cmp.Compare(a.serial, b.serial) })
	if len(conns) > 0 {
		s.count()
		pick(s.random, conns...).reset()
	}
}

// jumpClock sets a machine's clock wrong, and then right again.
func jumpClock(s strike) {
	s.count()
	jump := pick(s.random, time.Second, time.Minute, 3*time.Hour) * pick[time.Duration](s.random, -1, 1)
	s.clockError += jump
	s.w.namesExpired = s.w.namesExpired || jump.Abs() > time.Hour && slices.Contains(s.w.controllers, s.machine)
	s.w.after(s.lasts, func() { s.clockError -= jump })
}
