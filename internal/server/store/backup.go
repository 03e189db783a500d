package store

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/hashicorp/raft"

	"github.com/myxce/xce/internal/server/archive"
	"github.com/myxce/xce/internal/server/raftlog"
	"github.com/myxce/xce/internal/server/state"
	"github.com/myxce/xce/internal/statefile"
)

// restoreIDGap is how far a restore moves job ids on, to pass those given out after the backup was taken.
const restoreIDGap = 1_000_000

// Backup writes the state and the archive, while changes go on. It holds all that was acknowledged before the
// call, provided that this controller leads.
func (s *Store) Backup(w io.Writer) error {
	if err := s.View().WriteSnapshot(w); err != nil {
		return err
	}
	return s.archive.Export(w)
}

// Restore gives a directory that has no state that of a backup, as a cluster of one controller.
// If it fails, the directory still has no state.
func Restore(dir string, backup io.Reader) error {
	lock, err := lockDir(dir)
	if err != nil {
		return err
	}
	defer statefile.Unlock(lock)
	stateDir := filepath.Join(dir, stateName)
	if _, err := os.Lstat(stateDir); err == nil {
		return fmt.Errorf("%s exists already: move it away first, or restore into another directory", stateDir)
	}
	draft := stateDir + ".restoring"
	if err := os.RemoveAll(draft); err != nil {
		return err
	}
	defer os.RemoveAll(draft)
	if err := restoreInto(draft, bufio.NewReader(backup)); err != nil {
		return err
	}
	if err := os.Rename(draft, stateDir); err != nil {
		return err
	}
	return statefile.SyncDir(dir)
}

func restoreInto(stateDir string, backup *bufio.Reader) error {
	identity, err := newIdentity(stateDir)
	if err != nil {
		return err
	}
	ended, err := archive.Open(filepath.Join(stateDir, archiveName))
	if err != nil {
		return err
	}
	defer ended.Close()
	s, err := state.Read(backup, ended)
	if err == nil {
		err = ended.Import(backup)
	}
	if err != nil {
		return fmt.Errorf("cannot restore the backup: %w", err)
	}
	s.SkipIDs(restoreIDGap)
	snapshots, err := raftlog.OpenSnapshots(stateDir)
	if err != nil {
		return err
	}
	_, transport := raft.NewInmemTransport(soloAddress)
	sink, err := snapshots.Create(raft.SnapshotVersionMax, 1, 1, soleVoter(identity.id, soloAddress), 1, transport)
	if err != nil {
		return err
	}
	if err := s.WriteSnapshot(sink); err != nil {
		return errors.Join(err, sink.Cancel())
	}
	if err := sink.Close(); err != nil {
		return err
	}
	// With a log, however empty, the manifest can vouch for every part.
	log, err := raftlog.Open(context.Background(), raftlog.Options{Dir: filepath.Join(stateDir, logName)})
	if err != nil {
		return err
	}
	return errors.Join(log.Close(), identity.vouch(ended.Mark()))
}
