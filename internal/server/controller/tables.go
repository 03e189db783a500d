package controller

import (
	"cmp"
	"context"
	"time"

	"github.com/myxce/xce/internal/proto/rpc"
	"github.com/myxce/xce/internal/server/accounts"
	"github.com/myxce/xce/internal/server/jobtable"
	"github.com/myxce/xce/internal/server/state"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

// maxHoldersOfOnePool bounds the reply to OpPool.
const maxHoldersOfOnePool = 100_000

// showPublic shows a job as anyone may see it.
func (t *term) showPublic(job state.Job) wire.Job { return t.publicView().job(job, false) }

func (t *term) jobTable(ctx context.Context, c call) (rpc.Reply, error) {
	filter := given(c.Filter)
	common, err := newSelection(wire.Filter{User: filter.User, Queue: filter.Queue, Name: filter.Name, Search: filter.Search})
	if err != nil {
		return rpc.Reply{}, err
	}
	// A project has the jobs that a report charges to it.
	matches := func(job state.Job) bool {
		return (filter.Project == "" || filter.Project == cmp.Or(job.Project(), accounts.DefaultProject)) && common.matches(job)
	}
	done, err := t.tables.takeTurn(ctx)
	if err != nil {
		return rpc.Reply{}, err
	}
	view := t.store.View()
	table, err := jobtable.Make(ctx, view, jobtable.Query{
		TableQuery: given(c.Table), User: filter.User, Host: filter.Host, States: filter.States,
		Matches: matches, Show: t.showPublic, Now: time.Unix(0, view.Now(time.Now())),
	})
	done()
	if err != nil {
		return rpc.Reply{}, err
	}
	jobs := make([]wire.Job, len(table.Rows))
	for i, row := range table.Rows {
		jobs[i] = row.Job
	}
	err = t.addReasons(ctx, jobs)
	for i, job := range jobs {
		table.Rows[i].Job = job
	}
	return rpc.Reply{Table: &table}, err
}

func (t *term) ends(ctx context.Context, c call) (rpc.Reply, error) {
	ledger, err := t.store.Ledger(ctx)
	if err != nil {
		return rpc.Reply{}, err
	}
	done, err := t.tables.takeTurn(ctx)
	if err != nil {
		return rpc.Reply{}, err
	}
	defer done()
	view := t.store.View()
	books := accounts.Books{View: view, Ledger: ledger, Now: view.Now(time.Now())}
	ends, err := books.Ends(ctx, given(c.Ends), t.showPublic)
	return rpc.Reply{Ends: &ends}, err
}

// pool names the holders of a pool that no server reports to as well, which a listing of all pools does not.
func (t *term) pool(ctx context.Context, c call) (reply rpc.Reply, err error) {
	err = t.inspect(ctx, func(core *sched.Core) {
		configured := core.Config().Pools
		for i, status := range core.Pools() {
			if status.Name != c.Name || len(status.Resources) == 0 {
				continue
			}
			use := status.Resources[0]
			holders, outside := core.PoolHolders(c.Name, use.Resource), t.outsiders.of(c.Name)
			pool := wire.Pool{Name: c.Name, Hosts: configured[i].Hosts, Use: use}
			nameHolders(&pool, holders, outside, maxHoldersOfOnePool)
			reply.Resources = []wire.Resource{{Pools: []wire.Pool{pool}}}
		}
	})
	if err == nil && reply.Resources == nil {
		err = wire.ErrNotFound.Errorf("there is no pool %.80q", c.Name)
	}
	return reply, err
}
