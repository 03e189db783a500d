package controller

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/myxce/xce/internal/proto/agentproto"
	"github.com/myxce/xce/internal/proto/rpc"
	"github.com/myxce/xce/internal/version"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

const limitQueues = `
hosts: [{match: default, slots: 2, resources: {gpu: 4}}]
resources: [{name: gpu, type: number, consumable: true}]
queues:
  - {name: short, default: true, run_limit: 2m, memory_limit: 1GB, max_job_slots: 2}
  - {name: long, run_limit: 10h, cpu_limit: 1h}
  - {name: open}
`

var (
	upToDate = agentproto.Join{Host: "h1", Level: version.Supported}
	owner    = rpc.Caller{User: "ann", UID: 61001}
)

func (h *harness) modify(ref sched.JobRef, to wire.Submission, fields ...string) error {
	_, err := h.client.Modify(h.t.Context(), ref.ID, wire.Modification{Fields: fields, To: to})
	return err
}

// limits returns a job's limits in short.
func (h *harness) limits(ref sched.JobRef) string {
	job := h.job(ref)
	return fmt.Sprint(job.RunLimit, " ", job.CPULimit, " ", job.MemoryLimit>>20)
}

func (a fakeAgent) nextLimits() agentproto.Limits {
	a.t.Helper()
	for {
		if limits := a.next().Limits; limits != nil {
			return *limits
		}
	}
}

func (a fakeAgent) nextStart() *agentproto.Start {
	a.t.Helper()
	for {
		if start := a.next().Start; start != nil {
			return start
		}
	}
}

func expect[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func element(array sched.JobRef, index int) sched.JobRef {
	return sched.JobRef{ID: array.ID, Index: index}
}

func TestAQueuesDefaultsStayBehindWhenAJobIsSwitched(t *testing.T) {
	dir := t.TempDir()
	h := startHarness(t, dir, limitQueues)
	plain, asking := h.submit(wire.Submission{MaxSlots: 8}), h.submit(wire.Submission{RunLimit: time.Minute, MemoryLimit: "100MB"})
	expect(t, "in short", h.limits(plain), "2m0s 0s 1024")
	expect(t, "most slots in short", h.job(plain).MaxSlots, 2)
	h.stop()

	h = startHarness(t, dir, limitQueues)
	for _, ref := range []sched.JobRef{plain, asking} {
		must(t, h.modify(ref, wire.Submission{Queue: "long"}, "Queue"))
	}
	expect(t, "in long", h.limits(plain), "10h0m0s 1h0m0s 0")
	expect(t, "most slots in long", h.job(plain).MaxSlots, 8)
	expect(t, "the user's own limits", h.limits(asking), "1m0s 1h0m0s 100")
	must(t, h.modify(asking, wire.Submission{Queue: "open"}, "Queue", "RunLimit"))
	expect(t, "a limit that was cleared", h.limits(asking), "0s 0s 100")
}

func TestNewRequirementLeavesWhatOtherOptionsImply(t *testing.T) {
	h := startHarness(t, t.TempDir(), limitQueues)
	ref := h.submit(wire.Submission{Queue: "open", Nodes: 2, GPUs: wire.GPUs{Count: 2}, Requirements: []string{"rusage[mem=1]"}})
	must(t, h.modify(ref, wire.Submission{Requirements: []string{"select[ncpus>1]"}}, "Requirements"))
	job := h.job(ref)
	for part, wanted := range map[string]bool{"ncpus": true, "gpu=2": true, "ptile=1": true, "mem": false} {
		expect(t, part+" in "+job.Requirement, strings.Contains(job.Requirement, part), wanted)
	}
	must(t, h.modify(ref, wire.Submission{}, "Nodes", "GPUs"))
	job = h.job(ref)
	expect(t, "without them", fmt.Sprint(job.Slots, job.Exclusive, strings.Contains(job.Requirement, "gpu")), "1 false false")
}

func TestChangeToARunningJobsLimitsReachesItsHostOrIsRefused(t *testing.T) {
	dir := t.TempDir()
	h := startHarness(t, dir, limitQueues)
	a := h.join(upToDate)
	ref := h.submit(wire.Submission{})
	start := a.nextStart()
	must(t, h.client.ControlQueue(t.Context(), wire.CloseQueue, "short"))
	must(t, h.modify(ref, wire.Submission{RunLimit: 30 * time.Second}, "RunLimit"))
	expect(t, "an admin's change", a.nextLimits(), agentproto.Limits{Attempt: start.Attempt, RunLimit: 30 * time.Second, MemoryLimit: 1 << 30})
	must(t, h.modify(ref, wire.Submission{Queue: "long"}, "Queue"))
	switched := agentproto.Limits{Attempt: start.Attempt, RunLimit: 30 * time.Second, CPULimit: time.Hour}
	expect(t, "a switch", a.nextLimits(), switched)
	h.stop()

	h = startHarness(t, dir, limitQueues)
	extend := func() error { return h.modify(ref, wire.Submission{RunLimit: time.Hour}, "RunLimit") }
	refusedFor(t, extend(), "h1 is unavailable")
	must(t, h.modify(ref, wire.Submission{Name: "renamed"}, "Name"))
	back := upToDate
	back.Known = []agentproto.Attempt{start.Attempt}
	expect(t, "a host that returns", h.join(back).nextLimits(), switched)
	back.Level = 0
	h.join(back)
	refusedFor(t, extend(), "too old")
	expect(t, "shown", h.limits(ref), "30s 1h0m0s 0")
}

func refusedFor(t *testing.T, err error, cause string) {
	t.Helper()
	if !errors.Is(err, wire.ErrState) || !strings.Contains(err.Error(), cause) {
		t.Errorf("got %v, want a refusal that says %q", err, cause)
	}
}

func TestOwnerChangesOnlyWhatHasNotStarted(t *testing.T) {
	if ownUID != 0 {
		t.Skip("only root's controller serves users who are not admins")
	}
	dir := t.TempDir()
	h := startHarness(t, dir, limitQueues)
	a := h.join(upToDate)
	submit := func(job wire.Submission) sched.JobRef {
		job.Command, job.Queue, job.RunLimit, job.Stdout = "true", "open", time.Minute, "old"
		reply, _ := h.ask(owner, rpc.Request{Op: rpc.OpSubmit, Submission: &job})
		return sched.JobRef{ID: reply.Receipt.ID}
	}
	change := func(ref sched.JobRef) (rpc.Reply, wire.Code) {
		to := wire.Submission{RunLimit: time.Hour, Stdout: "new"}
		return h.ask(owner, rpc.Request{Op: rpc.OpModify, Job: ref, Fields: []string{"RunLimit", "Stdout"}, Submission: &to})
	}
	single, array := submit(wire.Submission{}), submit(wire.Submission{Array: []sched.Range{{First: 1, Last: 4, Step: 1}}})
	a.orders(2)
	a.finish(agentproto.Attempt{Job: element(array, 1), Number: 1}, 0)
	a.nextStart()
	if reply, code := change(single); code != wire.ErrState || !strings.Contains(reply.Err.Message, "run limit can now be modified only by an admin") {
		t.Errorf("a running job: %+v", reply.Err)
	}
	reply, _ := change(array)
	expect(t, "warnings", fmt.Sprint(reply.Warnings), "[the elements that have started keep their run limit, output file's name]")
	shown := func() (all []string) {
		for index := 1; index <= 4; index++ {
			job := h.job(element(array, index))
			all = append(all, fmt.Sprint(job.State, " ", job.RunLimit.Minutes(), " ", job.Stdout))
		}
		return all
	}
	expect(t, "after the owner's change", fmt.Sprint(shown()), "[DONE 1 old RUN 1 old PEND 60 new PEND 60 new]")

	must(t, h.modify(array, wire.Submission{RunLimit: 2 * time.Hour}, "RunLimit"))
	expect(t, "the host's order", a.nextLimits().RunLimit, 2*time.Hour)
	a.finish(attempt(single.ID, 1), 0)
	expect(t, "a later element's file", a.nextStart().Stdout, "new")
	h.act(wire.Kill, array.ID)
	h.stop()
	h = startHarness(t, dir, limitQueues)
	expect(t, "after an admin's", fmt.Sprint(shown()), "[DONE 1 old RUN 120 old RUN 120 new EXIT 120 new]")
}

func TestRequeuedJobGetsItsQueuesPresentDefaults(t *testing.T) {
	queue := func(limit string) string {
		return "queues: [{name: q, requeue_exit_codes: [9], run_limit: " + limit + "}]"
	}
	h, reload := startFromFile(t, queue("1m"))
	a := h.join(upToDate)
	ref := h.submit(wire.Submission{})
	a.nextStart()

	reload(queue("2m"))
	must(t, h.modify(ref, wire.Submission{Name: "renamed"}, "Name"))
	expect(t, "while it runs", h.job(ref).RunLimit, time.Minute)
	a.Send(agentproto.Report{Finished: &agentproto.Finished{Attempt: attempt(ref.ID, 1), ExitCode: 9}})
	expect(t, "after an exit code that requeues", a.nextStart().RunLimit, 2*time.Minute)

	reload(queue("3m"))
	h.act(wire.Requeue, ref.ID)
	a.Send(agentproto.Report{Finished: &agentproto.Finished{Attempt: attempt(ref.ID, 2), Ending: agentproto.Killed, ExitCode: 130}})
	expect(t, "after a requeue", a.nextStart().RunLimit, 3*time.Minute)

	a.finish(attempt(ref.ID, 3), 0)
	reload(queue("4m"))
	expect(t, "once it has ended", h.job(ref).RunLimit, 3*time.Minute)
	h.act(wire.Requeue, ref.ID)
	expect(t, "after a requeue of the ended job", a.nextStart().RunLimit, 4*time.Minute)
}

func TestJobGoesOnlyToAWorkerOfItsLevel(t *testing.T) {
	h := startHarness(t, t.TempDir(), "")
	old := h.join(agentproto.Join{Host: "h1"})
	labelled := h.submit(wire.Submission{Labels: wire.Labels{JobGroup: "/chip"}})
	plain := h.submit(wire.Submission{})
	expect(t, "the old worker's job", old.nextStart().Attempt.Job, plain)
	expect(t, "the other", h.job(labelled).State, wire.Pending)
	back := upToDate
	back.Known = []agentproto.Attempt{attempt(plain.ID, 1)}
	expect(t, "after an upgrade", h.join(back).nextStart().Labels.JobGroup, "/chip")
}

func TestStartedElementsAreJudgedByTheirOwnRequest(t *testing.T) {
	if ownUID != 0 {
		t.Skip("only root's controller serves users who are not admins")
	}
	h := startHarness(t, t.TempDir(), limitQueues)
	a := h.join(upToDate)
	start := func(job wire.Submission) sched.JobRef {
		job.Command, job.Array = "true", []sched.Range{{First: 1, Last: 1, Step: 1}}
		_, code := h.ask(owner, rpc.Request{Op: rpc.OpSubmit, Submission: &job})
		expect(t, "the submission", code, "")
		return a.nextStart().Attempt.Job
	}
	change := func(ref sched.JobRef, to wire.Submission, fields ...string) wire.Code {
		_, code := h.ask(owner, rpc.Request{Op: rpc.OpModify, Job: sched.JobRef{ID: ref.ID}, Fields: fields, Submission: &to})
		return code
	}
	long := start(wire.Submission{Queue: "open", RunLimit: time.Hour})
	expect(t, "a shorter limit for later elements", change(long, wire.Submission{RunLimit: time.Minute}, "RunLimit"), "")
	expect(t, "a queue that would not take the running one", change(long, wire.Submission{Queue: "short"}, "Queue"), wire.ErrInvalid)
	expect(t, "a cleared limit and a switch", change(long, wire.Submission{Queue: "long"}, "Queue", "RunLimit"), "")
	expect(t, "its own limit stays", h.limits(long), "1h0m0s 1h0m0s 0")

	plain := start(wire.Submission{})
	expect(t, "a limit for later elements", change(plain, wire.Submission{RunLimit: time.Minute}, "RunLimit"), "")
	expect(t, "a switch", change(plain, wire.Submission{Queue: "long"}, "Queue"), "")
	expect(t, "the default gives way", h.limits(plain), "10h0m0s 1h0m0s 0")
	expect(t, "a deadline that has passed", change(plain, wire.Submission{Deadline: time.Now().Add(-time.Hour)}, "Deadline"), wire.ErrInvalid)
}

func TestSchedulerCountsOnWhatARunningElementKeeps(t *testing.T) {
	dir := t.TempDir()
	h := startHarness(t, dir, limitQueues)
	a := h.join(upToDate)
	array := h.submit(wire.Submission{Queue: "open", Exclusive: true, RunLimit: time.Hour, Array: []sched.Range{{First: 1, Last: 1, Step: 1}}})
	running := a.nextStart().Attempt
	other := h.submit(wire.Submission{Queue: "open"})
	must(t, h.modify(array, wire.Submission{}, "Exclusive"))
	for range 2 {
		// The scheduler may hear of the host's return a moment after its welcome.
		reserved := false
		for deadline := time.Now().Add(time.Minute); !reserved && time.Now().Before(deadline); {
			why, err := h.client.Why(t.Context(), other)
			must(t, err)
			reserved = why.Reserved
		}
		expect(t, "the other job", fmt.Sprint(h.job(other).State, " ", reserved), "PEND true")
		h.stop()
		h = startHarness(t, dir, limitQueues)
		back := upToDate
		back.Known = []agentproto.Attempt{running}
		h.join(back)
	}
}
