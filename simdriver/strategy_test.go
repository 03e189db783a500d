package simdriver_test

import (
	"errors"
	"reflect"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/myxce/xce/internal/test/replaytest"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/simdriver"
)

// learnt records that job 3 passes job 2, whose user has just had the cluster for a minute.
func learnt(dir string) *replaytest.Run {
	live := replaytest.NewUnder(replaytest.Learner(), dir)
	defer live.Close()
	live.Round(0, sched.Job{Slots: 5})
	live.Round(time.Minute, replaytest.Done(1))
	live.Restart(0)
	live.Round(0, sched.Job{Slots: 5}, sched.Job{Slots: 5, User: "user2"})
	live.Round(time.Minute, replaytest.Done(3))
	live.Round(time.Minute, replaytest.Done(2))
	return live
}

func TestVerifyNamesTheStrategyThatItLacks(t *testing.T) {
	under, plain := learnt(t.TempDir()).Dir, lastLicence(t.TempDir()).Dir
	for _, c := range []struct {
		dir      string
		strategy sched.Strategy
		want     string
	}{
		{under, sched.Strategy{}, `made with strategy "learner", and is verified without a strategy: its accounts match`},
		{under, sched.Strategy{Name: "other"}, `made with strategy "learner", and is verified with strategy "other"`},
		{plain, replaytest.Learner(), `made without a strategy, and is verified with strategy "learner"`},
	} {
		_, err := simdriver.Verify(t.Context(), c.dir, simdriver.Options{Strategy: c.strategy})
		if _, ok := errors.AsType[*simdriver.StrategyError](err); !ok || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %s", err, c.want)
		}
	}
	changed := replaytest.Learner()
	changed.Rank = nil
	_, err := simdriver.Verify(t.Context(), under, simdriver.Options{Strategy: changed})
	if _, ok := errors.AsType[*simdriver.MismatchError](err); !ok {
		t.Errorf("with other functions under the same name: %v", err)
	}
}

func TestVerifyFollowsARestartThatBringsInAStrategy(t *testing.T) {
	live := replaytest.New(t.TempDir())
	live.Round(0, sched.Job{User: "user3"})
	live.Strategy = replaytest.Learner()
	live.Restart(time.Second)
	live.Round(0, sched.Job{User: "user3"})
	live.Close()
	if v, err := simdriver.Verify(t.Context(), live.Dir, simdriver.Options{Strategy: live.Strategy}); err != nil || v.Rounds != 3 {
		t.Errorf("verify: %+v, %v", v, err)
	}
}

func TestAWhatIfRunsUnderTheScenariosStrategy(t *testing.T) {
	dir := learnt(t.TempDir()).Dir
	// The second segment alone has only the checkpoint to tell of job 1.
	for _, path := range []string{dir, dir + "/00000002.xrec"} {
		w := openWorkload(t, path)
		for name, scenario := range map[string]simdriver.Scenario{"3": {Strategy: replaytest.Learner()}, "2": {}} {
			result, err := simdriver.Simulate(t.Context(), w, scenario)
			if err != nil {
				t.Fatal(err)
			}
			jobs := result.Jobs[len(result.Jobs)-2:]
			first := jobs[0]
			if jobs[1].Start < first.Start {
				first = jobs[1]
			}
			warned := strings.Contains(strings.Join(result.Warnings, "\n"), `"learner", and is simulated without`)
			if first.Job.String() != name || warned != (scenario.Strategy.Name == "") {
				t.Errorf("%s: job %s goes first, want %s; warnings %q", path, first.Job, name, result.Warnings)
			}
		}
	}
}

func TestAFullMemoryFitsInARecording(t *testing.T) {
	live := replaytest.NewUnder(sched.Strategy{Name: "hoarder", Ended: func(m *sched.Memory, _ sched.Ending) {
		for i := range int64(200_000) {
			m.Set(strconv.FormatInt(i, 36), i)
		}
	}}, t.TempDir())
	live.Round(0, sched.Job{})
	live.Round(time.Second, replaytest.Done(1))
	live.Restart(0)
	live.Close()
	var last *sched.Core
	followAll(t, live.Dir+"/00000002.xrec", simdriver.Options{Strategy: live.Strategy}, func(_ simdriver.Step, core *sched.Core) { last = core })
	want, got := live.Core.StrategyState(), last.StrategyState()
	if want.Memory[0].Key == "0" || !reflect.DeepEqual(want, got) {
		t.Errorf("replayed %d keys of %d, of which the oldest is %q", len(got.Memory), len(want.Memory), want.Memory[0].Key)
	}
}
