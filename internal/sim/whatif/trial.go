// Package whatif tries configuration files on a workload, and presents the results as text, JSON and a report.
package whatif

import (
	"context"
	"fmt"
	"runtime"

	"github.com/myxce/xce/internal/config"
	"github.com/myxce/xce/internal/config/scenario"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/simdriver"
)

// mostCores bounds the stretches of one simulation, as they are joined one after another.
const mostCores = 8

// Subject is a workload, with the name that the user gave for it.
type Subject struct {
	Name string
	*simdriver.Workload
	// Baseline is nil for a trace.
	Baseline *simdriver.Baseline
	Period   Period
}

// Trial is one configuration tried on a Subject.
type Trial struct {
	Name string
	// Config is loaded over the workload's own, or nil to keep that. Policy, if set, overrides either.
	Config *config.Config
	Policy sched.Policy
	// ForecastEvery is that of a simdriver.Scenario.
	ForecastEvery int
}

// Outcome is a Trial that has run.
type Outcome struct {
	Name string
	// Result has only the jobs of the subject's period, once the outcome is in a Summary or a Comparison.
	*simdriver.Result
	// Cautions describe where the configuration may not do what its author meant.
	Cautions []string

	trial Trial
	// whole has all the jobs, and rows the positions there of the Result's, or nil if it has all too.
	whole    *simdriver.Result
	rows     []int
	headline headline
	// charts is nil unless a report has been made.
	charts *charts
}

// Run simulates the subject, and tells progress how many jobs have ended.
func (t Trial) Run(ctx context.Context, subject Subject, progress func(ended, total int)) (*Outcome, error) {
	if b := subject.Baseline; b != nil && t == (Trial{}) && !subject.Period.isSet() {
		return &Outcome{Result: b.Result, Cautions: b.Result.Warnings, whole: b.Result}, nil
	}
	return t.simulate(ctx, subject, simdriver.Scenario{ForecastEvery: t.ForecastEvery, Progress: progress, Cores: min(runtime.GOMAXPROCS(0), mostCores)})
}

// simulate takes from watch the fields that change no result.
func (t Trial) simulate(ctx context.Context, subject Subject, watch simdriver.Scenario) (*Outcome, error) {
	outcome := &Outcome{Name: t.Name, trial: t}
	var changes simdriver.Scenario
	if t.Config != nil {
		editor, err := scenario.New(t.Config, subject.Workload)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", t.Config.File, err)
		}
		changes = editor.Scenario()
		defer func() { outcome.Cautions = append(editor.Cautions(), outcome.Cautions...) }()
	}
	changes.Policy, changes.Since, changes.Until = t.Policy, subject.Period.Since, subject.Period.Until
	changes.ForecastEvery, changes.Progress, changes.Observe, changes.Cores = watch.ForecastEvery, watch.Progress, watch.Observe, watch.Cores
	var err error
	if outcome.Result, err = simdriver.Simulate(ctx, subject.Workload, changes); err != nil {
		return nil, err
	}
	outcome.whole, outcome.Cautions = outcome.Result, outcome.Warnings
	return outcome, nil
}
