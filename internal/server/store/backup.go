package store

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/hashicorp/raft"
)

// restoreIDGap is how far a restore moves job ids on, to pass those given out after the backup was taken.
const restoreIDGap = 1_000_000

// Backup writes the state and the archive, while changes go on. It holds all that was acknowledged before the
// call, provided that this controller leads.
func (s *Store) Backup(w io.Writer) error {
	if err := s.view().writeTo(w); err != nil {
		return err
	}
	return s.archive.writeTo(w)
}

// Restore gives a directory that has no state that of a backup, as a cluster of one controller.
// If it fails, the directory still has no state.
func Restore(dir string, backup io.Reader) error {
	lock, err := lockDir(dir)
	if err != nil {
		return err
	}
	defer lock.Close()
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
	return syncDir(dir)
}

func restoreInto(stateDir string, backup *bufio.Reader) error {
	id, err := newIdentity(stateDir)
	if err != nil {
		return err
	}
	archive, err := openArchive(filepath.Join(stateDir, archiveName))
	if err != nil {
		return err
	}
	defer archive.db.Close()
	s, err := readState(backup, archive)
	if err == nil {
		err = archive.merge(backup)
	}
	if err != nil {
		return fmt.Errorf("cannot restore the backup: %w", err)
	}
	s.LastID += restoreIDGap
	snapshots, err := openSnapshots(stateDir)
	if err != nil {
		return err
	}
	_, transport := raft.NewInmemTransport(soloAddress)
	sink, err := snapshots.Create(raft.SnapshotVersionMax, 1, 1, soleVoter(id, soloAddress), 1, transport)
	if err != nil {
		return err
	}
	if err := s.writeTo(sink); err != nil {
		return errors.Join(err, sink.Cancel())
	}
	return errors.Join(sink.Close(), syncDir(stateDir))
}
