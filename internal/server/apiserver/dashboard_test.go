package apiserver

import (
	"encoding/json"
	"fmt"
	"os/user"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/go-rod/rod/lib/input"

	"github.com/myxce/xce/internal/proto/view"
	"github.com/myxce/xce/internal/test/browsertest"
	"github.com/myxce/xce/internal/test/clustertest"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

const farmConfig = `
cluster: farm
resources:
  - {name: vcs, type: number, consumable: true, pools: [{amount: 2}]}
  - {name: spice, type: number, consumable: true, pools: [{amount: 10, command: "echo 1 spice 0"}]}
hosts:
  - {match: default, slots: 4}
queues:
  - {name: normal, default: true, fairshare: {default: 1}}
  - {name: night, priority: 5}
`

const markup = `<script>window.injected = true</script><img src=x onerror="window.injected = true">`

// A farm is a real cluster with more to do than it can, on which nothing changes unless a test changes it.
type farm struct {
	*clustertest.Cluster
	t         *testing.T
	url, user string
	gate      clustertest.Gate
}

func startFarm(t *testing.T, args ...string) *farm {
	c := clustertest.Start(t, clustertest.Options{Config: farmConfig, NoWorker: true, Args: append(args, "--http", clustertest.OwnAddress())})
	me, err := user.Current()
	if err != nil {
		t.Fatal(err)
	}
	return &farm{Cluster: c, t: t, url: c.Controller.Logged("url"), user: me.Username, gate: clustertest.NewGate(t)}
}

// fill submits these jobs:
//
//	1     runs alone on node2
//	2, 3  run with the two licences
//	4     has failed, and will run on if it is requeued
//	5     waits for a licence, and has markup for a name
//	6     is an array of 500 that was killed as it waited
//	7-18  are held
//	19    is an array of which 1 has failed, 2 is done, 3 and 4 run, and 26 wait
//	20    is held, and has 19 in its name
func (f *farm) fill() {
	vcs := []string{"rusage[vcs=1]"}
	f.AwaitState(f.Submit(wire.Submission{Name: "alone", Command: f.gate.Command(), Exclusive: true, Hosts: []string{"node2"}}), wire.Running)
	for range 2 {
		f.AwaitState(f.Submit(wire.Submission{Name: "sim", Project: "falcon", Command: f.gate.Command(), Requirements: vcs}), wire.Running)
	}
	f.Wait(f.Submit(wire.Submission{Name: "sim-again", Command: "test -e tried && { " + f.gate.Command() + "; }; touch tried; exit 3"}))
	f.Submit(wire.Submission{Name: markup, Command: "true", Requirements: vcs})
	f.xce("kill", f.Submit(wire.Submission{Name: "doomed", Command: "true", Held: true, Array: []sched.Range{{First: 1, Last: 500, Step: 1}}}).String())
	f.hold(12)
	f.Submit(wire.Submission{
		Name: "sweep", Command: "case $LSB_JOBINDEX in 1) exit 1;; 2) exit 0;; esac; " + f.gate.Command(),
		Array: []sched.Range{{First: 1, Last: 30, Step: 1}}, Throttle: 2,
	})
	f.AwaitState(sched.JobRef{ID: 19, Index: 4}, wire.Running)
	f.Submit(wire.Submission{Name: "run-19", Queue: "night", Command: "true " + secretCommand, Held: true})
}

func (f *farm) hold(jobs int) (last sched.JobRef) {
	for range jobs {
		last = f.Submit(wire.Submission{Name: "later", Queue: "night", Command: "true", Held: true})
	}
	return last
}

func (f *farm) xce(args ...string) string { return clustertest.Succeed(f.t, f.Command("xce", args...)) }

// listed returns what a command prints with --json.
func listed[T any](f *farm, args ...string) (items []T) {
	f.t.Helper()
	if err := json.Unmarshal([]byte(f.xce(append(args, "--json")...)), &items); err != nil {
		f.t.Fatal(err)
	}
	return items
}

// holdToCommands waits until the pages show what `xce ... --json` does.
func (f *farm) holdToCommands(b tab) {
	f.t.Helper()
	b.visit("#/")
	var slots, used, running, pending, pendingSlots, ended, failed int
	hosts := listed[briefHost](f, "hosts")
	for _, h := range hosts {
		slots, used = slots+h.Slots, used+h.SlotsUsed
	}
	for _, q := range listed[view.Queue](f, "queues") {
		running, pending, pendingSlots = running+q.Running, pending+q.Pending, pendingSlots+q.PendingSlots
		b.awaitExactly(`#queues [data-key="`+q.Name+`"] .number`, numbers(q.Priority, q.Running, q.Suspended, q.Pending)...)
	}
	projects := listed[view.ReportRow](f, "report", "--by", "project")
	for _, row := range projects {
		ended, failed = ended+row.Jobs, failed+row.Exited
	}
	b.awaitFigure("hosts", fmt.Sprintf("Hosts up %d 0 unavailable", len(hosts)))
	b.await(`#figures [data-key="slots"]`, fmt.Sprintf(`Slots in use \d+%% %d of %d`, used, slots))
	b.awaitFigure("running", fmt.Sprintf("Running %d 0 suspended", running))
	b.awaitFigure("waiting", fmt.Sprintf("Waiting %d for %d slots", pending, pendingSlots))
	b.awaitFigure("ended", fmt.Sprintf("Ended in the last hour %d %d failed", ended, failed))

	b.visit("#/jobs?show=all")
	jobs := listed[view.Job](f, "jobs", "--all")
	var ids []string
	for _, job := range slices.Backward(jobs) {
		ids = append(ids, fmt.Sprint(job.ID))
	}
	ids = slices.Compact(ids)
	b.awaitRows(ids...)
	b.await("#jobs .total", fmt.Sprintf("%d jobs in %d rows: .*", len(jobs), len(ids)))

	b.visit("#/projects")
	for _, row := range projects {
		b.awaitExactly(`[data-key="`+*row.Project+`"] :is([data-label=Started], [data-label=Done], [data-label=Failed])`, numbers(row.Attempts, row.Done, row.Exited)...)
	}
	b.visit("#/users/" + f.user)
	holder := listed[view.ShareTree](f, "shares")[0].Holders[0]
	b.awaitExactly("#shares :is([data-label=Shares], [data-label=Slots], [data-label=Waiting])", numbers(holder.Shares, holder.Slots, holder.Pending)...)
	b.awaitFigure("running", fmt.Sprint("Slots running ", used))
}

func numbers(values ...int) []string { return view.All(values, strconv.Itoa) }

func TestDashboardOnABusyCluster(t *testing.T) {
	t.Parallel()
	browser := launch(t)
	f := startFarm(t)
	b := tab{browser.Open(f.url), t}
	b.await("#host-map .empty", "No host has joined.*")
	b.awaitExactly("#connection", "Live")
	f.AddWorker("node1")
	f.AddWorker("node2")
	f.AddWorker("node10")
	f.xce("host", "close", "--comment", "new fans", "node10")
	f.fill()
	nextYear := time.Now().AddDate(1, 0, 0)
	if _, _, err := f.Client.AddReservation(f.Context(), wire.ReservationRequest{Name: "fans", Users: []string{"nobody"}, Count: 1, Hosts: []string{"node10"}, Begin: nextYear, End: nextYear.Add(time.Hour)}); err != nil {
		t.Fatal(err)
	}

	// Each step leaves the cluster fit for those that follow.
	for _, step := range []func(*farm, tab){
		(*farm).holdToCommands, (*farm).checkAnswers, (*farm).checkEndedJobs, (*farm).checkArrays, (*farm).checkAddresses, (*farm).checkReasons,
		(*farm).checkPools, (*farm).checkHosts, (*farm).checkAccess, (*farm).checkFocus,
	} {
		step(f, b)
	}
	f.checkOutage(browser, b)
}

func (f *farm) checkAnswers(tab) {
	doc, base := description(f.t), strings.TrimSuffix(f.url, "/")
	for path := range doc.Paths.Map() {
		if path != "/api/v1/events" && !strings.Contains(path, "{") {
			checkAnswer(f.t, doc, base, path, path, 200)
		}
	}
	for _, job := range []string{"1", "4", "5", "19", "19[5]", "20"} {
		checkAnswer(f.t, doc, base, "/api/v1/jobs/{id}", "/api/v1/jobs/"+job, 200)
	}
	checkAnswer(f.t, doc, base, "/api/v1/pools/{name}", "/api/v1/pools/vcs", 200)
	if _, body := get(f.t, base+"/api/v1/jobs/19"); !strings.Contains(body, `"index":5`) || !strings.Contains(body, `"cause":"throttle"`) {
		f.t.Errorf("the array is shown as %s", body)
	}
}

func (f *farm) checkEndedJobs(b tab) {
	b.visit("#/")
	b.awaitFigure("ended", "Ended in the last hour 503 502 failed")
	b.search("sim")
	b.awaitRows("3", "2")
	b.follow("#jobs .tabs a", "Failed")
	b.awaitRows("4")

	// The other hosts are full.
	f.xce("host", "open", "node10")
	f.xce("requeue", "4")
	f.AwaitState(sched.JobRef{ID: 4}, wire.Running)
	b.awaitRows()
	b.follow("#jobs .tabs a", "Current")
	b.awaitExactly(`#jobs [data-key="4"] .badge`, "RUN")
	f.xce("host", "close", "--comment", "new fans", "node10")
	clustertest.Eventually(f.t, "the summary to have the array that was killed, and not the job that was requeued", func() bool {
		_, body := get(f.t, f.url+"api/v1/summary")
		return strings.Contains(body, `"name":"doomed"`) && !strings.Contains(body, "sim-again")
	})
}

func (f *farm) checkArrays(b tab) {
	b.visit("#/jobs")
	b.search("19")
	b.awaitRows("19")
	b.awaitExactly("#jobs .counts", "1 done, 1 failed, 2 running, 26 waiting")
	b.search("19[5]")
	b.awaitRows("19[5]")
	b.search("6")
	b.awaitExactly("#jobs .counts", "500 failed")

	b.visit("#/jobs/19")
	b.awaitExactly("#progress h2", "30 elements")
	b.follow("#jobs .tabs a", "Running")
	b.awaitRows("19[3]", "19[4]")
	b.visit("#/jobs/6?page=10")
	b.await("#jobs .pager span", "451–500 of 500")
}

func (f *farm) checkAddresses(b tab) {
	b.visit("#/jobs?show=running")
	b.awaitRows("19", "4", "3", "2", "1")
	b.follow("#jobs th a", "Name")
	b.awaitRows("1", "2", "3", "4", "19")
	b.search("si")
	b.awaitRows("2", "3", "4")
	b.MustElement(`#jobs [data-key="3"] .name`).MustClick()
	b.awaitExactly("h1", "Job 3")

	b.MustEval("() => history.back()")
	b.awaitRows("2", "3", "4")
	b.MustReload()
	b.awaitRows("2", "3", "4")
	b.awaitScript(`document.querySelector("main input").value`, "si")
	b.MustEval("() => history.back()")
	b.awaitRows("1", "2", "3", "4", "19")
	b.awaitScript(`document.querySelector("main input").value`, "")

	// What was being typed does not follow to another page. The longer timer fires after the field's own.
	b.MustEval(`() => new Promise((resolve) => {
		const field = document.querySelector("main input");
		field.value = "late";
		field.dispatchEvent(new Event("input", { bubbles: true }));
		history.pushState(null, "", "#/hosts");
		setTimeout(resolve, 300);
	})`)
	b.awaitScript("location.hash", "#/hosts")

	for _, address := range []string{"#/jobs/999", "#/jobs/%", "#/queues/none", "#/constructor"} {
		b.visit(address)
		b.await("main .empty", "There is no .*")
	}
}

func (f *farm) checkReasons(b tab) {
	b.visit("#/jobs/5")
	b.awaitExactly("main > header p", markup)
	b.await("#reason", ".*vcs.*")
	b.awaitExactly("#why td:first-child", "2", "3")
	b.awaitExactly("#forecast dt", "Earliest", "Likely", "Latest")
	b.visit("#/queues/normal")
	b.awaitExactly("#waiting td", "Its array runs as many as it may", "26", "Too little is free of vcs", "1")
	b.awaitExactly(`#jobs [data-key="5"] .name`, markup)
	b.awaitScript(`window.injected ?? document.querySelector("main script, main img")`, "null")

	browsertest.Resize(b.Page, browsertest.Phone)
	b.awaitOnScreen(`#jobs [data-key="5"] :is(.badge, .detail)`)
	browsertest.Resize(b.Page, browsertest.Desktop)
}

func (f *farm) checkPools(b tab) {
	b.visit("#/")
	b.awaitExactly(`#pools [data-key="spice"] p`, "spice full 0 of 10 free", "0 held by jobs, 10 outside the cluster")
	b.awaitScript(`document.querySelector('#pools [data-key="spice"] .meter i').style.width`, "100%")
	b.follow("#pools a", "vcs")
	b.awaitExactly("#holders td.id", "3", "2")
}

func (f *farm) checkHosts(b tab) {
	b.visit("#/")
	b.awaitExactly(".tile", "node1 4/4", "node2 closed_Excl", "node10 closed_Adm")
	b.awaitExactly("#host-map .legend a", "1 full", "1 closed by an exclusive job", "1 closed or locked")
	b.MustElementR("#host-map .tabs a", "CPU").MustFocus()
	b.Keyboard.MustType(input.Tab, input.Tab, input.Enter)
	b.awaitExactly("main > header > *", "Host node2", "closed_Excl")
	b.awaitRows("1")

	b.visit("#/hosts")
	b.awaitExactly("#hosts td.id", "node1", "node2", "node10")
	b.search("FANS")
	b.awaitExactly("#hosts td.id", "node10")
	b.follow("#hosts a", "node10")
	b.awaitExactly("#notes dd", "new fans")
	b.await("#reservations td:first-child", "fans")
}

func (f *farm) checkAccess(b tab) {
	for _, address := range []string{"", "jobs/5", "jobs/19", "hosts", "hosts/node10", "queues", "users", "pools", "pools/vcs"} {
		b.visit("#/" + address)
		browsertest.CheckAccess(f.t, b.Page)
		browsertest.Screenshot(f.t, b.Page, "dashboard-"+strings.ReplaceAll(address, "/", "-"))
	}
}

func (f *farm) checkFocus(b tab) {
	const focused = `document.activeElement.closest("tr")?.dataset.key`
	b.visit("#/jobs?show=waiting")
	b.awaitExactly("#jobs tr:first-child td.id", "20")
	b.MustElement(`#jobs [data-key="19"] a`).MustFocus()
	b.Keyboard.MustType(input.ArrowDown)
	newest := f.hold(2)
	f.xce("kill", "20", "17")
	b.await("#jobs td.id", newest.String()+`\|21\|19\|18\|16\|.*`)
	b.awaitScript(focused, "18")

	// A row that goes leaves the focus to the one that takes its place.
	f.xce("kill", "18")
	b.awaitScript(focused, "16")
}

func (f *farm) checkOutage(browser *browsertest.Browser, first tab) {
	tabs := []tab{first}
	for range 6 {
		tabs = append(tabs, tab{browser.Open(f.url + "#/jobs"), f.t})
	}
	newest := f.hold(1)
	for _, b := range tabs {
		b.awaitExactly("#jobs tr:first-child td.id", newest.String())
		b.awaitExactly("#connection", "Live")
	}

	// A controller that hangs breaks no connection.
	browser.Tolerate("net::ERR_")
	browser.Tolerate("status of 503")
	f.Controller.Signal(syscall.SIGSTOP)
	for _, b := range tabs {
		b.await("#connection", `\d+s behind|No answer|Disconnected`)
	}
	for _, b := range tabs[1:] {
		b.MustClose()
	}
	f.Controller.Kill()

	b := tab{first.MustActivate(), f.t}
	b.awaitExactly("#connection", "Disconnected")
	b.await("#jobs td.id", newest.String()+".*")
	b.follow("#jobs .tabs a", "Failed")
	b.awaitRows()
	b.visit("#/jobs/5")
	browsertest.Resize(b.Page, browsertest.Phone)
	b.awaitOnScreen("#lost")
	browsertest.CheckAccess(f.t, b.Page)

	f.Controller.Args = append(f.Controller.Args, "--http", strings.Trim(strings.TrimPrefix(f.url, "http:"), "/"))
	f.Controller.Start()
	b.awaitExactly("h1", "Job 5")
	b.awaitExactly("#connection", "Live")
	f.awaitWorkers()
	f.holdToCommands(b)
	b.visit("#/")
	b.awaitFigure("ended", "Ended in the last hour 506 505 failed")
}

// awaitWorkers waits until the workers have found the leader.
func (f *farm) awaitWorkers() {
	for _, h := range f.Hosts() {
		f.AwaitHost(h.Name, "")
	}
	clustertest.Eventually(f.t, "the jobs to be heard of", func() bool {
		return len(f.Jobs(wire.Filter{States: []wire.State{wire.Unknown}})) == 0
	})
}

func TestDashboardOverTLSAcrossAFailover(t *testing.T) {
	t.Parallel()
	browser := launch(t)
	browser.MustIgnoreCertErrors(true)
	f := startFarm(t, "--listen", "127.0.0.1:0")
	secure, _ := secureOptions(t)
	token := func(args ...string) string {
		return clustertest.Succeed(t, f.Command("xce-controller", append([]string{"token"}, args...)...))
	}
	addresses := []string{f.Controller.Logged("address")}
	var follower *clustertest.Process
	var dir string
	for range 2 {
		dir = filepath.Join(clustertest.TempDir(t), "xce")
		follower = clustertest.StartProcess(t, clustertest.Binary(t, "xce-controller"), "serve", "--no-worker", "--dir", dir,
			"--listen", "127.0.0.1:0", "--join", addresses[0], "--token", token("--controller"),
			"--http", "127.0.0.1:0", "--http-cert", secure.CertFile, "--http-key", secure.KeyFile, "--http-token-file", secure.TokenFile)
		follower.AwaitLog("joined the other controllers")
		addresses = append(addresses, follower.Logged("address"))
	}
	clustertest.Eventually(t, "three controllers with votes", func() bool {
		peers, err := f.Client.Peers(f.Context())
		return err == nil && len(peers) == 3 && !slices.ContainsFunc(peers, func(p wire.Peer) bool { return p.Joining })
	})
	f.Dir, f.Client = dir, clustertest.Connect(t, follower, dir)
	for _, name := range []string{"node1", "node2"} {
		clustertest.StartWorker(t, name, "--join", strings.Join(addresses, ","), "--token", token())
		f.AwaitHost(name, "")
	}
	f.fill()

	// On a busy machine there may be an election at any time.
	browser.Tolerate("status of 503")
	b := tab{browser.Open(strings.Replace(follower.Logged("url"), "//", "//anyone:"+testToken+"@", 1)), t}
	defer b.MustClose() // before its server goes
	b.settle()
	b.search("sweep")
	b.search("sim")
	b.awaitRows("3", "2")
	f.holdToCommands(b)

	f.Controller.Kill()
	f.hold(1)
	f.awaitWorkers()
	f.holdToCommands(b)
	b.visit("#/")
	b.awaitFigure("ended", "Ended in the last hour 503 502 failed")
	b.awaitExactly("#connection", "Live")
}

func TestDashboardShowsElasticPools(t *testing.T) {
	t.Parallel()
	cluster := newFakeCluster(2, 0)
	cluster.hosts[1].Name = "cloud1"
	now := time.Now().UnixNano()
	cluster.elastic = []sched.ElasticStatus{
		{Name: "broken", Max: 2, Users: []string{"ann"}, Backoff: sched.ElasticBackoff{Failures: 3, Host: "broken2", Failure: markup, Until: now}},
		{Name: "cloud", Min: 1, Max: 5, Hosts: []sched.ElasticHost{
			{Name: "cloud1", State: sched.ElasticUp, Since: now, IdleSince: now}, {Name: "cloud2", State: sched.ElasticStarting, Since: now},
		}},
	}
	base := serve(t, cluster, Options{})
	checkAnswer(t, description(t), base, "/api/v1/elastic", "/api/v1/elastic", 200)
	b := tab{launch(t).Open(base), t}
	defer b.MustClose() // before its server goes
	for _, address := range []string{"#/", "#/hosts", "#/pools"} {
		b.visit(address)
		b.awaitExactly(`#elastic [data-key="cloud"] td`, "cloud", "ok", "1", "5", "1", "1", "0", "0", "all users", "starting: cloud2 up: cloud1")
	}
	b.await(`#elastic [data-key="broken"] :is(.state, .detail)`, `failing\|3 failed starts, the last of broken2: `+regexp.QuoteMeta(markup)+".*")
	browsertest.CheckAccess(t, b.Page)

	for host, badge := range map[string]string{"cloud1": "ok", "cloud2": "starting", "cloud5": "off"} {
		b.visit("#/hosts/" + host)
		b.awaitExactly("main > header > *", "Host "+host, badge)
		b.awaitExactly("#elastic a", "cloud")
	}
}

func TestDashboardStaysUsableAtScale(t *testing.T) {
	t.Parallel()
	b := tab{launch(t).Open(serve(t, newFakeCluster(10_000, 100_000), Options{})), t}
	defer b.MustClose() // before its server goes
	b.awaitFigure("hosts", "Hosts up 9,858 142 unavailable")
	b.awaitExactly("#jobs .pager span", "1–15 of 100,000")
	b.awaitScript(`document.querySelectorAll("*").length < 2000`, "true")
	browsertest.CheckAccess(t, b.Page)
	browsertest.Screenshot(t, b.Page, "dashboard-huge")

	b.MustElement("host-grid canvas").MustFocus()
	b.Keyboard.MustType(input.End, input.ArrowLeft)
	b.await("host-grid p", "node9999: .*")
	b.Keyboard.MustType(input.Enter)
	b.awaitExactly("h1", "Host node9999")

	b.visit("#/hosts/node1")
	b.awaitExactly("#devices tbody tr", "GPU 0 in use A100 1", "GPU 1 free")
	browsertest.Screenshot(t, b.Page, "dashboard-devices")

	b.visit("#/hosts?show=unavailable&sort=-name&page=3")
	b.awaitExactly("#hosts .pager span", "101–142 of 142")
	b.awaitExactly("#hosts tr:last-child td.id", "node12")
}
