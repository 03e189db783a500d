package preview

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/myxce/xce/internal/config"
	"github.com/myxce/xce/internal/test/replaytest"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/simdriver"
	"github.com/myxce/xce/wire"
)

func withLicences(t *testing.T, n int, more string) *config.Config {
	const text = "resources: [{name: vcs, type: number, consumable: true, pools: [{hosts: all, amount: %d}]}]\nhosts: [{match: default, slots: 4}]\n"
	c, err := config.Parse("xce.yaml", fmt.Appendf(nil, text+more, n))
	if err != nil {
		t.Fatal(err)
	}
	return c
}

// twoDays records a job, and two days later one of ann's and one of bob's that each need both licences.
func twoDays(t *testing.T, strategy sched.Strategy) Request {
	run := replaytest.NewUnder(strategy, t.TempDir())
	run.Round(0, sched.Job{User: "early"})
	run.Round(time.Minute, replaytest.Done(1))
	run.Round(48*time.Hour, sched.Job{User: "ann", Requirement: "rusage[vcs=2]"}, sched.Job{User: "bob", Requirement: "rusage[vcs=2]"})
	first, second := replaytest.Done(2), replaytest.Done(3)
	if strategy.Rank != nil {
		first, second = second, first
	}
	run.Round(time.Minute, first)
	run.Round(time.Hour, second)
	run.Close()
	return Request{Recording: run.Dir, Now: time.Unix(0, run.Core.Now()), Strategy: strategy, Before: withLicences(t, 2, ""), After: withLicences(t, 2, "")}
}

func TestWhoGainsOnTheLastDay(t *testing.T) {
	r := twoDays(t, sched.Strategy{})
	r.After = withLicences(t, 4, "simulation: {remove_hosts: [h1, h2]}") // A reload ignores that key.
	was, is := wire.Waits{Jobs: 2, Ran: 2, Mean: 30 * time.Second, P95: time.Minute}, wire.Waits{Jobs: 2, Ran: 2}
	want := wire.ReloadPreview{
		File: "xce.yaml", From: r.Now.Add(-24 * time.Hour), To: r.Now,
		Baseline: wire.WaitChange{Before: was, After: was}, Overall: wire.WaitChange{Before: was, After: is},
		Queues: []wire.WaitChange{{Name: "normal", Before: was, After: is}},
		Users:  []wire.WaitChange{{Name: "bob", Before: wire.Waits{Jobs: 1, Ran: 1, Mean: time.Minute, P95: time.Minute}, After: wire.Waits{Jobs: 1, Ran: 1}}},
	}
	if diff := cmp.Diff(want, Run(t.Context(), r)); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestWhatTheFileLeavesOutIsGone(t *testing.T) {
	r := twoDays(t, sched.Strategy{})
	r.After = config.Default()
	got := Run(t.Context(), r)
	if after := got.Overall.After; after.NeverRun != 2 || after.Mean != simdriver.Unbounded || len(got.Stranded) != 2 || !strings.Contains(got.Stranded[0], "vcs") {
		t.Errorf("got %+v, want both jobs stranded", got)
	}
}

func TestTheStrategyIsSimulatedTooAndAMissIsTold(t *testing.T) {
	r := twoDays(t, sched.Strategy{Name: "last first", Rank: func(_ sched.View, job sched.Job) int64 { return -job.ID }})
	if got := Run(t.Context(), r); len(got.Warnings) > 0 || got.Skipped != "" || len(got.Users) > 0 {
		t.Errorf("with the strategy: %+v", got)
	}
	r.Strategy, r.Now = sched.Strategy{}, replaytest.Start
	if got := Run(t.Context(), r); !strings.Contains(strings.Join(got.Warnings, "\n"), "misses the recorded run") {
		t.Errorf("without it: %+v", got)
	}
}

func TestItSaysWhyNothingWasSimulated(t *testing.T) {
	good := twoDays(t, sched.Strategy{})
	missing, empty, quiet, crashing := good, good, good, good
	missing.Recording, empty.Recording = filepath.Join(t.TempDir(), "none"), t.TempDir()
	quiet.Now = good.Now.Add(25 * time.Hour)
	crashing.Strategy.Filter = func(sched.Job, sched.Host) bool { panic("oops") }
	late, cancel := context.WithTimeout(t.Context(), 0)
	defer cancel()
	for _, test := range []struct{ got, want string }{
		{Run(t.Context(), missing).Skipped, "no recording"},
		{Run(t.Context(), empty).Skipped, "no recording"},
		{Run(t.Context(), quiet).Skipped, "no jobs from the last day"},
		{Run(t.Context(), crashing).Skipped, "oops"},
		{Run(late, good).Skipped, "takes over 2 minutes"},
	} {
		if !strings.Contains(test.got, test.want) {
			t.Errorf("got %q, want %q", test.got, test.want)
		}
	}
}
