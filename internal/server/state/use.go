package state

import (
	"slices"
	"time"

	"github.com/myxce/xce/resmgr"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

// A Use is a line of the ledger, from which reports are made. It is a part of one attempt during which the job had
// one payer, and either ran or was suspended. The end of a job that was waiting is a Use of no length.
type Use struct {
	Job sched.JobRef
	// Attempt and Part tell apart those of one job that end at the same time.
	Attempt int
	Part    uint8
	Payer   Payer
	// From and To are in Unix nanoseconds. Nothing is charged for the first Setup of that time.
	From, To  int64
	Setup     time.Duration
	Suspended bool
	// Starts means that the attempt was dispatched at From. Wait is the time that led up to From.
	Starts bool
	Wait   time.Duration
	// Done and Exited count the elements that ended at To.
	Done, Exited int

	Slots    int
	GPUs     resmgr.Amount
	Licences []Licence
	CPUTime  time.Duration
	// ReservedMemory and PeakMemory are those of the whole attempt, in bytes.
	ReservedMemory, PeakMemory int64
}

// endPart is the Part of a Use that only says how a job ended.
const endPart = 255

// A Payer is all that a Use can be charged to.
type Payer struct{ User, Project, Queue, UserGroup, JobGroup string }

// A Licence is what an attempt has reserved of a shared resource.
type Licence struct {
	Resource string
	Amount   resmgr.Amount
}

// Length is the time that is charged for.
func (u *Use) Length() time.Duration { return time.Duration(u.To-u.From) - u.Setup }

func (j *job) payer() Payer {
	sub := &j.shared().Submission
	return Payer{User: j.user(), Project: sub.Project, Queue: sub.Queue, UserGroup: sub.UserGroup, JobGroup: sub.Labels.JobGroup}
}

// holding returns a Use, as yet without times, of what an element holds.
func (j *job) holding(el *Element) Use {
	u := Use{Job: el.Ref(), Attempt: el.Attempt, Payer: j.payer(), PeakMemory: el.PeakMemory}
	for _, p := range el.Allocation.Hosts {
		u.Slots += p.Slots
	}
	for _, c := range el.Allocation.Charges {
		switch {
		case c.Resource == "gpu":
			u.GPUs += c.Amount
		case c.Resource == "mem":
			u.ReservedMemory += int64(c.Amount.Float() * (1 << 20))
		case c.Pool != "":
			u.addLicence(c)
		}
	}
	return u
}

func (u *Use) addLicence(c sched.Charge) {
	if i := slices.IndexFunc(u.Licences, func(l Licence) bool { return l.Resource == c.Resource }); i >= 0 {
		u.Licences[i].Amount += c.Amount
		return
	}
	u.Licences = append(u.Licences, Licence{c.Resource, c.Amount})
}

// ending returns a Use that says how an element ended at a time, and nothing else.
func (j *job) ending(el *Element, at int64, done bool) Use {
	u := Use{Job: el.Ref(), Attempt: el.Attempt, Part: endPart, Payer: j.payer(), From: at, To: at}
	u.countEnd(done)
	return u
}

func (u *Use) countEnd(done bool) {
	if done {
		u.Done++
	} else {
		u.Exited++
	}
}

// shareCPU divides an attempt's CPU time among the parts in which it ran, by their lengths.
func shareCPU(parts []Use, cpu time.Duration) {
	var ran time.Duration
	for i := range parts {
		if !parts[i].Suspended {
			ran += parts[i].Length()
		}
	}
	left := cpu
	for i := 1; i < len(parts) && ran > 0; i++ {
		if u := &parts[i]; !u.Suspended {
			u.CPUTime = min(time.Duration(float64(cpu)*(float64(u.Length())/float64(ran))), left)
			left -= u.CPUTime
		}
	}
	parts[0].CPUTime = left
}

// plus returns t with the time of some uses added.
func plus(t wire.Totals, uses []Use) wire.Totals {
	for i := range uses {
		u := &uses[i]
		t.Wait += u.Wait
		t.CPU += u.CPUTime
		if u.Suspended {
			t.Suspended += time.Duration(u.To - u.From)
		} else {
			t.Run += time.Duration(u.To - u.From)
		}
	}
	return t
}

// between is the time from one instant to another, or 0 if clocks have put them out of order.
func between(from, to int64) time.Duration { return time.Duration(max(to-from, 0)) }
