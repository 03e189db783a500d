//go:build linux

package simtest

import (
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

// A story is what one user does with a job or two, and what that user may then expect.
type story struct {
	name string
	tell func(*user)
}

// To bring a feature under the faults, add a row.
var stories = []story{
	{"plain", func(u *user) { u.submit(u.newTicket()) }},
	{"array", array},
	{"licence", licensed},
	{"parallel", parallel},
	{"braces", braced},
	{"hooks", withHooks},
	{"dependency", dependent},
	{"fan-in", fannedIn},
	{"preemption", preempting},
	{"requeue by exit code", requeuedByExitCode},
	{"requeue by own code", requeuedByOwnCode},
	{"requeue", requeued},
	{"kill", killed},
	{"kill and requeue", revived},
	{"requeue of many", swept},
	{"stop and resume", stopped},
	{"modify", modified},
	{"job group", pausedGroup},
	{"run limit", limited},
	{"forced", forced},
	{"advance reservation", reserved},
	{"elastic", onCloud},
	{"pack", packed},
}

func array(u *user) {
	k := u.newTicket()
	k.Array, k.Throttle = []sched.Range{{First: 1, Last: 2 + u.random.IntN(4), Step: 1}}, u.random.IntN(3)
	u.submit(k)
}

func licensed(u *user) {
	k := u.newTicket()
	k.Requirements = []string{"rusage[vcs=1]"}
	u.submit(k)
}

func parallel(u *user) {
	k := u.newTicket()
	k.Slots = 2
	u.submit(k)
}

// braced gets its slots from its counts. No host meets its first alternative.
func braced(u *user) {
	k := u.newTicket()
	k.Requirements = []string{"{hname==none} || {1*{rusage[vcs=1]} + 1*{}}"}
	u.submit(k)
}

func withHooks(u *user) {
	k := u.newTicket()
	k.PreExec, k.PostExec = "before", "after"
	u.submit(k)
}

func dependent(u *user) {
	first, second := u.newTicket(), u.newTicket()
	if !u.submit(first) {
		return
	}
	second.Dependency = fmt.Sprintf("ended(%d)", first.id)
	u.expectOrder(first, second)
	u.submit(second)
}

// fannedIn waits for a name that may match enough jobs to be stored as a set.
func fannedIn(u *user) {
	u.story = fmt.Sprint(u.story, u.random.Uint64())
	last := u.newTicket()
	last.Dependency = fmt.Sprintf(`ended("%s *")`, u.story)
	for range []int{2, 2, 20}[u.random.IntN(3)] {
		k := u.newTicket()
		k.work /= 10
		if !u.submit(k) {
			return
		}
		u.expectOrder(k, last)
	}
	u.submit(last)
}

func (u *user) expectOrder(first, second *ticket) {
	u.expect(first, "it ends before its dependent starts", func(j outcome) bool {
		early := second.firstStart()
		return j.reported == nil || early.IsZero() || !early.Before(j.reported.ended)
	})
}

// packed submits three jobs together, of which the last waits for the first by name.
func packed(u *user) {
	tickets := []*ticket{u.newTicket(), u.newTicket(), u.newTicket()}
	for _, k := range tickets {
		u.enter(k)
	}
	tickets[2].Dependency = fmt.Sprintf("ended(%q)", tickets[0].Name)
	jobs := []wire.Submission{tickets[0].Submission, tickets[1].Submission, tickets[2].Submission}
	var last int64
	err := u.client.SubmitInOrder(u.ctx, jobs, func(receipts []wire.Receipt) error {
		for _, receipt := range receipts {
			if receipt.ID <= last {
				u.w.t.Errorf("job %d follows job %d in its pack", receipt.ID, last)
			}
			u.noteAnswer(tickets[0], receipt, nil)
			last, tickets = receipt.ID, tickets[1:]
		}
		return nil
	})
	for _, k := range tickets {
		u.noteAnswer(k, wire.Receipt{}, err)
	}
}

// preempting submits a job that preemption would requeue. The urgent one may also suspend those of other stories.
func preempting(u *user) {
	victim, urgent := u.newTicket(), u.newTicket()
	victim.Queue, victim.mayYield, urgent.Queue = "spare", true, "urgent"
	u.submit(victim)
	u.dawdle()
	u.submit(urgent)
}

func requeuedByExitCode(u *user) {
	k := u.newTicket()
	k.firstExitCode = requeueCode
	u.submit(k)
}

func requeuedByOwnCode(u *user) {
	k := u.newTicket()
	k.Queue, k.mayYield = "spare", true // it has no codes of its own
	k.firstExitCode, k.Options = requeueCode, &wire.Options{RequeueCodes: strconv.Itoa(requeueCode)}
	u.submit(k)
}

func requeued(u *user) {
	k := u.newTicket()
	k.requeues = 1
	if !u.submit(k) {
		return
	}
	u.dawdle()
	if u.act(k, wire.Action{Verb: wire.Requeue}) {
		u.expect(k, "it is dispatched again", func(j outcome) bool { return j.Attempt > 1 })
	}
}

func killed(u *user) {
	k := u.newTicket()
	k.mayBeKilled, k.stubborn = true, u.random.IntN(2) == 0
	if u.random.IntN(3) == 0 {
		k.Array = []sched.Range{{First: 1, Last: 3, Step: 1}}
	}
	if !u.submit(k) {
		return
	}
	u.dawdle()
	if u.act(k, wire.Action{Verb: wire.Kill, Force: u.random.IntN(3) == 0}) && k.Array == nil {
		u.expect(k, "it ends as killed", func(j outcome) bool { return j.State == wire.Exited && j.wasKilled() })
	}
}

// revived runs a job again while its last attempt may still be dying, so that the end of that one comes late.
func revived(u *user) {
	k := u.newTicket()
	k.requeues, k.stubborn = 1, true
	if !u.submit(k) {
		return
	}
	u.dawdle()
	u.act(k, wire.Action{Verb: wire.Kill, Force: true})
	if !u.act(k, wire.Action{Verb: wire.Requeue}) {
		u.w.t.Errorf("job %d has ended, and cannot be requeued", k.id)
	}
}

// swept kills jobs before they start, and requeues them in one request, which takes several commands. Each must run once.
func swept(u *user) {
	byElement, whole, plain := u.newTicket(), u.newTicket(), u.newTicket()
	byElement.Array = []sched.Range{{First: 1, Last: 2, Step: 1}}
	whole.Array = byElement.Array
	var refs []sched.JobRef
	for _, k := range []*ticket{byElement, whole, plain} {
		k.Held = true
		switch {
		case !u.submit(k) || !u.act(k, wire.Action{Verb: wire.Kill}):
		case k == byElement:
			refs = append(refs, sched.JobRef{ID: k.id, Index: 1}, sched.JobRef{ID: k.id, Index: 2})
		default:
			refs = append(refs, sched.JobRef{ID: k.id})
		}
	}
	for ; len(refs) > 0; time.Sleep(time.Second) {
		results, err := u.client.Control(u.ctx, wire.Action{Verb: wire.Requeue}, wire.Filter{Jobs: refs})
		u.w.check(err)
		refs = nil
		for _, result := range results {
			u.w.note("requeue job %s: %v", result.Job, result.Err)
			if result.Err != nil && result.Err.Code == wire.ErrStorage {
				refs = append(refs, result.Job)
			} else if result.Err != nil {
				u.w.check(result.Err)
			}
		}
	}
}

func stopped(u *user) {
	k := u.newTicket()
	if !u.submit(k) {
		return
	}
	u.dawdle()
	u.act(k, wire.Action{Verb: wire.Stop})
	u.dawdle()
	u.act(k, wire.Action{Verb: wire.Resume})
}

func modified(u *user) {
	k := u.newTicket()
	if !u.submit(k) {
		return
	}
	u.dawdle()
	change := wire.Modification{Fields: []string{"Project", "Queue"}, To: wire.Submission{Project: "changed", Queue: "urgent"}}
	if u.random.IntN(2) == 0 {
		change.Fields, change.To.RunLimit = append(change.Fields, "RunLimit"), time.Hour
	}
	if u.modify(k, change) {
		u.expect(k, "it keeps its change", func(j outcome) bool { return j.Project == "changed" && j.Queue == "urgent" })
	}
}

// limited submits a job that only its run limit will end.
func limited(u *user) {
	k := u.newTicket()
	k.RunLimit, k.work = time.Second, time.Hour
	u.submit(k)
}

// forced starts a held job by force, if the host is there.
func forced(u *user) {
	k := u.newTicket()
	k.Held = true
	if !u.submit(k) {
		return
	}
	start := wire.ForcedStart{Hosts: []sched.Placement{{Host: u.anyHost()}}}
	if !u.insist(k, "force", func() error { return u.client.Force(u.ctx, sched.JobRef{ID: k.id}, start) }) {
		u.act(k, wire.Action{Verb: wire.Resume})
	}
}

// reserved submits a job to a reservation that begins soon. Other jobs wait for its slot, or yield it.
func reserved(u *user) {
	begin := time.Now().Add(upTo(u.random, 2*time.Second))
	name, _, err := u.client.AddReservation(u.ctx, wire.ReservationRequest{
		Users: []string{"all"}, Hosts: []string{"all"}, Count: 1, Open: true, Begin: begin, End: begin.Add(3 * time.Second),
	})
	// It may be over before the cluster answers, or find no host or slot.
	if !errors.Is(err, wire.ErrStorage) && !errors.Is(err, wire.ErrInvalid) && !errors.Is(err, wire.ErrNotFound) && !errors.Is(err, wire.ErrVersion) {
		u.w.check(err)
	}
	k := u.newTicket()
	k.Reservation = name
	if u.submit(k) && err == nil {
		u.expect(k, "it starts no earlier than its reservation", func(j outcome) bool { return j.Reservation == "" || !j.Started.Before(begin) })
	}
}

func (u *user) anyHost() string {
	hosts, err := u.client.Hosts(u.ctx)
	u.w.check(err)
	if len(hosts) == 0 {
		return "none"
	}
	return hosts[u.random.IntN(len(hosts))].Name
}
