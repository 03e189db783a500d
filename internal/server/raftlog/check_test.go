package raftlog

import (
	"bytes"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/exp/slog"

	"github.com/hashicorp/raft"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, dir string) (*Log, error) {
	return Open(t.Context(), Options{Dir: dir, Logger: slog.New(slog.NewTextHandler(io.Discard, nil))})
}

// twoWrites returns a segment's path, and its content after each of two writes. The log is left as by a kill.
func twoWrites(t *testing.T) (path string, first, both []byte) {
	dir := t.TempDir()
	l, err := open(t, dir)
	must(t, err)
	var contents [][]byte
	for i := range uint64(2) {
		must(t, l.StoreLog(&raft.Log{Index: i + 1, Term: 1, Data: bytes.Repeat([]byte("#"), 4*sectorSize)}))
		paths, err := filepath.Glob(filepath.Join(dir, "*.wal"))
		must(t, err)
		path = paths[0]
		content, err := os.ReadFile(path)
		must(t, err)
		contents = append(contents, content)
	}
	must(t, l.Close())
	must(t, os.Remove(filepath.Join(dir, closedName)))
	return path, contents[0], contents[1]
}

func flipped(data []byte, offset int) []byte {
	data = bytes.Clone(data)
	data[offset] ^= 0x10
	return data
}

func TestEveryDamagedByteInMidLogIsNoticed(t *testing.T) {
	path, middle, whole := twoWrites(t)
	for offset := range middle {
		damaged := flipped(whole, offset)
		if sound := scanSegment(damaged); sound.size > offset || isTorn(damaged, sound.size) {
			t.Fatalf("damage at offset %d passes for a torn write", offset)
		}
	}
	must(t, os.WriteFile(path, flipped(whole, len(middle)-100), privateFile))
	_, err := open(t, filepath.Dir(path))
	for _, part := range []string{path, "damaged at offset", "checksum"} {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got error %v, want one that mentions %q", err, part)
		}
	}
}

func TestTornWriteIsToldFromDamage(t *testing.T) {
	_, before, whole := twoWrites(t)
	for size := len(before) + 1; size < len(whole); size++ {
		if !isTorn(whole[:size], len(before)) {
			t.Fatalf("a write cut short at %d passes for damage", size)
		}
	}
	for at := len(before) / sectorSize * sectorSize; at < len(whole); at += sectorSize {
		holed := bytes.Clone(whole)
		clear(holed[max(at, len(before)):min(at+sectorSize, len(whole))])
		if !isTorn(holed, len(before)) {
			t.Fatalf("a write that lacks the sector at %d passes for damage", at)
		}
	}
	if isTorn(flipped(whole, len(whole)-sectorSize), len(before)) {
		t.Error("a flipped bit passes for a torn write")
	}
}

func FuzzScanSegment(f *testing.F) {
	f.Add(append(make([]byte, segmentHeaderSize), 1, 0, 0, 0, 1, 0, 0, 0, 'x', 0, 0, 0, 0, 0, 0, 0, 3, 0, 0, 0, 0, 0, 0, 0))
	f.Fuzz(func(_ *testing.T, data []byte) { isTorn(data, scanSegment(data).size) })
}
