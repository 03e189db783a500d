//go:build linux

package simtest

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"net"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"github.com/myxce/xce/internal/proto/pki"
	"github.com/myxce/xce/internal/proto/rpc"
)

const port = 7700

// hold keeps what m sends from reaching another machine for a while. Like TCP, it delivers everything afterwards.
func (m *machine) hold(to *machine, d time.Duration) {
	m.heldUntil[to] = later(m.heldUntil[to], time.Now().Add(d))
}

// arrival is when something that m sends now reaches another machine.
func (m *machine) arrival(to *machine) time.Time {
	if to == m {
		return later(m.heldUntil[to], time.Now())
	}
	return later(m.heldUntil[to], time.Now().Add(m.w.latency))
}

// transport is a daemon's pki.Transport. It shows the client's certificate to the server, and encrypts nothing.
type transport struct{ d *daemon }

func (t transport) Listen(address string) (net.Listener, error) {
	return t.d.listen(address, &net.TCPAddr{IP: net.IPv4(192, 0, 2, 1), Port: port})
}

func (t transport) Dial(ctx context.Context, address string) (net.Conn, error) {
	d, w := t.d, t.d.w
	host, _, _ := net.SplitHostPort(address)
	w.mu.Lock()
	defer w.mu.Unlock()
	far := w.find(host)
	if far == nil {
		return nil, os.NewSyscallError("connect", syscall.EHOSTUNREACH)
	}
	if wait := time.Until(later(d.arrival(far), far.arrival(d.machine))); wait > 0 {
		w.mu.Unlock()
		select {
		case <-time.After(wait):
		case <-ctx.Done():
		case <-d.died:
		}
		w.mu.Lock()
	}
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	return w.connect(d.machine, d, address)
}

func (t transport) Client(c net.Conn, config *tls.Config) net.Conn {
	var shown *x509.Certificate
	if len(config.Certificates) > 0 {
		shown = config.Certificates[0].Leaf
	} else if config.GetClientCertificate != nil {
		own, err := config.GetClientCertificate(nil)
		t.d.w.check(err)
		shown = own.Leaf
	}
	t.d.w.mu.Lock()
	defer t.d.w.mu.Unlock()
	c.(*conn).certificate = shown
	return c
}

func (t transport) Server(accepted net.Conn, _ *tls.Config) (net.Conn, pki.Identity, error) {
	c := accepted.(*conn)
	t.d.w.mu.Lock()
	defer t.d.w.mu.Unlock()
	if err := c.awaitInput(); err != nil || c.peer.certificate == nil {
		return c, pki.Identity{}, err
	}
	return c, pki.Peer(tls.ConnectionState{VerifiedChains: [][]*x509.Certificate{{c.peer.certificate}}}), nil
}

// sockets is the rpc.Sockets of a daemon or, if that is nil, of a machine's users.
type sockets struct {
	m *machine
	d *daemon
}

func (s sockets) Listen(path string) (net.Listener, error) {
	return s.d.listen(path, &net.UnixAddr{Net: "unix", Name: filepath.Base(path)})
}

func (s sockets) Dial(path string) (net.Conn, error) {
	s.m.w.mu.Lock()
	defer s.m.w.mu.Unlock()
	return s.m.w.connect(s.m, s.d, path)
}

// Caller gives each machine a user of its own. All have the test's ids, so that it needs no privilege.
func (c *conn) Caller() rpc.Caller {
	return rpc.Caller{User: "user-" + c.machine.name, UID: uint32(os.Geteuid()), GID: uint32(os.Getegid())}
}

func (w *world) connect(from *machine, by *daemon, address string) (net.Conn, error) {
	if by != nil && by.dead {
		return nil, errDead
	}
	l := w.listeners[address]
	if l == nil || len(l.backlog) == cap(l.backlog) {
		return nil, os.NewSyscallError("connect", syscall.ECONNREFUSED)
	}
	near, far := newConn(from, by, l.addr), newConn(l.d.machine, l.d, l.addr)
	near.peer, far.peer = far, near
	l.backlog <- far
	return near, nil
}

type listener struct {
	d       *daemon
	key     string
	addr    net.Addr
	backlog chan *conn
}

func (d *daemon) listen(key string, addr net.Addr) (net.Listener, error) {
	d.w.mu.Lock()
	defer d.w.mu.Unlock()
	if d.dead {
		return nil, errDead
	}
	l := &listener{d: d, key: key, addr: addr, backlog: make(chan *conn, 128)}
	d.w.listeners[key], d.listeners = l, append(d.listeners, l)
	return l, nil
}

func (l *listener) Addr() net.Addr { return l.addr }

func (l *listener) Accept() (net.Conn, error) {
	if c := <-l.backlog; c != nil {
		return c, nil
	}
	return nil, net.ErrClosed
}

func (l *listener) Close() error {
	l.d.w.mu.Lock()
	defer l.d.w.mu.Unlock()
	l.close()
	return nil
}

func (l *listener) close() {
	if l.d.w.listeners[l.key] != l {
		return
	}
	delete(l.d.w.listeners, l.key)
	close(l.backlog)
	for c := range l.backlog {
		c.close()
	}
}
