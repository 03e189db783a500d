package store

import (
	"bytes"
	"testing"
	"time"

	"github.com/myxce/xce/internal/proto/pki"
	"github.com/myxce/xce/internal/server/state"
	"github.com/myxce/xce/internal/version"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

// archived counts the keys in each bucket of the archive.
func (f *fixture) archived() map[string]int {
	var exported bytes.Buffer
	must(f.t, f.archive.Export(&exported))
	counts, seen := map[string]int{}, map[[2]string]bool{}
	must(f.t, state.ReadArchive(&exported, func(items []state.ArchiveItem) error {
		for _, item := range items {
			// What is flushed during an export comes twice.
			if key := [2]string{item.Bucket, string(item.Key)}; !seen[key] {
				seen[key] = true
				counts[item.Bucket]++
			}
		}
		return nil
	}))
	return counts
}

func TestArchiveKeepPrunesOnlyWhatHasEnded(t *testing.T) {
	f := openWithHost(t, Options{})
	must(t, f.RaiseLevel(t.Context(), version.Second))
	fill(f)
	again := f.submit(wire.Submission{Name: "again", Array: upTo(2), Project: "its own template"})
	f.act(at(again, 1), wire.Kill)
	f.act(at(again, 2), wire.Kill)
	must(t, f.archive.Flush())
	f.act(at(again, 2), wire.Requeue)
	must(t, f.SetConfig(t.Context(), state.Config{Text: "archive_keep: 1s\n"}))
	eventually(t, "only the elements of live arrays are left", func() bool {
		counts := f.archived()
		return len(counts) == 2 && counts["tasks"] == 3 && counts["gaps"] == 1
	})

	for range 2 {
		same(t, "jobs", f.list(everything), []string{"2[1] DONE", "2[2] RUN", "2[3] PEND", "3 PSUSP", "4 USUSP", "5[1] EXIT", "5[2] PEND"})
		_, err := f.View().Job(sched.JobRef{ID: 1})
		refused(t, err, wire.ErrNotFound)
		mentions(t, err, "archive_keep")
		must(t, f.Modify(t.Context(), ann, 2, func(e *state.Edit) error { e.Spec.Submission.Name += "x"; return nil }))
		f.compact()
		f = f.reopen()
	}
	same(t, "an element of the array that lives again", f.expect(at(again, 1), wire.Exited).ExitMessage, "killed by ann")
}

func TestWithdrawnTokensStayWithdrawn(t *testing.T) {
	authority, err := pki.NewAuthority()
	must(t, err)
	first, second := authority.Token(pki.Host, time.Hour), authority.Token(pki.Controller, time.Hour)
	f := open(t, Options{})
	must(t, f.WithdrawToken(t.Context(), first))
	f.compact()
	f = f.reopen()
	same(t, "withdrawn", []bool{f.IsWithdrawn(first), f.IsWithdrawn(second)}, []bool{true, false})

	must(t, f.WithdrawTokens(t.Context(), time.Unix(0, second.Issued)))
	third := authority.Token(pki.Host, time.Hour)
	f = f.reopen()
	same(t, "withdrawn", []bool{f.IsWithdrawn(second), f.IsWithdrawn(third)}, []bool{true, false})
}
