package state

import (
	"cmp"
	"slices"

	"github.com/myxce/xce/internal/proto/submission"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

// The most job groups that can be stored, and the most for one user who is no admin.
const (
	maxJobGroups        = 10_000
	maxJobGroupsPerUser = 1000
)

// JobGroup is a job group that someone has added. Any other exists only while it has jobs.
type JobGroup struct {
	Path, Owner string
	// Limit is wire.NoLimit, or the most jobs that may hold an allocation.
	Limit int
}

func (g JobGroup) change() sched.JobGroupLimit {
	return sched.JobGroupLimit{Group: g.Path, Jobs: g.Limit}
}

// ActOnJobGroup adds, limits or deletes a job group, whose path is clean. It needs version.Second.
type ActOnJobGroup struct {
	Verb  string
	Path  string
	Limit int
	User  string
	Admin bool
}

func (c ActOnJobGroup) apply(s *State) Result {
	switch c.Verb {
	case submission.AddGroup, submission.LimitGroup:
		return Result{Err: c.put(s)}
	case submission.DeleteGroup:
		return Result{Err: c.delete(s)}
	}
	return Result{Err: wire.ErrInvalid.Errorf("%.40q is not something that can be done to a job group", c.Verb)}
}

func (v *View) findJobGroup(path string) (int, bool) {
	return slices.BinarySearchFunc(v.JobGroups, path, func(g JobGroup, path string) int { return cmp.Compare(g.Path, path) })
}

// groupUse says who has something in a job group or below it.
type groupUse struct {
	hasJobs, hasGroups bool
	// stranger is one who does, other than the user who asks.
	stranger string
}

// useOf returns the use of each of paths, which are a group and those above it.
func (c ActOnJobGroup) useOf(s *State, paths []string) []groupUse {
	uses := make([]groupUse, len(paths))
	note := func(group, user string, isJob bool) {
		for i := 0; i < len(paths) && submission.InGroup(group, paths[i]); i++ {
			uses[i].hasJobs, uses[i].hasGroups = uses[i].hasJobs || isJob, uses[i].hasGroups || !isJob
			if user != c.User {
				uses[i].stranger = user
			}
		}
	}
	for _, g := range s.JobGroups {
		note(g.Path, g.Owner, false)
	}
	for j := range s.jobs.all() {
		if group := j.shared().Submission.Labels.JobGroup; group != "" {
			note(submission.CleanGroup(group), j.user(), true)
		}
	}
	return uses
}

// checkOwner admits an admin, the owner of the group or of one above it, and for a group that nobody has added,
// a user who has it to themselves.
func (c ActOnJobGroup) checkOwner(s *State, use groupUse) error {
	other := use.stranger
	for _, path := range submission.GroupsOnPath(c.Path) {
		i, stored := s.findJobGroup(path)
		if stored && s.JobGroups[i].Owner == c.User {
			return nil
		}
		if stored && path == c.Path {
			other = s.JobGroups[i].Owner
		}
	}
	if c.Admin || other == "" {
		return nil
	}
	return wire.ErrDenied.Errorf("permission denied: job group %s belongs to %s", c.Path, other)
}

func (c ActOnJobGroup) put(s *State) error {
	paths := submission.GroupsOnPath(c.Path)
	uses := c.useOf(s, paths)
	own := uses[len(uses)-1]
	_, stored := s.findJobGroup(c.Path)
	switch {
	case c.Verb == submission.AddGroup && stored:
		return wire.ErrState.Errorf("job group %s already exists", c.Path)
	case c.Verb == submission.LimitGroup && own == groupUse{}:
		return errNoJobGroup(c.Path)
	}
	if err := cmp.Or(c.checkOwner(s, own), c.checkLimit(s, paths)); err != nil {
		return err
	}
	groups := slices.Clone(s.JobGroups)
	for level, path := range paths {
		// A group above is added too, unless others already use it.
		if _, has := s.findJobGroup(path); !has && (path == c.Path || uses[level].stranger == "") {
			groups = append(groups, JobGroup{Path: path, Owner: c.User, Limit: wire.NoLimit})
		}
	}
	if err := c.checkCount(groups); err != nil && !stored {
		return err
	}
	slices.SortFunc(groups, func(a, b JobGroup) int { return cmp.Compare(a.Path, b.Path) })
	s.JobGroups = groups
	i, _ := s.findJobGroup(c.Path)
	if groups[i].Limit != c.Limit {
		groups[i].Limit = c.Limit
		s.tell(groups[i].change())
	}
	return nil
}

func errNoJobGroup(path string) error {
	return wire.ErrNotFound.Errorf("job group %s does not exist", path)
}

func (c ActOnJobGroup) checkLimit(s *State, paths []string) error {
	for _, path := range paths[:len(paths)-1] {
		if i, stored := s.findJobGroup(path); stored && s.JobGroups[i].Limit != wire.NoLimit && c.Limit > s.JobGroups[i].Limit {
			return wire.ErrInvalid.Errorf("the limit %d is above the %d of job group %s", c.Limit, s.JobGroups[i].Limit, path)
		}
	}
	return nil
}

func (c ActOnJobGroup) checkCount(groups []JobGroup) error {
	owned := 0
	for _, g := range groups {
		if g.Owner == c.User {
			owned++
		}
	}
	switch {
	case len(groups) > maxJobGroups:
		return wire.ErrLimit.Errorf("a cluster may have %d job groups: delete some", maxJobGroups)
	case owned > maxJobGroupsPerUser && !c.Admin:
		return wire.ErrLimit.Errorf("one user may add %d job groups: delete some", maxJobGroupsPerUser)
	}
	return nil
}

// delete takes the groups below with it.
func (c ActOnJobGroup) delete(s *State) error {
	use := c.useOf(s, []string{c.Path})[0]
	if use == (groupUse{}) {
		return errNoJobGroup(c.Path)
	}
	if err := c.checkOwner(s, use); err != nil {
		return err
	}
	if use.hasJobs {
		return wire.ErrState.Errorf("job group %s has jobs that have not ended", c.Path)
	}
	var kept []JobGroup
	for _, g := range s.JobGroups {
		if !submission.InGroup(g.Path, c.Path) {
			kept = append(kept, g)
		} else if g.Limit != wire.NoLimit {
			s.tell(sched.JobGroupLimit{Group: g.Path, Jobs: wire.NoLimit})
		}
	}
	s.JobGroups = kept
	return nil
}

func (v *View) jobGroupLimits(yield func(sched.JobGroupLimit) bool) {
	for _, g := range v.JobGroups {
		if g.Limit != wire.NoLimit && !yield(g.change()) {
			return
		}
	}
}

// JobGroup returns the job's group as it was given, or "".
func (j Job) JobGroup() string { return j.job.shared().Submission.Labels.JobGroup }
