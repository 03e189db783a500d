package simdriver

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/myxce/xce/sched"
)

// A baseline misses its recording if the mean waits differ by more than both of these.
const (
	baselineShare = 0.05
	baselineFloor = time.Second
)

// Baseline is how well the simulation of a recording, with nothing changed, repeats what really happened.
type Baseline struct {
	// Recorded and Simulated are both as of the end of the recording.
	Recorded, Simulated Totals
	// Warning is set if the mean waits differ by more than 5% and a second. It ends with the likely Cause.
	Warning, Cause string
	// Result is the whole simulation, which goes on past the end of the recording.
	Result *Result

	workload *Workload
}

// CheckBaseline simulates a recording as it was configured. Of the scenario it takes only the Strategy, Observe
// and Progress. A trace has no baseline.
func CheckBaseline(ctx context.Context, w *Workload, scenario Scenario) (*Baseline, error) {
	if w.trace != nil {
		return nil, errors.New("only a recording has a baseline")
	}
	s := newSimulation(w, w.size, Scenario{Strategy: scenario.Strategy, Observe: scenario.Observe, Progress: scenario.Progress})
	s.reasons = map[int64]sched.Reason{}
	if err := s.runUntil(ctx, w.end); err != nil {
		return nil, err
	}
	simulated := s.soFar(w.end)
	if err := s.runUntil(ctx, simNever); err != nil {
		return nil, err
	}
	b := &Baseline{Recorded: w.actual.Totals(), Simulated: simulated.Totals(), Result: s.conclude(), workload: w}
	if miss := b.miss(simulated); miss != "" {
		b.Cause = s.likelyCause(simulated)
		b.Warning = fmt.Sprintf("the simulation misses the recorded run, so do not rely on its figures: %s. Likely cause: %s", miss, b.Cause)
	}
	return b, nil
}

// soFar returns what has become of the jobs by a moment before the next round.
func (s *simulation) soFar(now int64) *Result {
	jobs := slices.Clone(s.result.Jobs)
	for _, job := range s.live {
		row := &jobs[job.row]
		row.End, row.Waiting = s.workload.offset(now), !row.Started
		row.Run += job.ran
		if job.running {
			row.Run += time.Duration(now - job.since)
		}
	}
	return &Result{Jobs: jobs}
}

// miss says how the mean waits differ, if by too much. It looks at the jobs that started too, because one job that is
// held for weeks would hide an error in all the others.
func (b *Baseline) miss(simulated *Result) string {
	if text := contrastWaits("mean wait", b.Recorded.MeanWait, b.Simulated.MeanWait); text != "" {
		return text
	}
	var actualSum, simulatedSum, n float64
	for i := range simulated.Jobs {
		if actual, job := &b.workload.actual.Jobs[i], &simulated.Jobs[i]; actual.Started || job.Started {
			actualSum += float64(actual.Waited())
			simulatedSum += float64(job.Waited())
			n++
		}
	}
	n = max(n, 1)
	return contrastWaits("the mean wait of jobs that started", time.Duration(actualSum/n), time.Duration(simulatedSum/n))
}

func contrastWaits(what string, recorded, simulated time.Duration) string {
	gap := (simulated - recorded).Abs()
	if gap <= baselineFloor || float64(gap) <= baselineShare*float64(recorded) {
		return ""
	}
	return fmt.Sprintf("%s was %.1f s, and is %.1f s when simulated under the recorded configuration", what, recorded.Seconds(), simulated.Seconds())
}

// MarkWaiting is for results of the baseline's workload that are to be shown together. It sets Waiting on each job
// that the recording left unfinished, and that neither the baseline nor any of the results gets to its end, such as one
// that is still held. No scenario is to blame for those.
func (b *Baseline) MarkWaiting(results ...*Result) {
	for _, row := range b.workload.unfinished {
		ends := func(r *Result) bool { return r.Jobs[row].Stuck == "" }
		if ends(b.Result) || slices.ContainsFunc(results, ends) {
			continue
		}
		for _, r := range results {
			r.Jobs[row].Waiting, r.Jobs[row].End = true, b.workload.offset(b.workload.end)
		}
	}
}
