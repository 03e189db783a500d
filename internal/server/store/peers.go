package store

import (
	"context"
	"fmt"
	"net"
	"slices"
	"time"

	"github.com/hashicorp/raft"

	"github.com/myxce/xce/internal/server/raftlog"
)

const (
	// soloTimeout is the wait before a controller without a network elects itself.
	soloTimeout = 10 * time.Millisecond
	soloAddress = "local"
	// A follower stands for election one to three peerTimeouts after it last heard from its leader, and a leader
	// steps down after peerLease without a majority.
	peerTimeout = 750 * time.Millisecond
	peerLease   = 700 * time.Millisecond
	// callTimeout bounds one call to a peer, apart from the time that its bytes take.
	callTimeout = 3 * time.Second
)

// Network connects the controllers. It must authenticate them: the store believes whatever arrives.
type Network struct {
	// Address is how the others reach this controller.
	Address string
	// Listener is closed with the store.
	Listener net.Listener
	Dial     func(ctx context.Context, address string) (net.Conn, error)
	// Join makes a new store wait for a leader's AddPeer, where it would otherwise found a cluster.
	Join bool
	// GaveWay, if set, is told when this controller hands over the lead because its disk has stalled. It must not wait.
	GaveWay func()
}

func (s *Store) startRaft(dir string, opts Options, snapshots *raftlog.Snapshots) error {
	config := s.raftConfig(opts)
	var transport raft.Transport
	if s.network = opts.Network; s.network == nil {
		s.address = soloAddress
		_, transport = raft.NewInmemTransport(soloAddress)
	} else {
		s.transport = newTransport(s.network, s.archive, dir, config.Logger)
		s.address, s.closeNetwork = s.network.Address, s.transport.Close
		transport = s.transport
	}
	if err := s.foundIfNew(snapshots); err != nil {
		return err
	}
	cached, err := raft.NewLogCache(64, suffixKeeper{timedLog{s.log, &s.disk.log}, snapshots})
	if err != nil {
		return err
	}
	if s.raft, err = raft.NewRaft(config, s.machine, cached, s.log, snapshots, transport); err != nil {
		return err
	}
	close(s.started)
	if s.network != nil {
		s.background(s.promoteJoiners)
		s.background(s.watchDisk)
		s.background(func() { s.probeDisk(dir) })
	}
	// This closes first, since those may be waiting for raft.
	s.closers = append(s.closers, func() error { return s.raft.Shutdown().Error() })
	switch n := len(s.servers()); {
	case n > 1 && s.network == nil:
		return fmt.Errorf("the controller in %s is one of %d, so it must listen for the others; if they are lost for good, "+
			"see: xce-controller recover --help", opts.Dir, n)
	case s.isSoleVoter() && s.network != nil:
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
	if successor := s.disk.successor.Load(); successor != nil {
		return string(successor.Address) // raft cannot note a new leader without its disk
	}
	if address, _ := s.raft.LeaderWithID(); address != soloAddress {
		return string(address)
	}
	return ""
}

// Term numbers the leaders. It is the same for as long as one leads.
func (s *Store) Term() uint64 { return s.raft.CurrentTerm() }
