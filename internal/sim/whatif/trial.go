// Package whatif tries configuration files on a workload, and presents the results as text, JSON and a report.
package whatif

import (
	"context"
	"fmt"

	"github.com/myxce/xce/internal/config"
	"github.com/myxce/xce/internal/config/scenario"
	"github.com/myxce/xce/internal/sim/report"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/simdriver"
)

// Subject is a workload, with the name that the user gave for it.
type Subject struct {
	Name string
	*simdriver.Workload
	// Baseline is nil for a trace.
	Baseline *simdriver.Baseline
}

// Trial is one configuration tried on a Subject.
type Trial struct {
	Name string
	// Config is loaded over the workload's own, or nil to keep that. Policy, if set, overrides either.
	Config *config.Config
	Policy sched.Policy
	// Charted keeps what a report needs.
	Charted bool
	// ForecastEvery is that of a simdriver.Scenario.
	ForecastEvery int
}

// Outcome is a Trial that has run.
type Outcome struct {
	Name string
	*simdriver.Result
	// Cautions describe where the configuration may not do what its author meant.
	Cautions []string

	headline headline
	timeline *report.Timeline
}

// Run simulates the subject, and tells progress how many jobs have ended.
func (t Trial) Run(ctx context.Context, subject Subject, progress func(ended, total int)) (*Outcome, error) {
	outcome := &Outcome{Name: t.Name}
	if subject.Baseline != nil && t == (Trial{}) {
		outcome.Result, outcome.Cautions = subject.Baseline.Result, subject.Baseline.Result.Warnings
		return outcome, nil
	}
	var changes simdriver.Scenario
	if t.Config != nil {
		editor, err := scenario.New(t.Config, subject.Workload)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", t.Config.File, err)
		}
		changes = editor.Scenario()
		defer func() { outcome.Cautions = append(editor.Cautions(), outcome.Cautions...) }()
	}
	changes.Policy, changes.ForecastEvery, changes.Progress = t.Policy, t.ForecastEvery, progress
	if t.Charted {
		outcome.timeline = report.NewTimeline()
		changes.Observe = outcome.timeline.Observe
	}
	var err error
	if outcome.Result, err = simdriver.Simulate(ctx, subject.Workload, changes); err != nil {
		return nil, err
	}
	outcome.Cautions = outcome.Warnings
	return outcome, nil
}
