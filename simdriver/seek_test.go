package simdriver_test

import (
	"errors"
	"io"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/myxce/xce/internal/test/replaytest"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/simdriver"
)

func openReplay(t rapid.TB, path string, opts simdriver.Options) *simdriver.Replay {
	r, err := simdriver.OpenReplay(path, opts)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// stepRound moves one round on, passing any checkpoint.
func stepRound(r *simdriver.Replay) error {
	for {
		if step, err := r.Next(); err != nil || !step.Checkpoint {
			return err
		}
	}
}

func TestAnyWalkLandsWhereAStraightReplayDoes(t *testing.T) {
	forRecordings(t, func(t *rapid.T, live *replaytest.Run) {
		var straight []replaytest.State
		var times []int64
		followAll(t, live.Dir, simdriver.Options{Strategy: live.Strategy}, func(step simdriver.Step, core *sched.Core) {
			if !step.Checkpoint || straight == nil {
				straight, times = append(straight, replaytest.Inspect(core)), append(times, step.Input.Now)
			}
		})
		r := openReplay(t, live.Dir, simdriver.Options{Strategy: live.Strategy})
		defer r.Close()
		at, last := int64(0), int64(len(straight)-1)
		for range 12 {
			var err error
			switch n := rapid.Int64Range(0, last).Draw(t, "n"); rapid.SampledFrom([]string{"step", "back", "round", "time"}).Draw(t, "move") {
			case "step":
				if at == last {
					continue
				}
				at, err = at+1, stepRound(r)
			case "back":
				at = max(at-1-n%3, 0)
				err = r.GotoRound(t.Context(), at)
			case "round":
				at, err = n, r.GotoRound(t.Context(), n)
			case "time":
				for at = n; at < last && times[at+1] == times[n]; {
					at++
				}
				err = r.GotoTime(t.Context(), time.Unix(0, times[n]))
				if err == nil && r.Round() == at {
					// A checkpoint may share the round's time, and holds the same accounts.
					wantSameState(t, at, withoutWhy(straight[at]), replaytest.Accounts(r.Core()))
					err = r.GotoRound(t.Context(), at)
				}
			}
			if err != nil || r.Round() != at {
				t.Fatalf("at round %d with error %v, want round %d", r.Round(), err, at)
			}
			wantSameState(t, at, straight[at], replaytest.Inspect(r.Core()))
		}
	})
}

func withoutWhy(s replaytest.State) replaytest.State {
	s.Why = nil
	return s
}

func TestInspectionChangesNoDecision(t *testing.T) {
	forRecordings(t, func(t *rapid.T, live *replaytest.Run) {
		followAll(t, live.Dir, simdriver.Options{Strategy: live.Strategy}, func(step simdriver.Step, core *sched.Core) {
			if len(step.Divergences)+len(step.Warnings) > 0 {
				t.Fatalf("round %d: %v %q", step.Round, step.Divergences, step.Warnings)
			}
			core.Standing()
			for _, job := range replaytest.Inspect(core).Jobs {
				core.Reason(job.Ref)
			}
		})
	})
}

func TestGoingBackStartsFromANearbyCheckpoint(t *testing.T) {
	live := replaytest.New(t.TempDir())
	for range 100 {
		live.Round(time.Second)
	}
	live.Restart(time.Second)
	for range 50 {
		live.Round(time.Second)
	}
	live.Close()
	replayed := 0
	r := openReplay(t, live.Dir, simdriver.Options{Progress: func(int, int) { replayed++ }})
	defer r.Close()
	for _, move := range []struct{ to, most int }{{151, 51}, {150, 16}, {149, 16}, {102, 2}} {
		replayed = 0
		if err := r.GotoRound(t.Context(), int64(move.to)); err != nil || replayed > move.most {
			t.Errorf("going to round %d replayed %d rounds, want at most %d; error %v", move.to, replayed, move.most, err)
		}
	}
}

func TestARoundThatIsNotRecordedGivesTheLatestBefore(t *testing.T) {
	r := openReplay(t, withGap(t), simdriver.Options{})
	defer r.Close()
	for _, move := range [][2]int64{{3, 1}, {-5, 0}, {2, 1}, {99, 4}} {
		if err := r.GotoRound(t.Context(), move[0]); err != nil || r.Round() != move[1] {
			t.Errorf("going to round %d gives %d, %v; want %d", move[0], r.Round(), err, move[1])
		}
	}
	if _, err := r.Next(); !errors.Is(err, io.EOF) {
		t.Errorf("after the last round: %v", err)
	}
}
