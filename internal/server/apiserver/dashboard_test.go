package apiserver

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/go-rod/rod"

	"github.com/myxce/xce/internal/test/browsertest"
	"github.com/myxce/xce/internal/test/clustertest"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

const farmConfig = `
cluster: farm
resources:
  - {name: vcs, type: number, consumable: true, pools: [{amount: 1}]}
hosts:
  - {match: default, slots: 4}
`

func awaitConnection(page *rod.Page, state string) {
	page.MustElement("body[data-connection=" + state + "]")
}

func rowOf(job sched.JobRef) string { return fmt.Sprintf(`#jobs tr[data-key="%s"]`, job) }

func awaitState(page *rod.Page, job sched.JobRef, state wire.State) {
	page.MustElementR(rowOf(job)+" .badge", string(state))
}

func TestDashboardFollowsARealCluster(t *testing.T) {
	c := clustertest.Start(t, clustertest.Options{Config: farmConfig, NoWorker: true, Args: []string{"--http", "127.0.0.1:0"}})
	c.Controller.AwaitLog("url=http://")
	url := regexp.MustCompile(`url=(http://([^/]+))/`).FindStringSubmatch(c.Controller.Log())
	page := browsertest.Open(t, url[1])
	awaitConnection(page, "live")
	page.MustElement("#no-hosts:not([hidden])")
	page.MustEval("() => { window.neverReloaded = true }")
	browsertest.Screenshot(t, page, "dashboard-empty")

	c.AddWorker("node1")
	page.MustElement(`#hosts[aria-label="1 host"]`)
	const markup = `<script>window.injected = true</script><img src=x onerror="window.injected = true">`
	gate := clustertest.NewGate(t)
	holder := c.Submit(wire.Submission{Name: "holder", Command: gate.Command(), Requirements: []string{"rusage[vcs=1]"}})
	waiter := c.Submit(wire.Submission{Name: markup, Command: "true", Requirements: []string{"rusage[vcs=1]"}})
	unnamed := c.Submit(wire.Submission{Command: "true " + secretCommand, Env: []string{"SECRET=" + secretCommand}, Held: true})
	awaitState(page, holder, wire.Running)
	awaitState(page, waiter, wire.Pending)
	page.MustElementR("#pools", "1 of 1")

	page.MustElement(rowOf(waiter)).MustClick()
	page.MustElementR("#reason", "vcs")
	page.MustElementR("#detail dt button", holder.String())
	page.MustElementR("#detail h3", "/history/i")
	browsertest.Screenshot(t, page, "dashboard-reason")
	for _, selector := range []string{rowOf(waiter), "#detail"} {
		if text := page.MustElement(selector).MustText(); !strings.Contains(text, markup) {
			t.Errorf("%s shows the name as %q", selector, text)
		}
	}
	page.MustElement("#close-detail").MustClick()

	doc := description(t)
	for _, path := range []string{"/api/v1/jobs", "/api/v1/hosts", "/api/v1/queues", "/api/v1/resources", "/api/v1/summary"} {
		checkAnswer(t, doc, url[1], path, path, 200)
	}
	for _, job := range []sched.JobRef{holder, waiter, unnamed} {
		checkAnswer(t, doc, url[1], "/api/v1/jobs/{id}", "/api/v1/jobs/"+job.String(), 200)
	}

	array := c.Submit(wire.Submission{Command: gate.Command(), Array: []sched.Range{{First: 1, Last: 3, Step: 1}}, Throttle: 1})
	awaitState(page, sched.JobRef{ID: array.ID, Index: 1}, wire.Running)
	if _, body := get(t, url[1]+"/api/v1/jobs/"+array.String()); !strings.Contains(body, `"index":2`) || !strings.Contains(body, `"cause":"throttle"`) {
		t.Errorf("the array is shown as %s", body)
	}

	gate.Open()
	awaitState(page, holder, wire.Done)
	awaitState(page, waiter, wire.Done)

	c.Controller.Stop()
	awaitConnection(page, "lost")
	browsertest.Screenshot(t, page, "dashboard-lost")
	c.Controller.Args = append(c.Controller.Args, "--http", url[2])
	c.Controller.Start()
	awaitConnection(page, "live")
	if !page.MustEval("() => window.neverReloaded && !window.injected && !document.querySelector('main script, main img')").Bool() {
		t.Error("the page was reloaded, or a job's name became markup")
	}
}

func TestDashboardStaysUsableAtScale(t *testing.T) {
	for name, size := range map[string]struct{ hosts, jobs int }{"busy": {48, 400}, "huge": {10_000, 100_000}} {
		t.Run(name, func(t *testing.T) {
			cluster := newFakeCluster(size.hosts, size.jobs)
			url := serve(t, cluster, Options{TokenFile: writeFile(t, []byte(testToken))})
			page := browsertest.Open(t, strings.Replace(url, "//", "//anyone:"+testToken+"@", 1))
			awaitConnection(page, "live")
			for i := range size.jobs / 10 {
				cluster.events <- wire.Event{Job: &cluster.jobs[i]}
			}
			page.MustElementR("#peak", "peak")
			browsertest.Screenshot(t, page, "dashboard-"+name)
			if n := page.MustEval("() => document.querySelectorAll('*').length").Int(); n > 2000 {
				t.Errorf("the page has %d elements", n)
			}

			page.MustElement("#hosts").MustHover()
			page.MustElementR("#tooltip", `node\d+`)
			page.MustElement("#next").MustClick()
			page.MustElementR("#page", "Page 2")
			page.MustElement("#search").MustInput(fmt.Sprint("regress-", size.jobs))
			page.MustWait("() => document.querySelectorAll('#jobs tr').length === 1")
			page.MustElement(rowOf(sched.JobRef{ID: int64(size.jobs)})).MustClick()
			page.MustElementR("#detail", "Exit code")
		})
	}
}
