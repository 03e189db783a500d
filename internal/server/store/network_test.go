package store

import (
	"context"
	"fmt"
	"net"
	"sync"
	"syscall"
	"testing"
	"testing/synctest"
)

// A network joins stores in memory.
type network struct {
	mu        sync.Mutex
	listeners map[string]*pipeListener
}

// onNetwork runs a test on a fake clock, by which no leader loses its lease because the machine is busy.
func onNetwork(t *testing.T, test func(*testing.T, *network)) {
	t.Parallel()
	synctest.Test(t, func(t *testing.T) { test(t, &network{listeners: map[string]*pipeListener{}}) })
}

// attach returns opts with a listener at its earlier address, or else at a new one.
func (n *network) attach(opts Options, join bool) Options {
	n.mu.Lock()
	defer n.mu.Unlock()
	address := fmt.Sprintf("head%d:1", len(n.listeners))
	if opts.Network != nil {
		address = opts.Network.Address
	}
	listener := &pipeListener{conns: make(chan net.Conn)}
	listener.open, listener.close = context.WithCancel(context.Background())
	n.listeners[address] = listener
	opts.Network = &Network{Address: address, Listener: listener, Dial: n.dial, Join: join}
	return opts
}

func (n *network) dial(ctx context.Context, address string) (net.Conn, error) {
	n.mu.Lock()
	listener := n.listeners[address]
	n.mu.Unlock()
	near, far := net.Pipe()
	select {
	case listener.conns <- far:
		context.AfterFunc(listener.open, func() { far.Close() })
		return near, nil
	case <-listener.open.Done():
		return nil, syscall.ECONNREFUSED
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

type pipeListener struct {
	conns chan net.Conn
	open  context.Context
	close context.CancelFunc
}

func (l *pipeListener) Accept() (net.Conn, error) {
	select {
	case conn := <-l.conns:
		return conn, nil
	case <-l.open.Done():
		return nil, net.ErrClosed
	}
}

func (l *pipeListener) Close() error {
	l.close()
	return nil
}

func (*pipeListener) Addr() net.Addr { return &net.UnixAddr{Net: "pipe"} }
