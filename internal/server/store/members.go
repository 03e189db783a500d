package store

import (
	"context"
	"slices"
	"time"

	"github.com/hashicorp/raft"

	"github.com/myxce/xce/wire"
)

const (
	// joinerCheck is how often a leader looks at the controllers that have no vote yet.
	joinerCheck = 100 * time.Millisecond
	// joinerLag is how far behind a controller may be as it gets its vote.
	joinerLag = time.Second
)

// Peer is one of the controllers that share the store.
type Peer struct {
	ID, Address string
	Leader      bool
	// Joining means that it has no vote yet.
	Joining bool
	// Lag is how many entries it lacks, or -1 if that is not known. Only the leader knows.
	Lag int
	// Silent means that it does not answer this controller, which leads.
	Silent bool
}

func (s *Store) servers() []raft.Server { return s.raft.GetConfiguration().Configuration().Servers }

func isJoining(server raft.Server) bool { return server.Suffrage != raft.Voter }

func (s *Store) voters() []raft.Server {
	return slices.DeleteFunc(slices.Clone(s.servers()), isJoining)
}

func (s *Store) isSoleVoter() bool {
	voters := s.voters()
	return len(voters) == 1 && string(voters[0].ID) == s.id
}

// Peers lists the controllers, this one included. It is empty until a controller that joins has been added.
func (s *Store) Peers() []Peer {
	_, leader := s.raft.LeaderWithID()
	var peers []Peer
	for _, server := range s.servers() {
		peer := Peer{ID: string(server.ID), Address: string(server.Address), Leader: server.ID == leader, Joining: isJoining(server)}
		if !peer.Leader {
			peer.Lag = -1
		}
		if !peer.Leader && string(leader) == s.id && s.transport != nil {
			progress := s.transport.progressOf(server.ID, s.Term())
			peer.Lag, peer.Silent = progress.lag(s.raft.LastIndex()), !progress.answers()
		}
		peers = append(peers, peer)
	}
	return peers
}

// AddPeer adds a running controller, or updates its address. It replaces any other at that address.
// A new one gets its vote once it has caught up, for which AddPeer waits only a moment.
func (s *Store) AddPeer(ctx context.Context, id, address string) error {
	if s.network == nil {
		return wire.ErrState.Errorf("this controller does not listen for others")
	}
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
	// One that has a vote keeps it.
	if err := membershipError(s.raft.AddNonvoter(raft.ServerID(id), raft.ServerAddress(address), 0, callTimeout)); err != nil {
		return err
	}
	s.awaitVote(ctx, raft.ServerID(id))
	return nil
}

func (s *Store) awaitVote(ctx context.Context, id raft.ServerID) {
	for ctx.Err() == nil && s.sleep(joinerCheck/4) {
		if slices.ContainsFunc(s.voters(), func(voter raft.Server) bool { return voter.ID == id }) {
			return
		}
	}
}

// RemovePeer takes a controller out of the cluster.
func (s *Store) RemovePeer(_ context.Context, idOrAddress string) error {
	s.changingPeers.Lock()
	defer s.changingPeers.Unlock()
	peers := s.Peers()
	i := slices.IndexFunc(peers, func(p Peer) bool { return p.ID == idOrAddress || p.Address == idOrAddress })
	switch {
	case i < 0:
		return wire.ErrNotFound.Errorf("no controller has the id or address %q", idOrAddress)
	case !peers[i].Joining && len(s.voters()) == 1:
		return wire.ErrState.Errorf("%s is the only controller that votes", idOrAddress)
	}
	return membershipError(s.raft.RemoveServer(raft.ServerID(peers[i].ID), 0, callTimeout))
}

func membershipError(change raft.Future) error {
	if err := change.Error(); err != nil {
		return wire.ErrUnavailable.Errorf("cannot change the set of controllers: %v", err)
	}
	return nil
}

// A catchUp is one round of a joiner's chase: it must reach the index that the log had when the round began.
type catchUp struct {
	index uint64
	began time.Time
}

// promoteJoiners gives each joiner its vote once it has finished a round quickly. With a vote any sooner, it might
// be needed for a majority while it could store nothing new.
func (s *Store) promoteJoiners() {
	rounds := map[raft.ServerID]catchUp{}
	for s.sleep(joinerCheck) {
		if s.raft.State() != raft.Leader {
			clear(rounds)
			continue
		}
		for _, server := range s.servers() {
			round := rounds[server.ID]
			switch {
			case !isJoining(server):
				delete(rounds, server.ID)
			case s.transport.progressOf(server.ID, s.Term()).match < round.index:
			case time.Since(round.began) > joinerLag:
				rounds[server.ID] = catchUp{s.raft.LastIndex(), time.Now()}
			default:
				s.promote(server)
			}
		}
	}
}

// promote leaves a failure to the next turn.
func (s *Store) promote(joiner raft.Server) {
	s.changingPeers.Lock()
	defer s.changingPeers.Unlock()
	if !slices.Contains(s.servers(), joiner) || !s.transport.progressOf(joiner.ID, s.Term()).answers() {
		return
	}
	if s.raft.AddVoter(joiner.ID, joiner.Address, 0, callTimeout).Error() == nil {
		s.logger.Info("a controller has caught up, and now votes", "address", string(joiner.Address))
	}
}
