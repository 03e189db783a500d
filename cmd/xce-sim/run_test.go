package main

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/myxce/xce/internal/cli/cliutil"
	"github.com/myxce/xce/internal/test/replaytest"
	"github.com/myxce/xce/sched"
)

// threeJobs fills 4 slots for 100 s three times over.
const threeJobs = `; MaxProcs: 4
1 0 -1 100 4 -1 -1 4 100 -1 1 1 1 -1 1 -1 -1 -1
2 0 -1 100 4 -1 -1 4 100 -1 1 2 1 -1 1 -1 -1 -1
3 0 -1 100 4 -1 -1 4 100 -1 1 2 1 -1 1 -1 -1 -1
4 0 -1   0 4 -1 -1 4 100 -1 1 2 1 -1 1 -1 -1 -1
`

// inFolder moves the test to a new folder with these files.
func inFolder(t *testing.T, files map[string]string) {
	t.Chdir(t.TempDir())
	for name, content := range files {
		if err := os.WriteFile(name, []byte(content), 0o666); err != nil {
			t.Fatal(err)
		}
	}
}

func readText(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

type whatIfFigures struct {
	Jobs, Hosts, Slots int
	MeanWait           float64 `json:"mean_wait_s"`
	Dropped            map[string]int
	Users              map[string]whatIfFigures
	NeverRun           []struct {
		Job    int
		Reason string
	} `json:"never_run"`
}

func decodeRun[T any](t *testing.T, args ...string) (decoded T) {
	t.Helper()
	stdout, stderr, code := invoke(t, "", append(args, "--json")...)
	if err := json.Unmarshal([]byte(stdout), &decoded); code != 0 || err != nil {
		t.Fatalf("exit %d, %v: %s", code, err, stderr)
	}
	return decoded
}

func TestTheSimulationPageIsTrue(t *testing.T) {
	checkPage(t, "../../docs/simulation.md", "../../examples/whatif", 2)
}

func TestTheAdvicePageIsTrue(t *testing.T) {
	checkPage(t, "../../docs/advice.md", "../..", 1)
}

// checkPage runs a page's transcripts in folder, and wants at least so many.
func checkPage(t *testing.T, path, folder string, least int) {
	t.Helper()
	page := readText(t, path)
	t.Chdir(folder)
	transcripts := regexp.MustCompile("(?s)\n\\$ xce-sim ([^\n]*)\n(.*?)```").FindAllStringSubmatch(page, -1)
	if len(transcripts) < least {
		t.Fatalf("the page has %d transcripts, want at least %d", len(transcripts), least)
	}
	for _, transcript := range transcripts {
		stdout, stderr, _ := invoke(t, "", strings.Fields(transcript[1])...)
		want := strings.ReplaceAll(regexp.QuoteMeta(transcript[2]), `\.\.\.`, ".*")
		if !regexp.MustCompile(`(?s)\A`+want+`\z`).MatchString(stdout) || stderr != "" {
			t.Errorf("xce-sim %s printed:\n%s%s", transcript[1], stdout, stderr)
		}
	}
}

func TestRunWritesItsOutputs(t *testing.T) {
	inFolder(t, map[string]string{"t.swf": threeJobs})
	got := decodeRun[whatIfFigures](t, "run", "t.swf", "--hosts", "3", "--policy", "fcfs", "--jobs-csv", "j.csv", "--report", "r.html")
	if got.Jobs != 3 || got.Hosts != 3 || got.Slots != 4 || got.MeanWait != 100 || got.Dropped["no run time"] != 1 || got.Users["2"].MeanWait != 150 {
		t.Errorf("figures = %+v", got)
	}
	if csv := readText(t, "j.csv"); csv != "job_id,submit,start,end,procs\n1,0,0,100,4\n2,0,100,200,4\n3,0,200,300,4\n" {
		t.Errorf("CSV:\n%s", csv)
	}
	if page := readText(t, "r.html"); !strings.Contains(page, "host3: 1 slot, 100% used") {
		t.Error("the report lacks host3")
	}
}

func TestConfigurationsAddAndRemoveHosts(t *testing.T) {
	for config, want := range map[string]struct {
		hosts, slots int
		meanWait     float64
	}{
		"simulation: {add_hosts: [{name: n, count: 4, like: host1}]}":                             {6, 12, 0},
		"simulation: {remove_hosts: [host2], add_hosts: [{name: n, cpus: 6}]}":                    {2, 8, 100.0 / 3},
		"hosts: [{match: host1, slots: 4}]":                                                       {1, 4, 100},
		"{hosts: [{match: n, slots: 8}, {match: default}], simulation: {add_hosts: [{name: n}]}}": {3, 12, 0},
	} {
		inFolder(t, map[string]string{"t.swf": threeJobs, "c.yaml": config})
		got := decodeRun[whatIfFigures](t, "run", "--hosts", "2", "--config", "c.yaml", "t.swf")
		if got.Hosts != want.hosts || got.Slots != want.slots || int(got.MeanWait) != int(want.meanWait) {
			t.Errorf("%s: got %+v, want %+v", config, got, want)
		}
	}
}

func TestAConfigurationMayNameWhatTheRecordingDefines(t *testing.T) {
	run := replaytest.New(t.TempDir())
	job := sched.Job{User: "user1", Queue: "urgent", Requirement: "rusage[vcs=1]"}
	reloaded := run.Core.Config()
	reloaded.UserGroups = []sched.Group{{Name: "designers", Members: []string{"user1"}}}
	run.Round(time.Second, reloaded, job, job)
	reloaded.Queues = append(slices.Clone(reloaded.Queues), sched.Queue{Name: "late"})
	run.Round(time.Minute, replaytest.Done(1), replaytest.Done(2), reloaded)
	run.Close()
	for config, meanWait := range map[string]float64{
		"limits: [{queues: [urgent], jobs: 1}]":       30,
		"limits: [{queues: [normal], jobs: 1}]":       0,
		"limits: [{resources: {vcs: 1}}]":             30,
		"limits: [{queues: [urgent, late], jobs: 1}]": 30,
		"limits: [{users: [designers], jobs: 1}]":     30,
	} {
		inFolder(t, map[string]string{"c.yaml": config})
		if got := decodeRun[whatIfFigures](t, "run", "--config", "c.yaml", run.Dir); got.Jobs != 2 || got.MeanWait != meanWait {
			t.Errorf("%s: got %+v, want 2 jobs with a mean wait of %v s", config, got, meanWait)
		}
	}
}

func TestRunCountsATracesJobsThatMissTheirQueue(t *testing.T) {
	inFolder(t, map[string]string{"t.swf": threeJobs, "c.yaml": "queues: [{name: short}, {name: long}]"})
	if stdout, _, _ := invoke(t, "", "run", "--config", "c.yaml", "t.swf"); !strings.Contains(stdout, "3 jobs sent to the default queue") {
		t.Errorf("no note in:\n%s", stdout)
	}
}

func TestRunListsJobsThatCanNeverRun(t *testing.T) {
	inFolder(t, map[string]string{"t.swf": threeJobs, "c.yaml": "hosts: [{match: default, slots: 2}]"})
	stdout, stderr, code := invoke(t, "", "run", "--config", "c.yaml", "t.swf")
	if listed := regexp.MustCompile(`(?m)^[123] .*no host can ever.*4 slots`).FindAllString(stdout, -1); len(listed) != 3 || code != 0 {
		t.Errorf("exit %d, with:\n%s", code, stdout)
	}
	if !strings.Contains(stderr, "change the trace's 4 slots to 2") {
		t.Errorf("stderr = %q, want a warning about the slots", stderr)
	}
	if got := decodeRun[whatIfFigures](t, "run", "--config", "c.yaml", "t.swf"); len(got.NeverRun) != 3 || got.NeverRun[2].Job != 3 {
		t.Errorf("never_run = %+v, want jobs 1 to 3", got.NeverRun)
	}
}

func TestCompareShowsWhoLosesAndKeepsNamesHarmless(t *testing.T) {
	const hostile = "<b>\x1b[2J"
	run := replaytest.New(t.TempDir())
	run.Round(time.Second, sched.Job{User: "light", Slots: 1}, sched.Job{User: hostile, Slots: 2}, sched.Job{User: hostile, Name: hostile, Slots: 2})
	run.Round(time.Minute, replaytest.Done(1), replaytest.Done(2), replaytest.Done(3))
	run.Close()
	inFolder(t, map[string]string{"a.yaml": "limits: [{per_user: true, slots: 4}]", "b.yaml": "limits: [{per_user: true, slots: 2}]"})

	args := []string{"compare", "--config", "a.yaml", "--config", "b.yaml", "--report", "r.html", run.Dir}
	got := decodeRun[struct {
		A, B       whatIfFigures
		Gain, Lose []struct{ Job int }
	}](t, args...)
	if got.A.MeanWait != 0 || got.B.Users[hostile].MeanWait != 30 || got.B.Users["light"].MeanWait != 0 ||
		len(got.Gain) != 0 || len(got.Lose) != 1 || got.Lose[0].Job != 3 {
		t.Errorf("comparison = %+v, want only job 3 to lose, by a minute", got)
	}
	stdout, _, _ := invoke(t, "", args...)
	if page := readText(t, "r.html"); strings.Contains(stdout+page, "\x1b") || strings.Contains(page, "<b>") || !strings.Contains(stdout, `<b>\x1b[2J`) {
		t.Errorf("a name was not made harmless:\n%s", stdout)
	}
}

func TestWhatIfNamesWhatIsWrong(t *testing.T) {
	night := replaytest.Night(t.TempDir()).Dir
	inFolder(t, map[string]string{
		"t.swf": threeJobs, "cut.swf": threeJobs + "5 0", "ok.yaml": "policy: easy\n", "typo.yaml": "policy: easy\nqeues: []\n",
		"gone.yaml": "simulation: {remove_hosts: [hots]}", "none.yaml": "hosts: [{match: other}]",
		"limit.yaml": "limits: [{queues: [urgnet], slots: 1}]",
	})
	for line, want := range map[string]struct {
		code    int
		message string
	}{
		"run":                                                 {2, "expected WORKLOAD"},
		"run --policy eazy t.swf":                             {2, `did you mean "easy"`},
		"run --hosts 0 t.swf":                                 {2, "1 to 4 hosts"},
		"run --hosts 2 " + night:                              {2, "a recording has hosts of its own"},
		"run --jobs-csv t.swf t.swf":                          {2, "would overwrite"},
		"run --report nowhere/r.html t.swf":                   {1, "no such file"},
		"run --jobs-csv - t.swf":                              {2, "the name of a file"},
		"run --report . t.swf":                                {2, "is a folder"},
		"run --report x --jobs-csv ./x t.swf":                 {2, "both name"},
		"run --config ok.yaml --config ok.yaml t.swf":         {2, "use xce-sim compare"},
		"run --jobs-csv " + night + "/00000001.xrec " + night: {2, "a segment of a recording"},
		"run --config limit.yaml " + night:                    {1, `limit.yaml:1: queues: limit "limit1": unknown queue "urgnet"`},
		"run missing.swf":                                     {1, "missing.swf"},
		"run cut.swf":                                         {1, "cut.swf: line 6"},
		"run ok.yaml":                                         {1, "looks like a YAML configuration"},
		"run .":                                               {1, "not an XCE recording"},
		"run --config typo.yaml t.swf":                        {1, "typo.yaml:2"},
		"run --config gone.yaml t.swf":                        {1, `no host "hots"`},
		"run --config none.yaml t.swf":                        {1, "none of the workload's hosts is left"},
		"compare --config ok.yaml t.swf":                      {2, "two configurations"},
	} {
		stdout, stderr, code := invoke(t, "", strings.Fields(line)...)
		if code != want.code || !strings.Contains(stderr, want.message) || stdout != "" {
			t.Errorf("%s: exit %d, %q; want exit %d, %q", line, code, stdout+stderr, want.code, want.message)
		}
	}
	if readText(t, "t.swf") != threeJobs {
		t.Error("the workload was overwritten")
	}
}

func TestAnInterruptedRunWritesNothing(t *testing.T) {
	inFolder(t, map[string]string{"t.swf": threeJobs})
	ctx, interrupt := context.WithCancel(t.Context())
	interrupt()
	var output strings.Builder
	app := newApp()
	app.Writer, app.ErrWriter = &output, &output
	code := cliutil.Run(ctx, app, []string{"xce-sim", "run", "--jobs-csv", "j.csv", "--report", "r.html", "t.swf"})
	if files, _ := filepath.Glob("*"); code != 1 || output.String() != "xce-sim: interrupted\n" || len(files) != 1 {
		t.Errorf("exit %d, %q, with files %v", code, output.String(), files)
	}
}
