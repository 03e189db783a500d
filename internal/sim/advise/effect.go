package advise

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/myxce/xce/simdriver"
)

// losersShown is how many users, and how many queues, are named for a remedy.
const losersShown = 5

// effect is how a trial's waits differ from today's.
type effect struct {
	// saved is in seconds, over the jobs whose waits are bounded in both.
	saved float64
	// stranded counts the jobs that can never run only in the trial, and rescued those that can run only in it.
	stranded, rescued int
	// delayed counts the jobs that wait longer, and worst is the most by which one does.
	delayed int
	worst   time.Duration
	// users and queues wait longer in all, those that lose most first.
	users, queues []loser
}

// loser is a user or a queue, with the seconds of waiting that its jobs gain.
type loser struct {
	name string
	jobs int
	lost float64
}

// waitOf is a job's wait as simdriver.Totals counts it.
func waitOf(job *simdriver.JobResult) time.Duration {
	switch {
	case job.Stuck != "" && !job.Waiting:
		return simdriver.Unbounded
	case job.Started:
		return job.Wait()
	}
	return max(0, job.End-job.Submit)
}

func (t *today) effectOf(result *simdriver.Result) effect {
	var e effect
	users, queues := losses{}, losses{}
	for i := range result.Jobs {
		before, after := &t.result.Jobs[i], &result.Jobs[i]
		switch wasStuck, isStuck := before.Stuck != "", after.Stuck != ""; {
		case wasStuck && isStuck:
		case wasStuck:
			e.rescued++
		case isStuck:
			e.stranded++
		default:
			change := waitOf(after) - waitOf(before)
			e.saved -= change.Seconds()
			users.add(before.User, change)
			queues.add(before.Queue, change)
			if change >= time.Millisecond {
				e.delayed, e.worst = e.delayed+1, max(e.worst, change)
			}
		}
	}
	e.users, e.queues = users.losers(), queues.losers()
	return e
}

// losses sums up changes of wait by name.
type losses map[string]loser

func (l losses) add(name string, change time.Duration) {
	sum := l[name]
	l[name] = loser{name: name, jobs: sum.jobs + 1, lost: sum.lost + change.Seconds()}
}

func (l losses) losers() []loser {
	losers := slices.DeleteFunc(slices.Collect(maps.Values(l)), func(sum loser) bool { return sum.mean() < 0.001 })
	slices.SortFunc(losers, func(a, b loser) int { return cmp.Or(cmp.Compare(b.lost, a.lost), cmp.Compare(a.name, b.name)) })
	return losers
}

func (l loser) mean() float64 { return l.lost / float64(l.jobs) }
