package controller

import (
	"context"

	"github.com/myxce/xce/internal/proto/rpc"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

func (t *term) checkpoint(ctx context.Context) (cp sched.Checkpoint, err error) {
	err = t.inspect(ctx, func(core *sched.Core) { cp = core.Checkpoint() })
	return cp, err
}

// addForecasts gives one to each job that waits.
func (t *term) addForecasts(ctx context.Context, jobs []wire.Job) error {
	var refs []sched.JobRef
	var owners []*wire.Job
	for i := range jobs {
		if job := &jobs[i]; waiting(job.State) {
			refs, owners = append(refs, job.Ref()), append(owners, job)
		}
	}
	if len(refs) == 0 {
		return nil
	}
	forecasts, err := t.forecasts.Of(ctx, refs)
	for i := range forecasts {
		owners[i].Forecast = &forecasts[i]
	}
	return err
}

// forecastSubmission is check, with the forecast that the job would have.
func (t *term) forecastSubmission(ctx context.Context, c call) (rpc.Reply, error) {
	c.Op = rpc.OpCheck
	spec, receipt, err := t.consider(ctx, c)
	if err != nil {
		return rpc.Reply{}, err
	}
	job := spec.Sched()
	awaited, err := t.resolveForForecast(c.who, &job)
	if err != nil {
		return rpc.Reply{}, err
	}
	forecast, err := t.forecasts.IfSubmitted(ctx, job, awaited)
	receipt.Forecast = &forecast
	return rpc.Reply{Receipt: &receipt}, err
}

// resolveForForecast resolves a job's dependency, and returns its sets and the states of the jobs that the core has forgotten.
func (t *term) resolveForForecast(who caller, job *sched.Job) (awaited []sched.Change, err error) {
	if job.Dependency == "" {
		return nil, nil
	}
	asked, err := t.resolveCondition(who, job.Dependency)
	if err != nil {
		return nil, err
	}
	job.Dependency, awaited = asked.text, asked.sets
	for _, id := range asked.ids {
		if t.store.View().Live(id) {
			continue
		}
		states, err := t.statesOf(id)
		if err != nil {
			return nil, err
		}
		awaited = append(awaited, states...)
	}
	return awaited, nil
}
