package store

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/myxce/xce/internal/config"
	"github.com/myxce/xce/internal/server/archive"
	"github.com/myxce/xce/internal/server/state"
	"github.com/myxce/xce/internal/statefile"
	"github.com/myxce/xce/internal/version"
)

const (
	// quickCheckBytes is the largest archive that is checked before the start. A larger one is checked just after.
	quickCheckBytes = 64 << 20
	// The archive is pruned ten times in each archive_keep, within these bounds.
	leastPruneInterval, pruneInterval = time.Second, time.Hour
)

// openArchive also has the archive checked from end to end. Damage that is found after the start stops the store,
// and the next start then waits for the check.
func (s *Store) openArchive(p parts, identity *identity, opts Options) error {
	lacks, err := p.lacksArchive()
	if lacks && err == nil {
		err = os.RemoveAll(p.archivePath())
	}
	if err != nil {
		return err
	}
	if s.archive, err = archive.Open(p.archivePath()); err != nil {
		return err
	}
	s.closers = append(s.closers, s.archive.Close)
	s.archive.Disk, s.archive.Keep = s.rig.Disk, s.archiveKeep
	if err := p.matchArchive(s.archive); err != nil {
		return err
	}
	isQuick := s.archive.Size() <= cmp.Or(opts.quickCheckBytes, quickCheckBytes)
	if isQuick || p.manifest.Suspect || !s.archive.IsSealed() {
		if err := <-s.archive.Verify(s.alive); err != nil {
			return err
		}
		// Both can wait for a full disk.
		_, _ = s.archive.Flush(), identity.amend(func(m *manifest) { m.Suspect = false })
		return nil
	}
	verdict := s.archive.Verify(s.alive)
	s.background(func() {
		if err := <-verdict; err != nil && s.alive.Err() == nil {
			s.stop(errors.Join(err, identity.amend(func(m *manifest) { m.Suspect = true })))
		}
	})
	return nil
}

// retention is archive_keep, as one configuration has it.
type retention struct {
	config *state.Config
	keep   func() time.Duration
}

// archiveKeep reads the configuration in force, which followers have too. It returns 0 for ever.
func (s *Store) archiveKeep() time.Duration {
	v := s.View()
	if v.InForce == nil || v.FeatureLevel() < version.Second {
		return 0
	}
	r := s.retention.Load()
	if r == nil || r.config != v.InForce {
		r = &retention{v.InForce, sync.OnceValue(func() time.Duration {
			settings, err := config.Parse(v.InForce.File, []byte(v.InForce.Text))
			if err != nil {
				return 0 // a leader says what is wrong with it
			}
			return settings.ArchiveKeep
		})}
		s.retention.Store(r)
	}
	return r.keep()
}

// prune brings the ledger up to date, and cuts the archive back from time to time. It waits until the log has been
// replayed, since an earlier state may have another configuration and other live jobs.
func (s *Store) prune(replayed uint64) {
	for s.machine.applied.Load() < replayed && s.sleep(leastPruneInterval) {
	}
	// Freeing old scripts is in no hurry, so a short run, or a clock that is wrong at boot, costs none.
	for pruned, prunedFor := time.Now(), time.Duration(0); s.sleep(leastPruneInterval); {
		_, _ = s.Ledger(s.alive) // a report that needs it tries again, and gives the error
		keep := s.archiveKeep()
		if keep == prunedFor && time.Since(pruned) < min(cmp.Or(keep/10, pruneInterval), pruneInterval) {
			continue
		}
		pruned, prunedFor = time.Now(), keep
		err := s.archive.Prune(s.alive, pruned, func(id int64) bool { return s.View().Live(id) })
		if err != nil && s.alive.Err() == nil {
			s.logger.Warn("cannot prune the archive for now", "err", err)
		}
	}
}

// Salvage gives a stopped controller a new archive, with all that is sound in the old one. It returns the number of jobs
// that it saved, and where the old file now is, unless there was none. The state alone says which ids have been used.
func Salvage(dir string) (jobs int, aside string, err error) {
	stateDir, err := stateIn(dir)
	if err != nil {
		return 0, "", err
	}
	lock, err := lockDir(dir)
	if err != nil {
		return 0, "", err
	}
	defer statefile.Unlock(lock)
	identity, err := readIdentity(stateDir)
	if err != nil {
		return 0, "", err
	}
	p, err := surveyParts(stateDir, identity.manifest)
	if err != nil {
		return 0, "", err
	}
	path := p.archivePath()
	draft := path + ".salvaging"
	if err := os.RemoveAll(draft); err != nil {
		return 0, "", err
	}
	defer os.Remove(draft)
	fresh, err := archive.Open(draft)
	if err != nil {
		return 0, "", err
	}
	defer fresh.Close()
	if jobs, err = fresh.Salvage(path); err != nil {
		return 0, "", err
	}
	if aside, err = replaceKeeping(path, draft); err != nil {
		return 0, "", err
	}
	return jobs, aside, identity.amend(func(m *manifest) { m.Archive, m.Suspect = fresh.Mark(), false })
}

// replaceKeeping puts draft in the place of path, and returns the new name of the file that was there, if any.
func replaceKeeping(path, draft string) (aside string, err error) {
	aside = path + ".damaged-" + time.Now().Format("20060102-150405.000")
	// With a link, no crash leaves path missing.
	if err := os.Link(path, aside); errors.Is(err, fs.ErrNotExist) {
		aside = ""
	} else if err != nil {
		return "", err
	}
	if err := os.Rename(draft, path); err != nil {
		return "", err
	}
	return aside, statefile.SyncDir(filepath.Dir(path))
}
