package controller

import (
	"context"
	"slices"
	"sort"
	"strings"

	"github.com/myxce/xce/internal/proto/rpc"
	"github.com/myxce/xce/internal/server/fleet"
	"github.com/myxce/xce/internal/version"
	"github.com/myxce/xce/resmgr"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
	"github.com/myxce/xce/workermgr"
)

const (
	hostsPerReply = 2_000
	// hostsPerLook is how many hosts are read between two rounds of the scheduler.
	hostsPerLook = 100
)

func (t *term) cluster(_ context.Context, c call) (rpc.Reply, error) {
	settings := t.config()
	queues := settings.Sched.Queues
	byDefault := max(0, slices.IndexFunc(queues, func(q sched.Queue) bool { return q.Default }))
	return rpc.Reply{Cluster: &wire.Cluster{
		Name: settings.Cluster, Version: version.String(), Leader: t.hostname, Started: t.began, Level: int(t.store.View().FeatureLevel()),
		ConfigFile: settings.File, Config: settings.Stated(), DefaultQueue: queues[byDefault].Name,
		MemoryUnit: settings.Sched.MemoryUnit, Admins: settings.Admins, MaxPendingPerUser: settings.MaxPendingPerUser,
		CleanPeriod: settings.CleanPeriod, Caller: c.who.User, CallerIsAdmin: t.isAdmin(c.who), PackSkipError: settings.Jobs.PackSkipError,
	}}, nil
}

// listHosts returns a page of the hosts whose names follow c.Name.
func (t *term) listHosts(ctx context.Context, c call) (reply rpc.Reply, err error) {
	hosts := t.fleet.Hosts()
	hosts = hosts[sort.Search(len(hosts), func(i int) bool { return hosts[i].Name > c.Name }):]
	reply.More = len(hosts) > hostsPerReply
	if reply.More {
		hosts = hosts[:hostsPerReply]
	}
	for batch := range slices.Chunk(hosts, hostsPerLook) {
		err := t.inspect(ctx, func(core *sched.Core) { reply.Hosts = append(reply.Hosts, describeHosts(core, batch)...) })
		if err != nil {
			return reply, err
		}
	}
	return reply, nil
}

func describeHosts(core *sched.Core, hosts []fleet.Host) []wire.Host {
	names := make([]string, len(hosts))
	for i, host := range hosts {
		names[i] = host.Name
	}
	statuses, described := core.HostsNamed(names), make([]wire.Host, len(hosts))
	for i, host := range hosts {
		described[i] = describeHost(core, host, statuses)
	}
	return described
}

// describeHost joins what the table knows of a host with the scheduler's accounts. Values go by name.
func describeHost(core *sched.Core, host fleet.Host, statuses map[string]sched.HostStatus) wire.Host {
	status, known := statuses[host.Name]
	if !known || host.Status.Has(workermgr.Unavail) {
		status.Status = "unavail"
	}
	described := wire.Host{
		Name: host.Name, Status: status.Status, Comment: host.Comment, Fault: host.Fault, Hidden: host.Status.Has(workermgr.Hidden),
		Slots: host.Slots, SlotsUsed: status.SlotsUsed, Resources: status.Resources, Devices: status.Devices,
		DispatchWindow: host.DispatchWindow, Thresholds: host.Thresholds, Version: host.Version, Level: int(host.Level),
	}
	values := slices.Concat(host.Values, host.Load)
	slices.SortStableFunc(values, func(a, b resmgr.NameValue) int { return strings.Compare(a.Name, b.Name) })
	described.Values = slices.CompactFunc(values, func(a, b resmgr.NameValue) bool { return a.Name == b.Name })
	for _, ref := range status.Jobs {
		job, _ := core.Job(ref)
		count := &described.RunningSlots
		switch wire.State(job.State) {
		case wire.SystemSuspended:
			count = &described.SystemSuspendedSlots
		case wire.UserSuspended:
			count = &described.UserSuspendedSlots
		}
		for _, placement := range job.Allocation.Hosts {
			if placement.Host == host.Name {
				*count += placement.Slots
			}
		}
	}
	return described
}

func (t *term) listQueues(ctx context.Context, _ call) (reply rpc.Reply, err error) {
	err = t.inspect(ctx, func(core *sched.Core) { reply.Queues = core.Queues() })
	return reply, err
}

func (t *term) listLimits(ctx context.Context, _ call) (reply rpc.Reply, err error) {
	err = t.inspect(ctx, func(core *sched.Core) { reply.Limits = core.Limits() })
	return reply, err
}

func (t *term) listDemand(ctx context.Context, _ call) (reply rpc.Reply, err error) {
	done, err := t.scans.takeTurn(ctx)
	if err != nil {
		return reply, err
	}
	defer done()
	err = t.inspect(ctx, func(core *sched.Core) { reply.Demand = core.Demand() })
	return reply, err
}

func (t *term) listUsers(ctx context.Context, _ call) (rpc.Reply, error) {
	done, err := t.scans.takeTurn(ctx)
	if err != nil {
		return rpc.Reply{}, err
	}
	defer done()
	return rpc.Reply{Users: t.store.View().Users()}, nil
}
