package rpc

import (
	"context"
	"net"
)

// Sockets stands in for a machine's Unix sockets in a simulation. Its connections are SimulatedConns.
type Sockets interface {
	Listen(path string) (net.Listener, error)
	Dial(path string) (net.Conn, error)
}

// SimulatedConn is a connection that knows who is at its other end.
type SimulatedConn interface {
	net.Conn
	Caller() Caller
}

type socketsKey struct{}

// WithSockets makes Dial and ListenContext use s. They travel in a context so that the public client needs no option for them.
func WithSockets(ctx context.Context, s Sockets) context.Context {
	return context.WithValue(ctx, socketsKey{}, s)
}

// ListenContext is Listen, among the Sockets of ctx if it has any.
func ListenContext(ctx context.Context, path string) (net.Listener, error) {
	if s, simulated := ctx.Value(socketsKey{}).(Sockets); simulated {
		return s.Listen(path)
	}
	listener, err := Listen(path)
	if err != nil {
		return nil, err
	}
	return listener, nil
}
