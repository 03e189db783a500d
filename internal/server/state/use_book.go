package state

import (
	"slices"
	"time"

	"github.com/myxce/xce/internal/proto/agentproto"
	"github.com/myxce/xce/internal/version"
	"github.com/myxce/xce/wire"
)

// An attempt is booked, which puts it in the ledger, when it is over. Until then its record keeps what that takes,
// and reports read it from there. That needs version.Second: for any other record, see pastUses.

const (
	// maxCuts bounds what a record keeps of its attempt. At that many, the parts so far are booked early.
	maxCuts = 64
	// maxSetup is the most time between a dispatch and the start of the command that is free. Pre-exec commands are not.
	maxSetup = time.Second
)

// A tab is what only an element that has been suspended, moved or requeued needs. It never changes.
type tab struct {
	// Earlier is the sum of the attempts before this one.
	Earlier wire.Totals
	Cuts    []cut
	// Partly means that this attempt is in the ledger up to Element.Booked, and its wait in Earlier.
	Partly bool
}

// A cut is the end of a part of an attempt, and says how that part was.
type cut struct {
	At        int64
	Payer     Payer
	Suspended bool
}

func (el *Element) tab() tab {
	if el.Tab == nil {
		return tab{}
	}
	return *el.Tab
}

// A run is when an attempt's command ran, by the cluster's clock.
type run struct{ from, to int64 }

// reportedRun trusts a host's clock for the length of the run, and for its time only as far as that is possible.
func (e *draft) reportedRun(f agentproto.Finished) run {
	if f.Started.IsZero() || f.Ended.IsZero() {
		return run{}
	}
	length := int64(min(max(f.Ended.Sub(f.Started), 0), between(e.Started, e.s.Clock)))
	from := max(min(f.Started.UnixNano(), e.s.Clock-length), e.Started)
	return run{from, from + length}
}

// openTab readies a waiting element for the booking of the attempt that it is about to begin.
func (e *draft) openTab() {
	if e.Booked != 0 || e.s.FeatureLevel() < version.Second {
		return
	}
	e.Booked = e.job.submitted
	if e.Attempt > 0 || len(e.History) > 0 {
		var uses []Use
		uses, e.Booked = e.job.pastUses(&e.Element, 0)
		e.s.book(uses)
		if len(uses) > 0 {
			e.Tab = &tab{Earlier: plus(wire.Totals{}, uses)}
		}
	}
}

// cut ends a part of an active element's attempt.
func (e *draft) cut(c cut) {
	if e.Booked == 0 || e.Phase != active {
		return
	}
	t := e.tab()
	t.Cuts = append(slices.Clip(t.Cuts), c)
	e.Tab = &t
	if len(t.Cuts) < maxCuts {
		return
	}
	parts := e.job.appendParts(nil, &e.Element, run{e.Started, c.At})
	parts = parts[:maxCuts] // the one after has only just begun
	e.s.book(parts)
	t.Earlier.Wait += parts[0].Wait
	t.Cuts, t.Partly, e.Booked = nil, true, parts[maxCuts-1].To
}

// appendParts adds the parts of an attempt that have not been booked, without their CPU time. There is at least one.
func (j *job) appendParts(parts []Use, el *Element, r run) []Use {
	t, u := el.tab(), j.holding(el)
	u.From = el.Booked
	if !t.Partly {
		u.From, u.Starts, u.Wait = el.Started, true, between(el.Booked, el.Started)
		u.Setup = min(between(el.Started, r.from), maxSetup)
	}
	add := func(c cut) {
		u.Payer, u.Suspended, u.To = c.Payer, c.Suspended, max(min(c.At, r.to), u.From)
		u.Setup = min(u.Setup, between(u.From, u.To))
		parts = append(parts, u)
		u.Part, u.From, u.Starts, u.Wait, u.Setup = u.Part+1, u.To, false, 0, 0
	}
	for _, c := range t.Cuts {
		add(c)
	}
	add(cut{At: r.to, Payer: j.payer(), Suspended: el.suspended()})
	return parts
}

// attemptUses returns the parts of an attempt that is over. They are good until the next call.
func (e *draft) attemptUses() []Use {
	r := e.run
	if r.to == 0 {
		r = run{e.Started, e.s.Clock}
		if e.Ended != 0 {
			r.to = e.Ended
		}
	}
	e.s.parts = e.job.appendParts(e.s.parts[:0], &e.Element, r)
	shareCPU(e.s.parts, e.CPUTime)
	return e.s.parts
}

// bookEnd books all that is left of an element that has just ended, and whose last record is el.
func (e *draft) bookEnd(el *Element) {
	var uses []Use
	switch {
	case el.Booked == 0:
		uses, _ = e.job.pastUses(el, 0)
	case el.Started == 0:
		uses = []Use{e.job.ending(el, el.Ended, el.Done)}
	default:
		uses = e.attemptUses()
		if last := &uses[len(uses)-1]; last.To == el.Ended {
			last.countEnd(el.Done)
		} else {
			uses = append(uses, e.job.ending(el, el.Ended, el.Done))
		}
	}
	e.s.book(uses)
	if t := el.tab(); len(t.Cuts) > 0 {
		el.Tab = &tab{Earlier: t.Earlier, Partly: t.Partly}
	}
}

// bookRequeue books the attempt of an element that will wait again, and returns its Booked and Tab from then on.
func (e *draft) bookRequeue() (booked int64, next *tab) {
	if e.Booked == 0 {
		return 0, nil
	}
	uses := e.attemptUses()
	e.s.book(uses)
	booked = uses[len(uses)-1].To
	return booked, &tab{Earlier: e.job.totals(&e.Element, booked)}
}

func (s *State) book(uses []Use) {
	for i := range uses {
		s.archive.AddUse(&uses[i])
	}
}

// killedTogether is the one Use for the elements of an array that were killed before they had records.
func (j *job) killedTogether(elements int) Use {
	u := j.ending(&Element{ID: j.id}, j.extra.Killed.Ended, false)
	u.Exited = elements
	return u
}

// totals returns the time of all an element's attempts, with the present attempt or wait lasting until a time.
func (j *job) totals(el *Element, until int64) wire.Totals {
	if el.Booked == 0 {
		uses, waitingSince := j.pastUses(el, until)
		t := plus(wire.Totals{}, uses)
		if el.Phase == waiting {
			t.Wait += between(waitingSince, until)
		}
		return t
	}
	tab := el.tab()
	t := tab.Earlier
	if el.Started == 0 {
		t.Wait += between(el.Booked, until)
		return t
	}
	if !tab.Partly {
		t.Wait += between(el.Booked, el.Started)
	}
	whole, ran := between(el.Started, until), el.Ran
	if !el.suspended() {
		ran += between(el.Since, until)
	}
	ran = min(ran, whole)
	t.Run += ran
	t.Suspended += whole - ran
	t.CPU += el.CPUTime
	return t
}

// Unbooked calls visit for each live element that has used more than the ledger has, with that use up to the time
// now. What the ledger gets for the element after the time booked is the same again. usage is a host's latest report.
func (v *View) Unbooked(now int64, usage func(Job) agentproto.Usage, visit func(uses []Use, booked int64)) {
	var uses []Use
	for stored := range v.elements.all() {
		if stored.Phase == ended || stored.Phase == waiting && stored.Booked != 0 {
			continue
		}
		j, el := v.job(stored.ID), *stored
		if el.Phase == active {
			used := usage(v.jobAt(j, el.Index, stored))
			el.CPUTime, el.PeakMemory = used.CPUTime, used.PeakMemory
		}
		if el.Booked == 0 {
			uses, _ = j.pastUses(&el, now)
			if len(uses) > 0 {
				visit(uses, 0)
			}
			continue
		}
		uses = j.appendParts(uses[:0], &el, run{el.Started, now})
		shareCPU(uses, el.CPUTime)
		visit(uses, el.Booked)
	}
}
