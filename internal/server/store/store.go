package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/raft"
	"golang.org/x/exp/slog"

	"github.com/myxce/xce/internal/server/archive"
	"github.com/myxce/xce/internal/server/raftlog"
	"github.com/myxce/xce/internal/server/state"
	"github.com/myxce/xce/internal/statefile"
	"github.com/myxce/xce/internal/version"
)

const (
	// flushInterval is how often the archive is written.
	flushInterval = 500 * time.Millisecond
	// upkeepRetry is the pause after the archive or a snapshot could not be written.
	upkeepRetry = 5 * time.Second
	// trailingEntries stay in the log after a snapshot, for peers that are a little behind.
	trailingEntries = 1024
)

var errClosed = errors.New("the store is closed")

// Options configure Open.
type Options struct {
	// Dir is the cluster's directory. The store keeps to its subdirectory "state" and its file "controller.lock".
	Dir    string
	Logger *slog.Logger
	// Network is nil for a controller that has no peers.
	Network *Network
	Rig     Rig

	// Tests set these.
	segmentBytes    int
	trailingEntries uint64
	quickCheckBytes int64
	fault           func(operation string) error
}

// Store is a cluster's lasting state. Goroutines may share it.
type Store struct {
	id, address string
	network     *Network
	rig         Rig
	logger      *slog.Logger
	archive     *archive.Archive
	machine     *machine
	log         *raftlog.Log
	raft        *raft.Raft
	// transport is nil without a network.
	transport *transport
	disk      diskWatch
	// changingPeers keeps a controller that is being removed from getting its vote.
	changingPeers SlowMutex
	// reviving is held from the preparation of a revival until it is applied, since each outdates all others.
	reviving SlowMutex
	// started is closed once raft is set.
	started  chan struct{}
	proposer atomic.Pointer[proposer]
	// retention is that of the latest configuration that archiveKeep has read.
	retention atomic.Pointer[retention]
	// heard is this term's scheduler's. Only Lead's start and Decide touch it.
	heard state.Heard

	// alive ends when the store is closed or can go no further, and its cause says which.
	alive context.Context
	stop  context.CancelCauseFunc
	// closeNetwork runs before alive ends, and closers after, from last to first.
	closeNetwork func() error
	closers      []func() error
	closeOnce    sync.Once
}

// Open locks the directory and loads the state. Call it before touching anything else in the directory.
func Open(opts Options) (*Store, error) {
	lock, err := lockDir(opts.Dir)
	if err != nil {
		return nil, err
	}
	s := &Store{logger: opts.Logger, rig: opts.Rig, started: make(chan struct{}), closers: []func() error{func() error { return statefile.Unlock(lock) }}}
	if s.logger == nil {
		s.logger = slog.New(slog.NewTextHandler(io.Discard, nil))
	}
	s.alive, s.stop = context.WithCancelCause(context.Background())
	if err := s.open(filepath.Join(opts.Dir, stateName), opts); err != nil {
		_ = s.Close() // the first error is the one to report
		return nil, err
	}
	return s, nil
}

func (s *Store) open(dir string, opts Options) (err error) {
	identity, err := loadIdentity(dir)
	if err != nil {
		return err
	}
	s.id = identity.id
	found, err := surveyParts(dir, identity.manifest)
	if err != nil {
		return err
	}
	s.log, err = raftlog.Open(s.alive, raftlog.Options{
		Dir: filepath.Join(dir, logName), Logger: s.logger, Retry: s.retryWrite, Survey: &found.log,
		Disk: s.rig.Disk, SegmentBytes: cmp.Or(opts.segmentBytes, s.rig.SegmentBytes), Fault: opts.fault,
	})
	if err != nil {
		return err
	}
	s.closers = append(s.closers, s.log.Close)
	if err := s.openArchive(found, identity, opts); err != nil {
		return err
	}
	snapshots, err := s.load(found)
	if err != nil {
		return err
	}
	// Should the disk be full, the manifest only asks for less.
	snapshots.Stored = func() { _ = identity.vouch(s.archive.Mark()) }
	if err := s.startRaft(dir, opts, snapshots); err != nil {
		return err
	}
	if servers := s.servers(); s.network == nil && len(servers) == 1 && string(servers[0].ID) != s.id {
		return fmt.Errorf("%s names controller %s, and the log is that of %s; %s", identity.path, s.id, servers[0].ID, raftlog.Advice)
	}
	snapshots.Stored()
	s.closers = append(s.closers, func() error {
		_ = identity.update(func(c *identityContent) { // without it, an older release gets as far as the log before it stops
			c.format = max(c.format, int(s.featureLevel()))
			// raft may answer a request before it counts the entry as applied, but not before it counts it as committed.
			c.manifest.Applied = max(c.manifest.Applied, s.raft.AppliedIndex(), s.raft.CommitIndex())
		})
		return nil
	})
	s.background(func() { s.keepUp(identity) })
	last := s.lastCommand(found.snapshot.Index)
	s.background(func() { s.prune(last) })
	return nil
}

// lastCommand returns the index of the log's last command, or 0 if it has none after an index.
func (s *Store) lastCommand(after uint64) uint64 {
	for index := s.raft.LastIndex(); index > after; index-- {
		var entry raft.Log
		if s.log.GetLog(index, &entry) == nil && entry.Type == raft.LogCommand {
			return index
		}
	}
	return 0
}

// background runs work, which must return once alive ends. Close waits for it.
func (s *Store) background(work func()) {
	var running sync.WaitGroup
	running.Go(work)
	s.closers = append(s.closers, func() error {
		running.Wait()
		return nil
	})
}

// sleep waits for d, and reports whether the store is still open.
func (s *Store) sleep(d time.Duration) bool {
	select {
	case <-s.alive.Done():
		return false
	case <-time.After(d):
		return true
	}
}

// load restores the latest snapshot. raft replays the rest.
func (s *Store) load(found parts) (*raftlog.Snapshots, error) {
	s.machine = newMachine(s.archive, s.stop)
	snapshots, err := raftlog.OpenSnapshots(found.dir)
	if err != nil {
		return nil, err
	}
	covered, err := snapshots.RestoreLatest(s.machine)
	switch {
	case err != nil:
	case covered != found.snapshot.Index:
		err = fmt.Errorf("%s has a damaged snapshot beside %s: remove it", snapshots.Dir, found.snapshot.Name)
	case found.log.Last > 0 && found.log.Last < covered:
		// A crash came between storing a peer's snapshot and dropping the log, which could never be added to.
		err = s.log.DeleteRange(found.log.First, found.log.Last)
	}
	return snapshots, errors.Join(err, statefile.SyncDir(found.dir))
}

func (s *Store) raftConfig(opts Options) *raft.Config {
	c := raft.DefaultConfig()
	c.LocalID = raft.ServerID(s.id)
	c.HeartbeatTimeout, c.ElectionTimeout, c.LeaderLeaseTimeout = soloTimeout, soloTimeout, soloTimeout
	if opts.Network != nil {
		c.HeartbeatTimeout, c.ElectionTimeout, c.LeaderLeaseTimeout = peerTimeout, peerTimeout, peerLease
	}
	// keepUp asks for snapshots, by bytes and not by entries.
	c.SnapshotThreshold = math.MaxUint64
	c.TrailingLogs = cmp.Or(opts.trailingEntries, trailingEntries)
	c.NoSnapshotRestoreOnStart = true
	c.ShutdownOnRemove = false
	c.NoLegacyTelemetry = true
	c.Logger = hclog.New(&hclog.LoggerOptions{Level: hclog.Warn, Output: raftOutput{s.logger}, DisableTime: true})
	if s.rig.Tune != nil {
		s.rig.Tune(c)
	}
	return c
}

// raftOutput passes raft's complaints on quietly: they repeat for as long as a peer is away.
type raftOutput struct{ logger *slog.Logger }

func (o raftOutput) Write(line []byte) (int, error) {
	o.logger.Debug("raft: " + strings.TrimSpace(string(line)))
	return len(line), nil
}

// retryWrite decides what follows a failed write to the log. A controller with peers steps down, so that one of them
// leads. One that is alone keeps leading, refuses what it is asked, and tries again.
func (s *Store) retryWrite(err error, unwritten []*raft.Log) bool {
	select {
	case <-s.started:
	default:
		return false
	}
	if !s.isSoleVoter() {
		return false
	}
	if t := s.proposer.Load(); t != nil {
		t.refuse(err, unwritten)
	}
	return true
}

// keepUp writes the archive and takes snapshots, off the path of any request.
func (s *Store) keepUp(identity *identity) {
	for pause := flushInterval; s.sleep(pause); {
		err := errors.Join(identity.raise(s.featureLevel()), s.archive.Flush())
		if err == nil && s.machine.wantsSnapshot(cmp.Or(s.rig.SnapshotBytes, minLogBytes)) {
			err = s.raft.Snapshot().Error()
		}
		pause = flushInterval
		if err != nil && s.alive.Err() == nil {
			pause = upkeepRetry
			s.logger.Warn("cannot compact the log for now", "err", err)
		}
	}
}

// Close stops the store and unlocks the directory.
func (s *Store) Close() (err error) {
	s.closeOnce.Do(func() {
		if s.closeNetwork != nil {
			err = s.closeNetwork()
		}
		s.stop(errClosed)
		for _, closer := range slices.Backward(s.closers) {
			err = errors.Join(err, closer())
		}
	})
	return err
}

// View returns the state as of the latest entry that has been applied.
func (s *Store) View() *state.View { return s.machine.published.Load() }

// AwaitObserver waits until the observer, which must not call it, has heard of all that View has shown.
func (s *Store) AwaitObserver() {
	s.machine.telling.Lock()
	defer s.machine.telling.Unlock()
}

func (s *Store) featureLevel() version.Level { return s.View().FeatureLevel() }
