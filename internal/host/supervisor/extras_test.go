//go:build linux

package supervisor

import (
	"syscall"
	"testing"
	"time"

	"github.com/myxce/xce/internal/host/contain"
	"github.com/myxce/xce/internal/proto/agentproto"
	"github.com/myxce/xce/resmgr"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

func TestProcessLimitsAndVariables(t *testing.T) {
	t.Parallel()
	h := newHost(t, contain.Auto)
	const ownPID = `[ "$LS_JOBPID" = $$ ] && echo own`
	limited := h.job("ulimit -s; ulimit -n; ulimit -d; " + ownPID)
	limited.Extras = &agentproto.Extras{Rlimits: []wire.Rlimit{{Resource: "stack", Value: 1 << 20}, {Resource: "nofile", Value: 77}, {Resource: "data", Value: 2 << 20}}}
	equal(t, "the limits", h.output(limited), "1024\n77\n2048\nown\n")

	line, script := h.job(ownPID+`; echo "$LSB_EXEC_RUSAGE"`), h.job("")
	line.Env, script.Script = append(line.Env, "LS_JOBPID=1"), ownPID
	line.Allocation.Charges = []sched.Charge{
		{Host: "h1", Resource: "mem", Amount: 512 * resmgr.One}, {Host: "h2", Resource: "mem", Amount: resmgr.One}, {Pool: "p", Resource: "vcs", Amount: 2 * resmgr.One},
	}
	equal(t, "a line's variables", h.output(line), "own\nmem 512 vcs 2\n")
	equal(t, "a script's", h.output(script), "own\n")

	placed := h.job(`echo "$LSB_OUTDIR"`)
	placed.Extras, placed.Stdout, placed.NoReport = &agentproto.Extras{OutputDir: "made/%I"}, "log", true
	h.run(placed)
	equal(t, "the output", h.read("made/0/log"), h.path("made/0")+"\n")

	aborted := h.job("true")
	aborted.PreExec = []string{"exit $LSB_EXIT_PRE_ABORT"}
	h.expect(h.run(aborted), agentproto.NotStarted, agentproto.ReasonPreExec, 1)
}

func TestExportedFunctionsAndTheSitesShell(t *testing.T) {
	t.Parallel()
	if localBash() == "" {
		t.Skip("there is no bash")
	}
	h := newHost(t, contain.Auto)
	h.write("plain", "tool\n")
	for _, text := range [][2]string{{"tool", ""}, {"bash plain", ""}, {"sh plain", ""}, {"", "tool"}, {"", "#!/bin/sh\nbash plain"}} {
		job := h.job(text[0])
		job.Script, job.Env = text[1], append(job.Env, "BASH_FUNC_tool%%=() { echo loaded; }")
		equal(t, text[0]+text[1], h.output(job), "loaded\n")
	}
	job := h.job("")
	job.Script, job.Extras = "a=(x y); echo ${a[1]}", &agentproto.Extras{Shell: localBash()}
	equal(t, "a script without #!", h.output(job), "y\n")
}

func TestWarningFollowsTheLimit(t *testing.T) {
	t.Parallel()
	h := newHost(t, contain.Auto)
	job := h.job("trap 'exit 7' URG; echo >ready; sleep 1000 & wait")
	job.RunLimit, job.Extras = 2*time.Hour, &agentproto.Extras{WarningSignal: int(syscall.SIGURG), WarningTime: time.Hour}
	a := h.start(job)
	h.awaitLine("ready")
	h.session.Send(agentproto.Command{Limits: &agentproto.Limits{Attempt: a, RunLimit: time.Hour + 100*time.Millisecond}})
	h.expect(h.end(a), agentproto.Exited, "", 7)
}

func TestLimitsOnProcessesThreadsAndSwap(t *testing.T) {
	t.Parallel()
	h := newHost(t, contain.Auto)
	for reason, extras := range map[string]*agentproto.Extras{
		agentproto.ReasonProcessLimit: {ProcessLimit: 2}, agentproto.ReasonThreadLimit: {ThreadLimit: 2}, agentproto.ReasonSwapLimit: {SwapLimit: 1024},
	} {
		job := h.job("sleep 1000 | sleep 1000 | sleep 1000")
		job.Extras = extras
		h.expect(h.run(job), agentproto.Killed, reason, 130, 137, 143)
	}
}
