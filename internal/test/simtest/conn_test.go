//go:build linux

package simtest

import (
	"bytes"
	"crypto/x509"
	"io"
	"net"
	"os"
	"slices"
	"syscall"
	"time"
)

// keepAlive is when an idle connection finds that its peer has vanished, as by package net's default.
const keepAlive = 15 * time.Second

var errReset = os.NewSyscallError("read", syscall.ECONNRESET)

// conn is one end of a connection. Writing never waits. The world's lock guards its fields.
type conn struct {
	machine *machine
	// daemon is nil at a user's end.
	daemon      *daemon
	peer        *conn
	addr        net.Addr
	certificate *x509.Certificate
	serial      int

	incoming []packet
	deadline time.Time
	// A vanished end has closed without telling its peer.
	closed, vanished bool
	wake             chan struct{}
	timer            *time.Timer
}

// A packet is data or an error, which cannot be read before it is due.
type packet struct {
	due  time.Time
	data []byte
	err  error
}

func newConn(m *machine, d *daemon, addr net.Addr) *conn {
	m.w.connections++
	c := &conn{machine: m, daemon: d, addr: addr, serial: m.w.connections, wake: make(chan struct{}, 1)}
	c.timer = time.AfterFunc(time.Hour, c.notify)
	if d != nil {
		d.conns[c] = true
	}
	return c
}

func (c *conn) notify() {
	select {
	case c.wake <- struct{}{}:
	default:
	}
}

func (c *conn) send(p packet) {
	p.due = c.machine.arrival(c.peer.machine)
	c.peer.incoming = append(c.peer.incoming, p)
	if len(c.peer.incoming) == 1 {
		c.peer.setAlarm()
	}
}

// setAlarm wakes the reader for the next packet or the deadline, whichever is first.
func (c *conn) setAlarm() {
	next := c.deadline
	if len(c.incoming) > 0 && (next.IsZero() || c.incoming[0].due.Before(next)) {
		next = c.incoming[0].due
	}
	if wait := time.Until(next); next.IsZero() || c.closed {
		c.timer.Stop()
	} else if wait > 0 {
		c.timer.Reset(wait)
	} else {
		c.notify()
	}
}

func (c *conn) awaitInput() error {
	for {
		switch now := time.Now(); {
		case c.closed:
			c.notify() // there may be another reader
			return net.ErrClosed
		case !c.deadline.IsZero() && !now.Before(c.deadline):
			return os.ErrDeadlineExceeded
		case len(c.incoming) > 0 && !now.Before(c.incoming[0].due):
			return c.incoming[0].err
		}
		c.setAlarm()
		c.machine.w.mu.Unlock()
		<-c.wake
		c.machine.w.mu.Lock()
	}
}

func (c *conn) Read(p []byte) (int, error) {
	c.machine.w.mu.Lock()
	defer c.machine.w.mu.Unlock()
	if err := c.awaitInput(); err != nil {
		return 0, err
	}
	first := &c.incoming[0]
	n := copy(p, first.data)
	first.data = first.data[n:]
	if len(first.data) == 0 {
		c.incoming = slices.Delete(c.incoming, 0, 1)
	}
	return n, nil
}

func (c *conn) Write(p []byte) (int, error) {
	c.machine.w.mu.Lock()
	defer c.machine.w.mu.Unlock()
	switch {
	case c.closed:
		return 0, net.ErrClosed
	case c.peer.vanished:
		// The machine answers with a reset once it is back.
		c.resetAt(c.machine.arrival(c.peer.machine))
	case len(p) > 0 && !c.peer.closed:
		c.send(packet{data: bytes.Clone(p)})
	}
	if c.daemon != nil {
		c.daemon.reach(afterSend)
	}
	return len(p), nil
}

func (c *conn) Close() error {
	c.machine.w.mu.Lock()
	defer c.machine.w.mu.Unlock()
	c.close()
	return nil
}

func (c *conn) close() {
	if c.closed {
		return
	}
	c.closed = true
	c.timer.Stop()
	c.notify()
	if c.daemon != nil {
		delete(c.daemon.conns, c)
	}
	if !c.vanished {
		c.send(packet{err: io.EOF})
	}
}

// vanish closes c as a power cut does. A user of the same machine is told, and stands for one who logs in again.
func (c *conn) vanish() {
	c.vanished = c.peer.machine != c.machine
	c.peer.incoming = slices.DeleteFunc(c.peer.incoming, func(p packet) bool { return p.due.After(time.Now()) })
	c.close()
	if c.vanished {
		c.peer.resetAt(time.Now().Add(keepAlive))
	}
}

// resetAt ends what c can read with a reset, unless one is due sooner.
func (c *conn) resetAt(due time.Time) {
	if n := len(c.incoming); n == 0 || c.incoming[n-1].err == nil {
		c.incoming = append(c.incoming, packet{due: due, err: errReset})
	} else if last := &c.incoming[n-1]; due.Before(last.due) {
		last.due = due
	}
	c.setAlarm()
}

// reset breaks the connection, and drops what is on its way in both directions.
func (c *conn) reset() {
	for _, end := range []*conn{c, c.peer} {
		end.incoming = []packet{{due: time.Now(), err: errReset}}
		end.vanished = true
		end.notify()
	}
}

func (c *conn) LocalAddr() net.Addr { return c.addr }

func (c *conn) RemoteAddr() net.Addr {
	return &net.UnixAddr{Net: c.addr.Network(), Name: c.peer.machine.name}
}

func (c *conn) SetDeadline(t time.Time) error { return c.SetReadDeadline(t) }

func (c *conn) SetWriteDeadline(time.Time) error { return nil }

func (c *conn) SetReadDeadline(t time.Time) error {
	c.machine.w.mu.Lock()
	defer c.machine.w.mu.Unlock()
	c.deadline = t
	c.setAlarm()
	return nil
}
