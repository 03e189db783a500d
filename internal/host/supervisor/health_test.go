//go:build linux

package supervisor

import (
	"os"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/myxce/xce/internal/host/contain"
	"github.com/myxce/xce/internal/proto/agentproto"
)

func (h *host) takeHealth() {
	h.config.TakesHealth = true
	h.session.Send(agentproto.Command{Config: new(h.config)})
}

// expectSick runs a job that must be handed back, after the host has said why.
func (h *host) expectSick(cause string) {
	h.Helper()
	a := h.start(h.job("true"))
	h.until("the fault", func(r agentproto.Report) bool {
		if r.Finished != nil {
			h.Fatalf("a job ended before its host had closed: %+v", r.Finished)
		}
		return r.Health != nil && strings.Contains(r.Health.Fault, cause)
	})
	h.expect(h.end(a), agentproto.PreExecFailed, agentproto.ReasonPreExec, 1)
	equal(h, "whether the job is blameless", h.end(a).Blameless, true)
}

func (h *host) expectWell() {
	h.Helper()
	h.until("the recovery", func(r agentproto.Report) bool { return r.Health != nil && r.Health.Fault == "" })
	h.expect(h.run(h.job("true")), agentproto.Exited, "", 0)
}

func TestHostWithAFullSpool(t *testing.T) {
	tmp := t.TempDir()
	if err := syscall.Mount("tmpfs", tmp, "tmpfs", 0, "size=1m"); err != nil {
		t.Skip("cannot mount: ", err)
	}
	t.Cleanup(func() { _ = syscall.Unmount(tmp, syscall.MNT_DETACH) })
	t.Setenv("TMPDIR", tmp)
	h := newHost(t, contain.Auto)
	h.takeHealth()

	// A script that alone does not fit is its job's fault.
	large := h.job("")
	large.Script = strings.Repeat("\n", 2<<20)
	h.start(large)
	h.eventually("the large script to fail", func() bool {
		log, _ := os.ReadFile(h.Dir + "/" + logName)
		return strings.Contains(string(log), "cannot start a job")
	})
	h.expect(h.run(h.job("true")), agentproto.Exited, "", 0)
	h.kill(large.Attempt)
	h.until("its end", func(r agentproto.Report) bool {
		equal(t, "a report of health", r.Health, nil)
		return r.Finished != nil
	})
	equal(t, "whether it is blameless", h.end(large.Attempt).Blameless, false)

	_ = os.WriteFile(tmp+"/fill", make([]byte, 2<<20), 0o600) // it is meant to fail
	h.expectSick("no space left")
	h.must(os.Remove(tmp + "/fill"))
	h.expectWell()
}

func TestHostWithoutPIDs(t *testing.T) {
	t.Parallel()
	h := newHost(t, contain.Auto)
	h.takeHealth()
	const hierarchy = "/sys/fs/cgroup/pids"
	dir, err := os.MkdirTemp(hierarchy, "xce-test-")
	if err != nil {
		t.Skip("no pids hierarchy: ", err)
	}
	defer os.Remove(dir)
	set := func(file, value string) { h.must(os.WriteFile(file, []byte(value), 0)) }
	set(dir+"/cgroup.procs", strconv.Itoa(h.pid))
	defer set(hierarchy+"/cgroup.procs", strconv.Itoa(h.pid))
	set(dir+"/pids.max", "1")
	h.expectSick("cannot start a process")
	set(dir+"/pids.max", "max")
	h.expectWell()
}
