//go:build linux

package supervisor

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/myxce/xce/internal/host/contain"
	"github.com/myxce/xce/internal/proto/agentproto"
	"github.com/myxce/xce/resmgr"
	"github.com/myxce/xce/sched"
)

// hold64MB is a command that keeps 64 MB of memory, as it waits on a reader that never reads.
const hold64MB = "dd if=/dev/zero bs=64M count=1 2>/dev/null | sleep 1000"

func briefPeak(megabytes int64) string {
	return fmt.Sprintf("dd if=/dev/zero of=/dev/null bs=%dM count=1", megabytes)
}

// peakToBeat is in MB. A brief job's peak is known only if it is above the supervisor's, which starts from that of this process.
func peakToBeat(t *testing.T) int64 {
	var own syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &own); err != nil {
		t.Fatal(err)
	}
	return own.Maxrss >> 10
}

func TestNoProcessOutlivesItsJob(t *testing.T) {
	t.Parallel()
	inEachMode(t, func(t *testing.T, h *host) {
		h.start(h.job("(setsid sleep 1000 & echo $! >bystander); " + gate))
		bystander := h.awaitPID("bystander")
		for range 5 {
			h.expect(h.run(h.job("sleep 1000 & echo $! >child; (setsid sleep 1000 & echo $! >daemon)")), agentproto.Exited, "", 0)
			equal(t, "the child's life", alive(h.awaitPID("child")), false)
			equal(t, "the daemon's life", alive(h.awaitPID("daemon")), false)
		}
		equal(t, "the life of another job's daemon", alive(bystander), true)
	})
}

func TestKillEscalates(t *testing.T) {
	t.Parallel()
	inEachMode(t, func(t *testing.T, h *host) {
		h.setGrace(100 * time.Millisecond)
		a := h.start(h.job("trap '' INT TERM; echo >stubborn; sleep 1000"))
		h.awaitLine("stubborn")
		h.kill(a)
		h.expect(h.end(a), agentproto.Killed, "TERM_OWNER", 137)

		h.setGrace(time.Hour)
		a = h.start(h.job(`trap 'exit 0' INT; sh -c 'trap "echo tidy >tidied; exit" TERM; echo >ready; ` + gate + `' & wait`))
		h.awaitLine("ready")
		h.kill(a)
		h.expect(h.end(a), agentproto.Killed, "TERM_OWNER", 130)
		equal(t, "the child's tidying", h.read("tidied"), "tidy\n")
	})
}

func TestKilledJustAfterDispatchNeverSucceeds(t *testing.T) {
	t.Parallel()
	h := newHost(t, contain.Auto)
	for i := range 100 {
		a := h.start(h.job("sleep 1000"))
		time.Sleep(time.Duration(i) * 20 * time.Microsecond)
		h.kill(a)
	}
	for id := range h.lastID {
		h.expect(h.end(agentproto.Attempt{Job: sched.JobRef{ID: id + 1}, Number: 1}), agentproto.Killed, "TERM_OWNER", 130, 137, 143)
	}
}

func TestSuspension(t *testing.T) {
	t.Parallel()
	inEachMode(t, func(t *testing.T, h *host) {
		a := h.start(h.job("setsid sleep 1000 & echo $! >pid; wait"))
		pid := h.awaitPID("pid")
		for _, resume := range []bool{true, false} {
			h.session.Send(agentproto.Command{Suspend: &a})
			h.eventually("the stop", func() bool { return state(pid) == "T" })
			if resume {
				h.session.Send(agentproto.Command{Resume: &a})
				h.eventually("the resumption", func() bool { return state(pid) == "S" })
			}
		}
		h.kill(a)
		h.expect(h.end(a), agentproto.Killed, "TERM_OWNER", 130, 143)
	})
}

func TestRunLimit(t *testing.T) {
	t.Parallel()
	h := newHost(t, contain.Auto)
	paused, plain, deaf, late := h.job("sleep 1000"), h.job("sleep 1000"), h.job("trap '' USR2; sleep 1000"), h.job("sleep 1000")
	paused.RunLimit, plain.RunLimit, deaf.RunLimit, late.Deadline = time.Second, time.Second, 2*time.Second, time.Now().Add(time.Second)
	h.start(paused)
	h.session.Send(agentproto.Command{Suspend: &paused.Attempt})
	h.start(plain)
	h.start(deaf)
	h.expect(h.run(late), agentproto.Killed, agentproto.ReasonDeadline, 140)
	h.expect(h.end(plain.Attempt), agentproto.Killed, agentproto.ReasonRunLimit, 140)
	contains(t, h.end(plain.Attempt).Message, "run limit of 1s")
	h.expect(h.end(deaf.Attempt), agentproto.Killed, agentproto.ReasonRunLimit, 137)
	if end, ended := h.ends[paused.Attempt]; ended {
		t.Fatalf("time in suspension counted: %+v", end)
	}
	h.session.Send(agentproto.Command{Resume: &paused.Attempt})
	h.expect(h.end(paused.Attempt), agentproto.Killed, agentproto.ReasonRunLimit, 140)
}

func TestCPULimitCountsEveryProcess(t *testing.T) {
	t.Parallel()
	inEachMode(t, func(t *testing.T, h *host) {
		job := h.job("ulimit -c 0; (while :; do sh -c 'i=0; while [ $i -lt 5000 ]; do i=$((i+1)); done'; done &); sleep 1000")
		job.CPULimit = 200 * time.Millisecond
		end := h.run(job)
		h.expect(end, agentproto.Killed, agentproto.ReasonCPULimit, 152)
		if end.CPUTime < job.CPULimit {
			t.Errorf("the CPU time is %v", end.CPUTime)
		}
		h.run(h.job("i=0; while [ $i -lt 100000 ]; do i=$((i+1)); done"))
		if first, next := h.ends[agentproto.Attempt{Job: sched.JobRef{ID: 2}, Number: 1}], h.run(h.job("true")); next.CPUTime >= first.CPUTime {
			t.Errorf("a job that did nothing used %v, after one that used %v", next.CPUTime, first.CPUTime)
		}
	})
}

func TestMemoryLimit(t *testing.T) {
	t.Parallel()
	inEachMode(t, func(t *testing.T, h *host) {
		for _, command := range []string{hold64MB, briefPeak(peakToBeat(t)+200) + "; true"} {
			job := h.job(command)
			job.MemoryLimit, job.Stdout = 32<<20, "o"
			end := h.run(job)
			h.expect(end, agentproto.Killed, agentproto.ReasonMemoryLimit, 130, 137, 143)
			if !regexp.MustCompile(`limit of 32 MB, with a peak of [\d.]+ MB`).MatchString(end.Message) || end.PeakMemory < job.MemoryLimit {
				t.Errorf("got %+v", end)
			}
			contains(t, h.read("o"), "TERM_MEMLIMIT: "+end.Message)
		}
		job := h.job("dd if=/dev/zero of=cached bs=1M count=48")
		job.MemoryLimit = 32 << 20
		h.expect(h.run(job), agentproto.Exited, "", 0)
	})
}

func TestMemoryIsMeasured(t *testing.T) {
	t.Parallel()
	inEachMode(t, func(t *testing.T, h *host) {
		var attempts []agentproto.Attempt
		for _, reserved := range []resmgr.Amount{0, 20, 1000} {
			job := h.job(hold64MB)
			job.Allocation.Charges = []sched.Charge{{Host: "h1", Resource: "mem", Amount: reserved * resmgr.One}}
			attempts = append(attempts, h.start(job))
		}
		h.until("use capped at each reservation", func(r agentproto.Report) bool {
			return r.Load != nil && len(r.Load.Jobs) == 3 && len(r.Load.Measured) == 1 &&
				r.Load.Jobs[0].Memory >= 64<<20 && r.Load.Jobs[1].Memory >= 64<<20 && r.Load.Jobs[2].Memory >= 64<<20 &&
				r.Load.Measured[0].Value.Amount >= 84*resmgr.One && r.Load.Measured[0].Value.Amount < 100*resmgr.One
		})
		h.kill(attempts[0])
		if peak := h.end(attempts[0]).PeakMemory >> 20; peak < 64 {
			t.Errorf("the peak is %d MB", peak)
		}
		size := peakToBeat(t) + 200
		if peak := h.run(h.job(briefPeak(size))).PeakMemory >> 20; peak < size-10 || peak > size+30 {
			t.Errorf("the peak of a brief job is %d MB, want about %d", peak, size)
		}
	})
}

func TestCgroupsAreRemoved(t *testing.T) {
	t.Parallel()
	for _, mode := range []contain.Mode{contain.CgroupV1, contain.CgroupV2} {
		t.Run(string(mode), func(t *testing.T) {
			h := newHost(t, mode)
			h.start(h.job("grep xce- /proc/self/cgroup | tail -1 >first; " + gate))
			first := h.awaitLine("first")
			if second := h.output(h.job("grep xce- /proc/self/cgroup | tail -1")); second == first+"\n" {
				t.Errorf("two jobs share %s", first)
			}
			h.crash()
			j, _, err := recoverJournal(h.Dir, Rig{})
			h.must(err)
			h.must(j.Close())
			contains(t, first, filepath.Base(j.Holdings().Cgroups[0]))
			for _, path := range append(j.Holdings().Cgroups, j.Holdings().Spool) {
				if _, err := os.Stat(path); err == nil {
					t.Errorf("%s is left", path)
				}
			}
		})
	}
}

func (h *host) setLimits(a agentproto.Attempt, limits agentproto.Limits) {
	limits.Attempt = a
	for range 2 {
		h.session.Send(agentproto.Command{Limits: &limits})
	}
}

func TestTimeLimitsChange(t *testing.T) {
	t.Parallel()
	h := newHost(t, contain.Auto)
	start := func(limit time.Duration) agentproto.Attempt {
		job := h.job(gate)
		job.RunLimit = limit
		return h.start(job)
	}
	h.setLimits(agentproto.Attempt{Job: sched.JobRef{ID: 1}, Number: 1}, agentproto.Limits{RunLimit: 1}) // it is not known yet
	unknown, longer, removed, shorter, paused, late := start(0), start(time.Second), start(time.Second), start(time.Hour), start(0), start(0)
	h.setLimits(longer, agentproto.Limits{RunLimit: time.Hour})
	h.setLimits(removed, agentproto.Limits{})
	h.expect(h.end(start(2*time.Second)), agentproto.Killed, agentproto.ReasonRunLimit, 140)

	h.session.Send(agentproto.Command{Suspend: &paused})
	h.setLimits(paused, agentproto.Limits{RunLimit: time.Second}) // a suspended job's time stands still, so this is past
	h.setLimits(shorter, agentproto.Limits{RunLimit: time.Second})
	h.setLimits(late, agentproto.Limits{Deadline: time.Now()})
	h.expect(h.end(paused), agentproto.Killed, agentproto.ReasonRunLimit, 140)
	h.expect(h.end(shorter), agentproto.Killed, agentproto.ReasonRunLimit, 140)
	contains(t, h.end(shorter).Message, "run limit of 1s")
	h.expect(h.end(late), agentproto.Killed, agentproto.ReasonDeadline, 140)
	h.write("go", "")
	for _, a := range []agentproto.Attempt{unknown, longer, removed} {
		h.expect(h.end(a), agentproto.Exited, "", 0)
	}
}

func TestMemoryLimitChanges(t *testing.T) {
	t.Parallel()
	inEachMode(t, func(t *testing.T, h *host) {
		// sampled waits until the job has been measured anew, by when it has taken its orders.
		sampled := func(a agentproto.Attempt) {
			var seen []time.Duration
			h.until("new samples", func(r agentproto.Report) bool {
				if r.Load != nil && len(r.Load.Jobs) == 1 && r.Load.Jobs[0].Attempt == a {
					seen = slices.Compact(append(seen, r.Load.Jobs[0].CPUTime))
				}
				return len(seen) > 3
			})
		}
		for _, c := range []struct{ from, to int64 }{{32, 256}, {32, 0}, {256, 32}, {0, 32}} {
			job := h.job(gate + "rm go; dd if=/dev/zero of=/dev/null bs=64M count=50")
			if c.to == 32 {
				job.Command = gate + "rm go; " + hold64MB // a sample may come late
			}
			job.MemoryLimit = c.from << 20
			a := h.start(job)
			sampled(a)
			h.setLimits(a, agentproto.Limits{MemoryLimit: c.to << 20})
			sampled(a)
			h.write("go", "")
			if c.to == 32 {
				h.expect(h.end(a), agentproto.Killed, agentproto.ReasonMemoryLimit, 130, 137, 143)
				contains(t, h.end(a).Message, "limit of 32 MB")
			} else {
				h.expect(h.end(a), agentproto.Exited, "", 0)
			}
		}
		a := h.start(h.job(hold64MB))
		h.until("the memory's use", func(r agentproto.Report) bool {
			return r.Load != nil && len(r.Load.Jobs) == 1 && r.Load.Jobs[0].Attempt == a && r.Load.Jobs[0].Memory >= 64<<20
		})
		h.setLimits(a, agentproto.Limits{MemoryLimit: 32 << 20})
		h.expect(h.end(a), agentproto.Killed, agentproto.ReasonMemoryLimit, 130, 137, 143)
	})
}
