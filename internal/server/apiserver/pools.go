package apiserver

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/myxce/xce/internal/proto/view"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

func (a *api) resources(r *http.Request, _ *answer) ([]view.Resource, error) {
	resources, err := a.source.Resources(r.Context())
	return view.All(resources, view.NewResource), err
}

// poolPage is a pool with some of the jobs that hold it. Its MoreHolders counts those that are on no page.
type poolPage struct {
	view.Pool
	Resource     string `json:"resource"`
	TotalHolders int    `json:"total_holders"`
}

var holderOrders = map[string]func(a, b sched.PoolHolder) int{
	"job":     func(a, b sched.PoolHolder) int { return a.Job.Compare(b.Job) },
	"user":    func(a, b sched.PoolHolder) int { return strings.Compare(a.User, b.User) },
	"charged": func(a, b sched.PoolHolder) int { return cmp.Compare(a.Charged, b.Charged) },
	"note":    func(a, b sched.PoolHolder) int { return strings.Compare(view.HolderNote(a), view.HolderNote(b)) },
}

func (a *api) pool(r *http.Request, _ *answer) (poolPage, error) {
	p := readParameters(r, "sort", "offset", "limit")
	order, rows := p.order("-job", slices.Sorted(maps.Keys(holderOrders))), p.rows()
	if p.err != nil {
		return poolPage{}, p.err
	}
	pool, err := a.source.Pool(r.Context(), r.PathValue("name"))
	if err != nil {
		return poolPage{}, err
	}
	compare := holderOrders[order.key]
	slices.SortStableFunc(pool.Holders, func(a, b sched.PoolHolder) int { return order.direct(compare(a, b)) })
	page := poolPage{Resource: pool.Use.Resource, TotalHolders: len(pool.Holders)}
	pool.Holders = within(rows, pool.Holders)
	page.Pool = view.NewResource(wire.Resource{Pools: []wire.Pool{pool}}).Pools[0]
	return page, nil
}
