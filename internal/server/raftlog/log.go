// Package raftlog keeps raft's log, vote and snapshots, on a disk that may fail and heal.
package raftlog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/raft"
	wal "github.com/hashicorp/raft-wal"
	"github.com/hashicorp/raft-wal/segment"
	"golang.org/x/exp/slog"

	"github.com/myxce/xce/internal/server/boltfile"
	"github.com/myxce/xce/internal/statefile"
	"github.com/myxce/xce/wire"
)

const (
	segmentBytes = 8 << 20
	diskRetry    = 100 * time.Millisecond
)

// Options configure Open.
type Options struct {
	Dir    string
	Logger *slog.Logger
	// Retry is told of entries that could not be written. It may alter them, and says whether to try again.
	Retry func(err error, unwritten []*raft.Log) bool

	// Survey, if set, is what Check has just found, and spares Open the same work.
	Survey *Survey

	// Disk is nil for the real one.
	Disk statefile.Disk

	// Tests set these. Fault fails an operation: "create", "write" or "sync".
	SegmentBytes int
	Fault        func(operation string) error
}

// Log is a raft.LogStore and a raft.StableStore.
type Log struct {
	opts Options
	// alive ends the retries.
	alive context.Context

	failing atomic.Bool
	// mu is held for writing while wal is replaced. After a failure, only a fresh one can be trusted to write.
	mu      sync.RWMutex
	wal     *wal.WAL
	tainted atomic.Bool
	end     endFile
}

// Open checks and loads the log, or makes one. Writes that fail are tried again until alive ends.
func Open(alive context.Context, opts Options) (*Log, error) {
	if err := syncSegments(statefile.OrReal(opts.Disk), opts.Dir); err != nil {
		return nil, err
	}
	opts.Disk = statefile.OrReal(opts.Disk)
	l := &Log{opts: opts, alive: alive, end: endFile{path: filepath.Join(opts.Dir, syncedName)}}
	return l, l.open()
}

func (l *Log) open() error {
	dir, found := l.opts.Dir, l.opts.Survey
	if found == nil {
		checked, err := Check(dir)
		if err != nil {
			return err
		}
		found = &checked
	}
	if err := os.MkdirAll(dir, privateDir); err != nil {
		return err
	}
	if err := l.load(*found); err != nil {
		return err
	}
	l.end.raise(found.Last)
	err := errors.Join(os.RemoveAll(filepath.Join(dir, closedName)), statefile.SyncDir(dir), statefile.SyncDir(filepath.Dir(dir)), makePrivate(dir))
	if err != nil {
		l.end.close()
		return errors.Join(err, l.wal.Close())
	}
	return nil
}

func (l *Log) load(found Survey) error {
	meta, err := openMeta(l.opts.Dir, boltfile.Open)
	if err != nil {
		return err
	}
	if err := found.repair(l.opts.Dir, meta, l.opts.Logger); err != nil {
		return errors.Join(err, meta.Close())
	}
	files := &logFiles{disk: l.opts.Disk, fault: l.opts.Fault}
	opened, err := wal.Open(l.opts.Dir, wal.WithMetaStore(meta), wal.WithSegmentFiler(segment.NewFiler(l.opts.Dir, files)),
		wal.WithSegmentSize(cmp.Or(l.opts.SegmentBytes, segmentBytes)), wal.WithLogger(hclog.NewNullLogger()))
	if err != nil {
		return errors.Join(fmt.Errorf("cannot open the log in %s: %w", l.opts.Dir, err), meta.Close())
	}
	l.wal = opened
	return nil
}

// Close marks the log as closed in good order.
func (l *Log) Close() error {
	unready := l.opts.Disk.Ready(filepath.Join(l.opts.Dir, closedName))
	l.mu.Lock()
	defer l.mu.Unlock()
	last, unknown := l.wal.LastIndex()
	err := l.wal.Close()
	l.end.close()
	// Without the marker, the next start is merely as careful as after a crash.
	if err == nil && unknown == nil && unready == nil && !l.tainted.Load() &&
		statefile.Write(filepath.Join(l.opts.Dir, closedName), strconv.AppendUint(nil, last, 10)) == nil {
		_ = os.Remove(l.end.path) // the marker outranks it
	}
	return err
}

func (l *Log) reloadIfTainted() error {
	if !l.tainted.Load() {
		return nil
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	_ = l.wal.Close() // it has failed already
	found, err := survey(l.opts.Dir, false)
	if err == nil {
		err = l.load(found)
	}
	l.tainted.Store(err != nil)
	return err
}

func (l *Log) try(change func(*wal.WAL) error) error {
	if err := l.opts.Disk.Ready(l.opts.Dir); err != nil {
		return err
	}
	if err := l.reloadIfTainted(); err != nil {
		return err
	}
	l.mu.RLock()
	defer l.mu.RUnlock()
	err := change(l.wal)
	if err != nil {
		l.tainted.Store(true)
	}
	return err
}

// write runs one change, and keeps track of the disk's health.
func (l *Log) write(change func(*wal.WAL) error) error {
	err := l.try(change)
	if errors.Is(err, wal.ErrSealed) {
		// The next segment could not be made in the background. Reloading makes it, or says why not.
		err = l.try(change)
	}
	if err == nil {
		if l.failing.Swap(false) {
			l.opts.Logger.Info("the disk can be written again")
		}
		return nil
	}
	if !l.failing.Swap(true) {
		l.opts.Logger.Error("refusing changes until the disk can be written", "err", err)
	}
	return wire.ErrStorage.Errorf("the controller cannot write to its disk: %v", err)
}

// pause waits before another try, and reports whether the store is still open.
func (l *Log) pause() bool {
	select {
	case <-l.alive.Done():
		return false
	case <-time.After(diskRetry):
		return true
	}
}

func (l *Log) StoreLogs(logs []*raft.Log) error {
	for {
		err := l.write(func(w *wal.WAL) error {
			// A failed write that could not be taken back may have left these entries behind.
			if last, err := w.LastIndex(); err == nil && last >= logs[0].Index {
				if err := l.deleteRange(w, logs[0].Index, last); err != nil {
					return err
				}
			}
			err := w.StoreLogs(logs)
			if err == nil {
				l.end.raise(logs[len(logs)-1].Index)
			}
			return err
		})
		if err == nil || !l.opts.Retry(err, logs) || !l.pause() {
			return err
		}
	}
}

func (l *Log) StoreLog(log *raft.Log) error { return l.StoreLogs([]*raft.Log{log}) }

func (l *Log) DeleteRange(first, last uint64) error {
	return l.write(func(w *wal.WAL) error { return l.deleteRange(w, first, last) })
}

func (l *Log) deleteRange(w *wal.WAL, first, last uint64) error {
	end, err := w.LastIndex()
	if err == nil && last >= end {
		err = l.end.remove()
	}
	if err != nil {
		return err
	}
	return w.DeleteRange(first, last)
}

func (l *Log) Set(key, value []byte) error {
	return l.mustWrite(func(w *wal.WAL) error { return w.Set(key, value) })
}

func (l *Log) SetUint64(key []byte, value uint64) error {
	// raft saves its term again as it starts, which must not keep Open waiting for a full disk.
	if kept, err := l.GetUint64(key); err == nil && kept == value {
		return nil
	}
	return l.mustWrite(func(w *wal.WAL) error { return w.SetUint64(key, value) })
}

// mustWrite never fails, because raft panics if it cannot save its term. It gives up only once the store is
// closing, by when no peer can hear of the vote.
func (l *Log) mustWrite(change func(*wal.WAL) error) error {
	for l.write(change) != nil && l.pause() {
	}
	return nil
}

func (l *Log) FirstIndex() (uint64, error) {
	l.mu.RLock()
	defer l.mu.RUnlock()
	return l.wal.FirstIndex()
}

func (l *Log) LastIndex() (uint64, error) {
	l.mu.RLock()
	defer l.mu.RUnlock()
	return l.wal.LastIndex()
}

func (l *Log) GetLog(index uint64, log *raft.Log) error {
	l.mu.RLock()
	defer l.mu.RUnlock()
	return l.wal.GetLog(index, log)
}

func (l *Log) Get(key []byte) ([]byte, error) {
	l.mu.RLock()
	defer l.mu.RUnlock()
	return l.wal.Get(key)
}

func (l *Log) GetUint64(key []byte) (uint64, error) {
	l.mu.RLock()
	defer l.mu.RUnlock()
	return l.wal.GetUint64(key)
}

// IsMonotonic tells raft that the log can have no gaps.
func (l *Log) IsMonotonic() bool { return true }
