package controller

import (
	"context"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/myxce/xce/internal/proto/rpc"
	"github.com/myxce/xce/internal/proto/submission"
	"github.com/myxce/xce/internal/server/state"
	"github.com/myxce/xce/internal/version"
	"github.com/myxce/xce/wire"
)

const jobGroupsPerReply = 2000

func (t *term) controlJobGroup(ctx context.Context, c call) (rpc.Reply, error) {
	if err := t.checkTrusted(c.who); err != nil {
		return rpc.Reply{}, err
	}
	if err := submission.CheckGroup(c.Name); err != nil {
		return rpc.Reply{}, wire.ErrInvalid.Errorf("%v", err)
	}
	switch {
	case !slices.Contains([]string{submission.AddGroup, submission.LimitGroup, submission.DeleteGroup}, c.Verb):
		return rpc.Reply{}, wire.ErrInvalid.Errorf("%.40q is not something that can be done to a job group", c.Verb)
	case c.Limit < wire.NoLimit || c.Limit > math.MaxInt32:
		return rpc.Reply{}, wire.ErrInvalid.Errorf("a job group's limit must be from 0 to %d", math.MaxInt32)
	case t.store.View().FeatureLevel() < version.Second:
		return rpc.Reply{}, wire.ErrState.Errorf("there are no job groups until every controller has been upgraded")
	}
	// The command goes through all jobs, and the log waits for it.
	done, err := t.scans.takeTurn(ctx)
	if err != nil {
		return rpc.Reply{}, err
	}
	defer done()
	act := state.ActOnJobGroup{Verb: c.Verb, Path: c.Name, Limit: c.Limit, User: c.who.User, Admin: t.isAdmin(c.who)}
	if err := t.store.ActOnJobGroup(ctx, c.Key, act); err != nil {
		return rpc.Reply{}, err
	}
	return rpc.Reply{}, t.driver.Sync(ctx)
}

// listJobGroups returns a page of the groups whose paths follow c.Name.
func (t *term) listJobGroups(ctx context.Context, c call) (reply rpc.Reply, err error) {
	done, err := t.scans.takeTurn(ctx)
	if err != nil {
		return reply, err
	}
	defer done()
	groups, err := countJobGroups(t.store.View(), time.Now().Add(-t.config().CleanPeriod))
	for _, path := range slices.Sorted(maps.Keys(groups)) {
		if len(reply.JobGroups) == jobGroupsPerReply {
			reply.More = true
			break
		}
		if g := groups[path]; path > c.Name && g.Owner != "" {
			reply.JobGroups = append(reply.JobGroups, *g)
		}
	}
	return reply, err
}

// countJobGroups gives no Owner to a group that nobody added and whose jobs have all ended.
func countJobGroups(view *state.View, endedSince time.Time) (map[string]*wire.JobGroup, error) {
	groups := map[string]*wire.JobGroup{}
	for _, g := range view.JobGroups {
		groups[g.Path] = &wire.JobGroup{Path: g.Path, Owner: g.Owner, Limit: g.Limit}
	}
	for job, err := range view.Jobs(state.Query{Waiting: true, Active: true, Ended: true, EndedSince: endedSince}) {
		if err != nil {
			return nil, err
		}
		if job.JobGroup() == "" {
			continue
		}
		slots := slotsOf(job)
		for _, path := range submission.GroupsOnPath(submission.CleanGroup(job.JobGroup())) {
			if groups[path] == nil {
				groups[path] = &wire.JobGroup{Path: path, Limit: wire.NoLimit}
			}
			g := groups[path]
			if g.Owner == "" && !job.State.Ended() {
				g.Owner = job.User()
			}
			*countOf(&g.Jobs, job.State)++
			*countOf(&g.Slots, job.State) += slots
		}
	}
	return groups, nil
}

// slotsOf returns the slots that a job holds or held, or else the least that it asks for.
func slotsOf(job state.Job) (slots int) {
	for _, placement := range job.Allocation().Hosts {
		slots += placement.Slots
	}
	if slots == 0 {
		return max(job.Spec().Submission.Slots, 1)
	}
	return slots
}

func countOf(counts *wire.StateCounts, s wire.State) *int {
	switch {
	case waiting(s):
		return &counts.Pending
	case s.Ended():
		return &counts.Ended
	case s == wire.SystemSuspended:
		return &counts.SystemSuspended
	case s == wire.UserSuspended:
		return &counts.UserSuspended
	}
	return &counts.Running
}
