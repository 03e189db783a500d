package simdriver

import (
	"context"
	"slices"
	"time"

	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

// plays is how often a forecast runs the core forward. It is prime, so that any stride visits every quantile.
const plays = 11

// Forecaster says when waiting jobs will start. It plays a copy of a core forward several times, each with other run
// times drawn from those of similar ended jobs, and with the arrivals of another recent day.
// The zero Forecaster knows only the jobs' run limits. It is not safe for concurrent use.
type Forecaster struct {
	// Strategy is the core's, if it has one from sched.WithStrategy.
	Strategy sched.Strategy
	// TimeLimit, if set, bounds the real time of a forecast. The starts that it has not reached by then are unknown.
	TimeLimit time.Duration

	runs     runHistory
	arrivals arrivalHistory
}

// Learn takes in a job that has ended, in order of that time. It reads only Job, Ended and Ran.
func (f *Forecaster) Learn(ending sched.Ending) {
	f.runs.add(&ending.Job, ending.Ran)
	f.arrivals.add(ending)
}

// Forecast covers the waiting jobs of a checkpoint: all, or those with the given ids, which may be much quicker.
// Without a TimeLimit, equal arguments and histories give equal results.
func (f *Forecaster) Forecast(ctx context.Context, cp sched.Checkpoint, only ...int64) (*Forecasts, error) {
	o := newOutset(f, cp, only)
	for number := range plays {
		if err := o.play(ctx, number); err != nil {
			return nil, err
		}
	}
	return o.result, nil
}

// Forecasts holds the starts of every play. It is safe for concurrent use.
type Forecasts struct {
	made int64
	// starts has simNever for each play in which a job did not start.
	starts map[sched.JobRef]*[plays]int64
	// obstacles has an entry for each job that is covered. It says why some of it did not start in some play.
	obstacles map[int64]string
	// competing has the jobs that wait only for room, and not for a time or for certain other jobs.
	competing map[int64]bool
}

// Of returns the forecast for a job or array element, and false if it was not among the waiting jobs.
func (f *Forecasts) Of(ref sched.JobRef) (wire.Forecast, bool) {
	obstacle, covered := f.obstacles[ref.ID]
	forecast := wire.Forecast{Job: ref, Made: time.Unix(0, f.made), Unknown: obstacle}
	if f.starts[ref] == nil {
		return forecast, covered && obstacle != ""
	}
	starts := *f.starts[ref]
	slices.Sort(starts[:])
	earliest, likely, latest := starts[0], likeliest(&starts), starts[plays-1]
	if f.competing[ref.ID] && likely != simNever && earliest != latest {
		// The plays share their history, so in a long queue they agree more closely than they are right.
		wait := likely - f.made
		earliest, latest = min(earliest, likely-wait/2), max(latest, likely+wait/3)
	}
	if likely != simNever {
		forecast.Earliest, forecast.Likely = time.Unix(0, earliest), time.Unix(0, likely)
	}
	if latest != simNever {
		forecast.Latest, forecast.Unknown = time.Unix(0, latest), ""
	}
	return forecast, true
}

// likeliest returns the middle one of the 7 sorted starts that lie closest together, or else the median.
func likeliest(starts *[plays]int64) int64 {
	const reach = 3
	likely, narrowest := starts[plays/2], int64(simNever)
	for i := reach; i+reach < plays && starts[i+reach] != simNever; i++ {
		width := starts[i+reach] - starts[i-reach]
		if width < narrowest {
			likely, narrowest = starts[i], width
		}
	}
	return likely
}

func (f *Forecasts) noteStart(ref sched.JobRef, play int, at int64) {
	if f.starts[ref] == nil {
		f.starts[ref] = (*[plays]int64)(slices.Repeat([]int64{simNever}, plays))
	}
	f.starts[ref][play] = at
}
