//go:build linux

package supervisor

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/myxce/xce/internal/host/contain"
	"github.com/myxce/xce/internal/proto/agentproto"
	"github.com/myxce/xce/resmgr"
	"github.com/myxce/xce/sched"
)

func TestExitCodesAndSignals(t *testing.T) {
	t.Parallel()
	h := newHost(t, contain.Auto)
	h.expect(h.run(h.job("true")), agentproto.Exited, "", 0)
	h.expect(h.run(h.job("exit 3")), agentproto.Exited, "", 3)
	h.expect(h.run(h.job("kill -KILL $$")), agentproto.Exited, agentproto.ReasonSignal, 137)
	h.expect(h.run(h.job("ulimit -c 0; kill -SEGV $$")), agentproto.Exited, "", 139)

	h.writeProgram("script", "trap 'exit 7' USR1; echo >ready; "+gate)
	a := h.start(h.job("./script 'an argument'"))
	h.awaitLine("ready")
	h.session.Send(agentproto.Command{Signal: &agentproto.Signal{Attempt: a, Number: int(syscall.SIGUSR1)}})
	h.expect(h.end(a), agentproto.Exited, "", 7)
}

func TestEnvironment(t *testing.T) {
	t.Parallel()
	h := newHost(t, contain.Auto)
	job := h.job(`env; umask; nice; pwd; cat "$LSB_DJOB_HOSTFILE"; ls /proc/$$/fd | tr '\n' ,`)
	job.Attempt.Job.Index, job.Array = 4, sched.Range{First: 2, Last: 10, Step: 2}
	job.Name, job.Umask, job.Nice = "a $(name)", 0o027, 19
	job.Env = append(job.Env, "MINE=x=y", "LSB_JOBID=999", "LSB_ERRORFILE=stale", "XCE_DIR=/elsewhere")
	job.Allocation.Hosts = []sched.Placement{{Host: "h1", Slots: 2}, {Host: "h2", Slots: 1}}
	got := "\n" + h.output(job)
	contains(t, got, "\nMINE=x=y\n", "\nLSB_JOBID=1\n", "\nLSB_JOBINDEX=4\n", "\nLSB_JOBINDEX_END=10\n", "\nLSB_JOBINDEX_STEP=2\n",
		"\nLSB_JOBNAME=a $(name)[4]\n", "\nLSB_QUEUE=normal\n", "\nLSB_HOSTS=h1 h1 h2\n", "\nLSB_MCPU_HOSTS=h1 2 h2 1\n",
		"\nLSB_DJOB_NUMPROC=3\n", "\nLS_SUBCWD="+h.work+"\n", "\nLSB_OUTPUTFILE="+h.path("output")+"\n", "\nXCE_DIR=/cluster\n",
		"\n0027\n19\n"+h.work+"\nh1\nh1\nh2\n0,1,2,")
	if strings.Contains(got, "stale") || strings.Contains(got, "CUDA") {
		t.Errorf("the job has a variable that it should not:\n%s", got)
	}
	if got := h.output(h.job("umask; nice")); !strings.HasPrefix(got, "0022\n") || strings.HasSuffix(got, "19\n") {
		t.Errorf("the next job inherited the last one's umask or niceness: %q", got)
	}
}

func TestScripts(t *testing.T) {
	t.Parallel()
	h := newHost(t, contain.Auto)
	for script, want := range map[string]string{
		"echo plain": "plain\n",
		"\ufeff#!/bin/sh\r\necho a\r\necho b\r\n": "a\nb\n",
		"\n#! /usr/bin/env  sh \necho env":        "env\n",
		"#!/bin/cat\ntext\n":                      "#!/bin/cat\ntext\n",
		"#!/bin/sh -x\n:\n":                       "+ :\n",
	} {
		job := h.job("")
		job.Script = script
		equal(t, fmt.Sprintf("the output of %q", script), h.output(job), want)
	}
	equal(t, "the output of a long command", h.output(h.job("echo long #"+strings.Repeat("x", 200<<10))), "long\n")

	job := h.job("")
	job.Script = "#!/no/such/shell\n"
	h.expect(h.run(job), agentproto.NotStarted, "", 127)
	contains(t, h.read(fmt.Sprintf("xce-%d.out", job.Attempt.Job.ID)), "cannot run /no/such/shell")
}

func TestLoginShell(t *testing.T) {
	t.Parallel()
	h := newHost(t, contain.Auto)
	h.write(".profile", "export FROM_PROFILE=yes; cd /\n")
	job := h.job(`echo "got: $FROM_PROFILE '$DROPPED' $LSB_JOBID $(pwd)"`)
	job.LoginShell, job.Env = "/bin/sh", append(job.Env, "DROPPED=1")
	contains(t, h.output(job), "got: yes '' 1 "+h.work+"\n")
}

func TestOutputFiles(t *testing.T) {
	t.Parallel()
	h := newHost(t, contain.Auto)
	run := func(change func(*agentproto.Start)) agentproto.Finished {
		job := h.job("cat; echo out; echo err >&2")
		job.NoReport = true
		change(job)
		return h.run(job)
	}
	run(func(*agentproto.Start) {})
	equal(t, "the default file", h.read("xce-1.out"), "out\nerr\n")
	run(func(j *agentproto.Start) { j.Attempt.Job.Index = 7 })
	equal(t, "an element's default file", h.read("xce-2_7.out"), "out\nerr\n")

	h.write("o.3.0", "old\n")
	h.write("e", "old\n")
	h.write("in", "in\n")
	run(func(j *agentproto.Start) {
		j.Stdin, j.Stdout, j.Stderr, j.TruncateStderr = "in", "o.%J.%I", "~/e", true
	})
	equal(t, "the appended file", h.read("o.3.0"), "old\nin\nout\n")
	equal(t, "the truncated file", h.read("e"), "err\n")

	run(func(j *agentproto.Start) { j.Dir, j.Stdout = "made/%J", "." })
	equal(t, "the file in a directory", h.read("made/4/xce-4.out"), "out\nerr\n")

	end := run(func(j *agentproto.Start) { j.Stdout = "missing/o" })
	h.expect(end, agentproto.NotStarted, "", 1)
	contains(t, end.Message, "output file", h.path("missing/o"), "no such file")
	h.expect(run(func(j *agentproto.Start) { j.Dir = h.path("missing") }), agentproto.NotStarted, reasonNoDir, 1)

	job := h.job("pwd")
	job.Dir, job.SubmitDir, job.Stdout = h.path("missing"), h.path("missing"), h.path("moved")
	h.expect(h.run(job), agentproto.Exited, "", 0)
	contains(t, h.read("moved"), "/tmp\n", "could not enter "+h.path("missing"))
}

func TestReportEndsTheOutput(t *testing.T) {
	t.Parallel()
	h := newHost(t, contain.Auto)
	for code, want := range []string{"Successfully completed.", "Exited with exit code 1."} {
		job := h.job(fmt.Sprint("seq 100; exit ", code))
		job.Stdout, job.TruncateStdout, job.Name = "o", true, "two\nlines"
		h.run(job)
		lines := strings.Split(h.read("o"), "\n")
		contains(t, strings.Join(lines[len(lines)-30:], "\n"), "\n100\n", "\n"+want+"\n\nResource usage summary:\n", "Max Memory")
	}
}

func TestNamedPipesStallOnlyTheirJobs(t *testing.T) {
	t.Parallel()
	h := newHost(t, contain.Auto)
	h.must(syscall.Mkfifo(h.path("pipe"), 0o666))
	h.must(syscall.Mkfifo(h.path("unread"), 0o666))
	stuck, reader, writer := h.job("true"), h.job("cat"), h.job("echo through")
	stuck.Stdout, reader.Stdin, reader.Stdout, writer.Stdout = "unread", "pipe", "o", "pipe"
	h.start(stuck)
	h.start(reader)
	h.expect(h.run(h.job("true")), agentproto.Exited, "", 0)
	h.run(writer)
	h.end(reader.Attempt)
	contains(t, h.read("o"), "through\n")
	h.kill(stuck.Attempt)
	h.expect(h.end(stuck.Attempt), agentproto.Killed, "TERM_OWNER", 130)
}

func TestPreAndPostExec(t *testing.T) {
	t.Parallel()
	h := newHost(t, contain.Auto)
	job := h.job("echo main >>log; exit 2")
	job.PreExec, job.PostExec = []string{"echo pre >>log", ""}, []string{"echo post $LSB_JOBEXIT_STAT >>log; exit 9"}
	h.expect(h.run(job), agentproto.Exited, "", 2)
	equal(t, "the order", h.read("log"), "pre\nmain\npost 512\n")

	job = h.job("touch ran")
	job.PreExec, job.PostExec = []string{"exit 4", "touch ran"}, []string{"touch ran"}
	h.expect(h.run(job), agentproto.PreExecFailed, agentproto.ReasonPreExec, 1)
	if _, err := os.Stat(h.path("ran")); err == nil {
		t.Error("a command ran after the pre-exec failed")
	}

	job = h.job("echo >ready; exec sleep 1000")
	job.PostExec = []string{"echo cleaned >post"}
	h.start(job)
	h.awaitLine("ready")
	h.kill(job.Attempt)
	h.expect(h.end(job.Attempt), agentproto.Killed, "TERM_OWNER", 130)
	equal(t, "the post-exec of a killed job", h.read("post"), "cleaned\n")
}

func TestJobsRunAsTheirUser(t *testing.T) {
	t.Parallel()
	if os.Geteuid() != 0 {
		t.Skip("changing user needs root")
	}
	h := newHost(t, contain.Auto)
	h.must(os.Chmod(filepath.Dir(h.work), 0o755))
	h.must(os.Chmod(h.work, 0o777))
	as := func(uid int, script string) *agentproto.Start {
		job := h.job("")
		job.Script, job.Umask = script, 0o077
		job.User = agentproto.User{Name: "user", UID: uid, GID: uid, Groups: []int{uid + 100}}
		return job
	}
	equal(t, "the identity", h.output(as(61001, "id -u; id -G")), "61001\n61001 61101\n")
	var stat syscall.Stat_t
	h.must(syscall.Stat(h.path("output"), &stat))
	equal(t, "the output's owner and mode", fmt.Sprintf("%d:%d %o", stat.Uid, stat.Gid, stat.Mode&0o777), "61001:61001 600")

	h.write("roots", "kept\n")
	h.must(os.Chmod(h.path("roots"), 0o660))
	h.must(os.Symlink("roots", h.path("link")))
	for _, target := range []string{"roots", "link", "output"} {
		writer, reader := as(61002, "echo spoilt"), as(61002, "cat")
		writer.Stdout, writer.TruncateStdout, reader.Stdin = target, true, target
		contains(t, h.run(writer).Message, "permission denied")
		contains(t, h.run(reader).Message, "permission denied")
	}
	equal(t, "root's file", h.read("roots"), "kept\n")

	h.start(as(61001, `echo "$0" >script; `+gate))
	job := as(61002, "cat "+h.awaitLine("script"))
	h.expect(h.run(job), agentproto.Exited, "", 1)

	h.must(os.Chown(h.path("roots"), 0, 61102))
	job = as(61002, "echo by group")
	job.Stdout = "roots"
	h.expect(h.run(job), agentproto.Exited, "", 0)
}

func TestDevicesAreNotShared(t *testing.T) {
	t.Setenv("CUDA_VISIBLE_DEVICES", "")
	h := newHost(t, contain.Auto)
	h.config.Values = []resmgr.NameValue{{Name: "gpu", Value: resmgr.Int(3)}}
	h.session.Send(agentproto.Command{Config: &h.config})
	start := func(name string, count resmgr.Amount) agentproto.Attempt {
		job := h.job(`echo "[${CUDA_VISIBLE_DEVICES-unset}]" >` + name + "; exec sleep 1000")
		job.Env = append(job.Env, "CUDA_VISIBLE_DEVICES=7")
		job.Allocation.Charges = []sched.Charge{{Host: "h1", Resource: "gpu", Amount: count * resmgr.One}}
		return h.start(job)
	}
	two := start("two", 2)
	equal(t, "the first job's devices", h.awaitLine("two"), "[0,1]")
	one := start("one", 1)
	equal(t, "the second job's devices", h.awaitLine("one"), "[2]")
	start("late", 2)
	start("none", 0)
	equal(t, "the devices of a job that asked for none", h.awaitLine("none"), "[]")
	equal(t, "the output of a job that must wait", h.read("late"), "")
	h.kill(two)
	equal(t, "the freed devices", h.awaitLine("late"), "[0,1]")
	h.session.Send(agentproto.Command{Suspend: &one})
	start("urgent", 1)
	equal(t, "the device of a preempted job", h.awaitLine("urgent"), "[2]")
}

// BenchmarkTrue measures one host's rate of short jobs on 32 slots, with containment and the journal.
func BenchmarkTrue(b *testing.B) {
	h := newHost(b, contain.Auto)
	running := 0
	for b.Loop() {
		h.start(h.job("true"))
		for running++; running == 32; {
			if end := h.next().Finished; end != nil {
				running--
				h.session.Send(agentproto.Command{Ack: &end.Attempt})
			}
		}
	}
	b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "jobs/s")
}
