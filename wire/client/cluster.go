package client

import (
	"context"
	"io"
	"slices"

	"github.com/myxce/xce/internal/proto/rpc"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

// Cluster returns the cluster's parameters, with its host and user groups.
func (c *Client) Cluster(ctx context.Context) (wire.Cluster, error) {
	reply, err := c.call(ctx, rpc.Request{Op: rpc.OpCluster})
	return value(reply.Cluster), err
}

// Hosts lists the workers in order of name, hidden ones included.
func (c *Client) Hosts(ctx context.Context) ([]wire.Host, error) {
	var hosts []wire.Host
	for after := ""; ; after = hosts[len(hosts)-1].Name {
		reply, err := c.call(ctx, rpc.Request{Op: rpc.OpHosts, Name: after})
		if err != nil {
			return nil, err
		}
		if hosts = append(hosts, reply.Hosts...); !reply.More || len(reply.Hosts) == 0 {
			return hosts, nil
		}
	}
}

// Queues lists the queues.
func (c *Client) Queues(ctx context.Context) ([]sched.QueueStatus, error) {
	reply, err := c.call(ctx, rpc.Request{Op: rpc.OpQueues})
	return reply.Queues, err
}

// Resources lists the catalogue in order of name.
func (c *Client) Resources(ctx context.Context) ([]wire.Resource, error) {
	reply, err := c.call(ctx, rpc.Request{Op: rpc.OpResources})
	return reply.Resources, err
}

// Limits lists the use of each cap of the configured limits.
func (c *Client) Limits(ctx context.Context) ([]sched.LimitStatus, error) {
	reply, err := c.call(ctx, rpc.Request{Op: rpc.OpLimits})
	return reply.Limits, err
}

// Demand returns all the jobs that wait, grouped by request and by reason, as of one moment.
func (c *Client) Demand(ctx context.Context) ([]sched.Demand, error) {
	reply, err := c.call(ctx, rpc.Request{Op: rpc.OpDemand})
	return reply.Demand, err
}

// Users lists those who have jobs that have not ended, in order of name.
func (c *Client) Users(ctx context.Context) ([]wire.User, error) {
	reply, err := c.call(ctx, rpc.Request{Op: rpc.OpUsers})
	return reply.Users, err
}

// Peers lists the controllers.
func (c *Client) Peers(ctx context.Context) ([]wire.Peer, error) {
	reply, err := c.call(ctx, rpc.Request{Op: rpc.OpPeers})
	if slices.ContainsFunc(reply.Peers, func(p wire.Peer) bool { return p.Leader && p.Level == 0 }) {
		for i := range reply.Peers {
			reply.Peers[i].Lag = -1 // the first release does not say
		}
	}
	return reply.Peers, err
}

// ControlHost changes a host's state. It is for admins, as are the calls that follow.
func (c *Client) ControlHost(ctx context.Context, verb wire.HostVerb, name, comment string) error {
	_, err := c.call(ctx, rpc.Request{Op: rpc.OpAdminHost, Verb: string(verb), Name: name, Text: comment})
	return err
}

// ControlQueue changes a queue's state.
func (c *Client) ControlQueue(ctx context.Context, verb wire.QueueVerb, name string) error {
	_, err := c.call(ctx, rpc.Request{Op: rpc.OpAdminQueue, Verb: string(verb), Name: name})
	return err
}

// Reload has the leader read its configuration file again. A bad file leaves the old one in force.
func (c *Client) Reload(ctx context.Context) (warnings []string, err error) {
	reply, err := c.call(ctx, rpc.Request{Op: rpc.OpReload})
	return reply.Warnings, err
}

// Token returns a token with which a worker on another machine can join.
func (c *Client) Token(ctx context.Context) (string, error) {
	reply, err := c.call(ctx, rpc.Request{Op: rpc.OpToken})
	return string(reply.Data), err
}

// WithdrawToken makes a join token admit nobody from now on. The word "all" stands for every token made so far.
// Machines that have joined already stay.
func (c *Client) WithdrawToken(ctx context.Context, token string) error {
	_, err := c.call(ctx, rpc.Request{Op: rpc.OpWithdraw, Text: token})
	return err
}

// RemovePeer takes a controller out of the cluster.
func (c *Client) RemovePeer(ctx context.Context, name string) error {
	_, err := c.call(ctx, rpc.Request{Op: rpc.OpRemovePeer, Name: name})
	return err
}

// Backup writes a copy of the cluster's state to w. It holds every user's scripts and environments.
func (c *Client) Backup(ctx context.Context, w io.Writer) error {
	return c.series(ctx, rpc.Request{Op: rpc.OpBackup}, func(reply rpc.Reply) error {
		_, err := w.Write(reply.Data)
		return err
	})
}

// Watch calls ready once the watch is in place, unless ready is nil, and then handle for each change to a job or
// worker, until ctx ends or handle fails. After wire.ErrTooSlow or wire.ErrUnavailable events were missed:
// watch again, and list what is needed in ready.
func (c *Client) Watch(ctx context.Context, ready func() error, handle func(wire.Event) error) error {
	return c.series(ctx, rpc.Request{Op: rpc.OpWatch}, func(reply rpc.Reply) error {
		if first := ready; first != nil {
			ready = nil
			if err := first(); err != nil {
				return err
			}
		}
		for _, event := range reply.Events {
			if err := handle(event); err != nil {
				return err
			}
		}
		return nil
	})
}
