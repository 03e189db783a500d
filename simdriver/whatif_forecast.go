package simdriver

import (
	"bufio"
	"context"
	"io"
	"time"

	"github.com/myxce/xce/sched"
)

// teachForecaster must come before the core hears of the job's end.
func (s *simulation) teachForecaster(job *simJob) {
	s.pause(job)
	if status, known := s.core.Job(job.ref); known && job.slots > 0 {
		s.forecaster.Learn(sched.Ending{Job: status.Job, Ended: s.now, Ran: job.ran})
	}
}

// forecast follows a round. An array counts as one job, and is stood for by its first element that waits.
func (s *simulation) forecast(ctx context.Context, decisions []sched.Decision) error {
	var chosen []*simJob
	var ids []int64
	for i := range decisions {
		job := s.live[decisions[i].Job]
		if decisions[i].Kind != sched.Pend || job == nil || s.result.Jobs[job.row].Started {
			continue
		}
		if s.waited%s.scenario.ForecastEvery == 0 {
			chosen, ids = append(chosen, job), append(ids, job.ref.ID)
		}
		s.waited++
	}
	if len(chosen) == 0 {
		return nil
	}
	forecasts, err := s.forecaster.Forecast(ctx, s.core.Checkpoint(), ids...)
	if err != nil {
		return err
	}
	for _, job := range chosen {
		forecast, _ := forecasts.Of(job.ref)
		forecast.Job = s.result.Jobs[job.row].Job
		s.result.Forecasts = append(s.result.Forecasts, forecast)
	}
	return nil
}

// WriteForecastCSV writes "job_id,earliest,likely,latest" and a line for each of the Forecasts, in the times of WriteCSV.
// A time that is not known is empty.
func (r *Result) WriteForecastCSV(w io.Writer) error {
	out := bufio.NewWriter(w)
	_, _ = out.WriteString("job_id,earliest,likely,latest\n") // Flush reports any failure.
	for _, forecast := range r.Forecasts {
		line := append(out.AvailableBuffer(), forecast.Job.String()...)
		for _, at := range [...]time.Time{forecast.Earliest, forecast.Likely, forecast.Latest} {
			line = append(line, ',')
			if !at.IsZero() {
				line = appendSeconds(line, at.Sub(r.Origin))
			}
		}
		_, _ = out.Write(append(line, '\n'))
	}
	return out.Flush()
}
