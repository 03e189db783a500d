package store

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/myxce/xce/internal/server/archive"
	"github.com/myxce/xce/internal/server/raftlog"
	"github.com/myxce/xce/internal/server/state"
	"github.com/myxce/xce/internal/statefile"
)

// parts are those of a state directory, as they were found before anything was changed.
type parts struct {
	dir      string
	manifest manifest
	log      raftlog.Survey
	snapshot raftlog.Snapshot
}

// surveyParts checks that the log and the snapshot hold every entry between them, and all that the manifest asks for.
func surveyParts(stateDir string, m manifest) (p parts, err error) {
	p = parts{dir: stateDir, manifest: m}
	logDir, snapshotsDir := filepath.Join(stateDir, logName), filepath.Join(stateDir, raftlog.SnapshotsName)
	if p.log, err = raftlog.Check(logDir); err != nil {
		return p, err
	}
	if p.snapshot, err = raftlog.LatestSnapshot(stateDir); err != nil {
		return p, err
	}
	switch reached := max(p.log.Last, p.snapshot.Index); {
	case !p.log.Exists && p.needsLog():
		err = fmt.Errorf("the log in %s is missing", logDir)
	case p.log.First > p.snapshot.Index+1:
		err = fmt.Errorf("the log starts at entry %d, and %s has no readable snapshot of those before", p.log.First, snapshotsDir)
	case p.snapshot.Compare(m.Snapshot) < 0:
		err = fmt.Errorf("%s has no readable snapshot as late as %s", snapshotsDir, m.Snapshot.Name)
	case p.snapshot.Name == m.Snapshot.Name && p.snapshot != m.Snapshot:
		err = fmt.Errorf("%s is damaged: checksum mismatch", p.snapshot.MetaPath(stateDir))
	case reached < m.Applied:
		err = fmt.Errorf("the log in %s ends at entry %d, but had reached entry %d", logDir, reached, m.Applied)
	default:
		return p, nil
	}
	return p, fmt.Errorf("%w; %s", err, raftlog.Advice)
}

// needsLog is false only before the first start. A restore leaves a snapshot of one entry until then.
func (p parts) needsLog() bool {
	_, noArchive := os.Stat(p.archivePath())
	return p.manifest.HasLog || p.snapshot.Index > 1 || p.snapshot.Index == 0 && noArchive == nil
}

func (p parts) archivePath() string { return filepath.Join(p.dir, archiveName) }

// lacksArchive reports whether the archive is missing or empty. That is an error unless the log can fill it again.
func (p parts) lacksArchive() (bool, error) {
	info, err := os.Stat(p.archivePath())
	switch {
	case err != nil && !errors.Is(err, fs.ErrNotExist):
		return false, err
	case err == nil && info.Size() > 0:
		return false, nil
	case p.snapshot.Index > 0:
		return true, fmt.Errorf("archive %s is missing or empty; %s", p.archivePath(), archive.Advice)
	}
	return true, nil
}

// matchArchive checks that the archive has the jobs that ended before the snapshot.
func (p parts) matchArchive(a *archive.Archive) error {
	if p.snapshot.Index > 0 && !a.Mark().Covers(p.manifest.Archive) {
		return fmt.Errorf("archive %s is older than the snapshot, or is another controller's; %s", p.archivePath(), archive.Advice)
	}
	return nil
}

// Check reads all the state of a stopped controller, and changes nothing. It reports what would keep Open from succeeding.
func Check(ctx context.Context, dir string) error {
	stateDir, err := stateIn(dir)
	if err != nil {
		return err
	}
	lock, err := shareDir(dir)
	if err != nil {
		return err
	}
	if lock != nil {
		defer statefile.Unlock(lock)
	}
	identity, err := readIdentity(stateDir)
	if err != nil {
		return fmt.Errorf("cannot read the controller's identity: %w", err)
	}
	p, err := surveyParts(stateDir, identity.manifest)
	return errors.Join(err, p.checkSnapshot(), p.checkArchive(ctx))
}

func (p parts) checkSnapshot() error {
	if p.snapshot.Sum == 0 {
		return nil // there is none, or its fault has been reported
	}
	return p.snapshot.CheckData(p.dir, func(r io.Reader) error {
		_, err := state.Read(bufio.NewReader(r), nil)
		return err
	})
}

func (p parts) checkArchive(ctx context.Context) error {
	if lacks, err := p.lacksArchive(); lacks || err != nil {
		return err
	}
	a, err := archive.Inspect(p.archivePath())
	if err != nil {
		return err
	}
	defer a.Close()
	if err := <-a.Verify(ctx); err != nil {
		return err
	}
	return p.matchArchive(a)
}
