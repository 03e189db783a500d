package apiserver

import (
	"maps"
	"net/http"
	"slices"
	"time"

	"github.com/myxce/xce/internal/proto/rpc"
)

var periods = map[string]rpc.EndsQuery{
	"10m": {Interval: 5 * time.Second, Intervals: 120},
	"1h":  {Interval: time.Minute, Intervals: 60},
	"24h": {Interval: 15 * time.Minute, Intervals: 96},
}

// throughput holds the numbers of jobs that ended in each interval, oldest first. The last is still filling.
type throughput struct {
	Since           time.Time `json:"since,omitzero"`
	IntervalSeconds int       `json:"interval_s"`
	Done            []int     `json:"done"`
	Exited          []int     `json:"exited"`
	// Unknown says why all the numbers are 0.
	Unknown string `json:"unknown,omitzero"`
}

func newThroughput(period rpc.EndsQuery, ends rpc.Ends) throughput {
	t := throughput{
		Since: ends.Since, IntervalSeconds: int(period.Interval.Seconds()),
		Done: make([]int, period.Intervals), Exited: make([]int, period.Intervals),
	}
	copy(t.Done, ends.Done)
	copy(t.Exited, ends.Exited)
	return t
}

func (a *api) throughput(r *http.Request, _ *answer) (throughput, error) {
	p := readParameters(r, "period")
	period := periods[p.choice("period", "1h", slices.Sorted(maps.Keys(periods)))]
	if p.err != nil {
		return throughput{}, p.err
	}
	ends, err := a.source.Ends(r.Context(), period)
	return newThroughput(period, ends), err
}
