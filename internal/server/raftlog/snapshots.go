package raftlog

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/hashicorp/go-hclog"
	"github.com/hashicorp/raft"
)

// Snapshots keeps the latest snapshot, in files that only their owner can read.
type Snapshots struct {
	*raft.FileSnapshotStore
	Dir string
	// Stored, if set, is called once a new snapshot is on disk, and before the log is cut back.
	Stored func()
}

// SnapshotsName is the folder that raft uses in a state directory.
const SnapshotsName = "snapshots"

// OpenSnapshots makes the folder if need be.
func OpenSnapshots(stateDir string) (*Snapshots, error) {
	dir := filepath.Join(stateDir, SnapshotsName)
	if err := os.MkdirAll(dir, privateDir); err != nil {
		return nil, err
	}
	unfinished, _ := fs.Glob(os.DirFS(dir), "*.tmp")
	for _, name := range unfinished {
		if err := os.RemoveAll(filepath.Join(dir, name)); err != nil {
			return nil, err
		}
	}
	files, err := raft.NewFileSnapshotStoreWithLogger(stateDir, 1, hclog.NewNullLogger())
	return &Snapshots{FileSnapshotStore: files, Dir: dir}, err
}

// Create implements raft.SnapshotStore.
func (s *Snapshots) Create(version raft.SnapshotVersion, index, term uint64,
	peers raft.Configuration, peersIndex uint64, transport raft.Transport,
) (raft.SnapshotSink, error) {
	sink, err := s.FileSnapshotStore.Create(version, index, term, peers, peersIndex, transport)
	if err != nil {
		return nil, err
	}
	if err := makePrivate(s.Dir); err != nil {
		return nil, errors.Join(err, sink.Cancel())
	}
	return reportingSink{sink, s}, nil
}

type reportingSink struct {
	raft.SnapshotSink
	snapshots *Snapshots
}

func (s reportingSink) Close() error {
	err := s.SnapshotSink.Close()
	if err == nil && s.snapshots.Stored != nil {
		s.snapshots.Stored()
	}
	return err
}

// RestoreLatest loads the latest snapshot, if there is one, and returns the index of its last entry.
// raft could do so itself, but would not say which file is damaged.
func (s *Snapshots) RestoreLatest(m raft.FSM) (uint64, error) {
	list, err := s.List()
	if err != nil || len(list) == 0 {
		return 0, err
	}
	_, source, err := s.Open(list[0].ID)
	if err == nil {
		err = errors.Join(m.Restore(source), source.Close())
	}
	if err != nil {
		return 0, fmt.Errorf("cannot load snapshot %s: %w; %s", filepath.Join(s.Dir, list[0].ID, dataName), err, Advice)
	}
	return list[0].Index, nil
}
