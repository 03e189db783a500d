package adaptive

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/myxce/xce/sched"
)

// farm is one host under the policy.
type farm struct {
	t      testing.TB
	core   *sched.Core
	lastID int64
}

func newFarm(t testing.TB, slots int, queues ...sched.Queue) *farm {
	f := &farm{t: t, core: sched.New(sched.WithAdaptive(Strategy()))}
	f.round(0, sched.Config{Policy: sched.Adaptive, Queues: queues}, sched.Host{Name: "h", Slots: slots})
	return f
}

// round gives new jobs their ids, and returns the jobs that start.
func (f *farm) round(after time.Duration, changes ...sched.Change) (started []int64) {
	in := sched.Input{Now: f.core.Now() + int64(after), Changes: changes}
	for i, change := range changes {
		if job, isJob := change.(sched.Job); isJob {
			f.lastID++
			job.ID, job.Submitted = f.lastID, in.Now
			changes[i] = job
		}
	}
	out, err := f.core.Round(in)
	if err != nil || len(out.Warnings) > 0 {
		f.t.Fatal(err, out.Warnings)
	}
	for _, d := range out.Decisions {
		if d.Kind == sched.Dispatch {
			started = append(started, d.Job.ID)
		}
	}
	return started
}

func done(id int64) sched.Finish { return sched.Finish{Job: sched.JobRef{ID: id}, Done: true} }

func (f *farm) teach(job sched.Job, ran time.Duration, times int) {
	for range times {
		f.round(0, job)
		f.round(ran, done(f.lastID))
	}
}

func (f *farm) noteOn(job sched.Job) string {
	job.Held = true
	f.round(0, job)
	why, _ := f.core.Explain(sched.JobRef{ID: f.lastID})
	return why.Note
}

var slow, quick = sched.Job{User: "ann"}, sched.Job{User: "bob"}

func TestShortJobsGoFirstUnlessSomethingElseCountsBefore(t *testing.T) {
	for name, test := range map[string]struct {
		slow    sched.Job
		waited  time.Duration
		overdue bool
	}{
		"learnt":         {slow: slow},
		"a day's wait":   {slow: slow, waited: 24 * time.Hour},
		"a week's wait":  {slow: slow, waited: 7 * 24 * time.Hour, overdue: true},
		"own priority":   {slow: sched.Job{User: "ann", Priority: 1}, overdue: true},
		"queue priority": {slow: sched.Job{User: "ann", Queue: "urgent"}, overdue: true},
	} {
		f := newFarm(t, 1, sched.Queue{Name: "normal"}, sched.Queue{Name: "urgent", Priority: 1})
		f.teach(slow, 5*time.Hour, 3)
		f.teach(quick, time.Minute, 3)
		f.round(0, sched.Job{})
		f.round(0, test.slow)
		want := f.lastID + 1
		if test.overdue {
			want = f.lastID
		}
		if got := f.round(test.waited, quick, done(f.lastID-1)); !slices.Equal(got, []int64{want}) {
			t.Errorf("%s: started %v, want %d", name, got, want)
		}
	}
}

func TestAPredictionNeverBreaksAReservation(t *testing.T) {
	f := newFarm(t, 2)
	hopeful := sched.Job{User: "bob", RunLimit: 2 * time.Hour}
	f.teach(hopeful, time.Second, 4)
	f.round(0, sched.Job{RunLimit: 169 * time.Hour}, sched.Job{Slots: 2, RunLimit: time.Hour, Begin: 1})
	if got := f.round(168*time.Hour, hopeful); len(got) > 0 {
		t.Errorf("started %v, whose limit is past the reserved start", got)
	}
}

func TestAFloodOfOneKindLeavesTheOthersRemembered(t *testing.T) {
	f := newFarm(t, 1)
	for _, step := range []struct {
		job  sched.Job
		want string
	}{{slow, "run time is unknown"}, {sched.Job{RunLimit: time.Hour}, "from its run limit alone"}} {
		if got := f.noteOn(step.job); !strings.Contains(got, step.want) {
			t.Errorf("got %q, want %q", got, step.want)
		}
	}
	f.teach(sched.Job{User: "ann", Name: "synth_1"}, 2048*time.Second, 2)
	for i := range 100 {
		f.teach(sched.Job{User: "ann", Name: fmt.Sprint("lint_", i)}, time.Second, 1)
	}
	want := "Strategy adaptive: it is expected to run for about 34 min, from its user's last jobs: 2 of the 6 remembered are like it."
	if got := f.noteOn(sched.Job{User: "ann", Name: "synth_77"}); got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	for slots := range 100 {
		f.teach(sched.Job{User: "ann", RunLimit: time.Duration(slots+1) * time.Hour}, time.Second, 1)
	}
	if state := f.core.StrategyState(); len(state.Memory) != 1 || len(state.Memory[0].Values) != maxHistory {
		t.Errorf("remembers %v", state)
	}
}

func TestOnlyThePolicyBringsTheStrategy(t *testing.T) {
	f := newFarm(t, 1)
	f.teach(slow, time.Hour, 1)
	f.round(0, sched.Config{Policy: sched.Adaptive})
	if len(f.core.StrategyState().Memory) != 1 {
		t.Error("a reload has emptied the memory")
	}
	f.round(0, sched.Config{})
	f.teach(slow, time.Hour, 1)
	if state := f.core.StrategyState(); state.Name != "" || len(state.Memory) > 0 {
		t.Errorf("easy has %v", state)
	}
	for want, core := range map[string]*sched.Core{
		"without WithAdaptive": sched.New(),
		`"mine" takes`:         sched.New(sched.WithAdaptive(Strategy()), sched.WithStrategy(sched.Strategy{Name: "mine"})),
	} {
		out, _ := core.Round(sched.Input{Changes: []sched.Change{sched.Config{Policy: sched.Adaptive}}})
		if !strings.Contains(fmt.Sprint(out.Warnings), want) {
			t.Errorf("warns of %q, want %q", out.Warnings, want)
		}
	}
}

func TestLogarithmsRiseAndComeBack(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		n := rapid.Int64Range(1, 1<<34).Draw(t, "n")
		if back := power(log(n)); log(n+1) < log(n) || back > n || n-back > n/500 || log(n) > 1<<16-1 {
			t.Fatalf("log(%d) is %d, which comes back as %d", n, log(n), back)
		}
	})
}

// BenchmarkRound has 100,000 jobs wait in 1,000 classes, for users whose histories are full.
func BenchmarkRound(b *testing.B) {
	for _, policy := range []sched.Policy{sched.Easy, sched.Adaptive} {
		b.Run(string(policy), func(b *testing.B) {
			f := newFarm(b, 3)
			f.round(0, sched.Config{Policy: policy})
			job := func(i int) sched.Job {
				return sched.Job{User: fmt.Sprint("user", i%50), Slots: 2, RunLimit: time.Duration(1+i/50%20) * time.Hour}
			}
			var jobs []sched.Change
			for i := range 100_000 {
				if i < 2000 {
					f.teach(job(i), time.Minute, 1)
				}
				jobs = append(jobs, job(i))
			}
			running := f.round(0, jobs...)
			for i := 0; b.Loop(); i++ {
				running = f.round(time.Second, job(i), done(running[0]))
			}
		})
	}
}
