//go:build linux

package supervisor

import (
	"strconv"
	"syscall"
	"testing"
	"time"

	"github.com/myxce/xce/internal/host/contain"
	"github.com/myxce/xce/internal/proto/agentproto"
)

// startControlled starts a job that logs some signals, and returns its leader.
func (h *host) startControlled(controls agentproto.Controls) (agentproto.Attempt, int) {
	job := h.job("for s in INT USR1 USR2; do trap \"echo $s >>log\" $s; done; echo $$ >pid; while :; do sleep 0.02 & wait; done")
	job.Controls = &controls
	return h.start(job), h.awaitPID("pid")
}

func (h *host) awaitLog(want string) {
	h.Helper()
	h.eventually("the log "+strconv.Quote(want), func() bool { return h.read("log") == want })
}

func (h *host) suspendAndResume(a agentproto.Attempt, pid int) {
	h.Helper()
	h.session.Send(agentproto.Command{Suspend: &a})
	h.eventually("the stop", func() bool { return state(pid) == "T" })
	h.session.Send(agentproto.Command{Resume: &a})
	h.eventually("the resumption", func() bool { return state(pid) != "T" })
}

func TestSignalsAsControls(t *testing.T) {
	t.Parallel()
	h := newHost(t, contain.Auto)
	signal := func(sig syscall.Signal) agentproto.Control { return agentproto.Control{Signal: int(sig)} }
	a, pid := h.startControlled(agentproto.Controls{
		Suspend: signal(syscall.SIGTSTP), Resume: signal(syscall.SIGUSR1), Terminate: signal(syscall.SIGUSR2),
	})
	h.suspendAndResume(a, pid)
	h.awaitLog("USR1\n")
	h.kill(a)
	h.expect(h.end(a), agentproto.Killed, "TERM_OWNER", 143)
	equal(t, "the log", h.read("log"), "USR1\nUSR2\n")
}

func TestCommandsAsControls(t *testing.T) {
	t.Parallel()
	inEachMode(t, func(t *testing.T, h *host) {
		a, pid := h.startControlled(agentproto.Controls{
			Suspend:   agentproto.Control{Command: "echo suspend $LSB_JOBID $LSB_SUSP_REASONS $LSB_JOBPGIDS >>log; kill -STOP -$LSB_JOBPGIDS"},
			Resume:    agentproto.Control{Command: "echo resume >>log"},
			Terminate: agentproto.Control{Command: "kill -HUP $LSB_JOBPIDS; sleep 0.1; echo ended >>log"},
			Timeout:   testDeadline, Reasons: 128,
		})
		h.suspendAndResume(a, pid)
		h.session.Send(agentproto.Command{Limits: &agentproto.Limits{Attempt: a, RunLimit: time.Nanosecond}})
		h.expect(h.end(a), agentproto.Killed, agentproto.ReasonRunLimit, 129)
		equal(t, "the log", h.read("log"), "suspend 1 128 "+strconv.Itoa(pid)+"\nresume\nended\n")
	})
}

func TestBrokenControlsGiveWayToSignals(t *testing.T) {
	t.Parallel()
	for _, line := range []string{"exit 1", "sleep 1000"} {
		h, broken := newHost(t, contain.Auto), agentproto.Control{Command: line}
		a, pid := h.startControlled(agentproto.Controls{Suspend: broken, Resume: broken, Terminate: broken, Timeout: 100 * time.Millisecond})
		h.suspendAndResume(a, pid)
		h.kill(a)
		h.expect(h.end(a), agentproto.Killed, "TERM_OWNER", 143)
		equal(t, "the log", h.read("log"), "INT\n")
	}
}

func TestKillsOvertakeControlsThatHang(t *testing.T) {
	t.Parallel()
	h := newHost(t, contain.Auto)
	hang := func(name string) agentproto.Control {
		return agentproto.Control{Command: "echo $$ >" + name + "; exec sleep 1000"}
	}
	a, _ := h.startControlled(agentproto.Controls{Suspend: hang("suspend"), Terminate: hang("terminate"), Timeout: time.Hour})
	h.session.Send(agentproto.Command{Suspend: &a})
	suspend := h.awaitPID("suspend")
	h.kill(a)
	h.awaitGone(suspend)
	terminate := h.awaitPID("terminate")
	h.session.Send(agentproto.Command{Kill: &agentproto.Kill{Attempt: a, Force: true}})
	h.expect(h.end(a), agentproto.Killed, "TERM_OWNER", 137)
	h.awaitGone(terminate)
}
