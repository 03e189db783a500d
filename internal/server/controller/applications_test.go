package controller

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

const profiles = `
queues:
  - {name: normal, resreq: "order[slots] rusage[mem=10]", default_memory_limit: 1GB, memory_limit: 4GB, job_starter: of-queue}
  - {name: small, memory_limit: 1GB}
applications:
  - {name: sim, resreq: "rusage[mem=5]", default_memory_limit: 2GB, default_run_limit: 1h, cpu_limit: 1m, job_starter: of-sim}
  - {name: lint, memory_limit: 512MB}
`

func TestAProfileFollowsItsJob(t *testing.T) {
	dir := t.TempDir()
	h := startHarness(t, dir, profiles)
	sim, lint := wire.Submission{Labels: wire.Labels{Application: "sim"}}, wire.Submission{Labels: wire.Labels{Application: "lint"}}
	plain := h.submit(sim)
	sim.Array = []sched.Range{{First: 1, Last: 1, Step: 1}}
	array := h.submit(sim)
	array.Index = 1
	describe := func(job wire.Job) string {
		return fmt.Sprint(job.MemoryLimit>>20, " ", job.RunLimit, " ", job.CPULimit, " ", job.EffectiveRequirement)
	}
	expect(t, "under sim", describe(h.job(array)), "2048 1h0m0s 1m0s order[slots] rusage[mem=5MB]")
	must(t, h.modify(plain, lint, "Labels.Application"))
	expect(t, "under lint", describe(h.job(plain)), "512 0s 0s order[slots] rusage[mem=10MB]")

	refused := func(err error, want string) {
		t.Helper()
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	refused(h.modify(array, wire.Submission{Queue: "small"}, "Queue"), "memory limit of application profile sim")
	refused(h.modify(array, wire.Submission{CPULimit: time.Hour}, "CPULimit"), "that application profile sim allows")

	h.stop()
	h = startHarness(t, dir, profiles)
	a := h.join(upToDate)
	expect(t, "the starters", a.nextStart().JobStarter+" "+a.nextStart().JobStarter, "of-queue of-sim")
	refused(h.modify(array, lint, "Labels.Application"), "has started")
	apps, err := h.client.Applications(t.Context())
	must(t, err)
	expect(t, "the running slots", fmt.Sprint(apps[0].Running, apps[1].Running, apps[0].Pending), "1 1 0")
}

func TestAProfileOnlyWarnsWhereThereAreNone(t *testing.T) {
	h := startHarness(t, t.TempDir(), "")
	receipt, err := h.client.Submit(t.Context(), wire.Submission{Command: "true", Labels: wire.Labels{Application: "sim"}})
	must(t, err)
	expect(t, "the warnings", strings.Join(receipt.Warnings, ";"), "ignoring -app (application profile): the cluster has none")
}
