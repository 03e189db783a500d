//go:build linux

package supervisor

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	"github.com/myxce/xce/internal/host/contain"
	"github.com/myxce/xce/internal/proto/agentproto"
	"github.com/myxce/xce/resmgr"
	"github.com/myxce/xce/sched"
)

// hold64MB is a command that keeps 64 MB of memory, as it waits on a reader that never reads.
const hold64MB = "dd if=/dev/zero bs=64M count=1 2>/dev/null | sleep 1000"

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
		a := h.start(h.job("trap '' INT TERM; echo >stubborn; sleep 1000"))
		h.awaitLine("stubborn")
		h.kill(a)
		h.expect(h.end(a), agentproto.Killed, "TERM_OWNER", 137)

		h.config.Grace = time.Hour
		h.session.Send(agentproto.Command{Config: &h.config})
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
		for _, command := range []string{hold64MB, "dd if=/dev/zero of=/dev/null bs=256M count=1; true"} {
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
		if peak := h.run(h.job("dd if=/dev/zero of=/dev/null bs=200M count=1")).PeakMemory >> 20; peak < 190 || peak > 230 {
			t.Errorf("the peak of a brief job is %d MB, want about 200", peak)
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
			j, _, err := recoverJournal(h.Dir)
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
