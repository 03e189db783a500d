package store

import (
	"testing"
	"time"

	"github.com/myxce/xce/internal/proto/submission"
	"github.com/myxce/xce/internal/server/state"
	"github.com/myxce/xce/internal/version"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

func TestWhoMayChangeAJobGroup(t *testing.T) {
	f := openWithHost(t, Options{})
	must(t, f.RaiseLevel(t.Context(), version.Second))
	act := func(user, verb, path string, limit int) error {
		return f.ActOnJobGroup(t.Context(), "", state.ActOnJobGroup{Verb: verb, Path: path, Limit: limit, User: user, Admin: user == "root"})
	}
	_, err := f.Submit(t.Context(), "", specOf("ann", wire.Submission{Labels: wire.Labels{JobGroup: "work/ann/"}}), 0)
	must(t, err)

	// Nobody gets a hold on another's jobs, by their group or by one above it.
	refused(t, act("bob", submission.AddGroup, "/work/ann", 0), wire.ErrDenied)
	refused(t, act("bob", submission.LimitGroup, "/work", 0), wire.ErrDenied)
	must(t, act("bob", submission.AddGroup, "/work/bob/x", 1))
	must(t, act("ann", submission.LimitGroup, "/work/ann", 2))

	must(t, act("cy", submission.AddGroup, "/work/bob/cy", 3))
	refused(t, act("cy", submission.LimitGroup, "/work/bob", 0), wire.ErrDenied)
	refused(t, act("cy", submission.DeleteGroup, "/work/bob/x", 0), wire.ErrDenied)
	must(t, act("bob", submission.DeleteGroup, "/work/bob/cy", 0))
	must(t, act("root", submission.LimitGroup, "/work", 5))

	f.compact()
	f = f.reopen()
	same(t, "groups", f.View().JobGroups, []state.JobGroup{
		{Path: "/work", Owner: "root", Limit: 5}, {Path: "/work/ann", Owner: "ann", Limit: 2},
		{Path: "/work/bob", Owner: "bob", Limit: wire.NoLimit}, {Path: "/work/bob/x", Owner: "bob", Limit: 1},
	})
}

func TestUsageIsKeptByTheRulesOfFairShare(t *testing.T) {
	f := openWithHost(t, Options{})
	must(t, f.RaiseLevel(t.Context(), version.Second))
	must(t, f.SetShareRules(t.Context(), state.ShareRules{Groups: []string{"chips"}}))
	for _, group := range []string{"chips", "any text", ""} {
		report := exited(0)
		report.Finished.CPUTime = time.Hour
		f.report(f.running(wire.Submission{UserGroup: group}), report)
	}
	got := map[string]time.Duration{}
	for change := range f.View().Changes() {
		if usage, ok := change.(sched.Usage); ok {
			got[usage.UserGroup] = usage.CPUTime.Round(time.Hour)
		}
	}
	same(t, "usage", got, map[string]time.Duration{"chips": time.Hour, "": 2 * time.Hour})
}
