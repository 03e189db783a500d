package store

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/raft"

	"github.com/myxce/xce/internal/server/raftlog"
	"github.com/myxce/xce/internal/statefile"
)

// raft sends its heartbeats apart from its writes, so a leader whose disk has stalled would lead for ever, and
// commit nothing. This file has such a leader give way.

const (
	// stallLimit is how long a small write may take on a disk that was fast until then.
	stallLimit = 2 * time.Second
	// slowestDisk, in bytes a second, is the rate that is allowed for on top.
	slowestDisk = 4 << 20
	stallCheck  = 100 * time.Millisecond
	// probeInterval is the longest that a leader goes without writing.
	probeInterval = time.Second
	probeName     = "probe"
)

// diskWatch is what a store knows of its disk's speed.
type diskWatch struct {
	log, probe writeTimer
	// successor is set from when this controller gives way until its disk answers.
	successor atomic.Pointer[raft.Server]
}

func (d *diskWatch) isStalled() bool { return d.log.isOverdue() || d.probe.isOverdue() }

// A writeTimer times writes that come one after another.
type writeTimer struct {
	mu sync.Mutex
	// due is zero between writes.
	due, ended time.Time
	took       time.Duration
}

// run allows more after a slow write. Where every disk is slow, the lead would otherwise go round and round.
func (w *writeTimer) run(size int, write func() error) error {
	began := time.Now()
	w.mu.Lock()
	w.due = began.Add(stallLimit + 2*w.took + time.Duration(size)*time.Second/slowestDisk)
	w.mu.Unlock()
	err := write()
	w.mu.Lock()
	defer w.mu.Unlock()
	w.due, w.ended, w.took = time.Time{}, time.Now(), time.Since(began)
	return err
}

func (w *writeTimer) isOverdue() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return !w.due.IsZero() && time.Now().After(w.due)
}

func (w *writeTimer) isIdleFor(d time.Duration) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.due.IsZero() && time.Since(w.ended) >= d
}

// timedLog times what raft appends.
type timedLog struct {
	*raftlog.Log
	timer *writeTimer
}

func (l timedLog) StoreLog(entry *raft.Log) error { return l.StoreLogs([]*raft.Log{entry}) }

func (l timedLog) StoreLogs(entries []*raft.Log) error {
	size := 0
	for _, entry := range entries {
		size += len(entry.Data)
	}
	return l.timer.run(size, func() error { return l.Log.StoreLogs(entries) })
}

// probeDisk writes while the log is idle. Otherwise a stall that held up the scheduler first would go unseen.
func (s *Store) probeDisk(stateDir string) {
	for s.sleep(probeInterval / 4) {
		if s.disk.log.isIdleFor(probeInterval) && s.disk.probe.isIdleFor(probeInterval) && s.findSuccessor() != nil {
			_ = s.disk.probe.run(0, func() error { return s.touch(filepath.Join(stateDir, probeName)) }) // only its time matters
		}
	}
}

func (s *Store) touch(path string) error {
	f, err := statefile.OrReal(s.rig.Disk).Open(path, os.O_WRONLY|os.O_CREATE, privateFile)
	if err != nil {
		return err
	}
	_, err = f.WriteAt([]byte{'\n'}, 0)
	return errors.Join(err, f.Sync(), f.Close())
}

func (s *Store) watchDisk() {
	for s.sleep(stallCheck) {
		if !s.disk.isStalled() {
			continue
		}
		if successor := s.findSuccessor(); successor != nil {
			s.giveWay(successor)
		}
	}
}

// findSuccessor returns the voter with the most of the log, if this controller leads and the others are a majority.
func (s *Store) findSuccessor() *raft.Server {
	if s.raft.State() != raft.Leader {
		return nil
	}
	voters := s.voters()
	majority := len(voters)/2 + 1
	progressOf := func(voter raft.Server) progress { return s.transport.progressOf(voter.ID, s.Term()) }
	others := slices.DeleteFunc(voters, func(voter raft.Server) bool { return !progressOf(voter).answers() })
	if len(others) < majority {
		return nil
	}
	return new(slices.MaxFunc(others, func(a, b raft.Server) int { return cmp.Compare(progressOf(a).match, progressOf(b).match) }))
}

// giveWay returns when the disk answers again. raft's own transfer of leadership cannot be used, since it runs on
// the goroutine that waits for the disk.
func (s *Store) giveWay(successor *raft.Server) {
	s.transport.muted.Store(true)
	defer s.transport.muted.Store(false)
	s.disk.successor.Store(successor)
	defer s.disk.successor.Store(nil)
	if s.network.GaveWay != nil {
		s.network.GaveWay()
	}
	// If this is lost, the election comes a little later, for want of heartbeats.
	header := raft.RPCHeader{ProtocolVersion: raft.ProtocolVersionMax, ID: []byte(s.id), Addr: []byte(s.address)}
	_ = s.transport.TimeoutNow(successor.ID, successor.Address, &raft.TimeoutNowRequest{RPCHeader: header}, &raft.TimeoutNowResponse{})
	s.logger.Error("the disk has stalled, so another controller takes over", "peer", string(successor.Address))
	for s.disk.isStalled() {
		if !s.sleep(stallCheck) {
			return
		}
	}
	s.logger.Info("the disk answers again")
}
