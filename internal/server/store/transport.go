package store

import (
	"context"
	"errors"
	"io"
	"net"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/raft"

	"github.com/myxce/xce/internal/server/archive"
)

const (
	// callBytes is the size at which a call takes no more entries. raft bounds only their number.
	callBytes = 4 << 20
	// slowestLink, in bytes a second, is the rate for which a call's deadline allows.
	slowestLink = 512 << 10
)

var errMuted = errors.New("this controller's disk has stalled")

// transport is raft's, made fit for slow links and for the archive. It also learns how far each peer has come,
// which raft keeps to itself.
type transport struct {
	*raft.NetworkTransport
	streams streams
	archive *archive.Archive
	dir     string
	// muted holds back entries and heartbeats.
	muted atomic.Bool

	mu       sync.Mutex
	progress map[raft.ServerID]progress
}

// progress is what a leader has heard from a peer in one term.
type progress struct {
	term  uint64
	heard time.Time
	// match is the last entry that the peer is known to have, or 0.
	match uint64
}

func (p progress) answers() bool { return time.Since(p.heard) < 2*peerTimeout }

func (p progress) lag(last uint64) int {
	if p.match == 0 {
		return -1
	}
	return int(last - min(p.match, last))
}

func newTransport(network *Network, ended *archive.Archive, dir string, logger hclog.Logger) *transport {
	t := &transport{streams: streams{network.Listener, network}, archive: ended, dir: dir, progress: map[raft.ServerID]progress{}}
	t.NetworkTransport = raft.NewNetworkTransportWithConfig(&raft.NetworkTransportConfig{
		Stream: t.streams, MaxPool: 2, Timeout: callTimeout, Logger: logger,
		// raft's pipeline can deadlock when a peer rejects an entry, and its heartbeats then prevent an election.
		MaxRPCsInFlight: 1,
	})
	return t
}

func (t *transport) progressOf(id raft.ServerID, term uint64) progress {
	t.mu.Lock()
	defer t.mu.Unlock()
	if p := t.progress[id]; p.term == term {
		return p
	}
	return progress{}
}

func (t *transport) note(id raft.ServerID, term, match uint64) {
	t.mu.Lock()
	defer t.mu.Unlock()
	last := t.progress[id]
	if last.term == term {
		match = max(match, last.match)
	}
	if last.term <= term {
		t.progress[id] = progress{term: term, heard: time.Now(), match: match}
	}
}

// AppendEntries sends a large batch in parts, so that each write at the peer is short.
func (t *transport) AppendEntries(id raft.ServerID, target raft.ServerAddress, request *raft.AppendEntriesRequest, response *raft.AppendEntriesResponse) error {
	part, rest := *request, request.Entries
	for {
		if t.muted.Load() {
			return errMuted
		}
		part.Entries, rest = cutEntries(rest)
		last := part.PrevLogEntry + uint64(len(part.Entries))
		part.LeaderCommitIndex = min(request.LeaderCommitIndex, last) // beyond it, the peer may hold a deposed leader's entries
		if err := t.NetworkTransport.AppendEntries(id, target, &part, response); err != nil || !response.Success {
			return err
		}
		t.note(id, request.Term, last)
		if len(rest) == 0 {
			return nil
		}
		part.PrevLogEntry, part.PrevLogTerm = last, part.Entries[len(part.Entries)-1].Term
	}
}

func cutEntries(entries []*raft.Log) (first, rest []*raft.Log) {
	n := 0
	for size := 0; n < len(entries) && size < callBytes; n++ {
		size += len(entries[n].Data)
	}
	return entries[:n], entries[n:]
}

// InstallSnapshot sends the archive along, since the peer has missed the entries that filled it.
// Snapshots that stay on this disk leave it out, so their cost does not grow with history.
func (t *transport) InstallSnapshot(id raft.ServerID, target raft.ServerAddress,
	request *raft.InstallSnapshotRequest, response *raft.InstallSnapshotResponse, snapshot io.Reader,
) error {
	// The size goes first, so the archive is spooled. Trying the peer spares that work while it is away.
	conn, err := t.streams.Dial(target, callTimeout)
	if err != nil {
		return err
	}
	conn.Close()
	spool, err := os.CreateTemp(t.dir, "spool")
	if err != nil {
		return err
	}
	defer spool.Close()
	size := &byteCounter{}
	if err := errors.Join(os.Remove(spool.Name()), t.archive.Export(io.MultiWriter(spool, size))); err != nil {
		return err
	}
	request.Size += size.n
	both := io.MultiReader(snapshot, io.NewSectionReader(spool, 0, size.n))
	err = t.NetworkTransport.InstallSnapshot(id, target, request, response, both)
	if err == nil && response.Success {
		t.note(id, request.Term, request.LastLogIndex)
	}
	return err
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
	conn, err := s.network.Dial(ctx, string(address))
	if err != nil {
		return nil, err
	}
	return &pacedConn{Conn: conn}, nil
}

type advertised string

func (advertised) Network() string  { return "tcp" }
func (a advertised) String() string { return string(a) }

// pacedConn puts its deadline off by the time that each write may take on a slow link. It carries one call at a time.
type pacedConn struct {
	net.Conn
	deadline time.Time
}

func (c *pacedConn) SetDeadline(deadline time.Time) error {
	c.deadline = deadline
	return c.Conn.SetDeadline(deadline)
}

func (c *pacedConn) Write(p []byte) (int, error) {
	if !c.deadline.IsZero() {
		if err := c.SetDeadline(c.deadline.Add(time.Duration(len(p)) * time.Second / slowestLink)); err != nil {
			return 0, err
		}
	}
	return c.Conn.Write(p)
}
