package raftlog

import (
	"errors"
	"io"
	"io/fs"
	"testing"

	"github.com/hashicorp/raft"
	"golang.org/x/exp/slog"

	"github.com/myxce/xce/internal/statefile"
)

// countingDisk counts the syncs of its files.
type countingDisk struct {
	statefile.Disk
	syncs int
}

type countingFile struct {
	statefile.File
	disk *countingDisk
}

func (d *countingDisk) Open(path string, flags int, mode fs.FileMode) (statefile.File, error) {
	file, err := d.Disk.Open(path, flags, mode)
	return countingFile{file, d}, err
}

func (f countingFile) Sync() error {
	f.disk.syncs++
	return f.File.Sync()
}

func TestOpenSyncsWhatItFinds(t *testing.T) {
	opts := Options{Dir: t.TempDir(), Logger: slog.New(slog.NewTextHandler(io.Discard, nil))}
	l, err := Open(t.Context(), opts)
	if err != nil {
		t.Fatal(err)
	}
	if err := errors.Join(l.StoreLog(&raft.Log{Index: 1, Term: 1}), l.Close()); err != nil {
		t.Fatal(err)
	}
	disk := &countingDisk{Disk: statefile.OrReal(nil)}
	opts.Disk = disk
	if l, err = Open(t.Context(), opts); err != nil {
		t.Fatal(err)
	}
	defer l.Close()
	if disk.syncs == 0 {
		t.Error("the log trusts a segment that it has not synced")
	}
}
