package whatif

import (
	"slices"

	"github.com/myxce/xce/internal/sim/report"
	"github.com/myxce/xce/simdriver"
)

// baselineTable shows what really happened beside its simulation. It has no rows for a trace.
func (s Subject) baselineTable() report.Table {
	b := s.Baseline
	if b == nil {
		return report.Table{}
	}
	verdict := "repeats"
	if b.Warning != "" {
		verdict = "MISSES"
	}
	table := report.Table{
		Title:  "Under the recorded configuration, the simulation " + verdict + " the recorded run",
		Header: []string{"BY THE END OF THE RECORDING", "RECORDED", "SIMULATED", "DIFFERENCE"}, Labels: 1,
	}
	recorded, simulated := headline{Totals: b.Recorded}, headline{Totals: b.Simulated}
	for _, m := range slices.Concat(countsFor(recorded, simulated), waitMeasures) {
		table.Rows = append(table.Rows, m.contrast(recorded, simulated))
	}
	return table
}

// Doubts are the reasons not to take a simulation of the subject at its word.
func (s Subject) Doubts() []string {
	if s.Baseline == nil || s.Baseline.Warning == "" {
		return nil
	}
	return []string{s.Baseline.Warning}
}

// settle works out the headlines of outcomes that are shown together.
func (s Subject) settle(outcomes ...*Outcome) error {
	if s.Baseline != nil {
		var results []*simdriver.Result
		for _, o := range outcomes {
			results = append(results, o.whole)
		}
		s.Baseline.MarkWaiting(results...)
	}
	s.Period.narrow(outcomes...)
	for _, o := range outcomes {
		o.headline = headline{Totals: o.Totals(), utilisation: o.Utilisation, elastic: o.Elastic, hostHours: o.HostHours}
	}
	return s.Period.requireJobs(outcomes[0], s.Start())
}
