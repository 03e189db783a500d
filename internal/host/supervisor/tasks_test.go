//go:build linux

package supervisor

import (
	"fmt"
	"slices"
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/myxce/xce/internal/host/contain"
	"github.com/myxce/xce/internal/proto/agentproto"
	"github.com/myxce/xce/sched"
)

// spinTicks is a command that uses 0.1 s of CPU time, however busy the machine is.
const spinTicks = `while read -r _ _ _ _ _ _ _ _ _ _ _ _ _ u s _ </proc/$$/stat; [ $((u+s)) -lt 10 ]; do :; done; `

// task starts a command as part of a job.
func (h *host) task(job *agentproto.Start, command string) *client {
	task := *job
	task.Command = command
	return h.open(agentproto.Open{Attempt: job.Attempt, Task: &task})
}

func (h *host) awaitRunning(a agentproto.Attempt) {
	h.Helper()
	h.until("the start of "+a.String(), func(r agentproto.Report) bool {
		return r.Load != nil && slices.ContainsFunc(r.Load.Jobs, func(u agentproto.Usage) bool { return u.Attempt == a })
	})
}

// takeTasks makes the test a controller of this release.
func (h *host) takeTasks() {
	h.config.TakesTasks = true
	h.release()
	h.join()
	h.until("the welcome", func(r agentproto.Report) bool { return r.Load != nil })
}

// twoHostJob has a slot on each of the hosts. The one under test is h1.
func (h *host) twoHostJob(command, first, second string) *agentproto.Start {
	job := h.job(command)
	job.Allocation.Hosts = []sched.Placement{{Host: first, Slots: 1}, {Host: second, Slots: 1}}
	return job
}

func TestDaemonsOfTasksLastUntilTheJobEnds(t *testing.T) {
	t.Parallel()
	inEachMode(t, func(t *testing.T, h *host) {
		job := h.job("echo >ready; " + gate)
		h.start(job)
		h.awaitLine("ready")
		h.write("daemon", "echo $$ >pid; until [ -e speak ]; do sleep 0.02; done; echo noise; "+spinTicks+"echo >spoken; exec sleep 1000")
		c := h.task(job, "setsid sh daemon & echo started; exit 3")
		equal(t, "the task's exit code", c.finish(), 3)
		equal(t, "its output", c.stdout.String(), "started\n")
		c.Close()
		pid := h.awaitPID("pid")

		// This one outlasts its client by as long as the first did.
		c = h.task(job, "echo $$ >orphan; exec sleep 1000")
		orphan := h.awaitPID("orphan")
		c.Close()
		h.awaitGone(orphan)
		h.write("speak", "")
		h.awaitLine("spoken")

		h.session.Send(agentproto.Command{Suspend: &job.Attempt})
		h.eventually("the daemon's stop", func() bool { return state(pid) == "T" })
		h.session.Send(agentproto.Command{Resume: &job.Attempt})
		h.write("go", "")
		end := h.end(job.Attempt)
		h.expect(end, agentproto.Exited, "", 0)
		equal(t, "the daemon's life after the job", alive(pid), false)
		if end.CPUTime < 100*time.Millisecond {
			t.Errorf("the job is charged %s", end.CPUTime)
		}
	})
}

func TestNoDaemonIsKeptForAControllerThatWouldNotEndIt(t *testing.T) {
	t.Parallel()
	h := newHost(t, contain.Auto)
	equal(t, "the exit code", h.task(h.twoHostJob("", "h0", "h1"), "sleep 1000 & echo $! >pid").finish(), 0)
	equal(t, "the daemon's life", alive(h.awaitPID("pid")), false)
}

func TestTasksCountAgainstTheLimitsOfTheirJob(t *testing.T) {
	t.Parallel()
	inEachMode(t, func(t *testing.T, h *host) {
		job := h.job("sleep 1000")
		job.CPULimit = 190 * time.Millisecond
		h.awaitRunning(h.start(job))
		h.task(job, spinTicks).finish()
		h.task(job, spinTicks)
		h.expect(h.end(job.Attempt), agentproto.Killed, agentproto.ReasonCPULimit, 152)

		job = h.job("sleep 1000")
		job.MemoryLimit = 100 << 20
		h.awaitRunning(h.start(job))
		h.task(job, hold64MB)
		h.task(job, hold64MB)
		h.expect(h.end(job.Attempt), agentproto.Killed, agentproto.ReasonMemoryLimit, 130)
		if peak := h.end(job.Attempt).PeakMemory; peak <= job.MemoryLimit {
			t.Errorf("the peak is %d MB", peak>>20)
		}

		job = h.job("sleep 1000")
		job.MemoryLimit = 32 << 20
		h.awaitRunning(h.start(job))
		h.task(job, hold64MB)
		h.expect(h.end(job.Attempt), agentproto.Killed, agentproto.ReasonMemoryLimit, 130)
	})
}

func TestFirstHostWaitsForTheLastAccount(t *testing.T) {
	t.Parallel()
	h := newHost(t, contain.Auto)
	h.takeTasks()
	a := h.start(h.twoHostJob(gate, "h1", "h2"))
	elsewhere := func(cpu time.Duration, memory int64, running int) {
		usage := agentproto.Usage{Attempt: a, CPUTime: cpu, Memory: memory}
		h.session.Send(agentproto.Command{TaskUsage: &agentproto.TaskUsage{Usage: usage, Running: running}})
	}
	elsewhere(time.Hour, 1<<40, 1)
	h.until("the use of the whole job", func(r agentproto.Report) bool {
		return r.Load != nil && len(r.Load.Jobs) == 1 && r.Load.Jobs[0].CPUTime >= time.Hour && r.Load.Jobs[0].Memory >= 1<<40
	})
	h.write("go", "")
	h.until("the kill of the tasks", func(r agentproto.Report) bool {
		return r.KillTasks != nil && *r.KillTasks == agentproto.KillTasks{Attempt: a, Signal: int(syscall.SIGKILL)}
	})
	elsewhere(2*time.Hour, 0, 0)
	end := h.end(a)
	equal(t, "the CPU time", end.CPUTime.Truncate(time.Hour), 2*time.Hour)
	equal(t, "the peak in TB", end.PeakMemory>>40, 1)
}

func TestOtherHostsReportTheirTasks(t *testing.T) {
	t.Parallel()
	h := newHost(t, contain.Auto)
	h.takeTasks()
	job := h.twoHostJob("", "h0", "h1")
	await := func(what string, holds func(agentproto.TaskUsage) bool) {
		t.Helper()
		h.until(what, func(r agentproto.Report) bool { return r.TaskUsage != nil && holds(*r.TaskUsage) })
	}
	c := h.task(job, spinTicks+"echo $LSF_PM_TASKID; cat $LSB_DJOB_RANKFILE; ("+hold64MB+") >/dev/null 2>&1 &")
	equal(t, "the exit code", c.finish(), 0)
	equal(t, "the task's number and ranks", c.stdout.String(), "1\nh0\nh1\n")
	await("the daemon's memory", func(u agentproto.TaskUsage) bool { return u.Running == 1 && u.Usage.Memory >= 64<<20 })

	h.release()
	h.join()
	h.until("the tasks to be told to a new leader", func(r agentproto.Report) bool { return r.Tasks != nil })
	h.session.Send(agentproto.Command{KillTasks: &agentproto.KillTasks{Attempt: job.Attempt, Signal: int(syscall.SIGTERM)}})
	await("the final account", func(u agentproto.TaskUsage) bool {
		return u.Running == 0 && u.Usage.Memory == 0 && u.Usage.CPUTime >= 100*time.Millisecond && u.Usage.PeakMemory >= 64<<20
	})
}

func TestParallelJobsAreWarnedBeforeTheyAreStopped(t *testing.T) {
	t.Parallel()
	h := newHost(t, contain.Auto)
	for slots, warnings := range map[int]string{1: "", 2: "TSTP\n"} {
		name := strconv.Itoa(slots)
		job := h.job(fmt.Sprintf("trap 'echo TSTP >>log%s' TSTP; echo $$ >pid%[1]s; while :; do sleep 1000 & wait; done", name))
		job.Allocation.Hosts[0].Slots = slots
		a := h.start(job)
		pid := h.awaitPID("pid" + name)
		h.session.Send(agentproto.Command{Suspend: &a})
		h.eventually("the stop", func() bool { return state(pid) == "T" })
		h.session.Send(agentproto.Command{Resume: &a})
		h.eventually("the resumption", func() bool { return state(pid) == "S" })
		equal(t, "the warnings of a job of "+name, h.read("log"+name), warnings)
	}
}
