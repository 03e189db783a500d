package store

import (
	"bytes"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/myxce/xce/internal/server/state"
	"github.com/myxce/xce/internal/version"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

// parentsOf counts the jobs in the sets that a job's dependency names.
func (f *fixture) parentsOf(ref sched.JobRef) (count int) {
	f.t.Helper()
	for ids := f.get(ref).JobSets(); len(ids) > 0; {
		set, err := f.View().JobSet(ids[0])
		must(f.t, err)
		count, ids = count+len(set.Jobs), slices.Concat(set.Sets, ids[1:])
	}
	return count
}

func TestASetIsKeptAsLongAsAJobThatNamesIt(t *testing.T) {
	const parents = 20
	var ahead atomic.Int64
	f := open(t, Options{Rig: Rig{Now: func() time.Time { return time.Now().Add(time.Duration(ahead.Load())) }}})
	must(t, f.RaiseLevel(t.Context(), version.Second))
	for range parents {
		f.submit(wire.Submission{Name: "prep"})
	}
	waiter := f.submit(wire.Submission{Dependency: "ended(prep)"})
	f.actOnSteps(int(waiter.ID), wire.Kill)
	ahead.Store(int64(30 * time.Minute))
	f.submit(wire.Submission{})
	same(t, "sets in the archive", f.archived()["sets"], 3)
	f.compact()
	var backup bytes.Buffer
	must(t, f.Backup(&backup))
	opts, restored := f.opts, t.TempDir()
	f.stop()
	must(t, Restore(restored, &backup))
	_, _, err := Salvage(opts.Dir)
	must(t, err)

	for _, opts.Dir = range []string{opts.Dir, restored} {
		must(t, Check(t.Context(), opts.Dir))
		f = open(t, opts)
		same(t, "parents of the ended job", f.parentsOf(waiter), parents)
		f.act(waiter, wire.Requeue)
		f.compact()
		f = f.reopen()
		must(t, f.SetConfig(t.Context(), state.Config{Text: "archive_keep: 1d\n"}))
		must(t, f.archive.Prune(t.Context(), time.Now().AddDate(0, 0, 2), f.View().Live))
		same(t, "sets in the archive", f.archived()["sets"], 0)
		same(t, "parents of the job that waits again", f.parentsOf(waiter), parents)
	}
}
