package accounts

import (
	"context"
	"slices"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/myxce/xce/internal/server/archive"
	"github.com/myxce/xce/internal/server/state"
	"github.com/myxce/xce/internal/version"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

// A countingArchive counts the records that are read from it.
type countingArchive struct {
	*archive.Archive
	reads int
}

func (a *countingArchive) Job(id int64) (*state.EndedJob, error) {
	a.reads++
	return a.Archive.Job(id)
}

func (a *countingArchive) Elements(id int64, indices []int) ([]*state.Element, error) {
	a.reads += len(indices)
	return a.Archive.Elements(id, indices)
}

// pages lists as a client does, with a new listing for each page.
func (f *farm) pages(q state.Query, size int) (jobs []state.Job) {
	for more := true; more; {
		more = false
		for job, err := range f.Jobs(q) {
			must(f.t, err)
			jobs, q.After = append(jobs, job), job.Ref
			more = len(jobs)%size == 0
			if more {
				break
			}
		}
	}
	return jobs
}

func refsOf(jobs []state.Job) (refs []sched.JobRef) {
	for _, job := range jobs {
		refs = append(refs, job.Ref)
	}
	return refs
}

func TestAShortPeriodReadsOnlyItsOwnJobs(t *testing.T) {
	const jobs, wanted = 2000, 10
	f := newFarm(t, t.TempDir(), version.Second)
	counted := &countingArchive{Archive: f.ledger}
	f.State = state.New(counted)
	f.apply(state.Join{Host: "h1"})
	f.apply(state.RaiseLevel{Level: version.Second})
	array := f.submit("ann", wire.Submission{Array: []sched.Range{{First: 1, Last: jobs, Step: 1}}})
	since := f.now.Add(jobs / 2 * time.Hour)
	for i := range jobs {
		f.pass(time.Hour)
		for _, ref := range []sched.JobRef{{ID: array.ID, Index: i + 1}, f.submit("bob", wire.Submission{})} {
			f.dispatch(ref)
			f.finish(ref, state.Report{})
		}
	}
	must(t, f.ledger.CatchUp(t.Context(), f.Freeze))
	must(t, f.ledger.Flush())
	before := since.Add(wanted * time.Hour)
	for name, c := range map[string]struct {
		query state.Query
		want  int
	}{
		"ended":     {state.Query{EndedSince: since, EndedBefore: before}, 2 * wanted},
		"started":   {state.Query{StartedSince: since, StartedBefore: before}, 2 * wanted},
		"submitted": {state.Query{SubmittedSince: since, SubmittedBefore: before, EndedSince: since}, wanted},
		"events":    {state.Query{User: "bob", EndedSince: since, SubmittedBefore: before}, wanted},
		"lately":    {state.Query{User: "bob", EndedSince: f.now}, 1},
	} {
		counted.reads, c.query.Ended = 0, true
		same(t, name+": jobs", len(f.pages(c.query, 7)), c.want)
		if counted.reads > 10*wanted {
			t.Errorf("%s: %d records were read", name, counted.reads)
		}
	}
}

// TestPeriodsListWhatAFilterWould sets the clock back too, and at the first level has the ledger made from histories.
func TestPeriodsListWhatAFilterWould(t *testing.T) {
	rapid.Check(t, func(rt *rapid.T) {
		f := newFarm(rt, t.TempDir(), rapid.SampledFrom([]version.Level{version.First, version.Second}).Draw(rt, "level"))
		times := []time.Time{{}, f.now}
		everything := state.Query{Waiting: true, Active: true, Ended: true}
		for range rapid.IntRange(10, 60).Draw(rt, "steps") {
			f.pass(rapid.SampledFrom([]time.Duration{0, time.Second, time.Minute, 2 * time.Hour, 5 * time.Hour, -3 * time.Hour}).Draw(rt, "pause"))
			times = append(times, f.now)
			f.stir(rt, f.pages(everything, 1000))
		}
		if rapid.Bool().Draw(rt, "caught up") {
			must(rt, f.ledger.CatchUp(context.Background(), f.Freeze))
		}
		all, anyTime := f.pages(everything, 1000), rapid.SampledFrom(times)
		for range 10 {
			q := state.Query{Ended: true, User: rapid.SampledFrom([]string{"", "ann"}).Draw(rt, "user")}
			q.Waiting = rapid.Bool().Draw(rt, "live")
			q.Active = q.Waiting
			for _, bound := range []*time.Time{&q.EndedSince, &q.EndedBefore, &q.SubmittedSince, &q.SubmittedBefore, &q.StartedSince, &q.StartedBefore} {
				if rapid.IntRange(0, 2).Draw(rt, "is bound") == 2 {
					*bound = anyTime.Draw(rt, "bound")
				}
			}
			want := slices.DeleteFunc(slices.Clone(all), func(job state.Job) bool {
				return !q.HasPeriodOf(job) || q.User != "" && q.User != job.User() || !q.Waiting && !job.State.Ended()
			})
			got := f.pages(q, 3)
			if q.IsByStart() {
				got, want = slices.DeleteFunc(got, endsBeforeItStarts), slices.DeleteFunc(want, endsBeforeItStarts)
			}
			if q.IsByStart() && f.FeatureLevel() == version.First {
				got, want = slices.DeleteFunc(got, startsBeforeItsEntry), slices.DeleteFunc(want, startsBeforeItsEntry)
			}
			if q.IsByStart() || !q.EndedSince.IsZero() {
				got, want = slices.DeleteFunc(got, f.endsAfterItsArray), slices.DeleteFunc(want, f.endsAfterItsArray)
			}
			if !slices.Equal(refsOf(got), refsOf(want)) {
				rt.Fatalf("%+v lists %v, want %v", q, refsOf(got), refsOf(want))
			}
		}
	})
}

// endsBeforeItStarts is true of a job that ran while the clock was set back, which a period of dispatch may miss.
func endsBeforeItStarts(job state.Job) bool {
	return job.State.Ended() && job.Ended().Before(job.Started())
}

// startsBeforeItsEntry is true of a job that was dispatched while the cluster's time stood still. A ledger that is made
// from histories has the time of the entry.
func startsBeforeItsEntry(job state.Job) bool {
	for _, event := range slices.Backward(job.Info(true).History) {
		if event.State == wire.Running {
			return event.Time.After(job.Started())
		}
	}
	return false
}

// endsAfterItsArray is true of an element whose array ended after the clock was set back. The index of ends may miss it.
func (f *farm) endsAfterItsArray(job state.Job) bool {
	whole, err := f.ledger.Job(job.Ref.ID)
	must(f.t, err)
	return whole != nil && job.State.Ended() && job.Ended().UnixNano() > whole.Ended
}

// stir submits a job, or moves one of jobs on in its life.
func (f *farm) stir(t *rapid.T, jobs []state.Job) {
	if len(jobs) == 0 || rapid.IntRange(0, 3).Draw(t, "submits") == 0 {
		array := rapid.SampledFrom([][]sched.Range{nil, nil, {{First: 1, Last: 3, Step: 1}}}).Draw(t, "array")
		f.submit(rapid.SampledFrom([]string{"ann", "bob"}).Draw(t, "user"), wire.Submission{Array: array})
		return
	}
	switch job, choice := rapid.SampledFrom(jobs).Draw(t, "job"), rapid.IntRange(0, 7).Draw(t, "choice"); {
	case choice == 7:
		must(t, f.ledger.Flush())
	case choice == 6:
		f.act(sched.JobRef{ID: job.Ref.ID}, wire.Action{Verb: wire.Kill, Force: true})
	case job.State == wire.Pending:
		f.dispatch(job.Ref)
	case job.State == wire.Running:
		f.finish(job.Ref, state.Report{})
	case choice == 5:
		f.revive(job.Ref)
	}
}
