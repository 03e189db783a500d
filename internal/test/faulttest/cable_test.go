package faulttest

import (
	"io"
	"net"
	"sync"
	"testing"
)

// A cable forwards connections to a Unix socket, and can cut or stall them.
type cable struct {
	address string
	// flow is held for writing during a stall.
	flow sync.RWMutex

	mu    sync.Mutex
	conns []net.Conn
}

func newCable(t *testing.T, address, target string) *cable {
	listener, err := net.Listen("unix", address)
	must(t, err)
	c := &cable{address: address}
	t.Cleanup(func() { listener.Close(); c.cut() })
	go func() {
		for {
			near, err := listener.Accept()
			if err != nil {
				return
			}
			far, err := net.Dial("unix", target)
			if err != nil {
				near.Close()
				continue
			}
			c.mu.Lock()
			c.conns = append(c.conns, near, far)
			c.mu.Unlock()
			go c.carry(near, far)
			go c.carry(far, near)
		}
	}()
	return c
}

func (c *cable) carry(to io.WriteCloser, from io.Reader) {
	defer to.Close()
	buffer := make([]byte, 32<<10)
	for {
		n, err := from.Read(buffer)
		c.flow.RLock()
		c.flow.RUnlock() //nolint:staticcheck // only waits out a stall
		if _, failed := to.Write(buffer[:n]); err != nil || failed != nil {
			return
		}
	}
}

// cut closes every connection. What a stall has held up is lost.
func (c *cable) cut() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, conn := range c.conns {
		conn.Close()
	}
	c.conns = nil
}

// stalled runs during while nothing gets through.
func (c *cable) stalled(during func()) {
	c.flow.Lock()
	defer c.flow.Unlock()
	during()
}
