package whatif

import (
	"encoding/json"
	"io"

	"github.com/myxce/xce/simdriver"
)

type summaryJSON struct {
	Workload string         `json:"workload"`
	Format   string         `json:"format"`
	Dropped  map[string]int `json:"dropped"`
	Config   string         `json:"config"`
	Policy   string         `json:"policy"`
	Hosts    int            `json:"hosts"`
	Slots    int            `json:"slots"`
	statsJSON
	Utilisation    float64              `json:"utilisation"`
	AssumedRunTime int                  `json:"assumed_run_time"`
	KilledWaiting  int                  `json:"killed_waiting"`
	Notes          map[string]int       `json:"notes"`
	NeverRun       []stuckJSON          `json:"never_run"`
	Queues         map[string]statsJSON `json:"queues"`
	Users          map[string]statsJSON `json:"users"`
}

type statsJSON struct {
	Jobs       int     `json:"jobs"`
	MeanWait   float64 `json:"mean_wait_s"`
	MedianWait float64 `json:"median_wait_s"`
	P95Wait    float64 `json:"p95_wait_s"`
	MaxWait    float64 `json:"max_wait_s"`
	Slowdown   float64 `json:"mean_bounded_slowdown"`
	Makespan   float64 `json:"makespan_s"`
}

type jobJSON struct {
	Job   int64  `json:"job"`
	Index int    `json:"index"`
	Name  string `json:"name"`
	User  string `json:"user"`
	Queue string `json:"queue"`
	Slots int    `json:"slots"`
}

type stuckJSON struct {
	jobJSON
	Reason string `json:"reason"`
}

type moverJSON struct {
	jobJSON
	WaitA float64 `json:"wait_a_s"`
	WaitB float64 `json:"wait_b_s"`
}

type comparisonJSON struct {
	A    summaryJSON `json:"a"`
	B    summaryJSON `json:"b"`
	Gain []moverJSON `json:"gain"`
	Lose []moverJSON `json:"lose"`
}

// WriteJSON prints the outcome as one object.
func (s Summary) WriteJSON(w io.Writer) error { return indented(w).Encode(s.json()) }

// WriteJSON prints both outcomes, and the jobs that gain and lose most, as one object.
func (c Comparison) WriteJSON(w io.Writer) error {
	gain, lose := c.movers()
	return indented(w).Encode(comparisonJSON{
		A: Summary{c.Subject, c.A}.json(), B: Summary{c.Subject, c.B}.json(), Gain: moversJSON(gain), Lose: moversJSON(lose),
	})
}

func indented(w io.Writer) *json.Encoder {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder
}

func (s Summary) json() summaryJSON {
	j := summaryJSON{
		Workload: s.Subject.Name, Format: s.Subject.Format(), Dropped: s.Subject.Dropped(),
		Config: s.Name, Policy: string(s.Policy), Hosts: s.Hosts, Slots: s.Slots,
		statsJSON: newStatsJSON(s.overall), Utilisation: s.Utilisation,
		AssumedRunTime: s.count(isAssumed), KilledWaiting: s.count(isKilled), Notes: s.Notes, NeverRun: []stuckJSON{},
		Queues: groupsJSON(s.StatsBy(queueOf)), Users: groupsJSON(s.StatsBy(userOf)),
	}
	for i := range s.Jobs {
		if job := &s.Jobs[i]; isStuck(job) {
			j.NeverRun = append(j.NeverRun, stuckJSON{newJobJSON(job), job.Stuck})
		}
	}
	return j
}

func newStatsJSON(s simdriver.Stats) statsJSON {
	return statsJSON{
		Jobs: s.Jobs, MeanWait: s.MeanWait.Seconds(), MedianWait: s.MedianWait.Seconds(), P95Wait: s.P95Wait.Seconds(),
		MaxWait: s.MaxWait.Seconds(), Slowdown: s.MeanSlowdown, Makespan: s.Makespan.Seconds(),
	}
}

func groupsJSON(groups map[string]simdriver.Stats) map[string]statsJSON {
	j := map[string]statsJSON{}
	for name, stats := range groups {
		j[name] = newStatsJSON(stats)
	}
	return j
}

func newJobJSON(job *simdriver.JobResult) jobJSON {
	return jobJSON{Job: job.Job.ID, Index: job.Job.Index, Name: job.Name, User: job.User, Queue: job.Queue, Slots: job.Slots}
}

func moversJSON(movers []mover) []moverJSON {
	j := []moverJSON{}
	for _, m := range movers[:min(len(movers), moversShown)] {
		j = append(j, moverJSON{newJobJSON(m.job), m.waitA.Seconds(), m.waitB.Seconds()})
	}
	return j
}
