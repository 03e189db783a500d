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
}

// OpenSnapshots uses the folder "snapshots" in stateDir.
func OpenSnapshots(stateDir string) (*Snapshots, error) {
	dir := filepath.Join(stateDir, "snapshots")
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
	return &Snapshots{files, dir}, err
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
	return sink, nil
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
		return 0, fmt.Errorf("cannot load snapshot %s: %w", filepath.Join(s.Dir, list[0].ID, "state.bin"), err)
	}
	return list[0].Index, nil
}
