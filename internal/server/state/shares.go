package state

import (
	"slices"
	"time"

	"github.com/myxce/xce/sched"
)

// ShareRules are what the state needs of the configuration to keep fair-share usage as the scheduler does, and the
// members that the Unix groups had when they were last looked up.
type ShareRules struct {
	// Histories has the queues whose sched.ShareFactors.History is not the default.
	Histories []QueueHistory
	// Groups names, in order, the user groups by which usage is kept apart.
	Groups     []string
	UnixGroups []sched.Group
}

// QueueHistory is the time in which usage in a queue falls to a tenth.
type QueueHistory struct {
	Queue   string
	History time.Duration
}

// Equal reports whether two sets of rules are the same.
func (r ShareRules) Equal(other ShareRules) bool {
	same := func(a, b sched.Group) bool { return a.Name == b.Name && slices.Equal(a.Members, b.Members) }
	return slices.Equal(r.Histories, other.Histories) && slices.Equal(r.Groups, other.Groups) && slices.EqualFunc(r.UnixGroups, other.UnixGroups, same)
}

// SetShareRules replaces the ShareRules. It needs version.Second.
type SetShareRules struct{ Rules ShareRules }

func (c SetShareRules) apply(s *State) Result {
	s.ShareRules = c.Rules
	return Result{}
}

func (s *State) chargeUsage(j *job, el *Element) {
	if el.CPUTime <= 0 {
		return
	}
	usage := sched.Usage{Queue: j.queue(), User: j.user()}
	named := j.shared().Submission.UserGroup
	if _, isGroup := slices.BinarySearch(s.ShareRules.Groups, named); isGroup {
		usage.UserGroup = named
	}
	if kept, ok := s.usage.Get(usage); ok {
		usage = kept
	}
	if i := slices.IndexFunc(s.ShareRules.Histories, func(h QueueHistory) bool { return h.Queue == usage.Queue }); i >= 0 {
		s.usage.Set(usage.AddOver(s.ShareRules.Histories[i].History, s.Clock, el.CPUTime))
	} else {
		s.usage.Set(usage.Add(s.Clock, el.CPUTime))
	}
}
