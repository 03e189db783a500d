package store

import (
	"errors"

	"github.com/hashicorp/raft"
)

// suffixKeeper is a log that stays joined to its snapshot.
//
// Once it has installed a snapshot, raft empties a log that can have no gaps, but goes on believing in its last entry.
// If that lay beyond the snapshot, the follower would refuse what follows the snapshot, be sent it again and again,
// and at last store an entry after a hole, so that its directory would never open again.
type suffixKeeper struct {
	timedLog
	snapshots raft.SnapshotStore
}

// DeleteRange spares the snapshot's last entry and those after it, unless that entry is of another term.
func (l suffixKeeper) DeleteRange(first, last uint64) error {
	snapshot, err := l.latest()
	if err != nil {
		return err
	}
	var entry raft.Log
	if first <= snapshot.Index && snapshot.Index <= last && l.timedLog.GetLog(snapshot.Index, &entry) == nil && entry.Term == snapshot.Term {
		last = snapshot.Index - 1
	}
	if last < first {
		return nil
	}
	return l.timedLog.DeleteRange(first, last)
}

// GetLog gives the term of the snapshot's last entry even if the log lacks it, for a follower to match a leader's by.
// No leader sends that entry on, since it lacks the one before.
func (l suffixKeeper) GetLog(index uint64, entry *raft.Log) error {
	err := l.timedLog.GetLog(index, entry)
	if !errors.Is(err, raft.ErrLogNotFound) {
		return err
	}
	if snapshot, _ := l.latest(); index > 1 && snapshot.Index == index {
		*entry = raft.Log{Index: index, Term: snapshot.Term, Type: raft.LogNoop}
		return nil
	}
	return err
}

// latest is zero if there is no snapshot.
func (l suffixKeeper) latest() (raft.SnapshotMeta, error) {
	list, err := l.snapshots.List()
	if len(list) == 0 {
		return raft.SnapshotMeta{}, err
	}
	return *list[0], err
}
