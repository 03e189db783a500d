package serve

import (
	"context"
	"errors"
	"path/filepath"
	"time"

	"github.com/myxce/xce/internal/proto/rpc"
	"github.com/myxce/xce/wire"
	"github.com/myxce/xce/wire/client"
)

// source is a client with the requests that only the API server makes, and that are no part of the public one.
type source struct {
	*client.Client
	dir string
}

func (s source) JobTable(ctx context.Context, filter wire.Filter, query rpc.TableQuery) (rpc.Table, error) {
	reply, err := s.call(ctx, rpc.Request{Op: rpc.OpJobTable, Filter: &filter, Table: &query})
	if err != nil {
		return rpc.Table{}, err
	}
	return *reply.Table, nil
}

func (s source) Ends(ctx context.Context, query rpc.EndsQuery) (rpc.Ends, error) {
	reply, err := s.call(ctx, rpc.Request{Op: rpc.OpEnds, Ends: &query})
	if err != nil {
		return rpc.Ends{}, err
	}
	return *reply.Ends, nil
}

func (s source) Pool(ctx context.Context, name string) (wire.Pool, error) {
	reply, err := s.call(ctx, rpc.Request{Op: rpc.OpPool, Name: name})
	if err != nil {
		return wire.Pool{}, err
	}
	return reply.Resources[0].Pools[0], nil
}

// call tries once more after an outage, when the client has found a leader again.
func (s source) call(ctx context.Context, request rpc.Request) (rpc.Reply, error) {
	reply, err := s.exchange(ctx, request)
	if !errors.Is(err, wire.ErrUnavailable) {
		return reply, err
	}
	if _, err := s.Queues(ctx); err != nil {
		return rpc.Reply{}, err
	}
	return s.exchange(ctx, request)
}

// exchange has a connection of its own, so that hanging up ends the controller's work on a request that nobody waits for.
func (s source) exchange(ctx context.Context, request rpc.Request) (reply rpc.Reply, err error) {
	socket, err := rpc.Dial(ctx, filepath.Join(s.dir, rpc.SocketName))
	if err != nil {
		return reply, unavailable(err)
	}
	defer socket.Close()
	defer context.AfterFunc(ctx, func() { socket.Close() })()
	impatience := time.AfterFunc(apiPatience, func() { socket.Close() })
	_, err = rpc.Greet(socket, rpc.Hello{Role: rpc.RoleClient})
	impatience.Stop()
	conn := rpc.NewConn(socket)
	if err == nil {
		err = conn.SendRequest(request)
	}
	if err == nil {
		reply, err = conn.ReadReply()
	}
	switch {
	case err != nil:
		return reply, unavailable(err)
	case reply.Err != nil:
		return reply, reply.Err
	}
	return reply, nil
}

func unavailable(cause error) error {
	return wire.ErrUnavailable.Errorf("no leading controller answers (%v)", cause)
}
