// Package preview tries a configuration on a controller's recording, before a reload puts it in force.
// It has cores of its own, and shares nothing with the live scheduler.
package preview

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"time"

	"github.com/myxce/xce/internal/config"
	"github.com/myxce/xce/internal/config/scenario"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/simdriver"
	"github.com/myxce/xce/wire"
	"github.com/myxce/xce/wire/recording"
)

const (
	timeLimit = 2 * time.Minute
	// maxSize bounds the memory that a preview takes from the controller. See simdriver.Excerpt.MaxSize.
	maxSize = 500_000
	advice  = "copy the recording, and use xce-sim compare"
)

// periods are tried in turn, until one is within maxSize.
var periods = []time.Duration{24 * time.Hour, 6 * time.Hour, time.Hour, 10 * time.Minute}

// Request says what to try.
type Request struct {
	// Recording is a folder, and Now the end of the period to take from it.
	Recording string
	Now       time.Time
	Strategy  sched.Strategy
	// Before is the configuration in force.
	Before, After *config.Config
}

// Run simulates the last day as recorded, and under both configurations. If it cannot, Skipped says why.
func Run(ctx context.Context, r Request) wire.ReloadPreview {
	ctx, cancel := context.WithTimeout(ctx, timeLimit)
	defer cancel()
	preview, err := r.simulate(ctx)
	if err != nil {
		preview = wire.ReloadPreview{Skipped: whySkipped(err)}
	}
	preview.File, preview.Warnings = r.After.File, slices.Concat(r.After.Warnings, preview.Warnings)
	return preview
}

func whySkipped(err error) string {
	switch {
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, recording.ErrNotRecording):
		return "this controller has no recording"
	case errors.Is(err, simdriver.ErrNoJobs):
		return "this controller's recording holds no jobs from the last day"
	case errors.Is(err, simdriver.ErrTooLarge):
		return fmt.Sprintf("even the last minutes hold over %d jobs and events; %s", maxSize, advice)
	case errors.Is(err, context.DeadlineExceeded):
		return fmt.Sprintf("the simulation takes over %.0f minutes; %s", timeLimit.Minutes(), advice)
	}
	return err.Error()
}

func (r Request) simulate(ctx context.Context) (preview wire.ReloadPreview, err error) {
	defer func() {
		// A question must not take the controller down, whatever a file leads a core or a strategy to.
		if fault := recover(); fault != nil {
			err = fmt.Errorf("the simulation crashed, so the live scheduler might too: %v", fault)
		}
	}()
	workload, err := r.open(ctx)
	if err != nil {
		return preview, err
	}
	baseline, err := simdriver.CheckBaseline(ctx, workload, simdriver.Scenario{Strategy: r.Strategy})
	if err != nil {
		return preview, err
	}
	before, _, err := r.try(ctx, workload, r.Before)
	if err != nil {
		return preview, err
	}
	after, cautions, err := r.try(ctx, workload, r.After)
	if err != nil {
		return preview, err
	}
	preview = compare(baseline, before, after)
	preview.From, preview.To = workload.TimeRange()
	preview.Warnings = slices.Concat(workload.Warnings(), cautions, preview.Warnings)
	return preview, nil
}

func (r Request) open(ctx context.Context) (workload *simdriver.Workload, err error) {
	for i, period := range periods {
		workload, err = simdriver.OpenExcerpt(ctx, r.Recording, simdriver.Excerpt{Since: r.Now.Add(-period), Strategy: r.Strategy, MaxSize: maxSize})
		if i > 0 && errors.Is(err, simdriver.ErrNoJobs) {
			return nil, fmt.Errorf("the last day holds over %d jobs and events, and its end no jobs; %s", maxSize, advice)
		}
		if !errors.Is(err, simdriver.ErrTooLarge) {
			break
		}
	}
	return workload, err
}

func (r Request) try(ctx context.Context, workload *simdriver.Workload, file *config.Config) (_ *simdriver.Result, cautions []string, err error) {
	editor, err := scenario.NewWhole(file, workload)
	if err != nil {
		return nil, nil, err
	}
	changes := editor.Scenario()
	changes.Strategy = r.Strategy
	result, err := simdriver.Simulate(ctx, workload, changes)
	if err != nil {
		return nil, nil, err
	}
	return result, append(editor.Cautions(), result.Warnings...), nil
}
