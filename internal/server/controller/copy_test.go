package controller

import (
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/myxce/xce/internal/proto/submission"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

// everyField returns a submission in which each field that can be is set, and no two texts are the same.
func everyField(t *testing.T) wire.Submission {
	later := time.Now().Add(time.Hour).Round(0)
	job := wire.Submission{
		Queue: "q", Env: []string{"A=1"}, Umask: 0o27, Array: []sched.Range{{First: 3, Last: 3, Step: 1}}, Throttle: 4,
		Slots: 2, MaxSlots: 3, Nodes: 1, GPUs: wire.GPUs{Count: 1}, Requirements: []string{"rusage[mem=1MB]"}, Hosts: []string{"h1"},
		Reservation: "demo", Priority: 5, Dependency: "ended(1)", Begin: later.Add(-2 * time.Hour), Deadline: later,
		RunLimit: time.Hour, CPULimit: time.Minute, MemoryLimit: "1024MB", Options: &wire.Options{StackLimit: "8192KB"},
	}
	for _, field := range submission.Fields() {
		switch value := field.In(&job); {
		case !value.IsZero() || slices.Contains([]string{"Interactive", "Terminal", "Held", "Hooks"}, field.Name):
		case value.Kind() == reflect.String:
			value.SetString("the " + field.Name)
		case value.Kind() == reflect.Bool:
			value.SetBool(true)
		default:
			t.Fatalf("give %s a value here", field.Name)
		}
	}
	return job
}

// checkCopy fails for each field of to that is zero, or that differs from a field of its name and type in from.
func checkCopy(t *testing.T, from wire.Submission, to any, mayBeZero ...string) {
	t.Helper()
	for field, got := range reflect.ValueOf(to).Fields() {
		want := reflect.ValueOf(from).FieldByName(field.Name)
		switch {
		case want.IsValid() && want.Type() == got.Type():
			if !cmp.Equal(got.Interface(), want.Interface()) {
				t.Errorf("%T.%s is %v, want %v", to, field.Name, got, want)
			}
		case got.IsZero() && !slices.Contains(mayBeZero, field.Name):
			t.Errorf("%T.%s is not set", to, field.Name)
		}
	}
}

func TestNoCopyBetweenJobTypesDropsAField(t *testing.T) {
	const yaml = `
applications: [{name: the Labels.Application, resreq: "order[slots]", job_starter: env}]
queues: [{name: q, nice: 5, job_controls: {suspend: SIGTSTP}}]
resources: [{name: gpu, type: number, consumable: true}]
hosts: [{match: default, slots: 4, resources: {gpu: 1}}]`
	dir := t.TempDir()
	h := startHarness(t, dir, yaml)
	h.act(wire.Kill, h.submit(wire.Submission{}).ID)
	a := h.join(upToDate)
	_, err := h.client.Hosts(t.Context()) // which waits until the scheduler knows the host
	must(t, err)
	h.reserve(wire.ReservationRequest{Name: "demo", Users: []string{"all"}, Hosts: []string{"h1"}, End: time.Now().Add(time.Hour)})
	array, interactive := everyField(t), everyField(t)
	interactive.Array, interactive.Throttle, interactive.Interactive, interactive.Terminal = nil, 0, true, true
	for _, job := range []wire.Submission{array, interactive} {
		receipt, err := h.client.Submit(t.Context(), job)
		must(t, err)
		start := a.nextStart()
		checkCopy(t, job, *start, "Array")
		expect(t, "the range", start.Array.First, start.Attempt.Job.Index)
		checkCopy(t, job, h.job(start.Attempt.Job), "Index", "PendReason", "Reason", "ExitCode", "ExitReason", "ExitMessage", "Ended", "CPUTime", "PeakMemory", "Memory", "Total", "Forecast", "JobSets")

		var scheduled sched.JobStatus
		term := h.leading()
		must(t, term.inspect(t.Context(), func(core *sched.Core) { scheduled, _ = core.Job(start.Attempt.Job) }))
		checkCopy(t, job, scheduled.Job, "AvoidHosts", "Derived", "First")

		must(t, h.modify(sched.JobRef{ID: receipt.ID}, job, "Name"))
		a.finish(start.Attempt, 0)
		stored, err := h.store.View().Job(start.Attempt.Job)
		must(t, err)
		spec := stored.Spec()
		spec.Submission.Env = stored.Env()
		checkCopy(t, job, spec.Request())
	}
}
