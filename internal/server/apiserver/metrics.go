package apiserver

import (
	"context"
	"net/http"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/myxce/xce/internal/proto/view"
)

var (
	upMetric         = describe("up", "Whether a leading controller answered this scrape.")
	infoMetric       = describe("cluster_info", "The cluster's name, release and policy.", "cluster", "version", "policy")
	jobsMetric       = describe("jobs", "Jobs and array elements that have not ended.", "queue", "state")
	jobSlotsMetric   = describe("job_slots", "Slots that those jobs hold or ask for.", "queue", "state")
	endedMetric      = describe("jobs_ended_total", "Jobs that have ended since this server started.", "state")
	hostsMetric      = describe("hosts", "Hosts, by status.", "status")
	slotsMetric      = describe("slots", "Slots of the connected hosts.")
	slotsUsedMetric  = describe("slots_used", "Slots that jobs hold.")
	poolSizeMetric   = describe("pool_size", "The amount of a shared resource, as configured or as its server gives it.", "resource", "pool")
	poolUsedMetric   = describe("pool_used", "The amount of a shared resource that jobs hold.", "resource", "pool")
	poolFreeMetric   = describe("pool_available", "The amount of a shared resource that jobs may still take.", "resource", "pool")
	poolOutMetric    = describe("pool_outside", "The amount of a reported pool that is used outside the cluster.", "resource", "pool")
	poolStaleMetric  = describe("pool_stale", "Whether a pool starts nothing for want of a report.", "resource", "pool")
	elasticMetric    = describe("elastic_hosts", "Hosts of an elastic pool, by state.", "pool", "state")
	elasticMaxMetric = describe("elastic_max", "The most hosts that an elastic pool may have.", "pool")
	failuresMetric   = describe("elastic_start_failures", "Starts that have failed since a host of the pool last joined.", "pool")
	reportedStatuses = []string{"ok", "unavail", "closed_Adm", "closed_Lock", "closed_Sick", "closed_Wind", "closed_Excl", "closed_Full", "closed_Busy"}
)

func describe(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc("xce_"+name, help, labels, nil)
}

func (a *api) metrics() http.Handler {
	registry := prometheus.NewRegistry()
	registry.MustRegister(clusterCollector{a}, collectors.NewProcessCollector(collectors.ProcessCollectorOpts{Namespace: "xce"}))
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{MaxRequestsInFlight: maxQueries, ErrorHandling: promhttp.ContinueOnError})
}

// clusterCollector has no series for each host, and a bounded number for users, so a scrape stays small in a large cluster.
type clusterCollector struct{ *api }

// Describe sends nothing, which spares the cluster a query at registration.
func (clusterCollector) Describe(chan<- *prometheus.Desc) {}

func (c clusterCollector) Collect(metrics chan<- prometheus.Metric) {
	out := sink(metrics)
	out.send(endedMetric, prometheus.CounterValue, float64(c.hub.done.Load()), "done")
	out.send(endedMetric, prometheus.CounterValue, float64(c.hub.exited.Load()), "exit")

	ctx, cancel := context.WithTimeout(context.Background(), healthTimeout)
	defer cancel()
	s, _, err := c.currentSnapshot(ctx)
	if err != nil {
		out.count(upMetric, 0)
		return
	}
	out.count(upMetric, 1)
	out.count(infoMetric, 1, s.cluster.Name, s.cluster.Version, string(s.cluster.Config.Policy))
	out.queues(s)
	out.hosts(s)
	out.pools(s)
	out.elastic(s)
	c.meter.collect(ctx, c.source, out)
}

type sink chan<- prometheus.Metric

func (out sink) send(desc *prometheus.Desc, kind prometheus.ValueType, value float64, labels ...string) {
	metric, err := prometheus.NewConstMetric(desc, kind, value, labels...)
	if err != nil {
		metric = prometheus.NewInvalidMetric(desc, err)
	}
	out <- metric
}

func (out sink) count(desc *prometheus.Desc, n int, labels ...string) {
	out.send(desc, prometheus.GaugeValue, float64(n), labels...)
}

func (out sink) queues(s snapshot) {
	for _, q := range s.queues {
		state := func(name string, jobs, slots int) {
			out.count(jobsMetric, jobs, q.Queue.Name, name)
			out.count(jobSlotsMetric, slots, q.Queue.Name, name)
		}
		state("pending", q.Pending, q.PendingSlots)
		state("running", q.Running, q.RunningSlots)
		state("suspended", q.Suspended, q.SuspendedSlots)
	}
}

func (out sink) hosts(s snapshot) {
	byStatus := map[string]int{}
	for _, status := range reportedStatuses {
		byStatus[status] = 0
	}
	var slots, used int
	for _, h := range s.hosts {
		byStatus[h.Status]++
		used += h.SlotsUsed
		if h.Status != "unavail" {
			slots += h.Slots
		}
	}
	for status, n := range byStatus {
		out.count(hostsMetric, n, status)
	}
	out.count(slotsMetric, slots)
	out.count(slotsUsedMetric, used)
}

func (out sink) elastic(s snapshot) {
	for _, pool := range view.All(s.elastic, view.NewElasticPool) {
		for _, state := range view.ElasticStates {
			out.count(elasticMetric, pool.Count(state), pool.Name, state)
		}
		out.count(elasticMaxMetric, pool.Max, pool.Name)
		out.count(failuresMetric, pool.Failures, pool.Name)
	}
}

func (out sink) pools(s snapshot) {
	for _, r := range s.resources {
		for _, pool := range r.Pools {
			if pool.Use.Total.IsSet() {
				out.send(poolSizeMetric, prometheus.GaugeValue, pool.Use.Total.Amount.Float(), r.Definition.Name, pool.Name)
			}
			out.send(poolUsedMetric, prometheus.GaugeValue, pool.Use.Used.Float(), r.Definition.Name, pool.Name)
			out.send(poolFreeMetric, prometheus.GaugeValue, pool.Use.Available.Float(), r.Definition.Name, pool.Name)
			if pool.Use.Outside.IsSet() {
				out.send(poolOutMetric, prometheus.GaugeValue, pool.Use.Outside.Amount.Float(), r.Definition.Name, pool.Name)
			}
			stale := 0
			if pool.Use.Stale != "" {
				stale = 1
			}
			out.count(poolStaleMetric, stale, r.Definition.Name, pool.Name)
		}
	}
}
