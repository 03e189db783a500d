package apiserver

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/exp/slog"

	"github.com/myxce/xce/internal/proto/rpc"
	"github.com/myxce/xce/resmgr"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

const secretCommand = "deploy --password hunter2"

// fakeCluster is a Source of any size. Its job ids run from 1, and its pages are short, as a controller's may be.
type fakeCluster struct {
	jobs    []wire.Job
	hosts   []wire.Host
	elastic []sched.ElasticStatus
	// events feeds the watch, and the zero Event breaks it.
	events chan wire.Event
	down   atomic.Bool
	// isOld makes it a leader of the first release.
	isOld bool
}

func newFakeCluster(hosts, jobs int) *fakeCluster {
	c := &fakeCluster{events: make(chan wire.Event)}
	for i := range hosts {
		h := wire.Host{
			Name: fmt.Sprint("node", i+1), Status: "ok", Slots: 32, SlotsUsed: min(32, (i*i/7+i/50*5+9)%41),
			Values: []resmgr.NameValue{
				{Name: "bigmem", Value: resmgr.Bool(true)}, {Name: "rack", Value: resmgr.String("r1")}, {Name: "ut", Value: resmgr.Number(5000)},
			},
			Resources: []sched.ResourceUse{{Resource: "mem", Used: 1024 * resmgr.One}},
		}
		if i == 0 {
			h.Devices = []sched.DeviceUse{{Resource: "gpu", ID: "0", Model: "A100", Running: []sched.JobRef{{ID: 1}}}, {Resource: "gpu", ID: "1"}}
		}
		switch {
		case i%97 == 11 || i/40 == 60:
			h.Status, h.SlotsUsed = "unavail", 0
		case i%131 == 4 || i/80 == 90:
			h.Status, h.Comment = "closed_Adm", "new fans"
		}
		c.hosts = append(c.hosts, h)
	}
	for i := range jobs {
		c.jobs = append(c.jobs, fakeJob(i))
	}
	return c
}

func fakeJob(i int) wire.Job {
	at := time.Now().Add(-time.Duration(i%50+1) * time.Minute)
	j := wire.Job{
		ID: int64(i + 1), Name: fmt.Sprint("regress-", i+1), User: fmt.Sprint("user", i%3), Queue: "normal", Command: secretCommand,
		State:       []wire.State{wire.Running, wire.Pending, wire.Done, wire.Running, wire.Exited}[i%5],
		Requirement: "rusage[vcs=1]", Submitted: at, History: []wire.JobEvent{{Time: at, State: wire.Pending, Text: "submitted"}},
	}
	if j.State == wire.Pending {
		j.PendReason = "needs vcs=1, and 0 of 2 are free"
	} else {
		j.Started, j.Allocation.Hosts = at, []sched.Placement{{Host: "node1", Slots: 4}}
	}
	if j.State == wire.Exited {
		j.ExitCode = 3
	}
	if j.State.Ended() {
		j.Ended = at.Add(time.Minute)
	}
	return j
}

func (c *fakeCluster) Cluster(context.Context) (wire.Cluster, error) {
	if c.down.Load() {
		return wire.Cluster{}, wire.ErrUnavailable.Errorf("no leader")
	}
	config := sched.Config{Policy: sched.Easy, Elastic: make([]sched.ElasticPool, len(c.elastic))}
	return wire.Cluster{Name: "farm", Version: "v1.0.0", Config: config}, nil
}

func (c *fakeCluster) Page(_ context.Context, f wire.Filter, after sched.JobRef, limit int) (page wire.Page, _ error) {
	for _, j := range c.jobs[min(int(after.ID), len(c.jobs)):] {
		if len(page.Jobs) == min(limit, 7) {
			page.Next = sched.JobRef{ID: j.ID - 1}
			break
		}
		shown := slices.Contains(f.States, j.State) || f.States == nil && (f.Ended || !j.State.Ended())
		if f.Jobs != nil {
			shown = slices.Contains(f.Jobs, j.Ref())
		}
		if shown && (f.User == "" || f.User == j.User) && strings.Contains(j.Name, f.Search) {
			page.Jobs = append(page.Jobs, j)
		}
	}
	return page, nil
}

func (c *fakeCluster) Why(_ context.Context, ref sched.JobRef) (sched.Explanation, error) {
	if c.jobs[ref.ID-1].State != wire.Pending {
		return sched.Explanation{}, nil
	}
	soon := time.Now().Add(time.Hour).UnixNano()
	return sched.Explanation{
		Reason: sched.Reason{Cause: sched.CauseResource, Subject: "vcs"}, Summary: c.jobs[ref.ID-1].PendReason,
		Hosts:    []sched.HostCount{{Count: 3, Cause: "closed", Examples: []string{"node5"}}},
		Holders:  []sched.Holder{{Job: sched.JobRef{ID: 1}, User: "user0", Holds: "vcs=1", EstimatedEnd: soon}},
		Reserved: true, ReservedStart: soon,
	}, nil
}

func (c *fakeCluster) Hosts(context.Context) ([]wire.Host, error) { return slices.Clone(c.hosts), nil }

func (c *fakeCluster) Queues(context.Context) ([]sched.QueueStatus, error) {
	n := len(c.jobs) / 5
	return []sched.QueueStatus{
		{Queue: sched.Queue{Name: "normal", Priority: 30}, WindowOpen: true, Running: 2 * n, RunningSlots: 8 * n, Pending: n, PendingSlots: n},
		{Queue: sched.Queue{Name: "night", Priority: 10}},
	}, nil
}

func (c *fakeCluster) Elastic(context.Context) ([]sched.ElasticStatus, error) { return c.elastic, nil }

func (c *fakeCluster) Resources(context.Context) ([]wire.Resource, error) {
	mem, _ := resmgr.Builtin("mem")
	return []wire.Resource{{Definition: mem, Builtin: true}, {
		Definition: resmgr.Definition{Name: "vcs", Kind: resmgr.KindNumber, Consumable: true, Shared: true},
		Pools: []wire.Pool{{Name: "vcs", Use: sched.ResourceUse{Total: resmgr.Int(2), Used: 2 * resmgr.One, Outside: resmgr.Int(0)},
			Holders: []sched.PoolHolder{{Job: sched.JobRef{ID: 1}, User: "ann", Reserved: 2 * resmgr.One, Charged: 2 * resmgr.One}},
		}},
	}}, nil
}

func (c *fakeCluster) Demand(context.Context) ([]sched.Demand, error) {
	licence := sched.Reason{Cause: sched.CauseResource, Subject: "vcs"}
	return []sched.Demand{
		{Request: sched.Job{Queue: "normal", User: "ann"}, Reason: licence, Jobs: 2},
		{Request: sched.Job{Queue: "normal", User: "bob"}, Reason: licence, Jobs: 3},
		{Request: sched.Job{Queue: "normal"}, Reason: sched.Reason{Cause: sched.CauseLimit, Subject: "per_user"}, Jobs: 1},
	}, nil
}

// Report has a row for each job, of one slot hour after a wait of a minute.
func (c *fakeCluster) Report(_ context.Context, q wire.ReportQuery) (wire.Report, error) {
	report := wire.Report{Until: time.Now()}
	for _, j := range c.jobs {
		keys := map[string]string{"user": j.User, "project": j.Name, "queue": j.Queue}
		row := wire.ReportRow{
			Attempts: 1, SlotHours: 1, WaitHours: time.Minute.Hours(), Licences: []wire.LicenceUse{{Resource: "vcs", Hours: 2}},
			Waits: []wire.WaitBucket{{UpTo: time.Second}, {UpTo: time.Minute, Attempts: 1}},
		}
		for _, name := range q.By {
			row.Keys = append(row.Keys, keys[name])
		}
		report.Rows = append(report.Rows, row)
	}
	return report, nil
}

func (c *fakeCluster) Users(context.Context) ([]wire.User, error) {
	return []wire.User{{Name: "user0", Pending: 1, Running: 8}}, nil
}

func (c *fakeCluster) Shares(context.Context) ([]sched.ShareTree, error) {
	return []sched.ShareTree{{Queues: []string{"normal"}, Holders: []sched.ShareHolder{{Path: []string{"user0"}, Shares: 1}}}}, nil
}

func (c *fakeCluster) Reservations(context.Context) ([]sched.AdvanceReservationStatus, error) {
	fans := sched.AdvanceReservation{Name: "fans", Hosts: []sched.Placement{{Host: "node1"}}}
	return []sched.AdvanceReservationStatus{{Reservation: fans, From: 1, Until: 2, Slots: []int{32}, Overrunning: []sched.JobRef{{ID: 1}}}}, nil
}

// JobTable has every job, newest first.
func (c *fakeCluster) JobTable(_ context.Context, _ wire.Filter, q rpc.TableQuery) (rpc.Table, error) {
	if c.isOld {
		return rpc.Table{}, wire.ErrVersion.Errorf("upgrade it")
	}
	table := rpc.Table{Total: len(c.jobs), Counts: []rpc.StateCount{{State: wire.Running, Count: len(c.jobs)}}}
	for i := q.Offset; i < min(q.Offset+q.Limit, len(c.jobs)); i++ {
		table.Rows = append(table.Rows, rpc.TableRow{Job: c.jobs[len(c.jobs)-1-i]})
	}
	return table, nil
}

func (c *fakeCluster) Ends(context.Context, rpc.EndsQuery) (rpc.Ends, error) {
	if c.isOld {
		return rpc.Ends{}, wire.ErrVersion.Errorf("upgrade it")
	}
	return rpc.Ends{Since: time.Now(), Done: []int{3}, Exited: []int{1}, Latest: c.jobs[:min(len(c.jobs), 3)]}, nil
}

func (c *fakeCluster) Pool(ctx context.Context, name string) (wire.Pool, error) {
	if name != "vcs" {
		return wire.Pool{}, wire.ErrNotFound.Errorf("there is no such pool")
	}
	resources, err := c.Resources(ctx)
	return resources[1].Pools[0], err
}

func (c *fakeCluster) Watch(ctx context.Context, ready func() error, handle func(wire.Event) error) error {
	err := ready()
	for err == nil {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case e := <-c.events:
			if e == (wire.Event{}) {
				return wire.ErrUnavailable
			}
			err = handle(e)
		}
	}
	return err
}

// serve runs a Server until the test ends, by default on loopback, and returns its URL without the last slash.
func serve(t *testing.T, source Source, opts Options) string {
	t.Helper()
	opts.Addr, opts.Logger = "127.0.0.1:0", slog.New(slog.NewTextHandler(t.Output(), nil))
	server, err := Listen(opts)
	if err != nil {
		t.Fatal(err)
	}
	done := make(chan error)
	go func() { done <- server.Serve(t.Context(), source) }()
	t.Cleanup(func() {
		if err := <-done; err != nil {
			t.Error(err)
		}
	})
	return strings.TrimSuffix(server.URL(), "/")
}

// send makes a request with headers given as name, value, name, value.
func send(t *testing.T, client *http.Client, method, url string, headers ...string) (*http.Response, string) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), method, url, nil)
	if err != nil {
		t.Fatal(err)
	}
	for pair := range slices.Chunk(headers, 2) {
		request.Header.Set(pair[0], pair[1])
	}
	request.Host = request.Header.Get("Host")
	response, err := client.Do(request)
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		t.Fatal(err)
	}
	return response, string(body)
}

func get(t *testing.T, url string, headers ...string) (*http.Response, string) {
	t.Helper()
	return send(t, http.DefaultClient, http.MethodGet, url, headers...)
}
