package apiserver

import (
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/myxce/xce/internal/proto/view"
	"github.com/myxce/xce/internal/test/clustertest"
	"github.com/myxce/xce/wire"
)

func TestPagesFollowTheirLinks(t *testing.T) {
	base := serve(t, newFakeCluster(1, 100), Options{})
	var ids []int64
	var sizes []int
	for target := "/api/v1/jobs?user=user0&all=true&limit=15"; target != ""; {
		response, body := get(t, base+target)
		var jobs []view.Job
		if err := json.Unmarshal([]byte(body), &jobs); err != nil {
			t.Fatal(err, body)
		}
		for _, j := range jobs {
			ids = append(ids, j.ID)
		}
		sizes = append(sizes, len(jobs))
		target, _, _ = strings.Cut(strings.TrimPrefix(response.Header.Get("Link"), "<"), ">")
	}
	if !slices.Equal(sizes, []int{15, 15, 4}) {
		t.Errorf("the pages hold %v jobs", sizes)
	}
	for i, id := range ids {
		if id != int64(3*i+1) {
			t.Fatalf("ids = %v, want every third", ids)
		}
	}
}

func TestBadRequestsNameTheirCause(t *testing.T) {
	base := serve(t, newFakeCluster(1, 5), Options{})
	for target, want := range map[string]string{
		"/api/v1/jobs?usr=u":                               `did you mean \"user\"`,
		"/api/v1/jobs?limit=1001":                          "from 1 to 1000",
		"/api/v1/jobs?state=RUNNING":                       "unknown state",
		"/api/v1/jobs?after=-1":                            "not a job id",
		"/api/v1/jobs?user=a&user=b":                       "given twice",
		"/api/v1/jobs?search=%zz":                          "malformed query",
		"/api/v1/jobs?search=" + strings.Repeat("x", 2000): "too long",
		"/api/v1/hosts?all=maybe":                          "true or false",
		"/api/v2/jobs":                                     "no such route",
	} {
		if response, body := get(t, base+target); response.StatusCode/100 != 4 || !strings.Contains(body, want) {
			t.Errorf("%.40s: got %d %s, want %q", target, response.StatusCode, body, want)
		}
	}
	if response, _ := send(t, http.DefaultClient, http.MethodDelete, base+"/api/v1/jobs/1"); response.StatusCode != http.StatusMethodNotAllowed {
		t.Errorf("DELETE: status %d", response.StatusCode)
	}
}

func TestHiddenHostsAreListedOnlyOnRequest(t *testing.T) {
	cluster := newFakeCluster(2, 0)
	cluster.hosts[1].Hidden = true
	base := serve(t, cluster, Options{})
	for target, want := range map[string]bool{"/api/v1/hosts": false, "/api/v1/summary": false, "/api/v1/hosts?all": true} {
		if _, body := get(t, base+target); strings.Contains(body, "node2") != want || !strings.Contains(body, "node1") {
			t.Errorf("%s: %s", target, body)
		}
	}
}

func TestMetricsBoundTheirLabels(t *testing.T) {
	cluster := newFakeCluster(1, 3*maxLabelValues)
	cluster.jobs[0].Name = "\xff\"\n" + strings.Repeat("long", 1000)
	_, body := get(t, serve(t, cluster, Options{})+"/metrics")
	if n := strings.Count(body, "\nxce_project_slot_seconds_total{"); n != maxLabelValues+1 {
		t.Errorf("%d projects have series", n)
	}
	if want := `xce_project_slot_seconds_total{project="(other)"} 720000`; !strings.Contains(body, want) || strings.Contains(body, strings.Repeat("long", 30)) {
		t.Errorf("no %s, or a long label, in:\n%.2000s", want, body)
	}
}

func TestMetricsAndHealth(t *testing.T) {
	cluster := newFakeCluster(12, 10)
	base := serve(t, cluster, Options{})
	cluster.events <- wire.Event{Job: &cluster.jobs[2]}
	cluster.events <- wire.Event{Job: &cluster.jobs[0]}

	_, body := get(t, base+"/metrics")
	for _, want := range []string{
		"xce_up 1", `xce_jobs{queue="normal",state="running"} 4`, `xce_hosts{status="unavail"} 1`, "xce_slots 352",
		`xce_pool_outside{pool="vcs",resource="vcs"} 0`, `xce_pool_stale{pool="vcs",resource="vcs"} 0`,
		`xce_pool_used{pool="vcs",resource="vcs"} 2`, `xce_jobs_ended_total{state="done"} 1`, `xce_jobs_ended_total{state="exit"} 0`,
		`xce_pending_jobs{queue="normal",reason="resource",resource="vcs"} 5`, `xce_pending_jobs{queue="normal",reason="limit",resource=""} 1`,
		`xce_wait_seconds_bucket{queue="normal",le="1"} 0`, `xce_wait_seconds_bucket{queue="normal",le="60"} 10`,
		`xce_user_slot_seconds_total{user="user1"} 10800`, `xce_project_licence_seconds_total{project="regress-1"} 7200`,
	} {
		if !strings.Contains(body, "\n"+want+"\n") {
			t.Errorf("no %s in:\n%s", want, body)
		}
	}
	for line := range strings.Lines(body) {
		if !strings.HasPrefix(line, "#") && !strings.HasPrefix(line, "xce_") {
			t.Errorf("a metric without the prefix: %s", line)
		}
	}

	cluster.down.Store(true)
	if response, _ := get(t, base+"/healthz"); response.StatusCode != http.StatusServiceUnavailable {
		t.Errorf("without a leader, /healthz has status %d", response.StatusCode)
	}
	clustertest.Eventually(t, "xce_up 0", func() bool {
		_, body := get(t, base+"/metrics")
		return strings.Contains(body, "\nxce_up 0\n")
	})
}

func TestTablesRefuseBadParameters(t *testing.T) {
	base := serve(t, newFakeCluster(2, 2), Options{}) + "/api/v1/"
	for target, want := range map[string]string{
		"job-table?sort=colour": "cannot sort by", "job-table?offset=-1": "from 0 to 100000", "job-table?id=19x": "not a job id",
		"host-table?status=open": "unknown status", "host-table?limit=1001": "from 1 to 1000", "throughput?period=2h": "10m, 1h, 24h",
	} {
		if response, body := get(t, base+target); response.StatusCode != http.StatusBadRequest || !strings.Contains(body, want) {
			t.Errorf("%s: status %d, %s", target, response.StatusCode, body)
		}
	}
}

func TestNamesSortByTheirNumbers(t *testing.T) {
	want := []string{"1a", "gpu", "node", "node02", "node2", "node2.lab", "node9", "node10", "node10a", "nodes"}
	got := slices.Clone(want)
	slices.Reverse(got)
	slices.SortFunc(got, compareNames)
	if !slices.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}

func TestSummaryOutlastsAnOlderLeader(t *testing.T) {
	cluster := newFakeCluster(2, 2)
	cluster.isOld = true
	base := serve(t, cluster, Options{})
	checkAnswer(t, description(t), base, "/api/v1/job-table", "/api/v1/job-table", http.StatusNotImplemented)
	if _, body := get(t, base+"/api/v1/summary"); !strings.Contains(body, `"node1"`) || !strings.Contains(body, "earlier release") {
		t.Errorf("the summary is %s", body)
	}
}
