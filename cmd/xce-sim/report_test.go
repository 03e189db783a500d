package main

import (
	"fmt"
	"html"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/myxce/xce/internal/test/replaytest"
	"github.com/myxce/xce/resmgr"
	"github.com/myxce/xce/sched"
)

const markup = `</script><script>alert(1)</script><img src=x>`

type causeFigures struct {
	Name   string
	Waited float64 `json:"waited_s"`
	Behind float64 `json:"behind_s"`
	Share  float64
}

// reportFigures are those of run --json --report.
type reportFigures struct {
	Utilisation float64
	AllJobs     struct {
		Jobs, Ran int
		MeanWait  float64 `json:"mean_wait_s"`
		P95Wait   float64 `json:"p95_wait_s"`
		MaxWait   float64 `json:"max_wait_s"`
	} `json:"all_jobs"`
	Report struct {
		Causes  []causeFigures
		Longest []struct {
			Job    int
			User   string
			Wait   float64 `json:"wait_s"`
			Causes []causeFigures
		} `json:"longest_waits"`
		Peak   int     `json:"peak_waiting"`
		OfOpen float64 `json:"utilisation_of_open"`
	}
}

func describeCauses(causes []causeFigures) string {
	var parts []string
	for _, c := range causes {
		parts = append(parts, fmt.Sprintf("%s %.0f/%.0f", c.Name, c.Behind, c.Waited))
	}
	return strings.Join(parts, ", ")
}

func example(t *testing.T, path string) string {
	t.Helper()
	path, err := filepath.Abs(filepath.Join("../../examples", path))
	if err != nil {
		t.Fatal(err)
	}
	return path
}

func requireInPage(t *testing.T, path string, wants ...string) {
	t.Helper()
	page := readText(t, path)
	for _, want := range wants {
		if !strings.Contains(page, want) {
			t.Errorf("%s lacks %q", path, want)
		}
	}
}

func TestShortagesThatOverlapShowAsSuch(t *testing.T) {
	incident := example(t, "incident/recording")
	inFolder(t, nil)
	const want = "slots and resource(vcs) 0/42, slots 0/11"
	run := decodeRun[reportFigures](t, "run", "--report", "run.html", incident)
	advice := decodeRun[struct {
		Today struct{ Causes []causeFigures }
	}](t, "advise", "--report", "advise.html", incident)
	for _, causes := range [][]causeFigures{run.Report.Causes, run.Report.Longest[0].Causes, advice.Today.Causes} {
		if got := describeCauses(causes); got != want {
			t.Errorf("the causes are %s, want %s", got, want)
		}
	}
	invoke(t, "", "replay", "--report", "replay.html", incident)
	for _, page := range []string{"run.html", "advise.html", "replay.html"} {
		// The host that was closed counts in one figure of utilisation, and not in the other.
		requireInPage(t, page, "slots 100%, but alone 21%; resource(vcs) 79%, but alone 0%", "<dt>Utilisation</dt><dd>37.", "jobs ran in 74.5%")
	}
}

func TestWaitingBehindABlockedJobGoesToWhatItLacks(t *testing.T) {
	run := replaytest.New(t.TempDir())
	licensed := sched.Job{Requirement: "rusage[vcs=2]"}
	run.Round(0, licensed, licensed, sched.Job{User: "u"}, sched.Job{User: "u"}, sched.Job{User: "u"})
	run.Round(time.Minute, replaytest.Done(3), replaytest.Done(4), replaytest.Done(5))
	run.Round(time.Minute, replaytest.Done(1))
	run.Round(time.Minute, replaytest.Done(2))
	run.Close()
	inFolder(t, nil)
	got := decodeRun[reportFigures](t, "run", "--policy", "fcfs", "--report", "r.html", run.Dir)
	if causes := describeCauses(got.Report.Causes); causes != "resource(vcs) 360/480" {
		t.Errorf("the causes are %s, want only the licence, three quarters of it behind job 2", causes)
	}
	requireInPage(t, "r.html", "policy from easy to fcfs", "User u (mean wait &#43;2m00s)")
}

// recordBusyHour has outsiders keep a job from a licence for 10 minutes, and a job preempted for 5. Then a full host is
// closed, and the scheduler is down for 2 minutes while a job waits.
func recordBusyHour(t *testing.T) string {
	run := replaytest.New(t.TempDir())
	config := run.Core.Config()
	config.Resources = []resmgr.Definition{
		{Name: "vcs", Kind: resmgr.KindNumber, Consumable: true, Shared: true, Dynamic: true},
		{Name: "scratch", Kind: resmgr.KindNumber, Consumable: true, Shared: true, Memory: true},
	}
	config.Pools = append(config.Pools, sched.Pool{Name: "scratch", Values: []resmgr.NameValue{{Name: "scratch", Value: resmgr.Int(2 << 20)}}})
	outside := func(seats resmgr.Amount) sched.Change {
		return sched.PoolEstimate{Pool: "vcs", Resource: "vcs", Outside: seats * resmgr.One}
	}
	run.Round(0, config, outside(2), sched.Host{Name: markup}, sched.Job{Name: markup, User: markup, Requirement: "rusage[vcs=1]"})
	run.Round(10*time.Minute, outside(0))
	run.Round(10*time.Minute, replaytest.Done(1), sched.Job{Slots: 4, Requirement: "rusage[scratch=1000000]"}, sched.Job{Slots: 4, User: "user2"})
	run.Round(5*time.Minute, sched.Job{Slots: 4, Queue: "urgent", User: "user3"})
	run.Round(5*time.Minute, replaytest.Done(4))
	closed := replaytest.Host("h1")
	closed.Closed = true
	run.Round(time.Minute, closed, sched.Job{User: "user4"})
	run.Restart(2 * time.Minute)
	run.Round(17*time.Minute, replaytest.Done(2), replaytest.Done(3))
	run.Round(10*time.Minute, replaytest.Done(5))
	run.Close()
	return run.Dir
}

func TestTheVerdictExplainsItsOtherMeanWait(t *testing.T) {
	inFolder(t, nil)
	run := replaytest.New(t.TempDir())
	run.Round(0, sched.Job{}, sched.Job{Held: true})
	run.Round(10*time.Minute, replaytest.Done(1))
	run.Close()
	invoke(t, "", "replay", "--report", "r.html", run.Dir)
	for _, want := range []string{"1 job ran, after a mean wait of 0s.", "also count the 1 job that did not run, which makes the mean wait 5m00s."} {
		if !strings.Contains(readText(t, "r.html"), want) {
			t.Errorf("the page lacks %q", want)
		}
	}
}

func TestFiguresOfAPeriodKeepTheJobsThatWereThere(t *testing.T) {
	late := "; UnixStartTime: 1772409600\n; TimeZone: 7200\n" + threeJobs + "5 1000 -1 100 2 -1 -1 2 100 -1 1 3 1 -1 1 -1 -1 -1\n"
	inFolder(t, map[string]string{"t.swf": late, "a.yaml": "policy: easy", "b.yaml": "simulation: {add_hosts: [{name: new, cpus: 8}]}"})
	for flags, want := range map[string]string{
		"--since +150s --until +350s":  "2 jobs wait 150, 75% used: slots 0/50",
		"--since 02:02:30":             "3 jobs wait 100, 21% used: slots 0/50",
		"--until 2026-03-02T02:00:50":  "3 jobs wait 100, 100% used: slots 0/100",
		"--since +1050s --until +100h": "1 jobs wait 0, 50% used: ",
	} {
		got := decodeRun[reportFigures](t, append([]string{"run", "--report", "r.html", "t.swf"}, strings.Fields(flags)...)...)
		if text := fmt.Sprintf("%d jobs wait %.0f, %.0f%% used: %s",
			got.AllJobs.Jobs, got.AllJobs.MeanWait, 100*got.Utilisation, describeCauses(got.Report.Causes)); text != want {
			t.Errorf("%s: %s, want %s", flags, text, want)
		}
	}
	both := decodeRun[struct{ A, B reportFigures }](t, "compare", "--config", "a.yaml", "--config", "b.yaml", "--since", "+250s", "t.swf")
	if a, b := both.A.AllJobs, both.B.AllJobs; a.Jobs != 2 || b.Jobs != 2 || a.MeanWait != 100 || b.MeanWait != 0 {
		t.Errorf("A has %+v and B %+v; want jobs 3 and 5 on both sides", a, b)
	}
	for flags, want := range map[string]string{
		"--since +400s --until +500s": "no job waited or ran from 2026-03-02 02:06:40 until 2026-03-02 02:08:20",
		"--since +2m --until +1m":     "--until is before --since",
		"--since soon":                `--since: "soon" is not a time`,
	} {
		if _, stderr, code := invoke(t, "", append([]string{"run", "t.swf"}, strings.Fields(flags)...)...); code == 0 || !strings.Contains(stderr, want) {
			t.Errorf("%s: exit %d, %s", flags, code, stderr)
		}
	}
	invoke(t, "", "replay", "--since", "+26m", "--until", "+29m", "--report", "r.html", recordBusyHour(t))
	requireInPage(t, "r.html", "the 3 jobs that waited or ran", "3 of them came earlier", "<dd>100.0%</dd>", "3m00s · 100%")
}

func TestNoLoserIsDroppedOrPutBehindAWinner(t *testing.T) {
	const losers = 300
	jobs := []swfJob{{0, 1000, 1000, 1, 1}, {1, 1, 1, 2 * losers, 2}}
	for i := range losers {
		jobs = append(jobs, swfJob{2, 2000, 2000, 1, 10 + i})
	}
	inFolder(t, map[string]string{"t.swf": swfOf(2*losers, jobs...), "a.yaml": "policy: greedy", "b.yaml": "policy: fcfs"})
	stdout, _, _ := invoke(t, "", "compare", "--config", "a.yaml", "--config", "b.yaml", "--report", "r.html", "t.swf")
	_, users, _ := strings.Cut(stdout, "Waits by user (the first 300 of 302")
	rows := strings.Split(users, "\n")
	if len(rows) < losers+2 || slices.ContainsFunc(rows[2:losers+2], func(row string) bool { return !strings.Contains(row, "+16m39s") }) {
		t.Errorf("the table does not have all who lose, and them first:\n%s", stdout)
	}
	requireInPage(t, "r.html", `data-heading="USER">309<`, "and 295 more users", "The other 100", "\n302\t309\t")
}

func TestThePageHasEveryWarningThatWasPrinted(t *testing.T) {
	night := replaytest.Night(t.TempDir()).Dir
	segment := filepath.Join(night, "00000002.xrec")
	if err := os.Truncate(segment, int64(len(readText(t, segment))-5)); err != nil {
		t.Fatal(err)
	}
	inFolder(t, map[string]string{"c.yaml": "hosts: [{match: h1}, {match: h1}]"})
	for command, least := range map[string]int{"replay": 1, "run --config c.yaml": 2, "compare --config c.yaml --config c.yaml": 2, "advise --config c.yaml": 2} {
		_, stderr, code := invoke(t, "", append(strings.Fields(command), "--report", "r.html", night)...)
		if code != 0 || strings.Count(stderr, "warning: ") < least {
			t.Fatalf("%s: exit %d: %s", command, code, stderr)
		}
		page := html.UnescapeString(readText(t, "r.html"))
		for line := range strings.Lines(stderr) {
			if warning := strings.TrimSpace(strings.TrimPrefix(line, "warning: ")); strings.Count(page, warning) != 1 {
				t.Errorf("%s: the page has %q %d times", command, warning, strings.Count(page, warning))
			}
		}
	}
}

func TestReportOfARecordingWithoutJobs(t *testing.T) {
	run := replaytest.New(t.TempDir())
	run.Close()
	inFolder(t, nil)
	if _, stderr, code := invoke(t, "", "replay", "--report", "r.html", run.Dir); code != 0 || strings.Contains(readText(t, "r.html"), "NaN") {
		t.Errorf("exit %d, or the page has NaN: %s", code, stderr)
	}
	requireInPage(t, "r.html", "No job ran.")
}

func TestReportOfALargeRunStaysSmall(t *testing.T) {
	const count, hosts = 20_000, 2000
	jobs := make([]swfJob, count)
	for i := range jobs {
		run := 100 + int(math.Abs(math.Sin(float64(i)))*4000)
		jobs[i] = swfJob{i + i/4000*3000, run, run, 1, i % 1000}
	}
	inFolder(t, map[string]string{"t.swf": swfOf(hosts, jobs...)})
	invoke(t, "", "run", "--hosts", fmt.Sprint(hosts), "--report", "r.html", "t.swf")
	if size := len(readText(t, "r.html")); size > 1<<19 {
		t.Errorf("the page has %d bytes, want at most 512 KB", size)
	}
	requireInPage(t, "r.html", "<dd>20000</dd>")
}
