package report_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/myxce/xce/internal/sim/report"
	"github.com/myxce/xce/internal/test/browsertest"
	"github.com/myxce/xce/resmgr"
	"github.com/myxce/xce/sched"
)

const markup = `<script>alert(1)</script><img src=x>`

// observer shows a timeline the rounds of a core.
type observer struct {
	t    *testing.T
	core *sched.Core
	*report.Timeline
}

func newObserver(t *testing.T) observer { return observer{t, sched.New(), report.NewTimeline()} }

func (o observer) at(minute int, changes ...sched.Change) []sched.Decision {
	now := time.Date(2026, 3, 2, 9, minute, 0, 0, time.UTC).UnixNano()
	for i, change := range changes {
		if job, isJob := change.(sched.Job); isJob {
			job.Submitted = now
			changes[i] = job
		}
	}
	in := sched.Input{Now: now, Changes: changes}
	out, err := o.core.Round(in)
	if err != nil || len(out.Warnings) > 0 {
		o.t.Fatal(err, out.Warnings)
	}
	o.Observe(o.core, in, out)
	return out.Decisions
}

func finish(id int64) sched.Change { return sched.Finish{Job: sched.JobRef{ID: id}, Done: true} }

// contendedHour has a job wait 30 minutes for a licence, and another 10 for slots. h2 is down for the last 12.
func contendedHour(t *testing.T) *report.Timeline {
	o := newObserver(t)
	licensed := func(id int64) sched.Job {
		return sched.Job{ID: id, Queue: "normal", Slots: 2, Requirement: "rusage[vcs=1]", Hosts: []string{"h1"}}
	}
	o.at(0, sched.Config{
		Policy:    sched.Greedy,
		Resources: []resmgr.Definition{{Name: "vcs", Kind: resmgr.KindNumber, Consumable: true, Shared: true}},
		Pools:     []sched.Pool{{Name: "vcs", Values: []resmgr.NameValue{{Name: "vcs", Value: resmgr.Int(1)}}}},
		Queues:    []sched.Queue{{Name: "normal"}},
	}, sched.Host{Name: "h1", Slots: 4}, sched.Host{Name: "h2", Slots: 4}, sched.Host{Name: markup},
		licensed(1), licensed(2), sched.Job{ID: 3, Queue: "normal", Slots: 4, Hosts: []string{"h2"}})
	o.at(10, sched.Job{ID: 4, Queue: "normal", Slots: 4, Hosts: []string{"h2"}})
	o.at(20, finish(3))

	o.core, _ = sched.Restore(o.core.Checkpoint()) // A restart must count nothing twice.
	o.Restore(o.core)
	o.at(30, finish(1), finish(4))
	o.at(48, sched.Host{Name: "h2", Slots: 4, Down: true})
	o.at(60, finish(2))
	return o.Timeline
}

func writePage(t *testing.T, page report.Page) string {
	path := filepath.Join(t.TempDir(), "report.html")
	if err := report.WriteFile(path, page); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestReportInABrowser(t *testing.T) {
	page := browsertest.Open(t, "file://"+writePage(t, report.Page{
		Title: "Replay of " + markup, Notes: []string{markup}, Zone: time.UTC,
		Runs:   []report.Run{{Name: markup, Timeline: contendedHour(t)}},
		Tables: []report.Table{{Title: "Jobs", Header: []string{"NAME"}, Labels: 1, Rows: [][]string{{markup + "\x1b[2J"}}}},
	}))
	browsertest.Screenshot(t, page, "report")
	texts := func(selector string) []string {
		var texts []string
		for _, element := range page.MustElements(selector) {
			texts = append(texts, element.MustProperty("textContent").Str())
		}
		return texts
	}
	for selector, want := range map[string][]string{
		"h2":                              {"Slots", "Pool: vcs", "Queue depth", "Distribution of waits", "Waiting time by cause", "Host timeline", "Jobs"},
		"#figures dd":                     {"4", "10m00s", "30m00s", "55.6%", "3", "1h00m"},
		"#causes .value":                  {"30m00s · 75%", "10m00s · 25%"},
		"#waits .value":                   {"2 jobs · 50%", "0 jobs · 0%", "0 jobs · 0%", "0 jobs · 0%", "2 jobs · 50%"},
		"#slots rect:nth-child(21) title": {"2026-03-02 09:10:00\nin use: 6\nopen: 8"},
		"#slots rect:last-child title":    {"2026-03-02 09:59:30\nin use: 2\nopen: 4"},
		"#pool-1 rect:first-child title":  {"2026-03-02 09:00:00\nin use: 1\nsize: 1"},
		"#depth rect:nth-child(31) title": {"2026-03-02 09:15:00\nnormal: 2"},
		"#hosts rect title":               {markup + ": 0 slots, 0% used", "h1: 4 slots, 50% used", "h2: 4 slots, 50% used"},
		"h1":                              {"Replay of " + markup},
		"td":                              {markup + `\x1b[2J`},
		"script, img, link, iframe":       nil,
	} {
		if diff := cmp.Diff(want, texts(selector)); diff != "" {
			t.Errorf("%s (-want +got):\n%s", selector, diff)
		}
	}
	if cause := texts("#causes .label")[0]; !strings.Contains(cause, "vcs") {
		t.Errorf("the first cause is %q, want the licence", cause)
	}
	for _, selector := range []string{"#slots path.area", "#pool-1 path.area", "#depth path.area", "#hosts path.s6", "#hosts path.s7", "#causes i"} {
		if box := page.MustElement(selector).MustShape().Box(); box.Width < 100 || box.Height < 10 {
			t.Errorf("%s is drawn %.0f by %.0f pixels", selector, box.Width, box.Height)
		}
	}
}

func TestReportOfNothing(t *testing.T) {
	var page strings.Builder
	if err := report.Write(&page, report.Page{Runs: []report.Run{{Timeline: report.NewTimeline()}}}); err != nil {
		t.Fatal(err)
	}
	if strings.Contains(page.String(), "NaN") || !strings.Contains(page.String(), "None.") {
		t.Errorf("the page has NaN, or does not say that there were no waits:\n%s", page.String())
	}
}

func TestReportOfAHugeRunStaysSmall(t *testing.T) {
	const jobs, hosts, queues = 200_000, 2000, 20
	o := newObserver(t)
	config := sched.Config{}
	for q := range queues {
		config.Queues = append(config.Queues, sched.Queue{Name: fmt.Sprint("queue", q)})
	}
	changes := []sched.Change{config}
	for h := range hosts {
		changes = append(changes, sched.Host{Name: fmt.Sprint("node", h), Slots: 1})
	}
	table := report.Table{Header: []string{"JOB"}}
	for minute, id := 0, 0; id < jobs || len(changes) > 0; minute++ {
		for range min(jobs-id, minute%7*hosts/4) {
			id++
			changes = append(changes, sched.Job{ID: int64(id), Queue: fmt.Sprint("queue", id%queues), Slots: 1})
			table.Rows = append(table.Rows, []string{strings.Repeat(markup, 10)})
		}
		decisions := o.at(minute, changes...)
		changes = nil
		for _, d := range decisions {
			if d.Kind == sched.Dispatch {
				changes = append(changes, finish(d.Job.ID))
			}
		}
	}
	run := report.Run{Timeline: o.Timeline}
	page, err := os.ReadFile(writePage(t, report.Page{Runs: []report.Run{run, run}, Tables: []report.Table{table}}))
	if err != nil {
		t.Fatal(err)
	}
	if len(page) > 1<<20 || !strings.Contains(string(page), "<dd>200000</dd>") {
		t.Errorf("the page has %d bytes; want all 200000 jobs in at most 1 MB", len(page))
	}
}
