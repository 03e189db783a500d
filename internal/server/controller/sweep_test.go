package controller

import (
	"errors"
	"fmt"
	"testing"

	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

func TestAListOfJobsMayBeLongerThanOneRequest(t *testing.T) {
	h := startHarness(t, t.TempDir(), "{}")
	array := h.submit(wire.Submission{Array: []sched.Range{{First: 1, Last: 3000, Step: 1}}, Labels: wire.Labels{JobGroup: "/g"}})
	refs := []sched.JobRef{array}
	for index := maxNamedJobs + 1; index > 0; index-- {
		refs = append(refs, element(array, index))
	}
	results, err := h.client.Control(t.Context(), wire.Action{Verb: wire.Kill}, wire.Filter{Jobs: refs[1:]})
	must(t, err)
	codes := map[wire.Code]int{}
	for _, result := range results {
		codes[given(result.Err).Code]++
	}
	expect(t, "the results", [2]int{codes[""], codes[wire.ErrNotFound]}, [2]int{3000, maxNamedJobs + 1 - 3000})

	listed := 0
	for job, err := range h.client.Jobs(t.Context(), wire.Filter{Jobs: refs[len(refs)-3000:], Brief: true}) {
		must(t, err)
		listed++
		expect(t, "a brief job", fmt.Sprint(job.Index, job.State, job.Labels.JobGroup), fmt.Sprint(listed, wire.Exited, "/g"))
	}
	expect(t, "the jobs listed", listed, 3000)
}

func TestManyJobsAreSwitchedTogether(t *testing.T) {
	h := startHarness(t, t.TempDir(), "queues: [{name: normal}, {name: narrow, max_job_slots: 1}]")
	first, wide, last := h.submit(wire.Submission{}), h.submit(wire.Submission{Slots: 2}), h.submit(wire.Submission{})
	change := wire.Modification{Fields: []string{"Queue"}, To: wire.Submission{Queue: "narrow"}}
	results, _, err := h.client.ModifyAll(t.Context(), []int64{last.ID, wide.ID, first.ID}, change)
	must(t, err)
	expect(t, "the wide job is refused", errors.Is(results[1].Err, wire.ErrInvalid), true)
	expect(t, "the others' results", [2]wire.Result{results[0], results[2]}, [2]wire.Result{{Job: last}, {Job: first}})
	expect(t, "the queues", [3]string{h.job(first).Queue, h.job(wide).Queue, h.job(last).Queue}, [3]string{"narrow", "normal", "narrow"})
}

func TestABriefListingAgreesWithAFullOne(t *testing.T) {
	h := startHarness(t, t.TempDir(), "applications: [{name: solver}]")
	a := h.join(upToDate)
	h.submit(wire.Submission{Array: []sched.Range{{First: 1, Last: 5, Step: 1}}})
	a.nextStart()
	a.nextStart() // the host is full now
	for _, labels := range []wire.Labels{{}, {}, {JobGroup: "/g"}, {JobGroup: "/g", Application: "solver"}} {
		h.submit(wire.Submission{Labels: labels})
	}
	h.act(wire.Kill, h.submit(wire.Submission{}).ID)
	list := func(filter wire.Filter) (lines []string) {
		for after, more := (sched.JobRef{}), true; more; more = after.ID != 0 {
			page, err := h.client.Page(t.Context(), filter, after, 3)
			must(t, err)
			for _, job := range page.Jobs {
				lines = append(lines, fmt.Sprintln(job.Ref(), job.State, job.User, job.Labels.JobGroup, job.Labels.Application, job.Allocation.Hosts))
			}
			after = page.Next
		}
		return lines
	}
	full := list(wire.Filter{Ended: true})
	expect(t, "the number of jobs", len(full), 10)
	expect(t, "the brief listing", fmt.Sprint(list(wire.Filter{Ended: true, Brief: true})), fmt.Sprint(full))
}
