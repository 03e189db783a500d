package simdriver

import (
	"bufio"
	"cmp"
	"io"
	"slices"
	"strconv"
	"time"

	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

// slowdownFloor keeps very short jobs from ruling the mean slowdown.
const slowdownFloor = 10 * time.Second

const noteMovedQueue = "sent to the default queue, in place of one that the configuration lacks"

// Result is what became of a workload in one simulation.
type Result struct {
	Policy sched.Policy
	// Hosts and Slots are the most that the cluster had.
	Hosts, Slots int
	// Origin is the moment that the jobs' times count from: the trace's own, or the Unix epoch.
	Origin time.Time
	// Jobs are in order of arrival, so two results of one workload have the same job at each position.
	Jobs []JobResult
	// Forecasts are those that Scenario.ForecastEvery asked for, each as it stood when its job arrived.
	Forecasts []wire.Forecast
	// Utilisation is the share of slot time, from the first arrival to the last finish, in which jobs ran.
	Utilisation float64
	// Elastic means that the cluster had elastic pools. HostHours adds up the time of their hosts, each from the
	// decision to start it until it was stopped, or else until the simulation ended.
	Elastic   bool
	HostHours float64
	// Notes counts the jobs that were not simulated just as the workload has them, by what was done.
	Notes map[string]int
	// Warnings tell of the first few changes that the core skipped, and of a recorded strategy that was not used.
	Warnings []string
}

// JobResult is what became of one job or array element.
type JobResult struct {
	// Job is the workload's own id.
	Job               sched.JobRef
	Name, User, Queue string
	Slots             int
	// Submit, Start and End count from the Origin. Start is that of the first attempt.
	Submit, Start, End time.Duration
	// Run is the time that it ran, without suspensions.
	Run time.Duration
	// Stuck, if set, says why the job could never run, or never end. Then it has no End, unless it is Waiting.
	Stuck string
	// Started is false for a job that was stuck from the first, or was killed while it waited.
	Started bool
	// Waiting means that the job still waited at its End, that of the recording. See Baseline.MarkWaiting.
	Waiting bool
	// Assumed means that the workload does not show the job's run time.
	Assumed bool

	limit time.Duration
}

// Wait is the time from submission to the first start.
func (j *JobResult) Wait() time.Duration { return max(0, j.Start-j.Submit) }

// Ran reports whether the job both started and ended. Only such jobs count in Result.Stats.
func (j *JobResult) Ran() bool { return j.Started && j.Stuck == "" }

// Stats sums up a set of jobs.
type Stats struct {
	Jobs int
	// P95Wait is the least wait that 95% of the jobs did not pass.
	MeanWait, MedianWait, P95Wait, MaxWait time.Duration
	// MeanSlowdown is the mean of the bounded slowdown: max(1, (wait + run) / max(run, 10 s)).
	MeanSlowdown float64
	// Makespan is the time from the first submission to the last end.
	Makespan time.Duration
}

// Stats sums up all jobs that ran.
func (r *Result) Stats() Stats {
	return r.StatsBy(func(*JobResult) string { return "" })[""]
}

// StatsBy sums up the jobs that ran, in the groups that key puts them in.
func (r *Result) StatsBy(key func(*JobResult) string) map[string]Stats {
	groups := map[string]*statsSum{}
	for i := range r.Jobs {
		if job := &r.Jobs[i]; job.Ran() {
			name := key(job)
			if groups[name] == nil {
				groups[name] = new(newStatsSum(job))
			}
			groups[name].add(job, job.Wait())
		}
	}
	stats := make(map[string]Stats, len(groups))
	for name, sum := range groups {
		stats[name] = sum.stats()
	}
	return stats
}

type statsSum struct {
	waits          []time.Duration
	wait, slowdown float64
	first, last    time.Duration
}

func newStatsSum(first *JobResult) statsSum { return statsSum{first: first.Submit, last: first.End} }

func (s *statsSum) add(job *JobResult, wait time.Duration) {
	s.waits = append(s.waits, wait)
	s.wait += float64(wait)
	s.slowdown += max(1, float64(wait+job.Run)/float64(max(job.Run, slowdownFloor)))
	s.first, s.last = min(s.first, job.Submit), max(s.last, job.End)
}

func (s *statsSum) stats() Stats {
	slices.Sort(s.waits)
	n := len(s.waits)
	return Stats{
		Jobs:         n,
		MeanWait:     time.Duration(s.wait / float64(n)),
		MedianWait:   median(s.waits),
		P95Wait:      s.waits[(95*n+99)/100-1],
		MaxWait:      s.waits[n-1],
		MeanSlowdown: s.slowdown / float64(n),
		Makespan:     s.last - s.first,
	}
}

func median(sorted []time.Duration) time.Duration {
	low, high := sorted[(len(sorted)-1)/2], sorted[len(sorted)/2]
	return low + (high-low)/2
}

// WriteCSV writes "job_id,submit,start,end,procs" and a line for each job that ran, in order of id.
// Times are in seconds, with three decimals where they are not whole.
func (r *Result) WriteCSV(w io.Writer) error {
	var ran []*JobResult
	for i := range r.Jobs {
		if r.Jobs[i].Ran() {
			ran = append(ran, &r.Jobs[i])
		}
	}
	slices.SortFunc(ran, compareForCSV)
	out := bufio.NewWriterSize(w, 64<<10)
	_, _ = out.WriteString("job_id,submit,start,end,procs\n") // Flush reports any failure.
	for _, job := range ran {
		line := append(out.AvailableBuffer(), job.Job.String()...)
		for _, at := range [...]time.Duration{job.Submit, job.Start, job.End} {
			line = appendSeconds(append(line, ','), at)
		}
		line = strconv.AppendInt(append(line, ','), int64(job.Slots), 10)
		_, _ = out.Write(append(line, '\n'))
	}
	return out.Flush()
}

// compareForCSV goes on past the id, because a trace may use one id for several jobs.
func compareForCSV(a, b *JobResult) int {
	if a.Job.ID != b.Job.ID {
		return cmp.Compare(a.Job.ID, b.Job.ID)
	}
	return cmp.Or(
		cmp.Compare(a.Job.Index, b.Job.Index), cmp.Compare(a.Submit, b.Submit), cmp.Compare(a.Run, b.Run),
		cmp.Compare(a.limit, b.limit), cmp.Compare(a.Slots, b.Slots), cmp.Compare(a.Start, b.Start),
	)
}

func appendSeconds(line []byte, d time.Duration) []byte {
	if d%time.Second == 0 {
		return strconv.AppendInt(line, int64(d/time.Second), 10)
	}
	return strconv.AppendFloat(line, d.Seconds(), 'f', 3, 64)
}
