package simdriver_test

import (
	"strings"
	"testing"
	"time"

	"github.com/myxce/xce/resmgr"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/simdriver"
)

// withReportedPool has no amount if it is given 0.
func withReportedPool(amount int64) func(sched.Config) sched.Config {
	return func(c sched.Config) sched.Config {
		c = withLicences(amount)(c)
		c.Resources[0].Dynamic = true
		if amount == 0 {
			c.Pools[0].Values[0].Value = resmgr.Value{}
		}
		return c
	}
}

// licenceServer has three seats, of which an outsider holds two until second 30. It is down from second 19 to 25.
type licenceServer struct {
	amount   int64
	itemized bool
}

// record runs four jobs of 10 s, whose reservations lapse after 2 s.
func (l licenceServer) record(t *testing.T) *simdriver.Workload {
	run := newScriptedRun(t, t.TempDir(), withReportedPool(l.amount)(sched.Config{}), sched.Host{Name: "h1", Slots: 8}).record(1)
	for second := 2; second <= 45; second++ {
		var changes []sched.Change
		report := sched.PoolReport{Pool: "vcs", Resource: "vcs", Free: resmgr.One, CheckoutTime: time.Second}
		if second >= 30 {
			report.Free = 3 * resmgr.One
		}
		for job := range run.core.Jobs() {
			switch {
			case job.State != "RUN":
			case job.Started == int64(second-10)*int64(time.Second):
				changes = append(changes, run.done(job.Ref.ID))
			default:
				report.Free -= resmgr.One
				if l.itemized {
					report.Checkouts = append(report.Checkouts, sched.Checkout{Job: job.Ref, Amount: resmgr.One})
				}
			}
		}
		if l.itemized {
			report.Total = resmgr.Int(3)
		}
		if 19 <= second && second < 25 {
			report = sched.PoolReport{Pool: "vcs", Resource: "vcs", Fault: "down"}
		}
		for id := int64(1); second == 10 && id <= 4; id++ {
			changes = append(changes, sched.Job{ID: id, Requirement: "rusage[vcs=1:duration=2s]"})
		}
		run.at(second, append(changes, report)...)
	}
	return run.workload()
}

func TestAWhatIfKeepsOutsideUseAndOutages(t *testing.T) {
	for name, server := range map[string]licenceServer{
		"a count and an amount": {amount: 3}, "a count alone": {}, "the server's total": {itemized: true},
	} {
		t.Run(name, func(t *testing.T) {
			w := server.record(t)
			b := baselineOf(t, w, simdriver.Scenario{})
			asRecorded := map[string]string{"1": "10-20", "2": "25-35", "3": "30-40", "4": "30-40"}
			wantFates(t, b.Result, asRecorded)
			if b.Recorded != b.Simulated || len(b.Result.Warnings)+len(w.Warnings()) > 0 {
				t.Errorf("baseline: %+v, with %q and %q", b, b.Result.Warnings, w.Warnings())
			}
			wantFates(t, simulate(t, w, simdriver.Scenario{EditConfig: withReportedPool(0)}), asRecorded)

			// One more licence is one more for us, whether the server is still asked or not.
			for _, edit := range []func(sched.Config) sched.Config{withReportedPool(4), withLicences(4)} {
				result, err := simdriver.Simulate(t.Context(), w, simdriver.Scenario{EditConfig: edit})
				if err != nil {
					t.Fatal(err)
				}
				wantFates(t, result, map[string]string{"1": "10-20", "2": "10-20", "3": "25-35", "4": "25-35"})
				if warned := len(result.Warnings) > 0; warned != (server == licenceServer{}) {
					t.Errorf("warnings: %q", result.Warnings)
				}
			}
		})
	}
}

func TestAWhatIfSaysWhatItDoesNotKnowOfAPool(t *testing.T) {
	renamed := func(c sched.Config) sched.Config {
		c = withReportedPool(3)(c)
		c.Pools[0].Name = "other"
		return c
	}
	for _, test := range []struct {
		workload *simdriver.Workload
		edit     func(sched.Config) sched.Config
		want     string
	}{
		{licenceServer{amount: 3}.record(t), renamed, "outside use is left out"},
		{licenceServer{amount: 2, itemized: true}.record(t), withReportedPool(3), "not the server's total of 3"},
		{oneLicence(t).workload(), withReportedPool(0), "keeps its amount of 1"},
		{traceOf(1, traceJob(1, 0, time.Second, 1)), withReportedPool(0), "give it an amount"},
	} {
		result, err := simdriver.Simulate(t.Context(), test.workload, simdriver.Scenario{EditConfig: test.edit})
		if err != nil || len(result.Warnings) != 1 || !strings.Contains(result.Warnings[0], test.want) {
			t.Errorf("got %q (%v), want %q", result.Warnings, err, test.want)
		}
	}
}

func TestFreeCountsThatWereCountedTwiceAreNamedAsTheCause(t *testing.T) {
	free := func(n int64) sched.Load {
		return sched.Load{Pool: "vcs", Values: []resmgr.NameValue{{Name: "vcs", Value: resmgr.Int(n)}}}
	}
	run := newScriptedRun(t, t.TempDir(), withReportedPool(2)(sched.Config{}), sched.Host{Name: "h1", Slots: 4}, free(2)).record(1)
	run.at(10, licensedJob(1))
	run.at(11, free(1))
	run.at(12, licensedJob(2))
	run.at(30, run.done(1), free(2))
	run.at(40, run.done(2))
	w := run.workload()
	b := baselineOf(t, w, simdriver.Scenario{})
	if !strings.Contains(b.Cause, "resource(vcs), which the recorded scheduler counted by older rules") || len(w.Warnings()) != 1 {
		t.Errorf("got %q and %q", b.Warning, w.Warnings())
	}
}
