package state

import (
	"maps"
	"slices"
	"time"
)

// maxEarlierSettings bounds what one array keeps for its elements that have started.
const maxEarlierSettings = 100

// Limits are what a host enforces. MemoryLimit is in bytes, and Deadline in Unix nanoseconds.
type Limits struct {
	RunLimit, CPULimit    time.Duration
	MemoryLimit, Deadline int64
}

// Reach says which limits of a modified job go to its attempts that run. They keep the others.
type Reach struct{ RunLimit, CPULimit, MemoryLimit, Deadline bool }

func (r Reach) merge(kept, next Limits) Limits {
	return Limits{
		RunLimit: choose(r.RunLimit, next.RunLimit, kept.RunLimit), CPULimit: choose(r.CPULimit, next.CPULimit, kept.CPULimit),
		MemoryLimit: choose(r.MemoryLimit, next.MemoryLimit, kept.MemoryLimit), Deadline: choose(r.Deadline, next.Deadline, kept.Deadline),
	}
}

func choose[T any](first bool, a, b T) T {
	if first {
		return a
	}
	return b
}

// settings are the part of a Spec that is shown, and that an attempt keeps when its job is modified.
type settings struct {
	Command, Dir, Stdin, Stdout, Stderr, Requirement string
	Slots, MaxSlots                                  int
	Exclusive                                        bool
	Limits                                           Limits
}

// Limits returns the limits of s.
func (s *Spec) Limits() Limits {
	limits := Limits{RunLimit: s.Submission.RunLimit, CPULimit: s.Submission.CPULimit, MemoryLimit: s.MemoryLimit}
	if deadline := s.Submission.Deadline; !deadline.IsZero() {
		limits.Deadline = deadline.UnixNano()
	}
	return limits
}

func (s *Spec) settings() settings {
	sub := &s.Submission
	return settings{
		Command: sub.Command, Dir: sub.Dir, Stdin: sub.Stdin, Stdout: sub.Stdout, Stderr: sub.Stderr, Requirement: s.Requirement,
		Slots: sub.Slots, MaxSlots: sub.MaxSlots, Exclusive: sub.Exclusive, Limits: s.Limits(),
	}
}

func (s *Spec) revertTo(old settings) {
	sub := &s.Submission
	sub.Command, sub.Dir, sub.Stdin, sub.Stdout, sub.Stderr = old.Command, old.Dir, old.Stdin, old.Stdout, old.Stderr
	s.Requirement, sub.Slots, sub.MaxSlots, sub.Exclusive = old.Requirement, old.Slots, old.MaxSlots, old.Exclusive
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
		spec.revertTo(*old)
	}
	return spec
}

// keepSettings works out what the elements that have started keep when old becomes next. It returns the new
// extra.Earlier, and what each active element is to have, by index.
func (v *View) keepSettings(old *job, next settings, reach Reach) (earlier []settings, kept map[int]settings) {
	var someEnded bool
	kept = map[int]settings{}
	for el := range v.elementsFrom(old.ref(0)) {
		someEnded = someEnded || el.Phase == ended
		if el.Phase == active {
			spec := old.specOf(el)
			own := spec.settings()
			own.Limits = reach.merge(own.Limits, next.Limits)
			kept[el.Index] = own
		}
	}
	if someEnded { // Their records are in the archive, so their places in the list must stay.
		earlier = slices.Clip(old.extra.Earlier)
		if was := old.spec(); was.settings() != next || reach != (Reach{}) && len(earlier) > 0 {
			earlier = append(earlier, was.settings())
		}
	}
	for _, index := range slices.Sorted(maps.Keys(kept)) {
		if own := kept[index]; own != next && !slices.Contains(earlier, own) {
			earlier = append(earlier, own)
		}
	}
	return earlier, kept
}

// placeOf returns the Element.Settings that stands for own.
func (j *job) placeOf(own settings) int {
	if i := slices.Index(j.extra.Earlier, own); i >= 0 {
		return i
	}
	return len(j.extra.Earlier)
}
