package controller

import (
	"context"
	"slices"
	"time"

	"github.com/myxce/xce/internal/proto/agentproto"
	"github.com/myxce/xce/internal/proto/rpc"
	"github.com/myxce/xce/internal/server/accounts"
	"github.com/myxce/xce/internal/server/state"
	"github.com/myxce/xce/sched"
)

// report is for everyone, as listings are.
func (t *term) report(ctx context.Context, c call) (rpc.Reply, error) {
	ledger, err := t.store.Ledger(ctx)
	if err != nil {
		return rpc.Reply{}, err
	}
	done, err := t.reports.takeTurn(ctx)
	if err != nil {
		return rpc.Reply{}, err
	}
	defer done()
	view, settings := t.store.View(), t.config().Sched
	books := accounts.Books{
		View: view, Ledger: ledger, Now: view.Now(time.Now()),
		Usage: func(job state.Job) agentproto.Usage {
			usage, _ := t.fleet.Usage(job)
			return usage
		},
		GroupOf: func(user string) string { return groupOf(settings, user) },
	}
	report, err := books.Report(ctx, given(c.Report))
	return rpc.Reply{Report: &report}, err
}

// groupOf returns the first configured group that lists a user by name, or else the first that has them at all.
func groupOf(settings sched.Config, user string) (found string) {
	for _, g := range settings.UserGroups {
		listed := !g.Unix && slices.Contains(g.Members, user)
		if (listed || found == "") && settings.UsersMatch([]string{g.Name}, user) {
			found = g.Name
			if listed {
				break
			}
		}
	}
	return found
}

func (t *term) waits(_ context.Context, c call) (rpc.Reply, error) {
	view := t.store.View()
	job, err := view.Job(c.Job)
	if err != nil {
		return rpc.Reply{}, err
	}
	waits, err := view.Waits(job, view.Now(time.Now()))
	return rpc.Reply{Waits: waits}, err
}
