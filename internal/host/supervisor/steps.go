//go:build linux

package supervisor

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/myxce/xce/internal/host/jobfile"
	"github.com/myxce/xce/internal/proto/agentproto"
)

// postExecLimit is how long the post-exec commands of a job may take together.
const postExecLimit = 10 * time.Minute

// errHalted is the error of a step that was not run, or not to its end, because its job has halted.
var errHalted = errors.New("the job has halted")

// crashes are the signals that a program brings on itself.
var crashes = []syscall.Signal{syscall.SIGSEGV, syscall.SIGBUS, syscall.SIGFPE, syscall.SIGILL, syscall.SIGABRT}

// step is one of the programs that a job runs in turn.
type step struct {
	stage Stage
	line  string
}

func (j *job) steps() (steps []step) {
	add := func(stage Stage, lines []string) {
		for _, line := range lines {
			if line != "" {
				steps = append(steps, step{stage, line})
			}
		}
	}
	add(PreExec, j.PreExec)
	steps = append(steps, step{Main, j.Command})
	add(PostExec, j.PostExec)
	return steps
}

// runSteps runs the steps from j.Step on. A process is released only once the journal has moved past its step,
// so a supervisor that takes over at any moment either adopts it or knows how it ended.
func (j *job) runSteps() {
	for _, st := range j.steps()[j.Step:] {
		var exit Exit
		process, err := j.begin(st)
		if err == nil {
			exit, err = j.wait()
		}
		if st.stage == Main {
			j.collectTasks()
		}
		j.judge(st.stage, exit, err)
		if j.detached {
			return
		}
		if st.stage == Main {
			j.beginPostExec(j.conclude(exitCode(exit, err)))
		}
		j.Step, j.Launched, j.Spent = j.Step+1, false, j.Usage.CPUTime
		j.save()
		if process != nil {
			process.Release()
		}
	}
}

// command describes the present step to the executor.
func (j *job) command(st step) *Command {
	c := &Command{
		Job: j.Job, Stage: st.stage, Task: j.Task, Line: st.line,
		Env: j.Environment(j.Setting), Setting: j.Setting, Limits: j.Limits, Terminal: -1,
		fencesGPUs: j.Setting.ManagesDevices && j.entry.FoundGPUs(), gpus: j.gpus,
	}
	if j.s.adopts {
		c.ID = j.entry.Name + "-" + strconv.Itoa(j.Step)
	}
	switch st.stage {
	case PreExec, Control:
		c.Program = j.Shell(st.line)
	case Main:
		c.Program = j.Program(j.Setting.ScriptFile)
	case PostExec:
		c.Program = j.Shell(st.line)
		c.Env = append(c.Env, fmt.Sprintf("LSB_JOBEXIT_STAT=%d", j.End.ExitCode<<8)) // LSF gives a wait status
	}
	return c
}

// judge gives the job a verdict if the outcome of a step calls for one. That of a post-exec command never does.
func (j *job) judge(stage Stage, exit Exit, err error) {
	switch {
	case j.halted() || stage == PostExec:
	case isHostFault(err):
		j.hostFault(err)
	case exit.Lost != nil:
		j.terminate(verdict{agentproto.Lost, agentproto.ReasonZombie, exit.Lost.Error()})
	case stage == Main && j.exhaustedHost(exit) != "":
		j.blameHost(j.exhaustedHost(exit))
	case stage == PreExec && err != nil:
		j.failPreExec(err.Error())
	case stage == PreExec && exit.code() == jobfile.AbortCode:
		j.refuse(agentproto.ReasonPreExec, errors.New("the pre-exec command aborted the job"))
	case stage == PreExec && exit.code() != 0:
		j.failPreExec(fmt.Sprintf("it exited with code %d", exit.code()))
	case err != nil:
		j.refuse("", err)
	case exit.Signal != 0:
		v := verdict{agentproto.Exited, agentproto.ReasonSignal, "the job was ended by " + cmp.Or(unix.SignalName(exit.Signal), exit.Signal.String())}
		if slices.Contains(crashes, exit.Signal) {
			v.Reason = ""
		}
		j.terminate(v)
	}
}

func (j *job) failPreExec(cause string) {
	j.terminate(verdict{agentproto.PreExecFailed, agentproto.ReasonPreExec, "the pre-exec command failed: " + cause})
}

// exitCode is as a shell's, for a command that could not be run.
func exitCode(exit Exit, err error) int {
	switch {
	case err == nil:
		return exit.code()
	case errors.Is(err, errHalted) || isHostFault(err):
		return 0 // the verdict gives one
	case errors.Is(err, fs.ErrNotExist):
		return 127
	}
	return 126
}

// conclude says how the job's command has ended.
func (j *job) conclude(exitCode int) agentproto.Finished {
	usage := j.whole()
	end := agentproto.Finished{
		Attempt: j.Attempt, ExitCode: exitCode, Message: j.Place.Notice, Started: j.Started, Ended: j.s.rig.now(),
		CPUTime: usage.CPUTime, PeakMemory: usage.PeakMemory,
	}
	j.applyVerdict(&end)
	return end
}

func (j *job) applyVerdict(end *agentproto.Finished) {
	if j.Verdict == nil {
		return
	}
	verdict(*j.Verdict).stamp(end)
	end.Blameless = j.blameless && end.Ending == agentproto.PreExecFailed
	if end.Reason == agentproto.ReasonMemoryLimit {
		end.Message = memoryMessage(j.Limits.MemoryLimit, end.PeakMemory)
	}
	switch {
	case end.ExitCode != 0:
	case end.Ending == agentproto.Lost:
		end.ExitCode = killedCode
	default:
		end.ExitCode = cmp.Or(j.SignalCode, 1)
	}
}

// beginPostExec lifts the verdict, if the post-exec commands are to run.
func (j *job) beginPostExec(end agentproto.Finished) {
	if !j.Started.IsZero() && end.Ending != agentproto.Lost && !j.abandoned {
		if end.Ending != agentproto.Exited {
			j.resume()
		}
		j.Verdict, j.Signals = nil, nil
	}
	j.End, j.PostExecEnds = &end, time.Now().Add(postExecLimit)
}

// outcome is the end to report. After the command's own, only a Kill can still change it.
func (j *job) outcome() agentproto.Finished {
	if j.End == nil {
		return j.conclude(0)
	}
	end := *j.End
	if end.Ending == agentproto.Exited && j.Verdict != nil && j.Verdict.Ending == agentproto.Killed {
		j.applyVerdict(&end)
	}
	return end
}
