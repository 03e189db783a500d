//go:build linux

package supervisor

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/myxce/xce/internal/host/contain"
	"github.com/myxce/xce/internal/proto/agentproto"
)

func TestSharedPagesCountOnce(t *testing.T) {
	t.Parallel()
	inEachMode(t, func(t *testing.T, h *host) {
		// Each subshell is a copy of one that holds 8 MB.
		job := h.job(`block=$(head -c 8000000 /dev/zero | tr '\0' z); for i in $(seq 16); do (sleep 1000; :) & done; echo >ready; wait`)
		job.MemoryLimit = 100 << 20
		a := h.start(job)
		h.awaitLine("ready")
		for range 8 {
			h.until("a report", func(r agentproto.Report) bool {
				if r.Finished != nil {
					t.Fatalf("the job ended with %+v", *r.Finished)
				}
				return r.Load != nil && len(r.Load.Jobs) > 0 && r.Load.Jobs[0].Memory >= 7<<20
			})
		}
		h.kill(a)
		h.expect(h.end(a), agentproto.Killed, "TERM_OWNER", 130)
	})
}

// The cgroup above those of the jobs stands for a small machine.
func TestTheHostsOOMKillerIsNamed(t *testing.T) {
	t.Parallel()
	h := newHost(t, contain.CgroupV1)
	own := h.output(h.job(`sed -n 's/^[0-9]*:memory://p' /proc/self/cgroup`))
	machine := filepath.Dir("/sys/fs/cgroup/memory" + strings.TrimSpace(own))
	if !strings.HasPrefix(filepath.Base(machine), "xce-") {
		t.Fatalf("the job ran in %s", own)
	}
	for _, name := range []string{"memory.limit_in_bytes", "memory.memsw.limit_in_bytes"} {
		if err := os.WriteFile(filepath.Join(machine, name), []byte("32M"), 0); err != nil {
			t.Skip(err)
		}
	}
	const greedy = "dd if=/dev/zero of=/dev/null bs=256M count=1"
	check := func(end agentproto.Finished, code int) {
		t.Helper()
		h.expect(end, agentproto.Exited, agentproto.ReasonSignal, code)
		contains(t, end.Message, "host h1 ran out of memory", "OOM killer")
		if end.PeakMemory > 40<<20 {
			t.Errorf("the peak is %d MB", end.PeakMemory>>20)
		}
	}
	for _, limit := range []int64{0, 8 << 30} {
		for command, code := range map[string]int{greedy: 137, greedy + " || exit 2": 2} {
			job := h.job(command)
			job.MemoryLimit = limit
			check(h.run(job), code)
		}
	}
	job := h.job(gate + "exit 5")
	h.start(job)
	h.awaitRunning(job.Attempt)
	equal(t, "the task's exit code", h.task(job, greedy).finish(), 137)
	h.write("go", "")
	check(h.end(job.Attempt), 5)

	h.expect(h.run(h.job(greedy+"; true")), agentproto.Exited, "", 0)
	h.expect(h.run(h.job("exit 1")), agentproto.Exited, "", 1)
}
