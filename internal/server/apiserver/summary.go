package apiserver

import (
	"errors"
	"net/http"
	"time"

	"github.com/myxce/xce/internal/proto/rpc"
	"github.com/myxce/xce/internal/proto/view"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

// summary is the state of the cluster at a glance.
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

func (a *api) summary(r *http.Request, out *answer) (summary, error) {
	s, err := a.snapshotFor(r.Context(), out)
	if err != nil {
		return summary{}, err
	}
	result := summary{
		Cluster: s.cluster.Name, Version: s.cluster.Version, Policy: s.cluster.Config.Policy, Time: time.Now(),
		Hosts: []briefHost{}, Queues: view.All(s.queues, view.NewQueue), Shared: []view.Resource{},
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
	period := periods["10m"]
	ends, _, err := a.recentEnds.get(func() (rpc.Ends, error) { return a.source.Ends(r.Context(), period) })
	result.Throughput, result.RecentlyEnded = newThroughput(period, ends), view.All(a.hub.ends.fillUp(ends.Latest), view.NewJob)
	if errors.Is(err, wire.ErrVersion) {
		result.Throughput.Unknown = "the leading controller is of an earlier release"
		return result, nil
	}
	return result, err
}

func newBriefHost(h wire.Host) briefHost {
	return briefHost{
		Name: h.Name, Status: h.Status, Slots: h.Slots, SlotsUsed: h.SlotsUsed, CPUUse: numberOf(h, "ut"), Comment: h.Comment, Fault: h.Fault,
	}
}

// numberOf returns 0 for a value that the host lacks.
func numberOf(h wire.Host, name string) float64 {
	for _, v := range h.Values {
		if v.Name == name {
			return v.Value.Amount.Float()
		}
	}
	return 0
}
