package controller

import (
	"context"
	"errors"
	"time"

	"github.com/myxce/xce/internal/proto/rpc"
	"github.com/myxce/xce/wire"
)

// forward joins a visitor on a follower's socket to the leader, for as long as that one leads.
func (c *Controller) forward(ctx context.Context, v visitor, leader string) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	go func() {
		// A leader that is cut off closes no connection, so only the store can tell.
		c.awaitOtherLeader(ctx, leader)
		stop()
	}()
	hello := v.hello
	hello.Direct = false
	hellos := []rpc.Hello{hello}
	if hello.Role == rpc.RoleClient {
		hellos = []rpc.Hello{{Role: rpc.RoleRelay, Host: c.hostname, Caller: *v.local, Direct: true, Resumes: true}, hello}
	}
	upstream, welcome, err := c.network.dial(ctx, leader, c.network.credentials.Load().client, hellos...)
	if err != nil {
		if refusal(err).Code == wire.ErrInternal {
			err = wire.ErrUnavailable.Errorf("cannot reach the leader at %s: %v", leader, err)
		}
		return v.refuse(err)
	}
	context.AfterFunc(ctx, func() { v.Close(); hangUp(upstream) })
	if err := errors.Join(rpc.PassOn(v, welcome), v.SetDeadline(time.Time{})); err != nil {
		return err
	}
	if hello.Role == rpc.RoleClient {
		rpc.SpliceUser(v, upstream, hello)
	} else {
		rpc.Splice(v, upstream)
	}
	return nil
}
