//go:build linux

package agent

import (
	"context"
	"net"

	"github.com/myxce/xce/internal/proto/agentproto"
	"github.com/myxce/xce/internal/proto/rpc"
)

func (a *agent) openStream(ctx context.Context, open agentproto.Open) {
	// One that resumes ends with its leader, which may have frozen and would then close nothing.
	if route := a.relay.route.Load(); route != nil && open.Key != "" {
		ctx = route.ctx
	}
	// An outdated supervisor would exit with its last job, before the stream has all the output.
	if a.outdated.Load() {
		if hold, _, err := a.supervisor.TryHold(ctx); err == nil {
			defer hold.Close()
		}
	}
	client, err := a.link.open(ctx, rpc.Hello{Role: rpc.RoleStream, Stream: open.Stream})
	if err == nil {
		defer client.Close()
		var host net.Conn
		if host, err = a.supervisor.Stream(ctx, open); err == nil {
			splice(ctx, client, host, rpc.Splice)
		}
	}
	if err != nil && ctx.Err() == nil {
		a.log.Warn("cannot open a stream", "attempt", open.Attempt, "error", err)
	}
}

// splice runs join until ctx ends.
func splice(ctx context.Context, a, b net.Conn, join func(a, b net.Conn)) {
	defer closeWith(ctx, a)()
	defer closeWith(ctx, b)()
	join(a, b)
}
