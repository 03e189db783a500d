//go:build linux

package simtest

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/myxce/xce/internal/host/supervisor"
	"github.com/myxce/xce/internal/proto/agentproto"
	"github.com/myxce/xce/wire"
)

// requeueCode is the exit code for which the default queue runs a job again.
const requeueCode = 99

// A ledger is what users were told and what really ran, kept apart from anything that the cluster believes.
type ledger struct {
	t *testing.T
	// tickets are by the name of their job.
	tickets   map[string]*ticket
	processes int64
	// mayLose holds the hosts that may have lost track of a job, and unadopted the attempts that the executor had.
	mayLose   map[string]bool
	unadopted map[agentproto.Attempt]bool
}

// A ticket is one submission, and what its story allows to happen to it.
type ticket struct {
	wire.Submission
	plan
	// firstExitCode, if set, replaces the plan's in the first attempt.
	firstExitCode int
	// requeues is how often its user asks for it to be run again, and mayYield means that preemption requeues it.
	requeues              int
	mayYield, mayBeKilled bool
	expected              []expectation

	// id is 0 unless the submission was acknowledged.
	id        int64
	processes []*process
}

type expectation struct {
	what  string
	holds func(outcome) bool
}

func newLedger(t *testing.T) *ledger {
	return &ledger{t: t, tickets: map[string]*ticket{}, mayLose: map[string]bool{}, unadopted: map[agentproto.Attempt]bool{}}
}

func (l *ledger) excuseLosses(host string) { l.mayLose[host] = true }

// begin enters a process of the named job, and gives it its plan.
func (l *ledger) begin(p *process, name string) {
	k := l.tickets[name]
	if i := slices.IndexFunc(k.processes, func(q *process) bool { return q.attempt == p.attempt && q.stage == p.stage }); i >= 0 {
		l.t.Errorf("run twice: attempt %s starts on %s at %s, after %s", p.attempt, p.machine.name, stamp(p.started), k.processes[i])
	}
	l.processes++
	p.serial, p.plan, k.processes = l.processes, k.plan, append(k.processes, p)
	switch {
	case p.stage != supervisor.Main:
		p.plan = plan{work: 200 * time.Millisecond}
	case p.attempt.Number == 1 && k.firstExitCode != 0:
		p.exitCode = k.firstExitCode
	}
}

func (k *ticket) elements() int {
	if k.Array == nil {
		return 1
	}
	return k.Array[0].Last
}

// firstStart is zero if nothing of the job has run.
func (k *ticket) firstStart() time.Time {
	if len(k.processes) == 0 {
		return time.Time{}
	}
	return k.processes[0].started
}

func (p *process) String() string {
	end := map[ending]string{
		notYet: "still running", byItself: fmt.Sprint("exit ", p.exitCode), bySignal: p.signal.String(), byPowerCut: "power cut",
	}[p.ending]
	return fmt.Sprintf("process %d (attempt %s, stage %d, on %s from %s to %s: %s)",
		p.serial, p.attempt, p.stage, p.machine.name, stamp(p.started), stamp(p.ended), end)
}
