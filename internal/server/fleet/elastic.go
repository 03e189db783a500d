package fleet

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/myxce/xce/internal/proto/agentproto"
	"github.com/myxce/xce/resmgr"
	"github.com/myxce/xce/sched"
)

// errUnleased is the refusal of a worker that has outlived its lease, or never had one.
var errUnleased = errors.New("the cluster has not started it")

// checkLease lets a worker have the name of an elastic host only while that is wanted, and reports whether it is one.
// Such a host counts as having its pool's CPUs and memory, since it was started for jobs that fit those, and may
// have only part of its machine.
func (f *Fleet) checkLease(join *agentproto.Join) (leased bool, err error) {
	view := f.opts.Store.View()
	lease, leased := view.Lease(join.Host)
	_, listed := view.Host(join.Host)
	pool, named := f.opts.Config().ElasticPoolOf(join.Host)
	switch {
	case lease.Host.State == sched.ElasticStopping:
		return false, errors.New("it is being stopped")
	case named && !leased && !listed:
		return false, fmt.Errorf("the name %s belongs to elastic pool %s, and %w", join.Host, pool.Name, errUnleased)
	case named && leased:
		a := &join.Attributes
		a.CPUs, a.Memory = cmp.Or(pool.CPUs, a.CPUs), cmp.Or(int64(pool.Memory/resmgr.One), a.Memory)
	}
	return leased, nil
}
