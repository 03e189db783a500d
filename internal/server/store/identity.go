package store

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"

	"github.com/myxce/xce/internal/server/boltfile"
	"github.com/myxce/xce/internal/server/raftlog"
	"github.com/myxce/xce/internal/server/state"
	"github.com/myxce/xce/internal/statefile"
	"github.com/myxce/xce/internal/version"
)

// The first release reads only these lines. The manifest follows as JSON, and then a checksum of it all.
const (
	identityFormat = "XCE state, format version %d\ncontroller %s\n"
	checksumFormat = "\nchecksum %08x\n"
)

// identity is the file that names the controller, keeps a release which is too old out of the directory,
// and vouches for the other parts of the state. Goroutines may share it.
type identity struct {
	path, id string

	mu sync.Mutex
	identityContent
}

type identityContent struct {
	format   int
	manifest manifest
}

// A manifest is the least that the rest of the directory must hold. Each part is written before the manifest
// names it, so a crash, or a spell under a release that keeps no manifest, leaves one that only asks for less.
type manifest struct {
	// HasLog is false in a directory that is new, or that only the first release has used.
	HasLog bool
	// Applied is an entry that the log or the snapshot must reach.
	Applied  uint64
	Snapshot raftlog.Snapshot
	// Archive is a moment at which the archive had all the jobs that ended before Snapshot.
	Archive boltfile.Mark
	// Suspect means that a check in the background has found the archive damaged.
	Suspect bool
}

// loadIdentity checks the format of a state directory, or makes a new one.
func loadIdentity(stateDir string) (*identity, error) {
	i, err := readIdentity(stateDir)
	if errors.Is(err, fs.ErrNotExist) {
		return newIdentity(stateDir)
	} else if err != nil {
		return nil, err
	}
	return i, os.Chmod(stateDir, privateDir)
}

func readIdentity(stateDir string) (*identity, error) {
	i := &identity{path: filepath.Join(stateDir, identityName)}
	text, err := os.ReadFile(i.path)
	if err != nil {
		return nil, err
	}
	_, malformed := fmt.Sscanf(string(text), identityFormat, &i.format, &i.id)
	if err := state.CheckVersion(i.format); err != nil {
		return nil, fmt.Errorf("%s: %w", i.path, err)
	}
	rest, isSound := bytes.CutPrefix(text, fmt.Appendf(nil, identityFormat, i.format, i.id))
	if isSound && len(rest) > 0 {
		line, _, _ := bytes.Cut(rest, []byte("\n"))
		isSound = bytes.Equal(text, withChecksum(text[:len(text)-len(rest)+len(line)])) && json.Unmarshal(line, &i.manifest) == nil
	}
	if malformed != nil || !isSound {
		return nil, fmt.Errorf("%s is damaged; %s", i.path, raftlog.Advice)
	}
	return i, nil
}

func withChecksum(text []byte) []byte {
	return fmt.Appendf(bytes.Clone(text), checksumFormat, crc32.ChecksumIEEE(text))
}

func newIdentity(stateDir string) (*identity, error) {
	i := &identity{path: filepath.Join(stateDir, identityName), id: strings.ToLower(rand.Text()[:12])}
	for _, name := range []string{logName, archiveName, raftlog.SnapshotsName} {
		if _, err := os.Stat(filepath.Join(stateDir, name)); err == nil {
			return nil, fmt.Errorf("%s is missing; %s", i.path, raftlog.Advice)
		}
	}
	if err := os.MkdirAll(stateDir, privateDir); err != nil {
		return nil, err
	}
	if err := i.raise(version.First); err != nil {
		return nil, err
	}
	return i, statefile.SyncDir(filepath.Dir(stateDir))
}

// raise brings the file's format version up to a feature level.
func (i *identity) raise(level version.Level) error {
	return i.update(func(c *identityContent) { c.format = max(c.format, int(level)) })
}

// amend changes the manifest.
func (i *identity) amend(change func(*manifest)) error {
	return i.update(func(c *identityContent) { change(&c.manifest) })
}

func (i *identity) update(change func(*identityContent)) error {
	i.mu.Lock()
	defer i.mu.Unlock()
	next := i.identityContent
	change(&next)
	if next == i.identityContent {
		return nil
	}
	line, err := json.Marshal(next.manifest)
	if err == nil {
		err = statefile.Write(i.path, withChecksum(append(fmt.Appendf(nil, identityFormat, next.format, i.id), line...)))
	}
	if err == nil {
		i.identityContent = next
	}
	return err
}

// vouch names the latest snapshot in the manifest, with an archive that has all that ended before it.
func (i *identity) vouch(archive boltfile.Mark) error {
	latest, err := raftlog.LatestSnapshot(filepath.Dir(i.path))
	if err != nil {
		return err
	}
	return i.amend(func(m *manifest) {
		if m.Snapshot != latest || m.Archive.ID != archive.ID {
			m.Snapshot, m.Archive = latest, archive
		}
		m.HasLog = true
	})
}
