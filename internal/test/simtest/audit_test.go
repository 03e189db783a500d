//go:build linux

package simtest

import (
	"fmt"
	"slices"
	"strings"

	"github.com/myxce/xce/internal/host/supervisor"
	"github.com/myxce/xce/internal/proto/agentproto"
	"github.com/myxce/xce/wire"
)

// An outcome is the cluster's record of a job or an element that has ended, beside what really happened.
type outcome struct {
	wire.Job
	ticket *ticket
	// runs are the processes of its command, in order. The end that the cluster took is that of reported, if any.
	runs     []*process
	reported *process
	// mayBeLost says that its host may have lost track of it.
	mayBeLost bool
}

// promises hold for every job, whatever its story.
var promises = []expectation{
	{"it has the id that its user was told", func(j outcome) bool { return j.ID == j.ticket.id }},
	{"only attempts that were dispatched have run", func(j outcome) bool {
		return !slices.ContainsFunc(j.runs, func(p *process) bool { return p.attempt.Number > j.Attempt })
	}},
	{"its end is that of its last attempt", func(j outcome) bool { return j.reported == nil || j.reported.attempt.Number == j.Attempt }},
	{"it ran again only for a reason", outcome.rerunsHaveReasons},
	{"its end is what happened", outcome.endIsTrue},
}

// audit holds the cluster's list of all jobs against the ledger.
func (l *ledger) audit(jobs []wire.Job) {
	found := map[*ticket]int{}
	for _, job := range jobs {
		name, _, _ := strings.Cut(job.Name, "[")
		k := l.tickets[name]
		if k == nil {
			l.t.Errorf("nobody submitted job %s, %q", job.Ref(), job.Name)
			continue
		}
		found[k]++
		j := l.outcomeOf(job, k)
		for _, promise := range slices.Concat(promises, k.expected) {
			if !promise.holds(j) {
				l.t.Errorf("it is not true of job %s that %s: %s", job.Ref(), promise.what, j)
			}
		}
	}
	for name, k := range l.tickets {
		if k.id != 0 && found[k] != k.elements() {
			l.t.Errorf("%q was acknowledged as job %d with %d elements, and the cluster has %d", name, k.id, k.elements(), found[k])
		}
		for _, p := range k.processes {
			if p.attempt.Job.ID != k.id {
				l.t.Errorf("the user of %q was told of job %d, and it ran as %s", name, k.id, p)
			}
		}
	}
}

func (l *ledger) outcomeOf(job wire.Job, k *ticket) outcome {
	j := outcome{Job: job, ticket: k, mayBeLost: l.unadopted[agentproto.Attempt{Job: job.Ref(), Number: job.Attempt}]}
	if len(job.Allocation.Hosts) > 0 && l.mayLose[job.Allocation.Hosts[0].Host] {
		j.mayBeLost = true
	}
	for _, p := range k.processes {
		if p.attempt.Job != job.Ref() || p.stage != supervisor.Main {
			continue
		}
		j.runs = append(j.runs, p)
		if p.serial == job.PeakMemory {
			j.reported = p
		}
	}
	return j
}

// rerunsHaveReasons allows a job that is not rerunnable one more run for each thing that asked for it.
func (j outcome) rerunsHaveReasons() bool {
	allowed := 1 + j.ticket.requeues
	for _, p := range j.runs {
		if p.ending == byItself && p.exitCode == requeueCode {
			allowed++
		}
	}
	for _, event := range j.History {
		if j.ticket.mayYield && strings.HasPrefix(event.Text, "preempted") {
			allowed++
		}
	}
	return j.ticket.Rerunnable || len(j.runs) <= allowed
}

func (j outcome) wasKilled() bool {
	return strings.HasSuffix(j.ExitReason, "_OWNER") && !strings.Contains(j.ExitReason, "REQUEUE")
}

func (j outcome) endIsTrue() bool {
	p := j.reported
	switch {
	case (j.State == wire.Done) != (j.ExitCode == 0):
		return false
	case j.wasKilled():
		return j.ticket.mayBeKilled
	case j.ExitReason == agentproto.ReasonZombie:
		return j.mayBeLost && !j.ticket.Rerunnable
	case j.ExitReason == agentproto.ReasonRunLimit:
		return j.ticket.RunLimit > 0
	}
	return j.ExitReason == "" && p != nil && p.ending == byItself && p.exitCode == j.ExitCode && j.ExitCode != requeueCode
}

func (j outcome) String() string {
	text := fmt.Sprintf("%q (told %d, rerunnable %t) is %s in attempt %d with code %d %s, from process %d",
		j.Name, j.ticket.id, j.ticket.Rerunnable, j.State, j.Attempt, j.ExitCode, j.ExitReason, j.PeakMemory)
	for _, p := range j.runs {
		text += "\n\t" + p.String()
	}
	return text + history(j.Job)
}

func history(job wire.Job) (text string) {
	for _, event := range job.History {
		text += fmt.Sprintf("\n\t%s %s %s", stamp(event.Time), event.State, event.Text)
	}
	return text
}
