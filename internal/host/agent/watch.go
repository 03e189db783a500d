//go:build linux

package agent

import (
	"context"
	"net"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/myxce/xce/internal/proto/agentproto"
)

// suspicion is the silence after which a worker asks whether its leader has been replaced.
func (l *link) suspicion() time.Duration {
	return 2 * max(time.Duration(l.quiet.Load()), agentproto.DefaultQuiet)
}

func (l *link) configure(config agentproto.Config) { l.quiet.Store(int64(config.Quiet)) }

// watchedConn notes when the controller last spoke.
type watchedConn struct {
	net.Conn
	heard atomic.Pointer[time.Time]
}

func (c *watchedConn) Read(p []byte) (int, error) {
	n, err := c.Conn.Read(p)
	c.heard.Store(new(time.Now()))
	return n, err
}

func (c *watchedConn) silence() time.Duration { return time.Since(*c.heard.Load()) }

// watch returns the leader's connection, and breaks it off if the leader falls silent and another leads. The kernel
// of a frozen leader keeps its connections up, and silence alone does not tell it from one that is merely busy.
func (l *link) watch(ctx context.Context, leader answer) (_ net.Conn, stop func()) {
	conn := &watchedConn{Conn: leader.conn}
	conn.heard.Store(new(time.Now()))
	ctx, cancel := context.WithCancel(ctx)
	var watching sync.WaitGroup
	watching.Go(func() {
		for sleep(ctx, l.suspicion()-conn.silence()) {
			if conn.silence() < l.suspicion() {
				continue
			}
			if address, found := l.findSuccessor(ctx, conn, leader); found {
				l.log.Warn("the controller is silent, and another leads", "silent", leader.address, "leader", address)
				l.prefer(address)
				conn.Close()
				return
			}
		}
	})
	return conn, func() { cancel(); watching.Wait() }
}

// findSuccessor asks the other controllers, until one of them leads or the leader speaks again.
func (l *link) findSuccessor(ctx context.Context, conn *watchedConn, leader answer) (address string, found bool) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		for conn.silence() >= l.suspicion() && sleep(ctx, l.suspicion()/8) {
		}
		cancel()
	}()
	others := slices.DeleteFunc(l.known(), func(address string) bool { return address == leader.address })
	for a := range l.ask(ctx, others, l.searchAfter(leader.address)) {
		if a.err != nil {
			continue
		}
		a.conn.Close()
		if a.welcome.Term != leader.welcome.Term { // or it is the same leader, by another address
			return a.address, true
		}
	}
	return "", false
}
