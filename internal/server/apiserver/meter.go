package apiserver

import (
	"context"
	"errors"
	"maps"
	"strings"
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/myxce/xce/internal/textui"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

const (
	// maxLabelValues is how many users, projects and queues each have series of their own. The rest share otherLabel.
	maxLabelValues = 100
	otherLabel     = "(other)"
	maxLabelLength = 100
	// labelLife is how long one that has used nothing keeps its series.
	labelLife = 24 * time.Hour
)

var (
	pendingMetric  = describe("pending_jobs", "Jobs and array elements that wait, by the scheduler's reason.", "queue", "reason", "resource")
	waitMetric     = describe("wait_seconds", "The wait before each dispatch since this server started.", "queue")
	userMetrics    = describeUse("user")
	projectMetrics = describeUse("project")
)

// useKinds are in the order of meterSeries.seconds.
var useKinds = [...]string{"slot", "cpu", "gpu", "licence"}

func describeUse(label string) (descs [len(useKinds)]*prometheus.Desc) {
	for i, kind := range useKinds {
		descs[i] = describe(label+"_"+kind+"_seconds_total", "The "+kind+" time that jobs have used since this server started.", label)
	}
	return descs
}

// A meter adds up the reports of the times between scrapes, so it costs nothing while nobody scrapes.
type meter struct {
	mu sync.Mutex
	// until is the end of the latest report. Until the time expires, scrapes get what is here.
	until, expires          time.Time
	users, projects, queues labelled
	pending                 map[pendingKey]int
}

type pendingKey struct {
	queue    string
	cause    sched.Cause
	resource string
}

// labelled holds a series for each value of one label.
type labelled map[string]*meterSeries

type meterSeries struct {
	used        time.Time
	seconds     [len(useKinds)]float64
	waits       uint64
	waitSeconds float64
	waitBuckets map[float64]uint64
}

func newMeter() *meter {
	return &meter{until: time.Now(), users: labelled{}, projects: labelled{}, queues: labelled{}}
}

func (m *meter) collect(ctx context.Context, source Source, out sink) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if start := time.Now(); !start.Before(m.expires) {
		m.readUse(ctx, source)
		m.readPending(ctx, source)
		m.expires = time.Now().Add(min(reuseFactor*time.Since(start), longestReuse))
	}
	for key, jobs := range m.pending {
		out.count(pendingMetric, jobs, key.queue, string(key.cause), key.resource)
	}
	for queue, s := range m.queues {
		out <- prometheus.MustNewConstHistogram(waitMetric, s.waits, s.waitSeconds, maps.Clone(s.waitBuckets), queue)
	}
	out.use(userMetrics, m.users)
	out.use(projectMetrics, m.projects)
}

func (out sink) use(descs [len(useKinds)]*prometheus.Desc, all labelled) {
	for label, s := range all {
		for i, desc := range descs {
			out.send(desc, prometheus.CounterValue, s.seconds[i], label)
		}
	}
}

// readUse leaves a time that it cannot read to the next scrape, unless that would fail too.
func (m *meter) readUse(ctx context.Context, source Source) {
	// The period has an end, or what a wrong clock has dated years ahead would be added at every scrape.
	now := time.Now()
	report, err := source.Report(ctx, wire.ReportQuery{By: []string{"user", "project", "queue"}, Since: m.until, Until: now.Add(time.Second)})
	if errors.Is(err, wire.ErrLimit) || errors.Is(err, context.DeadlineExceeded) {
		m.until = now
	}
	if err != nil || !report.Until.After(m.until) {
		return
	}
	m.until = report.Until
	for i, all := range []labelled{m.users, m.projects, m.queues} {
		maps.DeleteFunc(all, func(_ string, s *meterSeries) bool { return now.Sub(s.used) > labelLife })
		for _, row := range report.Rows {
			all.series(row.Keys[i]).add(row, now)
		}
	}
}

func (l labelled) series(value string) *meterSeries {
	label := textui.Truncate(strings.ToValidUTF8(value, "?"), maxLabelLength)
	if l[label] == nil && len(l) >= maxLabelValues {
		label = otherLabel
	}
	if l[label] == nil {
		l[label] = &meterSeries{waitBuckets: map[float64]uint64{}}
	}
	return l[label]
}

func (s *meterSeries) add(row wire.ReportRow, now time.Time) {
	var licenceHours float64
	for _, l := range row.Licences {
		licenceHours += l.Hours
	}
	for i, hours := range [...]float64{row.SlotHours, row.CPUHours, row.GPUHours, licenceHours} {
		s.seconds[i] += hours * time.Hour.Seconds()
	}
	s.used = now
	s.waits += uint64(row.Attempts)
	s.waitSeconds += row.WaitHours * time.Hour.Seconds()
	for _, b := range row.Waits {
		s.waitBuckets[b.UpTo.Seconds()] += uint64(b.Attempts)
	}
}

// readPending names only resources, which the configuration bounds. Other subjects may be of users' making.
func (m *meter) readPending(ctx context.Context, source Source) {
	demands, _ := source.Demand(ctx) // without an answer there are no such series
	m.pending = map[pendingKey]int{}
	for _, d := range demands {
		key := pendingKey{queue: d.Request.Queue, cause: d.Reason.Cause}
		if key.cause == sched.CauseResource {
			key.resource = d.Reason.Subject
		}
		m.pending[key] += d.Jobs
	}
}
