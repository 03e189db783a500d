package controller

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/myxce/xce/internal/proto/agentproto"
	"github.com/myxce/xce/internal/proto/rpc"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

func (h *harness) reserve(request wire.ReservationRequest) (name, warnings string) {
	h.t.Helper()
	name, list, err := h.client.AddReservation(h.t.Context(), request)
	must(h.t, err)
	return name, strings.Join(list, "; ")
}

func (a fakeAgent) nextKill() *agentproto.Kill {
	a.t.Helper()
	for {
		if kill := a.next().Kill; kill != nil {
			return kill
		}
	}
}

func TestADrainOutlastsARestartAndEndsWhenTheHostIsOpened(t *testing.T) {
	dir := t.TempDir()
	h := startHarness(t, dir, "")
	a := h.join(upToDate)
	running := h.submit(wire.Submission{RunLimit: time.Minute})
	attempt := a.nextStart().Attempt
	planned, warnings := h.reserve(wire.ReservationRequest{Drain: true, Hosts: []string{"h*"}, Begin: time.Now().Add(time.Hour)})
	expect(t, "the name and warnings", planned+warnings, "drain#0")
	warned, err := h.client.Modify(t.Context(), running.ID, wire.Modification{Fields: []string{"RunLimit"}, To: wire.Submission{RunLimit: 2 * time.Hour}})
	must(t, err)
	expect(t, "after a longer limit", fmt.Sprint(warned), "[1 job may run on into drain#0, and will not be stopped: 1]")
	a.finish(attempt, 0)
	h.submit(wire.Submission{Reservation: "unknown", Held: true}) // a drain is no reason to refuse it
	h.reserve(wire.ReservationRequest{Drain: true, Hosts: []string{"h1"}})
	long, short := h.submit(wire.Submission{RunLimit: 2 * time.Hour}), h.submit(wire.Submission{RunLimit: time.Minute})
	h.stop()

	h = startHarness(t, dir, "")
	a = h.join(upToDate)
	expect(t, "the short job's reason", h.job(short).Reason.String(), "advance_reservation(drain#1)")
	must(t, h.client.ControlHost(t.Context(), wire.OpenHost, "h1", ""))
	expect(t, "the job that starts", a.nextStart().Attempt.Job, short)
	expect(t, "the long job's reason", h.job(long).Reason.String(), "advance_reservation(drain#0)")
	must(t, h.client.ControlHost(t.Context(), wire.UndrainHost, "h*", ""))
	expect(t, "the job that starts", a.nextStart().Attempt.Job, long)
}

func TestAClosedReservationTakesItsJobsWithIt(t *testing.T) {
	h := startHarness(t, t.TempDir(), "")
	a := h.join(upToDate)
	request := wire.ReservationRequest{Name: "demo", Users: []string{"all"}, Hosts: []string{"h1"}, Count: 1, End: time.Now().Add(time.Hour)}
	h.reserve(request)
	job := h.submit(wire.Submission{Reservation: "demo"})
	a.nextStart()
	must(t, h.client.RemoveReservation(t.Context(), "demo"))
	kill := a.nextKill()
	expect(t, "the kill", fmt.Sprint(kill.Attempt.Job, kill.Reason), fmt.Sprint(job, "TERM_ADMIN"))
	a.finish(kill.Attempt, 130)

	// The leader is shown a later time, so that the test need not wait for one.
	leader := h.leading()
	for _, weekly := range []bool{false, true} {
		if weekly {
			hour := time.Now().Hour()
			request.End, request.Window = time.Time{}, fmt.Sprintf("%d:00-%d:00", hour, (hour+2)%24)
		}
		h.reserve(request)
		job = h.submit(wire.Submission{Reservation: "demo"})
		a.nextStart()
		r, _ := h.store.View().Reservation("demo")
		leader.endPeriod(r, time.Now())
		expect(t, "the job is ending early", strings.Contains(fmt.Sprint(h.job(job).History), "kill"), false)
		leader.endPeriod(r, time.Now().Add(3*time.Hour))
		kill = a.nextKill()
		expect(t, "the kill", fmt.Sprint(kill.Attempt.Job, kill.Message), fmt.Sprint(job, "its advance reservation demo ended"))
		a.finish(kill.Attempt, 130)
		_, kept := h.store.View().Reservation("demo")
		expect(t, "the reservation is kept", kept, weekly)
	}
}

func TestAReservationIsMadeOnceForARequestKey(t *testing.T) {
	h := startHarness(t, t.TempDir(), "allow_remote_root: true")
	h.join(upToDate)
	admin := rpc.Caller{User: "keeper", UID: ownUID}
	request := rpc.Request{Op: rpc.OpAddReservation, Key: "k", Reservation: &wire.ReservationRequest{
		Users: []string{"ann"}, Hosts: []string{"h1"}, Count: 2, Window: "1:00-2:00",
	}}
	for range 2 {
		reply, code := h.ask(admin, request)
		expect(t, "the answer", string(code)+string(reply.Data), "ann#0")
	}
	entries := 0
	must(t, h.store.Audit(0, func(e wire.AuditEntry) bool {
		if e.Kind == "reservation" {
			entries++
			expect(t, "the audit", e.User+" "+e.Action+" "+e.Name+" "+e.Detail, "keeper add ann#0 for ann, weekly 1:00-2:00, on h1*2")
		}
		return true
	}))
	expect(t, "entries of the audit", entries, 1)
	request.Key = "another"
	_, code := h.ask(admin, request)
	expect(t, "a second one on the same slots", code, wire.ErrInvalid)
}

func TestDelegatedPowers(t *testing.T) {
	if ownUID != 0 {
		t.Skip("only root's controller serves users who are not admins")
	}
	h := startHarness(t, t.TempDir(), `
queues: [{name: mine, admins: [bob]}, {name: other}]
reservation_policies: [{users: [bob], hosts: [h1], window: "8:00-18:00"}]`)
	h.join(upToDate)
	h.join(agentproto.Join{Host: "h2", Level: upToDate.Level})
	bob, mine, other := rpc.Caller{User: "bob", UID: 61002}, sched.JobRef{ID: 1}, sched.JobRef{ID: 2}
	for _, queue := range []string{"mine", "other"} {
		_, code := h.ask(owner, rpc.Request{Op: rpc.OpSubmit, Submission: &wire.Submission{Command: "true", Queue: queue, Held: true}})
		expect(t, "the refusal of a submission", code, "")
	}
	act := func(verb wire.Verb, job sched.JobRef) rpc.Request {
		return rpc.Request{Op: rpc.OpControl, Action: &wire.Action{Verb: verb}, Filter: &wire.Filter{Jobs: []sched.JobRef{job}}}
	}
	modify := func(job sched.JobRef, field string) rpc.Request {
		return rpc.Request{Op: rpc.OpModify, Job: job, Fields: []string{field}, Submission: &wire.Submission{Command: "evil", RunLimit: time.Hour}}
	}
	reserve := func(host, window string, users ...string) rpc.Request {
		return rpc.Request{Op: rpc.OpAddReservation, Reservation: &wire.ReservationRequest{Users: users, Hosts: []string{host}, Window: window}}
	}
	for i, row := range []struct {
		who     rpc.Caller
		request rpc.Request
		want    wire.Code
	}{
		{bob, act(wire.Top, mine), ""},
		{bob, modify(mine, "RunLimit"), ""},
		{bob, modify(mine, "Command"), wire.ErrDenied},
		{bob, modify(other, "RunLimit"), wire.ErrDenied},
		{bob, rpc.Request{Op: rpc.OpSubmission, Job: mine}, wire.ErrDenied},
		{bob, rpc.Request{Op: rpc.OpForce, Job: mine}, wire.ErrDenied},
		{bob, act(wire.Kill, mine), ""},
		{bob, act(wire.Kill, other), wire.ErrDenied},
		{bob, rpc.Request{Op: rpc.OpAdminQueue, Verb: "close", Name: "mine"}, ""},
		{bob, rpc.Request{Op: rpc.OpAdminQueue, Verb: "close", Name: "other"}, wire.ErrDenied},
		{owner, rpc.Request{Op: rpc.OpAdminQueue, Verb: "open", Name: "mine"}, wire.ErrDenied},

		{owner, reserve("h1", "9:00-10:00", "ann"), wire.ErrDenied},
		{bob, reserve("h1", "9:00-10:00"), wire.ErrDenied},
		{bob, reserve("h2", "9:00-10:00", "ann"), wire.ErrDenied},
		{bob, reserve("h1", "7:00-10:00", "ann"), wire.ErrDenied},
		{bob, reserve("h1", "9:00-10:00", "ann"), ""},
		{owner, rpc.Request{Op: rpc.OpRemoveReservation, Name: "ann#0"}, wire.ErrDenied},
		{bob, rpc.Request{Op: rpc.OpRemoveReservation, Name: "ann#0"}, ""},
	} {
		_, code := h.ask(row.who, row.request)
		expect(t, fmt.Sprintf("row %d", i), code, row.want)
	}
}

func TestAForcedJobStartsOnAFullHostAndIsNeverAVictim(t *testing.T) {
	const yaml = "queues: [{name: normal}, {name: urgent, priority: 1, preempts: [normal]}, {name: far, hosts: [h2]}]"
	dir := t.TempDir()
	h := startHarness(t, dir, yaml)
	a := h.join(upToDate)
	first := h.submit(wire.Submission{Slots: 2})
	attempt := a.nextStart().Attempt
	err := h.modify(first, wire.Submission{Queue: "far"}, "Queue")
	expect(t, "a switch away from its host", fmt.Sprint(err), "the job runs on host h1, which queue far does not use")

	array := h.submit(wire.Submission{Held: true, Array: []sched.Range{{First: 1, Last: 2, Step: 1}}})
	onH1 := wire.ForcedStart{Hosts: []sched.Placement{{Host: "h1"}}}
	expect(t, "a whole array is refused", errors.Is(h.client.Force(t.Context(), array, onH1), wire.ErrInvalid), true)
	expect(t, "a running job is refused", errors.Is(h.client.Force(t.Context(), first, onH1), wire.ErrState), true)
	must(t, h.client.Force(t.Context(), element(array, 2), onH1))
	known := []agentproto.Attempt{a.nextStart().Attempt}
	expect(t, "the job that starts", known[0].Job, element(array, 2))
	a.finish(attempt, 0)
	tooWide := wire.ForcedStart{Hosts: []sched.Placement{{Host: "h1", Slots: 3}}}
	expect(t, "too many slots are refused", errors.Is(h.client.Force(t.Context(), first, tooWide), wire.ErrInvalid), true)
	tooNarrow := wire.ForcedStart{Hosts: []sched.Placement{{Host: "h1", Slots: 1}}}
	expect(t, "too few slots are refused", errors.Is(h.client.Force(t.Context(), first, tooNarrow), wire.ErrInvalid), true)
	expect(t, "the state after a refusal", h.job(first).State, wire.Done)
	must(t, h.client.Force(t.Context(), first, onH1))
	expect(t, "the attempt of the job that had ended", a.nextStart().Attempt, agentproto.Attempt{Job: first, Number: 2})
	h.stop()

	h = startHarness(t, dir, yaml)
	h.join(upToDate)
	expect(t, "the urgent job's reason", h.job(h.submit(wire.Submission{Queue: "urgent"})).Reason.Cause, sched.CauseSlots)
}

func TestRequeuesByExitCodeAreCapped(t *testing.T) {
	const yaml = "queues: [{name: normal, requeue_exit_codes: [99], max_requeues: 1}]"
	dir := t.TempDir()
	h := startHarness(t, dir, yaml)
	a := h.join(upToDate)
	job := h.submit(wire.Submission{})
	for range 2 {
		a.Send(agentproto.Report{Finished: &agentproto.Finished{Attempt: a.nextStart().Attempt, ExitCode: 99}})
	}
	a.finish(agentproto.Attempt{Job: job, Number: 2}, 99)
	h.stop()

	h = startHarness(t, dir, yaml)
	a = h.join(upToDate)
	held := h.job(job)
	expect(t, "its state", held.State, wire.Held)
	expect(t, "its reason names the cap", strings.Contains(held.PendReason, "as often as its queue allows"), true)
	_, err := h.client.Control(t.Context(), wire.Action{Verb: wire.Resume}, wire.Filter{Jobs: []sched.JobRef{job}})
	must(t, err)
	a.Send(agentproto.Report{Finished: &agentproto.Finished{Attempt: a.nextStart().Attempt, ExitCode: 99}})
	expect(t, "the attempt after one more requeue", a.nextStart().Attempt.Number, 4)
}
