package raftlog

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"hash/crc64"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/hashicorp/raft"
)

// The files in a snapshot's folder.
const (
	metaName = "meta.json"
	dataName = "state.bin"
)

// A Snapshot is zero if there is none.
type Snapshot struct {
	// Name is that of its folder, and holds its Term and Index.
	Name        string
	Term, Index uint64
	// Sum is the checksum of its meta.json, which has that of its data but none of its own.
	Sum uint32
}

// Compare orders snapshots as raft does.
func (s Snapshot) Compare(other Snapshot) int {
	return cmp.Or(cmp.Compare(s.Term, other.Term), cmp.Compare(s.Index, other.Index), cmp.Compare(s.Name, other.Name))
}

// MetaPath returns where its meta.json is.
func (s Snapshot) MetaPath(stateDir string) string {
	return filepath.Join(stateDir, SnapshotsName, s.Name, metaName)
}

// LatestSnapshot changes nothing. raft would pass over a snapshot whose meta.json it cannot read, and believe one that it can.
func LatestSnapshot(stateDir string) (latest Snapshot, err error) {
	folders, err := os.ReadDir(filepath.Join(stateDir, SnapshotsName))
	if errors.Is(err, fs.ErrNotExist) {
		return latest, nil
	}
	for _, folder := range folders {
		s := Snapshot{Name: folder.Name()}
		_, misnamed := fmt.Sscanf(s.Name, "%d-%d-", &s.Term, &s.Index)
		if misnamed == nil && !strings.HasSuffix(s.Name, ".tmp") && s.Compare(latest) > 0 {
			latest = s
		}
	}
	if latest.Name != "" {
		_, latest.Sum, err = latest.readMeta(stateDir)
	}
	return latest, err
}

// readMeta returns the checksums of the data and of meta.json.
func (s Snapshot) readMeta(stateDir string) (dataSum []byte, sum uint32, err error) {
	path := s.MetaPath(stateDir)
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, 0, fmt.Errorf("%w; %s", err, Advice)
	}
	var meta struct {
		raft.SnapshotMeta
		CRC []byte
	}
	err = json.Unmarshal(text, &meta)
	if err != nil || meta.ID != s.Name || meta.Term != s.Term || meta.Index != s.Index || meta.Version != raft.SnapshotVersionMax {
		return nil, 0, fmt.Errorf("%s is damaged: it does not describe its folder; %s", path, Advice)
	}
	return meta.CRC, crc32.Checksum(text, castagnoli), nil
}

// CheckData reads the snapshot's data to its end, of which load may take as much as it likes.
func (s Snapshot) CheckData(stateDir string, load func(io.Reader) error) error {
	want, _, err := s.readMeta(stateDir)
	if err != nil {
		return err
	}
	path := filepath.Join(stateDir, SnapshotsName, s.Name, dataName)
	file, err := os.Open(path)
	if err != nil {
		return fmt.Errorf("%w; %s", err, Advice)
	}
	defer file.Close()
	sum := crc64.New(crc64.MakeTable(crc64.ECMA))
	if err = load(io.TeeReader(file, sum)); err == nil {
		_, err = io.Copy(sum, file)
	}
	if err == nil && !bytes.Equal(sum.Sum(nil), want) {
		err = errors.New("checksum mismatch")
	}
	if err != nil {
		return fmt.Errorf("cannot load snapshot %s: %w; %s", path, err, Advice)
	}
	return nil
}
