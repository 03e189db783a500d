package main

import (
	"fmt"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/myxce/xce/internal/test/replaytest"
	"github.com/myxce/xce/resmgr"
	"github.com/myxce/xce/sched"
)

type remedyFigures struct {
	Kind, Summary, Result, Config string
	Share                         *float64 `json:"saved_share"`
	MeanWait                      *float64 `json:"mean_wait_s"`
	Rescued, Stranded             int
	Losers                        []struct{ By, Name string }
}

type adviceFigures struct {
	Today struct {
		Config   string
		MeanWait float64 `json:"mean_wait_s"`
		NeverRun int     `json:"never_run"`
	}
	Advice, Spare []remedyFigures
	NoHelp        []remedyFigures `json:"no_help"`
}

func summaries(remedies []remedyFigures) (lines []string) {
	for _, r := range remedies {
		lines = append(lines, r.Kind+": "+r.Summary+": "+r.Result)
	}
	return lines
}

func wantAmong(t *testing.T, remedies []remedyFigures, want string) {
	t.Helper()
	if lines := summaries(remedies); !slices.Contains(lines, want) {
		t.Errorf("no %q among:\n%s", want, strings.Join(lines, "\n"))
	}
}

func wantBest(t *testing.T, found adviceFigures, want string) {
	t.Helper()
	if lines := summaries(found.Advice); len(lines) == 0 || lines[0] != want {
		t.Errorf("want %q first, and got:\n%s\nno help:\n%s", want, strings.Join(lines, "\n"), strings.Join(summaries(found.NoHelp), "\n"))
	}
}

// adviceOn runs advise, and holds each file that it gives against compare. The flags are for advise alone.
func adviceOn(t *testing.T, workload []string, flags ...string) adviceFigures {
	t.Helper()
	found := decodeRun[adviceFigures](t, slices.Concat([]string{"advise"}, flags, workload)...)
	a, b := filepath.Join(t.TempDir(), "a.yaml"), filepath.Join(t.TempDir(), "b.yaml")
	for _, r := range slices.Concat(found.Advice, found.NoHelp, found.Spare) {
		for path, text := range map[string]string{a: found.Today.Config, b: r.Config} {
			if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
				t.Fatal(err)
			}
		}
		type side struct {
			AllJobs allJobsFigures `json:"all_jobs"`
		}
		got := decodeRun[struct{ A, B side }](t, slices.Concat([]string{"compare", "--config", a, "--config", b}, workload)...)
		before, after := got.A.AllJobs, got.B.AllJobs
		if after.NeverRun-before.NeverRun != r.Stranded-r.Rescued || before.NeverRun != found.Today.NeverRun {
			t.Errorf("%s: %s, but compare strands %d and then %d", r.Summary, r.Result, before.NeverRun, after.NeverRun)
		}
		if before.NeverRun+after.NeverRun > 0 {
			continue
		}
		if math.Abs(*before.MeanWait-found.Today.MeanWait) > 0.001 || math.Abs(*after.MeanWait-*r.MeanWait) > 0.001 {
			t.Errorf("%s: from %v to %v, but compare gives %v and %v", r.Summary, found.Today.MeanWait, *r.MeanWait, *before.MeanWait, *after.MeanWait)
		}
	}
	return found
}

// swfJob is a job of a made-up trace. Times are in seconds.
type swfJob struct{ submit, run, limit, slots, user int }

func swfOf(slots int, jobs ...swfJob) string {
	text := fmt.Appendf(nil, "; MaxProcs: %d\n", slots)
	for i, j := range jobs {
		text = fmt.Appendf(text, "%d %d -1 %d %d -1 -1 %[4]d %d -1 1 %d 1 -1 1 -1 -1 -1\n", i+1, j.submit, j.run, j.slots, j.limit, j.user)
	}
	return string(text)
}

// acctOf is an lsb.acct record of a job that came at time 1000, and ran on one host for 100 s from start.
func acctOf(id, start int, user, host string, slots int, requirement string, cpuSeconds, peakMB int) string {
	return fmt.Sprintf(`"JOB_FINISH" "10.1" %d %d 500 0 %d 1000 0 0 %d %q "normal" %q "" "" "login" "/" "" "" "" "f" 0 1 "%[3]d*%[7]s" 64 1.0 "" "x" %d 0%s`+
		` "" "" 0 %[3]d "" "" 0 %[10]d`+"\n",
		start+100, id, slots, start, user, requirement, host, cpuSeconds, strings.Repeat(" -1", 17), peakMB<<10)
}

// recordInTurn records jobs that all come at once, and each run for 100 s from its dispatch.
func recordInTurn(t *testing.T, setUp []sched.Change, jobs []sched.Job, meanwhile ...sched.Change) []string {
	run := replaytest.New(t.TempDir())
	run.Round(0, setUp...)
	var changes []sched.Change
	for _, job := range jobs {
		changes = append(changes, job)
	}
	run.Round(time.Second, changes...)
	for {
		changes = nil
		for _, d := range run.Outcomes[len(run.Outcomes)-1].Decisions {
			if d.Kind == sched.Dispatch {
				changes = append(changes, sched.Finish{Job: d.Job, Done: true})
			}
		}
		if len(changes) == 0 {
			break
		}
		run.Round(50*time.Second, meanwhile...)
		run.Round(50*time.Second, changes...)
	}
	run.Close()
	return []string{run.Dir}
}

func TestAdviceOnTheIncident(t *testing.T) {
	found := adviceOn(t, []string{"../../examples/incident/recording"})
	wantBest(t, found, "pool: 2 more vcs (2 to 4) and 1 more host like node1 (2 to 3): saves it all")
	wantAmong(t, found.NoHelp, "pool: 16 more vcs (2 to 18): saves nothing")
	wantAmong(t, found.Advice, "hosts: 1 more host like node1 (2 to 3): saves 21%")
}

func TestAdviceFindsAPool(t *testing.T) {
	array := sched.Job{Requirement: "rusage[vcs=1]", Array: []sched.Range{{First: 1, Last: 4, Step: 1}}}
	found := adviceOn(t, recordInTurn(t, nil, []sched.Job{array, {Requirement: "rusage[vcs=1]"}}))
	wantBest(t, found, "pool: 3 more vcs (2 to 5): saves it all")
	wantAmong(t, found.Spare, "hosts: host h2: saves nothing")
}

func TestAdviceCountsTheOutsidersOfAReportedPool(t *testing.T) {
	reported := sched.Config{
		Resources: []resmgr.Definition{{Name: "vcs", Kind: resmgr.KindNumber, Consumable: true, Shared: true, Dynamic: true}},
		Pools:     []sched.Pool{{Name: "east", Values: []resmgr.NameValue{{Name: "vcs"}}}},
	}
	setUp := []sched.Change{reported, sched.PoolEstimate{Pool: "east", Resource: "vcs", Total: 10 * resmgr.One, Outside: 9 * resmgr.One}}
	recording := recordInTurn(t, setUp, slices.Repeat([]sched.Job{{Requirement: "rusage[vcs=1]"}}, 3))
	wantBest(t, adviceOn(t, recording), "pool: 2 more vcs in pool east (10 to 12): saves it all")
}

func TestAdviceFindsTheKindOfHostThatAQueueIsConfinedTo(t *testing.T) {
	text := ""
	for id := range 3 {
		text += acctOf(id+1, 1000+100*id, "ann", "small", 1, "", 100, 0)
	}
	inFolder(t, map[string]string{
		"lsb.acct": text + acctOf(4, 1000, "bob", "big", 1, "", 100, 0),
		"c.yaml": "hosts: [{match: small, slots: 1}, {match: default, slots: 8}]\nhost_groups: {lab: [small]}\n" +
			"queues: [{name: normal, hosts: [lab]}]\nresources: [{name: matlab, type: number, consumable: true, pools: [{amount: 5}]}]",
	})
	found := adviceOn(t, []string{"lsb.acct"}, "--config", "c.yaml")
	wantBest(t, found, "hosts: 3 more hosts like small (1 to 4): saves it all")
	wantAmong(t, found.NoHelp, "hosts: 4 more hosts like big (1 to 5): saves nothing")
	wantAmong(t, found.Spare, "hosts: host big: saves nothing")
	wantAmong(t, found.Spare, "pool: 5 fewer matlab (5 to 0): saves nothing")
	if len(found.Spare) != 2 {
		t.Errorf("giving up the only host that runs jobs strands them, yet %q could go", summaries(found.Spare))
	}
}

func TestAdviceFindsALimit(t *testing.T) {
	recording := recordInTurn(t, nil, slices.Repeat([]sched.Job{{}}, 8))
	wantBest(t, adviceOn(t, recording), "limit: limit fair from 6 to 8 slots: saves it all")

	inGroup := sched.Job{Affiliation: &sched.Affiliation{JobGroup: "/chip"}}
	recording = recordInTurn(t, []sched.Change{sched.JobGroupLimit{Group: "/chip", Jobs: 1}}, slices.Repeat([]sched.Job{inGroup}, 4))
	wantBest(t, adviceOn(t, recording), "limit: the limit of job group /chip from 1 to 4 jobs: saves it all")
}

func TestAdviceThatLetsStrandedJobsRunComesFirst(t *testing.T) {
	inFolder(t, map[string]string{"t.swf": threeJobs, "c.yaml": `limits: [{users: ["2"], slots: 2}]`})
	found := adviceOn(t, []string{"t.swf"}, "--config", "c.yaml")
	if len(found.Advice) == 0 || found.Advice[0].Summary != "limit limit1 from 2 to 4 slots" || found.Advice[0].Rescued != 2 {
		t.Errorf("got %q", summaries(found.Advice))
	}
}

// blockedLine has a wide job wait for a long one, with short jobs behind it that would fit at once.
func blockedLine(shortLimit int) string {
	jobs := []swfJob{{0, 1000, 1000, 30, 1}, {1, 10, 10, 100, 1}, {1, 1000, 1000, 100, 1}, {1, 1000, 1000, 100, 1}}
	return swfOf(100, append(jobs, slices.Repeat([]swfJob{{2, 100, shortLimit, 1, 2}}, 70)...)...)
}

func TestAdviceFindsAPolicy(t *testing.T) {
	inFolder(t, map[string]string{"t.swf": blockedLine(100)})
	found := adviceOn(t, []string{"t.swf"}, "--policy", "fcfs")
	wantAmong(t, found.Advice, "policy: policy easy: saves 98%")
	if found.Advice[0].Kind != "policy" {
		t.Errorf("got %q", summaries(found.Advice))
	}
}

func TestAdviceFindsRunLimitsThatAreTooLong(t *testing.T) {
	inFolder(t, map[string]string{"t.swf": blockedLine(86400)})
	wantAmong(t, adviceOn(t, []string{"t.swf"}).Advice, "request: run limits of user 2 cut to use: saves 98%")
}

func TestAdviceFindsMemoryAndSlotsThatAreNotUsed(t *testing.T) {
	var memory, slots string
	for id := range 8 {
		memory += acctOf(id+1, 1000+100*id, "ann", "h1", 1, "rusage[mem=1000]", 100, 100)
		slots += acctOf(id+1, 1000+100*id, "bob", "h1", 8, "", 100, 0)
	}
	inFolder(t, map[string]string{"memory": memory, "slots": slots, "c.yaml": "hosts: [{match: default, slots: 8, resources: {maxmem: 1000}}]"})
	wantBest(t, adviceOn(t, []string{"memory"}, "--config", "c.yaml"), "request: memory requests of user ann cut to use: saves it all")
	wantBest(t, adviceOn(t, []string{"slots"}), "request: slot requests of user bob cut to use: saves it all")
}

func TestAdviceTakesTheUseOfMemoryFromARecordingsHosts(t *testing.T) {
	reports := func(used int64) (loads []sched.Change) {
		for _, host := range []string{"h1", "h2"} {
			loads = append(loads, sched.Load{
				Host: host, Values: []resmgr.NameValue{{Name: "mem", Value: resmgr.Int(1000 - used)}},
				Measured: []resmgr.NameValue{{Name: "mem", Value: resmgr.Int(used)}},
			})
		}
		return loads
	}
	recording := recordInTurn(t, reports(0), slices.Repeat([]sched.Job{{Requirement: "rusage[mem=800]"}}, 6), reports(100)...)
	wantBest(t, adviceOn(t, recording), "request: memory requests of user user1 cut to use: saves it all")
}

func TestAdviceNamesWhoLoses(t *testing.T) {
	jobs := append([]swfJob{{0, 100, 100, 1, 1}, {1, 100, 100, 10, 2}}, slices.Repeat([]swfJob{{2, 500, 500, 1, 3}}, 9)...)
	inFolder(t, map[string]string{"t.swf": swfOf(10, jobs...)})
	found := adviceOn(t, []string{"t.swf"})
	i := slices.IndexFunc(found.Advice, func(r remedyFigures) bool { return r.Summary == "policy greedy" })
	if i < 0 || fmt.Sprint(found.Advice[i].Losers) != "[{user 2}]" {
		t.Errorf("got %+v", found.Advice)
	}
}

func wantInAdvice(t *testing.T, want string, args ...string) {
	t.Helper()
	if text, _, _ := invoke(t, "", append([]string{"advise"}, args...)...); !strings.Contains(text, want) {
		t.Errorf("no %q in:\n%s", want, text)
	}
}

func TestAdviceDoesNotTakeTheEndOfItsSearchForTheEndOfTheSaving(t *testing.T) {
	inFolder(t, map[string]string{"t.swf": swfOf(100, slices.Repeat([]swfJob{{0, 100, 100, 1, 1}}, 2000)...)})
	wantInAdvice(t, "+100 was the most tried, and more may save more.", "t.swf")
}

func TestAdviceNamesTheShortageBehindARemedyThatIsNoHelp(t *testing.T) {
	const all = "rusage[a=1,b=1,c=1]"
	var pools []string
	for _, name := range []string{"a", "b", "c"} {
		pools = append(pools, "{name: "+name+", type: number, consumable: true, pools: [{amount: 1}]}")
	}
	inFolder(t, map[string]string{
		"lsb.acct": acctOf(1, 1000, "ann", "h1", 1, all, 100, 0) + acctOf(2, 1100, "ann", "h1", 1, all, 100, 0),
		"c.yaml":   "hosts: [{match: default, slots: 8}]\nresources: [" + strings.Join(pools, ", ") + "]",
	})
	wantInAdvice(t, "saves nothing  resource(b)", "--config", "c.yaml", "lsb.acct")
}

func TestAdviceSaysWhatItsSimulationsLeaveOut(t *testing.T) {
	inFolder(t, map[string]string{
		"lsb.acct": acctOf(1, 1000, "ann", "h1", 1, "rusage[vcs=1]", 100, 0),
		"t.swf":    swfOf(4, swfJob{0, 10, 10, 4, 1}, swfJob{0, 10, 10, 8, 1}),
	})
	wantInAdvice(t, "1 job with a requirement cut down", "lsb.acct")
	wantInAdvice(t, "dropped: 1 record", "t.swf")
}

func TestAdviceCountsMuchMemoryInGB(t *testing.T) {
	const request = "rusage[mem=5000]"
	inFolder(t, map[string]string{
		"lsb.acct": acctOf(1, 1000, "ann", "h1", 1, request, 100, 0) + acctOf(2, 1100, "ann", "h1", 1, request, 100, 0),
		"c.yaml":   "hosts: [{match: default, slots: 8, resources: {maxmem: 64GB}}]\nlimits: [{name: m, resources: {mem: 8GB}}]",
	})
	wantBest(t, adviceOn(t, []string{"lsb.acct"}, "--config", "c.yaml"), "limit: limit m from 8GB to 10GB mem: saves it all")
}

func TestAdviceIsTheSameOnAnyNumberOfCores(t *testing.T) {
	t.Chdir("../../examples/whatif")
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	one, _, _ := invoke(t, "", "advise", "--config", "proposed.yaml", "--hosts", "4", "three-days.swf")
	runtime.GOMAXPROCS(8)
	if many, _, _ := invoke(t, "", "advise", "--config", "proposed.yaml", "--hosts", "4", "three-days.swf"); one != many || one == "" {
		t.Errorf("on one core:\n%s\non many:\n%s", one, many)
	}
}

func TestTheAdvicePageKeepsNamesAsText(t *testing.T) {
	inFolder(t, map[string]string{
		"lsb.acct": acctOf(1, 1000, "<b>", "h1", 8, "", 100, 0) + acctOf(2, 1100, "<b>", "h1", 8, "", 100, 0),
		"idle.swf": swfOf(4, swfJob{0, 10, 10, 4, 1}),
	})
	for workload, want := range map[string]string{"lsb.acct": "slots: [&lt;b&gt;]", "idle.swf": "No job waits."} {
		if _, stderr, code := invoke(t, "", "advise", "--report", "r.html", workload); code != 0 {
			t.Fatal(stderr)
		}
		if page := readText(t, "r.html"); !strings.Contains(page, want) || strings.Contains(page, "<b>") {
			t.Errorf("%s: the page lacks %q, or has a name as markup", workload, want)
		}
	}
}
