package whatif

import (
	"encoding/json"
	"io"
	"time"

	"github.com/myxce/xce/internal/sim/waiting"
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
	HostHours      *float64             `json:"host_hours,omitempty"`
	AssumedRunTime int                  `json:"assumed_run_time"`
	KilledWaiting  int                  `json:"killed_waiting"`
	Notes          map[string]int       `json:"notes"`
	NeverRun       []stuckJSON          `json:"never_run"`
	Queues         map[string]statsJSON `json:"queues"`
	Users          map[string]statsJSON `json:"users"`
	AllJobs        allJobsJSON          `json:"all_jobs"`
	Period         *periodJSON          `json:"period,omitempty"`
	Report         *reportJSON          `json:"report,omitempty"`
}

type periodJSON struct {
	Since time.Time `json:"since,omitzero"`
	Until time.Time `json:"until,omitzero"`
}

// reportJSON has the figures that only a report works out.
type reportJSON struct {
	Causes      waiting.Split  `json:"causes"`
	Sampled     bool           `json:"causes_sampled"`
	Longest     []longWaitJSON `json:"longest_waits"`
	PeakWaiting int            `json:"peak_waiting"`
	OfOpen      float64        `json:"utilisation_of_open"`
}

type longWaitJSON struct {
	jobJSON
	Wait   float64       `json:"wait_s"`
	Causes waiting.Split `json:"causes"`
}

// CheckJSON stands once in each output.
type CheckJSON struct {
	Baseline *baselineJSON `json:"baseline"`
	Warnings []string      `json:"warnings"`
}

type baselineJSON struct {
	Matches   bool       `json:"matches"`
	Cause     string     `json:"cause"`
	Recorded  totalsJSON `json:"recorded"`
	Simulated totalsJSON `json:"simulated"`
}

type allJobsJSON struct {
	totalsJSON
	Queues map[string]totalsJSON `json:"queues"`
	Users  map[string]totalsJSON `json:"users"`
}

// totalsJSON has null for what is unbounded.
type totalsJSON struct {
	Jobs          int      `json:"jobs"`
	Ran           int      `json:"ran"`
	NeverRun      int      `json:"never_run"`
	StillWaiting  int      `json:"still_waiting"`
	KilledWaiting int      `json:"killed_waiting"`
	MeanWait      *float64 `json:"mean_wait_s"`
	MedianWait    *float64 `json:"median_wait_s"`
	P95Wait       *float64 `json:"p95_wait_s"`
	MaxWait       *float64 `json:"max_wait_s"`
	Slowdown      *float64 `json:"mean_bounded_slowdown"`
	Makespan      *float64 `json:"makespan_s"`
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
	CheckJSON
}

// WriteJSON prints the outcome as one object.
func (s Summary) WriteJSON(w io.Writer) error {
	return indented(w).Encode(struct {
		summaryJSON
		CheckJSON
	}{s.json(), s.Subject.CheckJSON(s.Doubts(), s.Outcome)})
}

// WriteJSON prints both outcomes, and the jobs that gain and lose most, as one object.
func (c Comparison) WriteJSON(w io.Writer) error {
	gain, lose := c.movers()
	return indented(w).Encode(comparisonJSON{
		A: Summary{c.Subject, c.A}.json(), B: Summary{c.Subject, c.B}.json(), Gain: moversJSON(gain), Lose: moversJSON(lose),
		CheckJSON: c.Subject.CheckJSON(c.Doubts(), c.A, c.B),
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
		statsJSON: newStatsJSON(s.Stats()), Utilisation: s.Utilisation,
		AssumedRunTime: s.count(isAssumed), KilledWaiting: s.count(isKilled), Notes: s.Notes, NeverRun: []stuckJSON{},
		Queues: groupsJSON(s.StatsBy(queueOf), newStatsJSON), Users: groupsJSON(s.StatsBy(userOf), newStatsJSON),
		AllJobs: allJobsJSON{
			totalsJSON: newTotalsJSON(s.headline.Totals),
			Queues:     groupsJSON(s.TotalsBy(queueOf), newTotalsJSON), Users: groupsJSON(s.TotalsBy(userOf), newTotalsJSON),
		},
	}
	if s.Elastic {
		j.HostHours = &s.HostHours
	}
	for i := range s.Jobs {
		if job := &s.Jobs[i]; isStuck(job) {
			j.NeverRun = append(j.NeverRun, stuckJSON{newJobJSON(job), job.Stuck})
		}
	}
	if s.Subject.Period.isSet() {
		j.Period = new(periodJSON(s.Subject.Period))
	}
	if s.charts != nil {
		j.Report = s.charts.json()
	}
	return j
}

func (c *charts) json() *reportJSON {
	j := &reportJSON{Causes: c.Causes.Split(), Sampled: c.Causes.Sampled(), Longest: []longWaitJSON{}}
	j.PeakWaiting, _ = c.PeakWaiting()
	_, j.OfOpen = c.Utilisation()
	for _, wait := range c.longest {
		j.Longest = append(j.Longest, longWaitJSON{newJobJSON(wait.JobResult), wait.Waited().Seconds(), c.Causes.SplitOf(wait.ref)})
	}
	return j
}

func newStatsJSON(s simdriver.Stats) statsJSON {
	return statsJSON{
		Jobs: s.Jobs, MeanWait: s.MeanWait.Seconds(), MedianWait: s.MedianWait.Seconds(), P95Wait: s.P95Wait.Seconds(),
		MaxWait: s.MaxWait.Seconds(), Slowdown: s.MeanSlowdown, Makespan: s.Makespan.Seconds(),
	}
}

func newTotalsJSON(t simdriver.Totals) totalsJSON {
	bounded := func(value float64) *float64 {
		if isUnbounded(value) {
			return nil
		}
		return &value
	}
	return totalsJSON{
		Jobs: t.Jobs, Ran: t.Ran, NeverRun: t.NeverRun, StillWaiting: t.StillWaiting, KilledWaiting: t.KilledWaiting,
		MeanWait: bounded(seconds(t.MeanWait)), MedianWait: bounded(seconds(t.MedianWait)), P95Wait: bounded(seconds(t.P95Wait)),
		MaxWait: bounded(seconds(t.MaxWait)), Slowdown: bounded(t.MeanSlowdown), Makespan: bounded(seconds(t.Makespan)),
	}
}

// CheckJSON gathers the baseline and all warnings.
func (s Subject) CheckJSON(doubts []string, outcomes ...*Outcome) CheckJSON {
	j := CheckJSON{Warnings: append([]string{}, s.Warnings()...)}
	for _, o := range outcomes {
		if o.trial.Config != nil {
			j.Warnings = append(j.Warnings, o.trial.Config.Warnings...)
		}
		j.Warnings = append(j.Warnings, o.Cautions...)
	}
	j.Warnings = append(j.Warnings, doubts...)
	if b := s.Baseline; b != nil {
		j.Baseline = &baselineJSON{
			Matches: b.Warning == "", Cause: b.Cause, Recorded: newTotalsJSON(b.Recorded), Simulated: newTotalsJSON(b.Simulated),
		}
	}
	return j
}

func groupsJSON[Figures, JSON any](groups map[string]Figures, convert func(Figures) JSON) map[string]JSON {
	j := map[string]JSON{}
	for name, figures := range groups {
		j[name] = convert(figures)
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
