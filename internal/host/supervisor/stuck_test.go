//go:build linux

package supervisor

import (
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/myxce/xce/internal/host/contain"
	"github.com/myxce/xce/internal/proto/agentproto"
)

func TestDeadMountHoldsUpOnlyItsOwnJobs(t *testing.T) {
	t.Parallel()
	for _, mode := range []contain.Mode{contain.Auto, contain.ProcessGroups} {
		t.Run(string(mode), func(t *testing.T) {
			t.Parallel()
			testDeadMount(t, newHost(t, mode))
		})
	}
}

func testDeadMount(t *testing.T, h *host) {
	if slices.ContainsFunc(h.notices, func(notice string) bool { return strings.Contains(notice, "hung") }) {
		t.Skip(h.notices)
	}
	nfs := newFileServer(t)
	h.must(os.Symlink(nfs.dir+"/python", h.path("link")))
	h.writeProgram("wrapper", "#!"+nfs.dir+"/python\n")
	var stuck []agentproto.Attempt
	start := func(change func(*agentproto.Start)) {
		job := h.job("true")
		change(job)
		stuck = append(stuck, h.start(job))
	}
	wait := func(name string) string { return "cd " + h.work + "; echo >" + name + "; " + gate }

	// These have begun when the server dies.
	start(func(j *agentproto.Start) { j.Stdout, j.Command = nfs.dir+"/out", wait("a") })
	start(func(j *agentproto.Start) { j.Stdin, j.Command = nfs.dir+"/in", wait("b") })
	start(func(j *agentproto.Start) {
		j.Dir, j.Stdout, j.PreExec = nfs.dir+"/dir", os.DevNull, []string{wait("c")}
	})
	for _, name := range []string{"a", "b", "c"} {
		h.awaitLine(name)
	}
	nfs.hung.Store(true)
	h.write("go", "")

	for _, interpreter := range []string{nfs.dir + "/python", h.path("link"), h.path("wrapper"), "/usr/bin/env " + nfs.dir + "/python"} {
		start(func(j *agentproto.Start) { j.Script = "#!" + interpreter + "\n" })
	}
	start(func(j *agentproto.Start) { j.LoginShell = nfs.dir + "/csh" })
	start(func(j *agentproto.Start) { j.Env, j.Command = []string{"PATH=" + nfs.dir}, "tool" })
	start(func(j *agentproto.Start) { j.Dir = nfs.dir + "/dir" })
	start(func(j *agentproto.Start) { j.Stdout = nfs.dir + "/out" })
	start(func(j *agentproto.Start) { j.Stdin = nfs.dir + "/in" })
	h.eventually("jobs to ask the server", func() bool { return nfs.ignored.Load() >= 4 })

	// These scripts bring on several garbage collections.
	for range 10 {
		job := h.job("")
		job.Script = "exit 7\n#" + strings.Repeat("x", 2<<20)
		h.expect(h.run(job), agentproto.Exited, "", 7)
	}
	limited := h.job("sleep 1000")
	limited.RunLimit = 100 * time.Millisecond
	h.expect(h.run(limited), agentproto.Killed, agentproto.ReasonRunLimit, 140)

	for _, a := range stuck {
		h.kill(a)
	}
	for _, a := range stuck {
		if end := h.end(a); end.Ending != agentproto.Killed {
			t.Errorf("a stuck job ended with %+v", end)
		}
	}
	nfs.stop()
	equal(t, "a later job's output", h.output(h.job("echo well")), "well\n")
}

func TestStarterIsUnseen(t *testing.T) {
	t.Parallel()
	h := newHost(t, contain.Auto)
	h.writeProgram("wrapper", "#!/bin/bash\ngreet\numask\nls /proc/self/fd\n")
	job := h.job("")
	job.Script, job.Umask = "#!"+h.path("wrapper")+"\n", 0o027
	job.Env = append(job.Env, "BASH_FUNC_greet%%=() { echo hello; }")
	equal(t, "the output", h.output(job), "hello\n0027\n0\n1\n2\n3\n")
	equal(t, "whether a script is local", isLocal(h.path("wrapper")), false)
	equal(t, "whether a program beyond a mount is local", isLocal("/proc/self/root/bin/sh"), false)
}
