package apiserver

import (
	"context"
	"net/http"
	"sync"
	"time"

	"github.com/myxce/xce/internal/proto/view"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

// reuseFactor is how many times as long as it took to gather a snapshot is reused. So however many
// dashboards and scrapers there are, and however large the cluster, they take a small share of the controller.
const (
	reuseFactor  = 20
	longestReuse = 10 * time.Second
)

// snapshot is the state of everything but single jobs.
type snapshot struct {
	cluster   wire.Cluster
	hosts     []wire.Host
	queues    []sched.QueueStatus
	resources []wire.Resource
}

type snapshotCache struct {
	mu      sync.Mutex
	latest  snapshot
	expires time.Time
}

func (c *snapshotCache) get(ctx context.Context, source Source) (snapshot, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if time.Now().Before(c.expires) {
		return c.latest, nil
	}
	start := time.Now()
	s, err := gather(ctx, source)
	if err == nil {
		c.latest, c.expires = s, time.Now().Add(min(reuseFactor*time.Since(start), longestReuse))
	}
	return s, err
}

func gather(ctx context.Context, source Source) (s snapshot, err error) {
	if s.cluster, err = source.Cluster(ctx); err != nil {
		return s, err
	}
	if s.hosts, err = source.Hosts(ctx); err != nil {
		return s, err
	}
	if s.queues, err = source.Queues(ctx); err != nil {
		return s, err
	}
	s.resources, err = source.Resources(ctx)
	return s, err
}

// summary is all that the dashboard shows above its job list.
type summary struct {
	Cluster string       `json:"cluster"`
	Version string       `json:"version"`
	Policy  sched.Policy `json:"policy"`
	Time    time.Time    `json:"time"`

	Hosts         []briefHost     `json:"hosts"`
	Queues        []view.Queue    `json:"queues"`
	Shared        []view.Resource `json:"shared_resources"`
	Throughput    throughput      `json:"throughput"`
	RecentlyEnded []view.Job      `json:"recently_ended"`
}

// briefHost is a tenth the size of a view.Host.
type briefHost struct {
	Name      string  `json:"name"`
	Status    string  `json:"status"`
	Slots     int     `json:"slots"`
	SlotsUsed int     `json:"slots_used"`
	CPUUse    float64 `json:"ut"`
	Comment   string  `json:"comment,omitempty"`
	Fault     string  `json:"fault,omitempty"`
}

func (a *api) summary(r *http.Request, _ http.Header) (summary, error) {
	s, err := a.snapshot.get(r.Context(), a.source)
	if err != nil {
		return summary{}, err
	}
	now := time.Now()
	result := summary{
		Cluster: s.cluster.Name, Version: s.cluster.Version, Policy: s.cluster.Config.Policy, Time: now,
		Hosts: []briefHost{}, Queues: view.All(s.queues, view.NewQueue), Shared: []view.Resource{},
		Throughput: a.hub.tally.throughput(now), RecentlyEnded: view.All(a.hub.tally.recentlyEnded(), view.NewJob),
	}
	for _, h := range s.hosts {
		if !h.Hidden {
			result.Hosts = append(result.Hosts, newBriefHost(h))
		}
	}
	for _, resource := range s.resources {
		if len(resource.Pools) > 0 {
			result.Shared = append(result.Shared, view.NewResource(resource))
		}
	}
	return result, nil
}

func newBriefHost(h wire.Host) briefHost {
	brief := briefHost{Name: h.Name, Status: h.Status, Slots: h.Slots, SlotsUsed: h.SlotsUsed, Comment: h.Comment, Fault: h.Fault}
	for _, v := range h.Values {
		if v.Name == "ut" {
			brief.CPUUse = v.Value.Amount.Float()
		}
	}
	return brief
}
