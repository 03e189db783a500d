package state

import (
	"slices"
	"strings"
	"time"

	"github.com/myxce/xce/sched"
)

// maxEarlierSettings bounds what one array keeps for its elements that have started.
const maxEarlierSettings = 100

// Limits are what a host enforces. MemoryLimit is in bytes, and Deadline in Unix nanoseconds.
type Limits struct {
	RunLimit, CPULimit    time.Duration
	MemoryLimit, Deadline int64
}

// settings are the part of a Spec that an attempt keeps when its job is modified.
type settings struct {
	Command, Dir, Stdin, Stdout, Stderr, Requirement string
	Slots, MaxSlots                                  int
	Exclusive                                        bool
	Limits                                           Limits
	// Hosts has NULs between them.
	Hosts, Dependency string
	Begin             int64
	Asked             Asked
}

// Limits returns the limits of s.
func (s *Spec) Limits() Limits {
	sub := &s.Submission
	return Limits{RunLimit: sub.RunLimit, CPULimit: sub.CPULimit, MemoryLimit: s.MemoryLimit, Deadline: nanosOf(sub.Deadline)}
}

// TakeLimits gives s those limits of another that are wanted, by their names in wire.Submission, both as asked for
// and as they apply.
func (s *Spec) TakeLimits(from Spec, wanted func(field string) bool) {
	asked, theirs := s.asked(), from.asked()
	if wanted("RunLimit") {
		asked.RunLimit, s.Submission.RunLimit = theirs.RunLimit, from.Submission.RunLimit
	}
	if wanted("CPULimit") {
		asked.CPULimit, s.Submission.CPULimit = theirs.CPULimit, from.Submission.CPULimit
	}
	if wanted("MemoryLimit") {
		asked.MemoryLimit, s.MemoryLimit = theirs.MemoryLimit, from.MemoryLimit
	}
	if wanted("Deadline") {
		s.Submission.Deadline = from.Submission.Deadline
	}
	s.Asked = &asked
}

func (s *Spec) settings() settings {
	sub := &s.Submission
	return settings{
		Command: sub.Command, Dir: sub.Dir, Stdin: sub.Stdin, Stdout: sub.Stdout, Stderr: sub.Stderr, Requirement: s.Requirement,
		Slots: sub.Slots, MaxSlots: sub.MaxSlots, Exclusive: sub.Exclusive, Limits: s.Limits(),
		Hosts: strings.Join(sub.Hosts, "\x00"), Dependency: sub.Dependency, Begin: nanosOf(sub.Begin), Asked: s.asked(),
	}
}

func (s *Spec) revertTo(old *settings) {
	sub := &s.Submission
	sub.Command, sub.Dir, sub.Stdin, sub.Stdout, sub.Stderr = old.Command, old.Dir, old.Stdin, old.Stdout, old.Stderr
	s.Requirement, sub.Slots, sub.MaxSlots, sub.Exclusive = old.Requirement, old.Slots, old.MaxSlots, old.Exclusive
	sub.Hosts, sub.Dependency, sub.Begin, s.Asked = splitAtNUL(old.Hosts), old.Dependency, timeOf(old.Begin), &old.Asked
	sub.RunLimit, sub.CPULimit, s.MemoryLimit = old.Limits.RunLimit, old.Limits.CPULimit, old.Limits.MemoryLimit
	sub.Deadline = timeOf(old.Limits.Deadline)
}

// earlier returns the settings of an element that no longer has the job's own, or nil.
func (j *job) earlier(el *Element) *settings {
	if el.Phase == waiting || el.Settings >= len(j.extra.Earlier) {
		return nil
	}
	return &j.extra.Earlier[el.Settings]
}

// specOf returns the job as it applies to one element.
func (j *job) specOf(el *Element) Spec {
	spec := j.spec()
	if old := j.earlier(el); old != nil {
		spec.revertTo(old)
	}
	return spec
}

// termsOf returns what the scheduler must know of an active element's own settings, or nil.
func (j *job) termsOf(el *Element) *sched.Terms {
	old, sub := j.earlier(el), &j.shared().Submission
	if old == nil || old.Limits.RunLimit == sub.RunLimit && old.Exclusive == sub.Exclusive {
		return nil
	}
	return &sched.Terms{RunLimit: old.Limits.RunLimit, Exclusive: old.Exclusive}
}

// A revision is what becomes of the active elements whose Element.Settings is Place.
type revision struct {
	Place    int
	Settings settings
}

// earlierAfter returns the extra.Earlier that old must have once its own settings are next.
func (v *View) earlierAfter(old *job, next settings, revisions []revision) (earlier []settings) {
	if v.hasEndedElement(old) {
		// The records of those are in the archive, so each place must keep its meaning, the job's own included.
		was := old.spec()
		earlier = append(slices.Clip(old.extra.Earlier), was.settings())
	}
	for _, r := range revisions {
		if r.Settings != next && !slices.Contains(earlier, r.Settings) {
			earlier = append(earlier, r.Settings)
		}
	}
	if last := len(earlier) - 1; last == len(old.extra.Earlier) && earlier[last] == next {
		return earlier[:last] // the job's own place still means the same
	}
	return earlier
}

func (v *View) hasEndedElement(j *job) bool {
	for el := range v.elementsFrom(j.ref(0)) {
		if el.Phase == ended {
			return true
		}
	}
	return false
}

// placeOf returns the Element.Settings that stands for own.
func (j *job) placeOf(own settings) int {
	if i := slices.Index(j.extra.Earlier, own); i >= 0 {
		return i
	}
	return len(j.extra.Earlier)
}
