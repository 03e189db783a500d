package main

import (
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/myxce/xce/internal/test/replaytest"
	"github.com/myxce/xce/sched"
)

type allJobsFigures struct {
	Jobs, Ran int
	NeverRun  int      `json:"never_run"`
	MeanWait  *float64 `json:"mean_wait_s"`
}

type checkedFigures struct {
	Warnings []string
	Baseline *struct {
		Matches             bool
		Cause               string
		Recorded, Simulated allJobsFigures
	}
}

func TestAWhatIfThatMissesItsRecordingSaysSoEverywhere(t *testing.T) {
	run := replaytest.NewUnder(sched.Strategy{Name: "mine", Rank: func(_ sched.View, job sched.Job) int64 { return -job.ID }}, t.TempDir())
	run.Round(0, sched.Job{Requirement: "rusage[vcs=2]"}, sched.Job{Requirement: "rusage[vcs=2]", User: "user2"})
	run.Round(10*time.Second, replaytest.Done(2))
	run.Round(100*time.Second, replaytest.Done(1))
	run.Close()
	inFolder(t, map[string]string{"c.yaml": "policy: fcfs"})
	const warning = "mean wait was 5.0 s, and is 50.0 s"
	for _, command := range []string{"run", "run --config c.yaml", "compare --config c.yaml --config c.yaml"} {
		args := append(strings.Fields(command), "--report", "r.html", run.Dir)
		stdout, stderr, code := invoke(t, "", args...)
		if code != 0 || !strings.Contains(stderr, warning) || !regexp.MustCompile(`MISSES(?s:.*)Mean wait +5s +50s +\+45s`).MatchString(stdout) {
			t.Errorf("%s: exit %d:\n%s%s", command, code, stdout, stderr)
		}
		if page := readText(t, "r.html"); !strings.Contains(page, warning) || !strings.Contains(page, "RECORDED") {
			t.Errorf("%s: the page lacks the warning or the recorded figures", command)
		}
		got := decodeRun[checkedFigures](t, args...)
		if b := got.Baseline; b.Matches || !strings.Contains(b.Cause, `"mine"`) || *b.Recorded.MeanWait != 5 || *b.Simulated.MeanWait != 50 ||
			!strings.Contains(strings.Join(got.Warnings, "\n"), warning) {
			t.Errorf("%s: %+v with %+v", command, got, b)
		}
	}
}

func TestAChangeThatStrandsJobsNeverLooksBetter(t *testing.T) {
	inFolder(t, map[string]string{"t.swf": threeJobs, "a.yaml": "policy: easy", "b.yaml": `limits: [{users: ["2"], slots: 2}]`})
	args := []string{"compare", "--config", "a.yaml", "--config", "b.yaml", "--report", "r.html", "t.swf"}
	stdout, stderr, _ := invoke(t, "", args...)
	for _, want := range []string{`Never run +0 +2 +\+2`, `Mean wait +1m40s +unbounded +\+unbounded`, `2 +2 to 0 +2m30s +unbounded`, "B strands 2 jobs"} {
		if !regexp.MustCompile(want).MatchString(stdout + stderr) {
			t.Errorf("no %q in:\n%s%s", want, stdout, stderr)
		}
	}
	if page := readText(t, "r.html"); !strings.Contains(page, "<dt>Mean wait</dt><dd>unbounded") || !strings.Contains(page, "B strands 2 jobs") {
		t.Error("the page does not count the stranded jobs")
	}
	requireInPage(t, "r.html", "limit limit1 added (2 slots)", "User 2 (2 jobs stranded)", "B: 2 jobs can never run, of user 2")
	type side struct {
		whatIfFigures
		AllJobs allJobsFigures `json:"all_jobs"`
	}
	got := decodeRun[struct {
		A, B side
		checkedFigures
	}](t, args...)
	if all := got.B.AllJobs; all != (allJobsFigures{Jobs: 3, Ran: 1, NeverRun: 2}) || *got.A.AllJobs.MeanWait != 100 || got.B.Jobs != 1 ||
		got.Baseline != nil || len(got.Warnings) != 1 {
		t.Errorf("got %+v", got)
	}
}
