package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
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
	pruneInterval = time.Hour
	// upkeepRetry is the pause after the archive or a snapshot could not be written.
	upkeepRetry = 5 * time.Second
	// trailingEntries stay in the log after a snapshot, for peers that are a little behind.
	trailingEntries = 1024
)

// payloadLife is how long the archive keeps a script or an environment after the last job that used it ended.
const payloadLife = 7 * 24 * time.Hour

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
	// started is closed once raft is set.
	started  chan struct{}
	proposer atomic.Pointer[proposer]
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
	s.log, err = raftlog.Open(s.alive, raftlog.Options{
		Dir: filepath.Join(dir, logName), Logger: s.logger, Retry: s.retryWrite,
		Disk: s.rig.Disk, SegmentBytes: cmp.Or(opts.segmentBytes, s.rig.SegmentBytes), Fault: opts.fault,
	})
	if err != nil {
		return err
	}
	s.closers = append(s.closers, s.log.Close)
	snapshots, err := s.load(dir)
	if err != nil {
		return err
	}
	if err := s.startRaft(dir, opts, snapshots); err != nil {
		return err
	}
	var upkeep sync.WaitGroup
	upkeep.Go(func() { s.keepUp(identity) })
	s.closers = append(s.closers, func() error {
		upkeep.Wait()
		_ = identity.raise(s.featureLevel()) // without it, an older release gets as far as the log before it stops
		return nil
	})
	return nil
}

// load opens the archive and restores the latest snapshot. raft replays the rest.
func (s *Store) load(dir string) (*raftlog.Snapshots, error) {
	first, err := s.log.FirstIndex()
	if err != nil {
		return nil, err
	}
	path := filepath.Join(dir, archiveName)
	if _, err := os.Stat(path); err != nil && first > 1 {
		return nil, fmt.Errorf("cannot find the archive of finished jobs: %w", err)
	}
	if s.archive, err = archive.Open(path); err != nil {
		return nil, err
	}
	s.archive.Disk = s.rig.Disk
	s.closers = append(s.closers, s.archive.Close)
	s.machine = newMachine(s.archive, s.stop)
	snapshots, err := raftlog.OpenSnapshots(dir)
	if err != nil {
		return nil, err
	}
	covered, err := snapshots.RestoreLatest(s.machine)
	if err == nil && first > covered+1 {
		err = fmt.Errorf("the log starts at entry %d, and %s has no readable snapshot of those before", first, snapshots.Dir)
	}
	return snapshots, errors.Join(err, statefile.SyncDir(dir))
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
	if len(s.servers()) > 1 {
		return false
	}
	if t := s.proposer.Load(); t != nil {
		t.refuse(err, unwritten)
	}
	return true
}

// keepUp writes the archive and takes snapshots, off the path of any request.
func (s *Store) keepUp(identity *identity) {
	var pruned time.Time
	for pause := flushInterval; ; {
		select {
		case <-s.alive.Done():
			return
		case <-time.After(pause):
		}
		err := errors.Join(identity.raise(s.featureLevel()), s.archive.Flush())
		if err == nil && time.Since(pruned) > pruneInterval {
			pruned = time.Now()
			err = s.archive.Prune(pruned.Add(-payloadLife))
		}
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

func (s *Store) featureLevel() version.Level { return s.View().FeatureLevel() }
