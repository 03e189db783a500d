package store

import (
	"fmt"
	"io"
	"testing"

	"github.com/hashicorp/raft"
	"golang.org/x/exp/slog"

	"github.com/myxce/xce/internal/server/raftlog"
)

func TestASnapshotFromTheLeaderSparesTheEntriesThatFollowIt(t *testing.T) {
	for snapshotTerm, wantLast := range map[uint64]uint64{1: 3, 2: 0} {
		log, err := raftlog.Open(t.Context(), raftlog.Options{Dir: t.TempDir(), Logger: slog.New(slog.NewTextHandler(io.Discard, nil))})
		must(t, err)
		must(t, log.StoreLogs([]*raft.Log{{Index: 1, Term: 1}, {Index: 2, Term: 1}, {Index: 3, Term: 1}}))
		snapshots := raft.NewInmemSnapshotStore()
		sink, err := snapshots.Create(raft.SnapshotVersionMax, 2, snapshotTerm, raft.Configuration{}, 0, nil)
		must(t, err)
		must(t, sink.Close())
		keeper := suffixKeeper{timedLog{Log: log}, snapshots}
		must(t, keeper.DeleteRange(1, 3))
		var entry raft.Log
		must(t, keeper.GetLog(2, &entry))
		same(t, "the term of the snapshot's last entry", entry.Term, snapshotTerm)
		last, err := log.LastIndex()
		must(t, err)
		same(t, fmt.Sprint("the last entry after a snapshot of term ", snapshotTerm), last, wantLast)
		must(t, log.Close())
	}
}
