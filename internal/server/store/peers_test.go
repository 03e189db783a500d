package store

import (
	"context"
	"net"
	"slices"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/myxce/xce/wire"
)

// networked returns opts with a listener at its earlier address, or else at a new one.
func networked(t *testing.T, opts Options, join bool) Options {
	address := "127.0.0.1:0"
	if opts.Network != nil {
		address = opts.Network.Address
	}
	listener, err := net.Listen("tcp", address)
	must(t, err)
	dial := func(ctx context.Context, address string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "tcp", address)
	}
	opts.Network = &Network{Address: listener.Addr().String(), Listener: listener, Dial: dial, Join: join}
	return opts
}

func addPeers(t *testing.T, leader *fixture) []*fixture {
	var peers []*fixture
	for range 2 {
		peer := start(t, networked(t, Options{}, true))
		must(t, leader.AddPeer(t.Context(), peer.ID(), peer.address))
		peers = append(peers, peer)
	}
	for _, peer := range peers {
		eventually(t, "a peer knows the others", func() bool { return len(peer.Peers()) == 3 })
	}
	return peers
}

func awaitLeader(t *testing.T, among []*fixture) *fixture {
	i := -1
	eventually(t, "a peer leads", func() bool {
		i = slices.IndexFunc(among, (*fixture).leads)
		return i >= 0
	})
	return among[i]
}

func TestLoneControllerGrowsToThreeAndFailsOver(t *testing.T) {
	t.Parallel()
	first := openWithHost(t, Options{trailingEntries: 1})
	fill(first)
	first.stop()
	first = open(t, networked(t, first.opts, false))
	peers := addPeers(t, first)
	_, err := peers[0].Submit(t.Context(), "", specOf("ann", wire.Submission{}), 0)
	refused(t, err, wire.ErrUnavailable)
	same(t, "the leader's address", peers[0].Leader(), first.address)

	first.stop()
	leader := awaitLeader(t, peers)
	checkFilled(t, leader) // the ended jobs can only have come with a snapshot
	ref := leader.submit(wire.Submission{})

	mentions(t, openError(first.opts.Dir), "one of 3")
	first = start(t, networked(t, first.opts, false))
	eventually(t, "the old leader catches up", func() bool { return first.View().Live(ref.ID) })
	must(t, leader.RemovePeer(t.Context(), first.address))
	same(t, "peers", len(leader.Peers()), 2)
}

func TestLeaderWithAFailingDiskMakesWay(t *testing.T) {
	t.Parallel()
	var failing atomic.Bool
	first := open(t, networked(t, Options{fault: func(string) error {
		if failing.Load() {
			return syscall.EIO
		}
		return nil
	}}, false))
	peers := addPeers(t, first)
	failing.Store(true)
	_, err := first.Submit(t.Context(), "", specOf("ann", wire.Submission{}), 0)
	refused(t, err, wire.ErrUnavailable)
	ref := awaitLeader(t, peers).submit(wire.Submission{})
	failing.Store(false)
	eventually(t, "the old leader catches up", func() bool { return first.View().Live(ref.ID) })
}

func TestPeerThatCannotBeReachedIsNotAdded(t *testing.T) {
	f := open(t, networked(t, Options{}, false))
	gone := networked(t, Options{}, true).Network
	must(t, gone.Listener.Close())
	mentions(t, f.AddPeer(t.Context(), "other", gone.Address), "cannot reach")
	refused(t, f.RemovePeer(t.Context(), f.ID()), wire.ErrState)
	f.submit(wire.Submission{})
}
