package controller

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/myxce/xce/internal/proto/rpc"
	"github.com/myxce/xce/resmgr"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

// maxPoolHolders bounds the jobs, and also the outsiders, that a listing names for one pool.
const maxPoolHolders = 1_000

// outsiders has, by pool, those who held licences outside the cluster at the last report. Their names are stored nowhere.
type outsiders struct {
	mu     sync.Mutex
	byPool map[string][]wire.OutsideHolder
}

func (o *outsiders) set(pool string, holders []wire.OutsideHolder) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.byPool == nil {
		o.byPool = map[string][]wire.OutsideHolder{}
	}
	o.byPool[pool] = holders
}

func (o *outsiders) of(pool string) []wire.OutsideHolder {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.byPool[pool]
}

func (t *term) listResources(ctx context.Context, _ call) (reply rpc.Reply, err error) {
	var definitions []resmgr.Definition
	var pools map[string][]wire.Pool
	if err := t.inspect(ctx, func(core *sched.Core) { definitions, pools = core.Config().Resources, t.poolsOf(core) }); err != nil {
		return reply, err
	}
	catalog, err := resmgr.NewCatalog(definitions...)
	if err != nil {
		return reply, err
	}
	for i := range resmgr.Index(catalog.Len()) {
		definition := catalog.Definition(i)
		_, builtin := resmgr.Builtin(definition.Name)
		reply.Resources = append(reply.Resources, wire.Resource{Definition: definition, Builtin: builtin, Pools: pools[definition.Name]})
	}
	slices.SortFunc(reply.Resources, func(a, b wire.Resource) int { return strings.Compare(a.Definition.Name, b.Definition.Name) })
	return reply, nil
}

// poolsOf returns the pools by resource.
func (t *term) poolsOf(core *sched.Core) map[string][]wire.Pool {
	configured, queried := core.Config().Pools, commandsOf(t.config().Queries)
	pools := map[string][]wire.Pool{}
	for i, status := range core.Pools() {
		for _, use := range status.Resources {
			pool := wire.Pool{Name: status.Name, Hosts: configured[i].Hosts, Use: use}
			if _, isQueried := queried[pool.Name]; isQueried {
				nameHolders(&pool, core.PoolHolders(pool.Name, use.Resource), t.outsiders.of(pool.Name), maxPoolHolders)
			}
			pools[use.Resource] = append(pools[use.Resource], pool)
		}
	}
	return pools
}

// nameHolders prefers, where there are too many, the jobs that do not hold what they reserved.
func nameHolders(pool *wire.Pool, jobs []sched.PoolHolder, outside []wire.OutsideHolder, most int) {
	pool.MoreHolders = max(0, len(jobs)-most) + max(0, len(outside)-most)
	surplus := len(jobs) - most
	jobs = slices.DeleteFunc(jobs, func(h sched.PoolHolder) bool {
		dropped := surplus > 0 && !h.Overdue && (!h.CheckedOut.IsSet() || h.CheckedOut.Amount == h.Reserved)
		if dropped {
			surplus--
		}
		return dropped
	})
	pool.Holders, pool.OutsideHolders = jobs[:min(len(jobs), most)], outside[:min(len(outside), most)]
}
