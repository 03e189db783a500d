package store

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/myxce/xce/internal/server/state"
	"github.com/myxce/xce/internal/version"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

// stepOf is one of a run of jobs that differ in a variable, their directories, command and name.
func stepOf(n int) wire.Submission {
	dir := fmt.Sprint("/work/step", n)
	sub := wire.Submission{Name: fmt.Sprint("step", n), Command: fmt.Sprint("run ", n), Dir: dir, SubmitDir: []string{dir, "", "/home"}[n%3]}
	sub.Stdin, sub.Description = dir+"/in", fmt.Sprint("step ", n)
	sub.Env = slices.Insert([]string{"PATH=" + strings.Repeat("/bin", 500), "HOME=/home", "PAD=" + strings.Repeat("x", 2000)}, n%4, "PWD="+dir)
	return sub
}

func (f *fixture) expectSteps(steps int) {
	f.t.Helper()
	for n := 1; n <= steps; n++ {
		job := f.get(sched.JobRef{ID: int64(n)})
		got := job.Spec().Submission
		got.Env = job.Env()
		same(f.t, "submission", got, specOf("ann", stepOf(n)).Submission)
	}
}

func (f *fixture) actOnSteps(steps int, verb wire.Verb) {
	f.t.Helper()
	for n := 1; n <= steps; n++ {
		f.act(sched.JobRef{ID: int64(n)}, verb)
	}
}

func TestSimilarJobsShareTheirBlobsAndKeepWhatDiffers(t *testing.T) {
	const steps = 8
	f := open(t, Options{})
	must(t, f.RaiseLevel(t.Context(), version.Second))
	for n := 1; n <= steps; n++ {
		f.submit(stepOf(n))
	}
	must(t, f.Modify(t.Context(), ann, 3, func(*state.Edit) error { return nil }))
	f.compact()
	f = f.reopen()
	f.expectSteps(steps)
	same(t, "blobs", f.View().Size().Blobs, 2)

	f.actOnSteps(steps, wire.Kill)
	f.compact()
	var backup bytes.Buffer
	must(t, f.Backup(&backup))
	if backup.Len() > 1500*steps+5000 {
		t.Errorf("the backup has %d bytes", backup.Len())
	}
	f.stop()
	restored := t.TempDir()
	must(t, Restore(restored, &backup))
	_, _, err := Salvage(f.opts.Dir)
	must(t, err)
	for _, dir := range []string{f.opts.Dir, restored} {
		must(t, Check(t.Context(), dir))
		f = open(t, Options{Dir: dir})
		must(t, f.archive.Prune(t.Context(), time.Now().AddDate(0, 0, 6), f.View().Live))
		f.actOnSteps(steps, wire.Requeue)
		f.reopen().expectSteps(steps)
	}
}

func TestJobsThatNeverMeetShareAnEnvironment(t *testing.T) {
	f := open(t, Options{})
	must(t, f.RaiseLevel(t.Context(), version.Second))
	for n := 1; n <= 4; n++ {
		f.act(f.submit(stepOf(n)), wire.Kill)
	}
	f.compact()
	f.expectSteps(4)
	same(t, "blobs", f.archived()["blobs"], 2)
}

func TestAJobWhosePatchIsFreedNeverGetsTheBase(t *testing.T) {
	f := open(t, Options{})
	must(t, f.RaiseLevel(t.Context(), version.Second))
	base, patched := f.submit(stepOf(1)), f.submit(stepOf(2))
	f.act(patched, wire.Kill)
	must(t, f.archive.Prune(t.Context(), time.Now().AddDate(0, 0, 8), f.View().Live))
	f.act(base, wire.Kill)
	f.compact()
	for range 2 {
		same(t, "patches", f.archived()["patches"], 0)
		same(t, "environment", f.get(patched).Env(), nil)
		refused(t, f.Act(t.Context(), ann, patched, wire.Action{Verb: wire.Requeue}, nil), wire.ErrState)
		f.expectSteps(1)
		f.stop()
		_, _, err := Salvage(f.opts.Dir)
		must(t, err)
		f = open(t, f.opts)
		// A salvage may find the patch in a page that is no longer used.
		ended := f.get(patched).Ended()
		must(t, f.archive.Prune(t.Context(), ended.Add(7*24*time.Hour+1), f.View().Live))
	}
}

func TestTheFirstLevelStoresEachEnvironmentWhole(t *testing.T) {
	f := open(t, Options{})
	f.submit(stepOf(1))
	f.submit(stepOf(2))
	same(t, "blobs", f.View().Size().Blobs, 4)
	must(t, f.RaiseLevel(t.Context(), version.Second))
	f.submit(stepOf(3))
	f.reopen().expectSteps(3)
}
