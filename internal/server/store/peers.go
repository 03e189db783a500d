package store

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"slices"
	"time"

	"github.com/hashicorp/raft"

	"github.com/myxce/xce/internal/server/archive"
	"github.com/myxce/xce/internal/server/raftlog"
	"github.com/myxce/xce/wire"
)

const (
	// soloTimeout is the wait before a controller without a network elects itself.
	soloTimeout = 10 * time.Millisecond
	soloAddress = "local"
	// A follower stands for election one to three peerTimeouts after it last heard from its leader, and a leader
	// steps down after peerLease without a majority.
	peerTimeout = 750 * time.Millisecond
	peerLease   = 700 * time.Millisecond
	// callTimeout bounds one call to a peer.
	callTimeout = 3 * time.Second
)

// Peer is one of the controllers that share the store.
type Peer struct {
	ID, Address string
	Leader      bool
}

// Network connects the controllers. It must authenticate them: the store believes whatever arrives.
type Network struct {
	// Address is how the others reach this controller.
	Address string
	// Listener is closed with the store.
	Listener net.Listener
	Dial     func(ctx context.Context, address string) (net.Conn, error)
	// Join makes a new store wait for a leader's AddPeer, where it would otherwise found a cluster.
	Join bool
}

func (s *Store) startRaft(dir string, opts Options, snapshots *raftlog.Snapshots) error {
	config := s.raftConfig(opts)
	var transport raft.Transport
	if s.network = opts.Network; s.network == nil {
		s.address = soloAddress
		_, transport = raft.NewInmemTransport(soloAddress)
	} else {
		stream := streams{s.network.Listener, s.network}
		peers := raft.NewNetworkTransportWithConfig(&raft.NetworkTransportConfig{
			Stream: stream, MaxPool: 2, Timeout: callTimeout, Logger: config.Logger,
			// raft's pipeline can deadlock when a peer rejects an entry, and its heartbeats then prevent an election.
			MaxRPCsInFlight: 1,
		})
		s.address, s.closeNetwork = s.network.Address, peers.Close
		transport = archiveCarrier{peers, stream, s.archive, dir}
	}
	if err := s.foundIfNew(snapshots); err != nil {
		return err
	}
	cached, err := raft.NewLogCache(64, s.log)
	if err != nil {
		return err
	}
	if s.raft, err = raft.NewRaft(config, s.machine, cached, s.log, snapshots, transport); err != nil {
		return err
	}
	close(s.started)
	s.closers = append(s.closers, func() error { return s.raft.Shutdown().Error() })
	switch n := len(s.servers()); {
	case n > 1 && s.network == nil:
		return fmt.Errorf("the controller in %s is one of %d, so it must listen for the others", opts.Dir, n)
	case n == 1 && s.network != nil:
		// There is no leader to wait for, and a shorter timeout makes raft look at once.
		sooner := s.raft.ReloadableConfig()
		sooner.HeartbeatTimeout = peerLease
		return s.raft.ReloadConfig(sooner)
	}
	return nil
}

// foundIfNew makes this controller the only voter of a new cluster. Unlike raft.BootstrapCluster it takes one
// write, so a crash cannot leave a term without a membership.
func (s *Store) foundIfNew(snapshots raft.SnapshotStore) error {
	exists, err := raft.HasExistingState(s.log, s.log, snapshots)
	if err != nil || exists || s.network != nil && s.network.Join {
		return err
	}
	return s.log.StoreLog(&raft.Log{
		Index: 1, Term: 1, Type: raft.LogConfiguration, Data: raft.EncodeConfiguration(soleVoter(s.id, s.address)),
	})
}

func soleVoter(id, address string) raft.Configuration {
	return raft.Configuration{Servers: []raft.Server{{ID: raft.ServerID(id), Address: raft.ServerAddress(address)}}}
}

func (s *Store) servers() []raft.Server { return s.raft.GetConfiguration().Configuration().Servers }

// advertise records the leader's own address, if it has changed since the last start.
func (s *Store) advertise() error {
	self := soleVoter(s.id, s.address).Servers[0]
	if s.network == nil || slices.ContainsFunc(s.servers(), func(other raft.Server) bool { return other.Address == self.Address }) {
		return nil
	}
	return s.raft.AddVoter(self.ID, self.Address, 0, 0).Error()
}

// ID names this controller among its peers. It lasts as long as the directory.
func (s *Store) ID() string { return s.id }

// Leader returns the leader's address, or "" if there is none or this controller has no network.
func (s *Store) Leader() string {
	if address, _ := s.raft.LeaderWithID(); address != soloAddress {
		return string(address)
	}
	return ""
}

// Peers lists the controllers, this one included. It is empty until a controller that joins has been added.
func (s *Store) Peers() []Peer {
	_, leader := s.raft.LeaderWithID()
	var peers []Peer
	for _, server := range s.servers() {
		peers = append(peers, Peer{ID: string(server.ID), Address: string(server.Address), Leader: server.ID == leader})
	}
	return peers
}

// AddPeer gives a running controller a vote, or updates its address. It replaces any other at that address.
func (s *Store) AddPeer(ctx context.Context, id, address string) error {
	if s.network == nil {
		return wire.ErrState.Errorf("this controller does not listen for others")
	}
	// A voter that cannot be reached may cost the cluster its majority.
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	conn, err := s.network.Dial(ctx, address)
	if err != nil {
		return wire.ErrInvalid.Errorf("the leader cannot reach %s: %v", address, err)
	}
	conn.Close()
	for _, p := range s.Peers() {
		switch {
		case p.Address != address:
		case p.ID == id:
			return nil
		case p.ID == s.id:
			return wire.ErrInvalid.Errorf("%s is the leader's own address", address)
		default:
			if err := s.RemovePeer(ctx, p.ID); err != nil {
				return err
			}
		}
	}
	return membershipError(s.raft.AddVoter(raft.ServerID(id), raft.ServerAddress(address), 0, callTimeout))
}

// RemovePeer takes a controller's vote away.
func (s *Store) RemovePeer(_ context.Context, idOrAddress string) error {
	peers := s.Peers()
	i := slices.IndexFunc(peers, func(p Peer) bool { return p.ID == idOrAddress || p.Address == idOrAddress })
	switch {
	case i < 0:
		return wire.ErrNotFound.Errorf("no controller has the id or address %q", idOrAddress)
	case len(peers) == 1:
		return wire.ErrState.Errorf("%s is the only controller", idOrAddress)
	}
	return membershipError(s.raft.RemoveServer(raft.ServerID(peers[i].ID), 0, callTimeout))
}

func membershipError(change raft.Future) error {
	if err := change.Error(); err != nil {
		return wire.ErrUnavailable.Errorf("cannot change the set of controllers: %v", err)
	}
	return nil
}

// streams is a Network as raft wants it.
type streams struct {
	net.Listener
	network *Network
}

func (s streams) Addr() net.Addr { return advertised(s.network.Address) }

func (s streams) Dial(address raft.ServerAddress, timeout time.Duration) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	return s.network.Dial(ctx, string(address))
}

type advertised string

func (advertised) Network() string  { return "tcp" }
func (a advertised) String() string { return string(a) }

// archiveCarrier sends the archive along with a snapshot, since the peer has missed the entries that filled it.
// Snapshots that stay on this disk leave it out, so their cost does not grow with history.
type archiveCarrier struct {
	*raft.NetworkTransport
	streams streams
	archive *archive.Archive
	dir     string
}

func (c archiveCarrier) InstallSnapshot(id raft.ServerID, target raft.ServerAddress,
	request *raft.InstallSnapshotRequest, response *raft.InstallSnapshotResponse, snapshot io.Reader,
) error {
	// The size goes first, so the archive is spooled. Trying the peer spares that work while it is away.
	conn, err := c.streams.Dial(target, callTimeout)
	if err != nil {
		return err
	}
	conn.Close()
	spool, err := os.CreateTemp(c.dir, "spool")
	if err != nil {
		return err
	}
	defer spool.Close()
	size := &byteCounter{}
	if err := errors.Join(os.Remove(spool.Name()), c.archive.Export(io.MultiWriter(spool, size))); err != nil {
		return err
	}
	request.Size += size.n
	both := io.MultiReader(snapshot, io.NewSectionReader(spool, 0, size.n))
	return c.NetworkTransport.InstallSnapshot(id, target, request, response, both)
}
