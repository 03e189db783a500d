package controller

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"golang.org/x/exp/slog"

	"github.com/myxce/xce/internal/proto/agentproto"
	"github.com/myxce/xce/internal/proto/pki"
	"github.com/myxce/xce/internal/proto/rpc"
	"github.com/myxce/xce/internal/server/store"
	"github.com/myxce/xce/internal/version"
	"github.com/myxce/xce/wire"
)

// peerCheck is how often a controller tries the others.
const peerCheck = 2 * time.Second

// membership knows the other controllers' software, and keeps the feature level within what they all support.
type membership struct {
	store *store.Store
	log   *slog.Logger
	// changing keeps an old controller from being added while the level rises.
	changing store.SlowMutex

	mu sync.Mutex
	// software is by id, as last stated.
	software map[string]rpc.Software
}

func (m *membership) note(id string, software rpc.Software) {
	m.mu.Lock()
	defer m.mu.Unlock()
	software.Level = software.Level.OrFirst()
	m.software[id] = software
}

// softwareOf is zero for a controller that has not been reached.
func (m *membership) softwareOf(id string) rpc.Software {
	if id == m.store.ID() {
		return rpc.OwnSoftware()
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.software[id]
}

// add lets a controller in, unless it could not read the log.
func (m *membership) add(ctx context.Context, id, address string, software rpc.Software) error {
	m.changing.Lock()
	defer m.changing.Unlock()
	if has, needs := software.Level.OrFirst(), m.store.View().FeatureLevel(); has < needs {
		return wire.ErrVersion.Errorf("the cluster is at feature level %d, and this controller supports %d: upgrade it", needs, has)
	}
	m.note(id, software)
	return m.store.AddPeer(ctx, id, address)
}

// raiseLevel raises the feature level as far as all controllers allow. It trusts only those just reached, since one
// that is away may come back with another release.
func (m *membership) raiseLevel(ctx context.Context, reached map[string]bool) error {
	m.changing.Lock()
	defer m.changing.Unlock()
	level := version.Level(version.Supported)
	for _, peer := range m.store.Peers() {
		if peer.ID != m.store.ID() && !reached[peer.ID] {
			return nil
		}
		level = min(level, m.softwareOf(peer.ID).Level)
	}
	if level <= m.store.View().FeatureLevel() {
		return nil
	}
	err := m.store.RaiseLevel(ctx, level)
	if err == nil {
		m.log.Info("raised the feature level", "feature_level", int(level))
	}
	return err
}

// watchPeers keeps trying the other controllers, and on the leader raises the feature level once it can.
func (c *Controller) watchPeers(ctx context.Context) {
	var reached map[string]bool
	for ; ctx.Err() == nil; sleep(ctx, peerCheck) {
		reached = c.tryPeers(ctx, reached)
		if t := c.leading(); t != nil {
			_ = c.membership.raiseLevel(t.ctx, reached) // the store has logged a failing disk, and the next turn tries again
			t.fleet.FollowLevel()
		}
	}
}

// tryPeers logs each controller that has gone away or come back since before. A cluster that has lost one works as
// it did, so nothing else would tell that the next failure will stop it.
func (c *Controller) tryPeers(ctx context.Context, before map[string]bool) (reached map[string]bool) {
	reached = map[string]bool{}
	for _, peer := range c.store.Peers() {
		if peer.ID == c.store.ID() {
			continue
		}
		conn, welcome, err := c.network.greetPeer(ctx, peer.Address)
		if err == nil {
			hangUp(conn)
			c.membership.note(peer.ID, welcome.Software)
		}
		if slices.Contains(welcome.Dismissed, c.store.ID()) {
			c.fail(c.errDismissed(peer.Address))
		}
		was, tried := before[peer.ID]
		switch {
		case ctx.Err() != nil:
		case err != nil && (was || !tried):
			c.log.Warn("cannot reach another controller", "peer", peer.Address, "error", err)
		case err == nil && tried && !was:
			c.log.Info("another controller is back", "peer", peer.Address)
		}
		reached[peer.ID] = err == nil
	}
	return reached
}

// keepWorkersAssured sends the heartbeats by which workers tell a frozen leader.
func (c *Controller) keepWorkersAssured(ctx context.Context) {
	for ; ctx.Err() == nil; sleep(ctx, agentproto.DefaultQuiet) {
		if t := c.leading(); t != nil && len(c.store.Peers()) > 1 {
			t.fleet.SendHeartbeats()
		}
	}
}

// addPeer serves a controller that asks to join. It answers once that is stored.
func (t *term) addPeer(v visitor) error {
	if err := t.membership.add(t.ctx, v.hello.Host, v.hello.Address, v.hello.Software); err != nil {
		return v.refuse(err)
	}
	t.log.Info("a controller has joined", "address", v.hello.Address)
	return v.welcome()
}

func (t *term) listPeers(context.Context, call) (reply rpc.Reply, err error) {
	for _, peer := range t.store.Peers() {
		software := t.membership.softwareOf(peer.ID)
		reply.Peers = append(reply.Peers, wire.Peer{
			Name: peer.ID, Address: peer.Address, Leader: peer.Leader, Version: software.Release, Level: int(software.Level),
			Joining: peer.Joining, Silent: peer.Silent, Lag: peer.Lag,
		})
	}
	return reply, nil
}

// joinPeers asks the leader to add this controller, unless it is one of the cluster's already.
func (c *Controller) joinPeers(ctx context.Context) error {
	self := store.Peer{ID: c.store.ID(), Address: c.network.address}
	peers := c.store.Peers()
	if len(peers) > 1 && slices.ContainsFunc(peers, func(p store.Peer) bool { return p.ID == self.ID && p.Address == self.Address }) {
		return nil
	}
	if len(peers) == 1 && len(c.store.Dismissed()) > 0 {
		c.log.Warn("--join is ignored, as this controller is what remains of its cluster")
		return nil
	}
	hello := peerHello(c.store, rpc.RolePeer)
	hello.Host, hello.Address = self.ID, self.Address
	conn, err := c.network.reachLeader(ctx, c.log, c.network.credentials.Load().client, hello)
	if errors.Is(err, pki.ErrForeign) {
		return fmt.Errorf("cannot join: %s already holds another cluster, and a new controller needs an empty directory", c.options.Dir)
	}
	if err != nil {
		return fmt.Errorf("cannot join the other controllers: %w", err)
	}
	c.log.Info("joined the other controllers")
	return conn.Close()
}
