package simdriver_test

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"github.com/myxce/xce/internal/test/replaytest"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/simdriver"
	"github.com/myxce/xce/wire/recording"
)

func decidesNothing(*sched.Pass) {}

// newestFirst gives the last licence to the latest job that wants it.
func newestFirst(p *sched.Pass) {
	for _, job := range slices.Backward(slices.Collect(p.Waiting())) {
		p.Start(job)
	}
}

// followAll visits each step of a recording, with the core that it left.
func followAll(t rapid.TB, path string, opts simdriver.Options, visit func(simdriver.Step, *sched.Core)) {
	r, err := simdriver.OpenReplay(path, opts)
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	for {
		step, err := r.Next()
		if errors.Is(err, io.EOF) {
			return
		} else if err != nil {
			t.Fatal(err)
		}
		visit(step, r.Core())
	}
}

func wantSameState(t rapid.TB, round int64, want, got replaytest.State) {
	t.Helper()
	if reflect.DeepEqual(want, got) { // far quicker than a diff
		return
	}
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); diff != "" {
		t.Fatalf("after round %d (-want +got):\n%s", round, diff)
	}
}

// wantParity checks that following a run shows each of its decisions once, and leaves its accounts after each round.
func wantParity(t rapid.TB, live *replaytest.Run, opts simdriver.Options) {
	rounds, sameStrategy := 0, opts.Strategy.Name == live.Strategy.Name
	followAll(t, live.Dir, opts, func(step simdriver.Step, core *sched.Core) {
		var want, shown []sched.Decision
		if !step.Checkpoint {
			want = live.Outcomes[rounds].Decisions
			wantSameState(t, step.Round, live.Accounts[rounds], replaytest.Accounts(core))
			rounds++
		}
		for _, d := range step.Decisions {
			shown = append(shown, d.Decision)
			if opts.Picker == nil && sameStrategy && d.Source != simdriver.SourceLive {
				t.Fatalf("round %d: the scheduler's own picker did not make %s", step.Round, d)
			}
		}
		if !slices.EqualFunc(want, shown, sched.Decision.Equal) || (len(step.Warnings) > 0) != (step.Restart && !sameStrategy) {
			t.Fatalf("round %d shows %v and warns of %q; want %v", step.Round, shown, step.Warnings, want)
		}
	})
	if rounds != len(live.Outcomes) {
		t.Fatalf("followed %d rounds of %d", rounds, len(live.Outcomes))
	}
}

// forRecordings checks a property of random contended recordings.
func forRecordings(t *testing.T, property func(*rapid.T, *replaytest.Run)) {
	dir := filepath.Join(t.TempDir(), "recording")
	rapid.Check(t, func(t *rapid.T) {
		defer os.RemoveAll(dir)
		property(t, replaytest.Draw(t, dir))
	})
}

func TestFollowReproducesTheLiveRunWhateverThePicker(t *testing.T) {
	pickers := []sched.Picker{nil, decidesNothing, newestFirst}
	forRecordings(t, func(t *rapid.T, live *replaytest.Run) {
		wantParity(t, live, simdriver.Options{
			Picker:   pickers[rapid.IntRange(0, 2).Draw(t, "picker")],
			Strategy: rapid.SampledFrom([]sched.Strategy{live.Strategy, {}, replaytest.Learner()}).Draw(t, "strategy"),
		})
		if v, err := simdriver.Verify(t.Context(), live.Dir, simdriver.Options{Strategy: live.Strategy}); err != nil || v.Rounds != int64(len(live.Outcomes)) {
			t.Fatalf("verify: %+v, %v", v, err)
		}
	})
}

// lastLicence records jobs 2 and 3 competing for the licence that job 1 leaves.
func lastLicence(dir string) *replaytest.Run {
	live, job := replaytest.New(dir), sched.Job{Requirement: "rusage[vcs=1]"}
	defer live.Close()
	live.Round(0, job)
	live.Round(time.Second, job, job)
	live.Round(time.Second, replaytest.Done(2))
	return live
}

func describeSteps(t *testing.T, path string, picker sched.Picker) string {
	var lines []string
	followAll(t, path, simdriver.Options{Picker: picker}, func(step simdriver.Step, _ *sched.Core) {
		for _, d := range step.Decisions {
			lines = append(lines, fmt.Sprint(step.Round, " ", d.Kind, " ", d.Job, " ", d.Source))
		}
		for _, d := range step.Divergences {
			if d.Kind == sched.Dispatch {
				lines = append(lines, fmt.Sprint(step.Round, " (", d.Kind, " ", d.Job, ")"))
			}
		}
	})
	return strings.Join(lines, ", ")
}

func TestAnotherPickerIsFollowedButFailsVerify(t *testing.T) {
	live := lastLicence(t.TempDir())
	for name, c := range map[string]struct {
		picker sched.Picker
		steps  string
		round  int64
		diff   []string
	}{
		"decides nothing": {
			decidesNothing, "1 DISPATCH 1 recorded, 2 DISPATCH 2 recorded, 2 PEND 3 recorded, 3 DISPATCH 3 recorded",
			1, []string{"\n- DISPATCH 1 ", "\n+ PEND 1 ", "\n- digest"},
		},
		"gives the last licence to another job": {
			newestFirst, "1 DISPATCH 1 live, 2 DISPATCH 2 recorded, 2 PEND 3 recorded, 2 (DISPATCH 3), 3 DISPATCH 3 live",
			2, []string{"\n- DISPATCH 2 ", "\n- PEND 3 ", "\n+ DISPATCH 3 ", "\n+ PEND 2 "},
		},
	} {
		t.Run(name, func(t *testing.T) {
			wantParity(t, live, simdriver.Options{Picker: c.picker})
			if got := describeSteps(t, live.Dir, c.picker); got != c.steps {
				t.Errorf("got  %s\nwant %s", got, c.steps)
			}
			_, err := simdriver.Verify(t.Context(), live.Dir, simdriver.Options{Picker: c.picker})
			if mismatch, ok := errors.AsType[*simdriver.MismatchError](err); !ok || mismatch.Round != c.round {
				t.Fatalf("verify: %v", err)
			}
			for _, line := range c.diff {
				if !strings.Contains(err.Error(), line) {
					t.Errorf("%q is missing from:\n%v", line, err)
				}
			}
		})
	}
}

func TestASegmentReplaysAlone(t *testing.T) {
	live := replaytest.Night(t.TempDir())
	segment := filepath.Join(live.Dir, "00000002.xrec")
	if got, want := describeSteps(t, segment, nil), "3 DISPATCH 2 recorded, 3 DISPATCH 3 recorded, 3 PEND 4 recorded, 5 DISPATCH 4 live"; !strings.HasPrefix(got, want) {
		t.Errorf("got  %s\nwant %s...", got, want)
	}
	followAll(t, segment, simdriver.Options{}, func(step simdriver.Step, core *sched.Core) {
		wantSameState(t, step.Round, live.Accounts[step.Round-1], replaytest.Accounts(core))
	})
	if _, err := simdriver.Verify(t.Context(), segment, simdriver.Options{}); err != nil {
		t.Error(err)
	}
}

// withGap returns a recording that lacks rounds 2 and 3, in which job 1 ended and job 2 started.
func withGap(t *testing.T) string {
	live := replaytest.New(t.TempDir())
	live.Round(0, sched.Job{}, sched.Job{Held: true}, sched.Job{})
	live.Restart(time.Second)
	live.Round(time.Second, replaytest.Done(1), sched.Hold{Job: sched.JobRef{ID: 2}, Release: true})
	live.Restart(time.Second)
	live.Close()
	if err := os.Remove(filepath.Join(live.Dir, "00000002.xrec")); err != nil {
		t.Fatal(err)
	}
	return live.Dir
}

func TestAfterAGapOnlyWhatChangedIsShown(t *testing.T) {
	dir := withGap(t)
	if got, want := describeSteps(t, dir, nil), " live, 3 DISPATCH 2 recorded"; !strings.HasSuffix(got, want) {
		t.Errorf("got %s, want ...%s", got, want)
	}
	v, err := simdriver.Verify(t.Context(), dir, simdriver.Options{})
	if err != nil || len(v.Warnings) != 1 || !strings.Contains(v.Warnings[0], "rounds 2 to 3 are missing") {
		t.Errorf("verify: %+v, %v", v, err)
	}
}

func TestAccountsThatDifferAreNoticed(t *testing.T) {
	for name, spoil := range map[string]func(*sched.Checkpoint, *sched.Outcome){
		"checkpoint": func(cp *sched.Checkpoint, _ *sched.Outcome) { cp.Digest++ },
		"round":      func(_ *sched.Checkpoint, out *sched.Outcome) { out.Digest++ },
	} {
		dir, core := t.TempDir(), sched.New()
		w, err := recording.NewWriter(dir, recording.Options{})
		if err != nil {
			t.Fatal(err)
		}
		cp, in := core.Checkpoint(), sched.Input{Changes: []sched.Change{replaytest.Host("h1"), sched.Job{ID: 1, Slots: 1, Queue: "normal"}}}
		out, _ := core.Round(in)
		spoil(&cp, &out)
		w.Checkpoint(cp)
		w.Record(in, out)
		w.Close()

		_, err = simdriver.Verify(t.Context(), dir, simdriver.Options{})
		if mismatch, ok := errors.AsType[*simdriver.MismatchError](err); !ok || mismatch.Checkpoint != (name == "checkpoint") {
			t.Errorf("%s: verify: %v", name, err)
		}
		followAll(t, dir, simdriver.Options{}, func(step simdriver.Step, _ *sched.Core) {
			if warned := len(step.Warnings) > 0; warned != (name == "round" && !step.Checkpoint) {
				t.Errorf("%s: step %d warns of %q", name, step.Round, step.Warnings)
			}
		})
	}
}
