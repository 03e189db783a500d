package recording_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire/recording"
)

func TestFewLargeChangesAreCutIntoRecords(t *testing.T) {
	large := slices.Repeat([]sched.Change{sched.Job{ID: 1, Dependency: strings.Repeat("1&", 1<<19)}}, 70)
	dir := t.TempDir()
	w := must(recording.NewWriter(dir, recording.Options{}))
	w.Checkpoint(sched.Checkpoint{Changes: slices.Values(large)})
	w.Record(sched.Input{Now: epoch, Changes: large}, sched.Outcome{Digest: 7})
	check(w.Close())

	entries := must(readAll(dir))
	if got := outline(entries); got != "start@0 1" {
		t.Fatalf("read %q", got)
	}
	kept, r := slices.Collect(entries[0].(*recording.Checkpoint).Changes), entries[1].(*recording.Round)
	if len(kept) != len(large) || len(r.Input.Changes) != len(large) || r.Outcome.Digest != 7 {
		t.Errorf("the checkpoint has %d changes, and the round %d with digest %d", len(kept), len(r.Input.Changes), r.Outcome.Digest)
	}
}
