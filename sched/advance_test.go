package sched_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/myxce/xce/resmgr"
	"github.com/myxce/xce/resmgr/window"
	"github.com/myxce/xce/sched"
)

func (f fields) instant(key string) int64 {
	if !f.has(key) {
		return 0
	}
	return monday.Add(f.duration(key)).UnixNano()
}

// placements reads "h1:2,h2".
func (f fields) placements(key string) (hosts []sched.Placement) {
	for _, host := range f.values(key) {
		hosts = append(hosts, sched.Placement{Host: host.Name, Slots: int(host.Value.Amount / resmgr.One)})
	}
	return hosts
}

func parseReservation(name string, f fields) sched.AdvanceReservation {
	return sched.AdvanceReservation{
		Name: name, Users: f.list("users"), Hosts: f.placements("hosts"), Begin: f.instant("begin"), End: f.instant("end"),
		Window: f["window"], Open: f.has("open"), Description: f["d"],
	}
}

func eachLine(input string, run func(name string, f fields) string) string {
	var results []string
	for line := range strings.Lines(input) {
		_, name, f := splitLine(strings.TrimSpace(line))
		results = append(results, run(name, f))
	}
	return strings.Join(results, "\n")
}

func (s *scenario) plan(name string, f fields) string {
	r, err := s.core.PlanAdvanceReservation(parseReservation(name, f), f.list("m"), f.int("n"), f.has("whole"))
	if err != nil {
		return "refused: " + err.Error()
	}
	return fmt.Sprint(r.Hosts)
}

// force starts the job in the next round.
func (s *scenario) force(name string, f fields) string {
	allocation, err := s.core.ForceAllocation(parseRef(name), f.placements("m"))
	if err != nil {
		return "refused: " + err.Error()
	}
	s.in.Changes = append(s.in.Changes, sched.Running{
		Job: parseRef(name), Allocation: allocation, Started: s.in.Now, Since: s.in.Now, Forced: true, Unsuspendable: f.has("f"),
	})
	return allocation.String()
}

func describeReservations(c *sched.Core) string {
	var out strings.Builder
	for _, s := range c.AdvanceReservations() {
		fmt.Fprintf(&out, "%s active=%t from=%s used=%v/%v overrunning=%v\n",
			s.Reservation.Name, s.Active, time.Unix(0, s.From).Sub(monday), s.Used, s.Slots, s.Overrunning)
	}
	return out.String()
}

var reservationNames = []string{"r1", "r2", "r3"}

// reservations draws up to so many changes to advance reservations, which may well overlap.
func (w *world) reservations(most int) (changes []sched.Change) {
	if !w.booked {
		return nil
	}
	for range w.between(1, most) {
		r := sched.AdvanceReservation{Name: pick(w, reservationNames...), Users: pick(w, []string{"chips"}, []string{"all"}, nil), Open: w.oneIn(2)}
		for _, host := range w.hosts {
			if w.oneIn(2) {
				r.Hosts = append(r.Hosts, sched.Placement{Host: host, Slots: w.between(0, 3)})
			}
		}
		if w.oneIn(3) {
			r.Window = pick(w, "0:00-0:05", "1:0:10-1:0:30", "0:02-0:03 0:15-0:40")
		} else {
			r.Begin = w.now + int64(pick(w, 0, 2*time.Minute, 20*time.Minute))
			r.End = pick(w, r.Begin+int64(10*time.Minute), r.Begin+int64(time.Minute), 0)
		}
		changes = append(changes, pick[sched.Change](w, r, r, r, sched.RemoveAdvanceReservation{Name: r.Name}))
	}
	return changes
}

func (w *world) backoff(ref sched.JobRef) []sched.Change {
	if !w.oneIn(2) {
		return nil
	}
	if w.oneIn(4) {
		return []sched.Change{sched.Hold{Job: ref}, sched.Backoff{Job: ref, Capped: true}}
	}
	return []sched.Change{sched.Backoff{Job: ref, Until: w.now + int64(pick(w, time.Second, 5*time.Minute))}}
}

func (w *world) force(ref sched.JobRef) []sched.Change {
	allocation, err := w.core.ForceAllocation(ref, []sched.Placement{{Host: pick(w, w.hosts...)}})
	if err != nil {
		return nil
	}
	return []sched.Change{sched.Running{Job: ref, Allocation: allocation, Started: w.now, Since: w.now, Forced: true, Unsuspendable: w.oneIn(2)}}
}

// isActiveAt works out from the reservation alone whether it is active.
func isActiveAt(r sched.AdvanceReservation, weekly window.Window, at int64) bool {
	if r.Window != "" {
		return weekly.Open(time.Unix(0, at).UTC())
	}
	return r.Begin <= at && (r.End == 0 || at < r.End)
}

// requireLeavesRoom checks, minute by minute, that a job which has just started is in the way of no reservation.
func requireLeavesRoom(t *rapid.T, c *sched.Core, job sched.JobStatus, own string) {
	for _, s := range c.AdvanceReservations() {
		r := s.Reservation
		weekly, until := must(window.Parse(r.Window)), job.EstimatedEnd
		switch {
		case own != "" && len(r.Users) > 0:
			continue
		case own != "", until == 0 && r.Window != "":
			until = c.Now() + 1
		case until == 0:
			until = c.Now() + int64(time.Hour)
		}
		for i, place := range r.Hosts {
			if !slices.ContainsFunc(job.Allocation.Hosts, func(p sched.Placement) bool { return p.Host == place.Host }) {
				continue
			}
			h, _ := c.Host(place.Host)
			for at := c.Now(); at < until; at += int64(time.Minute) {
				if isActiveAt(r, weekly, at) && (own != "" && place.Slots == 0 || own == "" && outsidersAt(c, h, at, job)+s.Slots[i] > h.Host.Slots) {
					t.Fatalf("job %s is in the way of %+v on %s at %s", job.Ref, r, place.Host, time.Unix(0, at).UTC())
				}
			}
		}
	}
}

// outsidersAt counts the slots that the job, and earlier ones that name no reservation, will hold on a host.
func outsidersAt(c *sched.Core, h sched.HostStatus, at int64, job sched.JobStatus) (slots int) {
	for _, ref := range h.Jobs {
		other, _ := c.Job(ref)
		counts := ref == job.Ref || other.Started < job.Started && other.Job.Reservation == "" && other.EstimatedEnd > at
		for _, p := range other.Holding.Hosts {
			if counts && p.Host == h.Host.Name {
				slots += p.Slots
			}
		}
	}
	return slots
}

func TestNoJobStartsInTheWayOfAnAdvanceReservation(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := newWorld(t)
		w.booked = true
		for in := range w.history {
			decisions := w.round(in).Decisions
			resumed := slices.ContainsFunc(decisions, func(d sched.Decision) bool { return d.Kind == sched.Resume })
			for _, d := range decisions {
				if d.Kind != sched.Dispatch || resumed {
					continue
				}
				job, _ := w.core.Job(d.Job)
				requireLeavesRoom(t, w.core, job, requireWithinItsOwn(t, w.core, job))
			}
		}
	})
}

// requireWithinItsOwn returns the name of the reservation that a job has started in, if any.
func requireWithinItsOwn(t *rapid.T, c *sched.Core, job sched.JobStatus) string {
	for _, s := range c.AdvanceReservations() {
		r := s.Reservation
		if r.Name != job.Job.Reservation || len(r.Users) == 0 || !c.Config().UsersMatch(r.Users, job.Job.User) {
			continue
		}
		for _, place := range job.Allocation.Hosts {
			i := slices.IndexFunc(r.Hosts, func(p sched.Placement) bool { return p.Host == place.Host })
			if !s.Active || i < 0 || s.Used[i] > s.Slots[i] {
				t.Fatalf("job %s has started on %s, outside %+v", job.Ref, place.Host, s)
			}
		}
		return r.Name
	}
	return ""
}

// However many narrow jobs keep coming, and whatever their limits, a job that fits a gap of a weekly reservation runs.
func TestWeeklyReservationStarvesNobody(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := newWorld(t)
		c, ends := sched.New(), map[sched.JobRef]int64{}
		in := sched.Input{Now: w.now, Changes: []sched.Change{
			sched.Host{Name: "h1", Slots: 2}, sched.Host{Name: "h2", Slots: 2},
			sched.AdvanceReservation{Name: "daily", Hosts: []sched.Placement{{Host: "h1"}}, Window: pick(w, "6:00-8:00", "1:00-13:00")},
			sched.Job{ID: 1, Hosts: []string{"h2"}, RunLimit: time.Duration(w.between(1, 30)) * time.Hour},
			sched.Job{ID: 2, Slots: 4, RunLimit: pick(w, 0, time.Hour, 11*time.Hour)},
		}}
		for id := int64(3); in.Now < w.now+int64(4*24*time.Hour); id++ {
			in.Changes = append(in.Changes, sched.Job{ID: id, RunLimit: pick(w, time.Hour, 9*time.Hour, 30*time.Hour)})
			for _, d := range mustRound(t, c, in).Decisions {
				if job, _ := c.Job(d.Job); d.Kind == sched.Dispatch && d.Job.ID == 2 {
					return
				} else if d.Kind == sched.Dispatch {
					ends[d.Job] = job.EstimatedEnd
				}
			}
			in.Now, in.Changes = in.Now+int64(time.Hour), nil
			for job := range c.Jobs() {
				if end, runs := ends[job.Ref]; runs && end <= in.Now {
					in.Changes = append(in.Changes, sched.Finish{Job: job.Ref, Done: true})
				}
			}
		}
		e, _ := c.Explain(sched.JobRef{ID: 2})
		t.Fatalf("the wide job has not started in four days:\n%s", e)
	})
}
