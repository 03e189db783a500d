//go:build linux

package supervisor

import (
	"errors"
	"os"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"golang.org/x/exp/slog"

	"github.com/myxce/xce/internal/host/journal"
	"github.com/myxce/xce/internal/proto/agentproto"
	"github.com/myxce/xce/internal/version"
)

// supervisor holds a host's jobs, and follows the rules of package agentproto.
type supervisor struct {
	log         *slog.Logger
	description Description
	journal     *journal.Journal
	executor    Executor
	rig         Rig
	// adopts says that the executor's jobs outlive the supervisor, so the journal must hold their progress.
	adopts  bool
	threads *threads
	devices *devices
	spool   *spool
	// running counts the goroutines of jobs.
	running sync.WaitGroup
	// discarding counts the ended jobs whose files have yet to open.
	discarding atomic.Int64
	// changed fires when the supervisor may have become idle.
	changed chan struct{}

	// mu orders the journal's records with the session's messages.
	mu     sync.Mutex
	place  Place
	config agentproto.Config
	// session is the latest one. Ends are reported on it once it is welcomed.
	session  *agentproto.ControllerConn
	welcomed bool
	// jobs are in the journal. The unreported are not: they are tasks, and stale attempts on their way out.
	jobs       map[agentproto.Attempt]*job
	unreported map[*job]bool
	// abandoned are those of the unreported whose end has been told, and that wait for a call that hangs.
	abandoned map[*job]bool
	tallies   map[agentproto.Attempt]*tally
	// endpoints are the streams that resume. One may outlast its job, with output and an exit code to deliver.
	endpoints map[streamKey]*endpoint
	// acked is for this session only. After a restore, the controller may rightly ask for an attempt again.
	acked   recent
	holders int
	closing bool
	health  health
	// stopping means that the host turns jobs away, and draining that it still waits for the last ones to be stored.
	stopping, draining bool
}

// newSupervisor returns one that still needs an executor. holdings are those that the caller has made for it.
func newSupervisor(j *journal.Journal, log *slog.Logger, threads *threads, holdings journal.Holdings) *supervisor {
	return &supervisor{
		log: log, journal: j, threads: threads, devices: newDevices(),
		description: Description{PID: os.Getpid(), Version: version.String(), Level: version.Supported},
		spool: newSpool(func(dir string) error {
			holdings.Spool = dir
			return j.SetHoldings(holdings)
		}),
		jobs: map[agentproto.Attempt]*job{}, unreported: map[*job]bool{}, abandoned: map[*job]bool{},
		tallies: map[agentproto.Attempt]*tally{}, endpoints: map[streamKey]*endpoint{}, changed: make(chan struct{}, 1),
	}
}

func (s *supervisor) everyJob(yield func(*job) bool) {
	for _, j := range s.jobs {
		if !yield(j) {
			return
		}
	}
	for j := range s.unreported {
		if !yield(j) {
			return
		}
	}
}

func (s *supervisor) runSession(conn *agentproto.ControllerConn, place Place) {
	defer conn.Close()
	s.mu.Lock()
	if s.session != nil {
		s.session.Close()
	}
	s.session, s.welcomed, s.place, s.acked = conn, false, place, recent{}
	s.stopping = s.draining // the agent that asked for the last drain has gone
	conn.Send(agentproto.Report{Join: &agentproto.Join{
		Known: s.journal.Attempts(), Instance: s.journal.Instance(), Load: s.load(), Level: version.Supported,
		Health: s.describeHealth(),
	}})
	s.mu.Unlock()
	for {
		command, err := conn.Receive()
		s.mu.Lock()
		if s.session == conn && err != nil {
			s.session, s.welcomed = nil, false
			for _, t := range s.tallies {
				t.forgetElsewhere()
			}
		}
		current := s.session == conn
		if current {
			s.handle(command)
		}
		s.mu.Unlock()
		if !current {
			return
		}
	}
}

func (s *supervisor) handle(c agentproto.Command) {
	switch {
	case s.closing: // the controller repeats its wishes to the next supervisor
	case c.Welcome != nil:
		s.welcome(c.Welcome)
	case c.Config != nil:
		s.config = *c.Config
	case c.Start != nil:
		s.start(c.Start)
	case c.Kill != nil:
		s.kill(*c.Kill)
	case c.Signal != nil:
		s.tell(c.Signal.Attempt, func(j *job) { j.signal(syscall.Signal(c.Signal.Number)) })
	case c.Suspend != nil:
		s.tell(*c.Suspend, (*job).suspend)
		s.holdTaskStreams(*c.Suspend, true)
	case c.Resume != nil:
		s.tell(*c.Resume, (*job).resume)
		s.holdTaskStreams(*c.Resume, false)
	case c.Limits != nil:
		s.tell(c.Limits.Attempt, func(j *job) { j.setLimits(*c.Limits) })
	case c.Controls != nil:
		s.tell(c.Controls.Attempt, func(j *job) { j.setControls(*c.Controls) })
	case c.EndTasks != nil:
		s.endTasks(*c.EndTasks)
	case c.KillTasks != nil:
		s.killTasks(*c.KillTasks, agentproto.ReasonZombie)
	case c.TaskUsage != nil:
		s.takeTaskUsage(*c.TaskUsage)
	case c.Ack != nil:
		if end, _ := s.journal.Find(*c.Ack); end != nil {
			s.acked.add(*c.Ack)
			s.check(s.journal.Forget(*c.Ack))
		}
	}
}

func (s *supervisor) welcome(w *agentproto.Welcome) {
	s.config = w.Config
	complete := s.journal.Complete()
	expected := make(map[agentproto.Attempt]bool, len(w.Expected))
	for _, a := range w.Expected {
		expected[a] = true
		if _, known := s.journal.Find(a); !known && !complete {
			s.check(s.journal.End(lost(a)))
		}
	}
	if !complete {
		s.check(s.journal.SetComplete())
	}
	s.welcomed = true
	s.reportHealth()
	for _, a := range s.journal.Attempts() {
		if end, _ := s.journal.Find(a); !expected[a] {
			s.dropStale(a)
		} else if end != nil {
			s.report(end)
		}
	}
	s.reportTasks()
	go s.reportLoad(s.session)
}

// dropStale kills and forgets an attempt that the controller has given up. Its end is not reported, since a
// controller that was restored may take that for the end of a new attempt with the same number.
func (s *supervisor) dropStale(a agentproto.Attempt) {
	if j := s.jobs[a]; j != nil {
		s.log.Warn("killing a stale attempt", "attempt", a)
		s.tell(a, func(j *job) {
			j.terminate(verdict{agentproto.Killed, agentproto.ReasonZombie, "the controller had given this run up"}, syscall.SIGKILL)
		})
		delete(s.jobs, a)
		s.endTasks(a)
		s.unreported[j] = true
	}
	s.check(s.journal.Forget(a))
}

func (s *supervisor) knows(a agentproto.Attempt) bool {
	_, known := s.journal.Find(a)
	return known || s.acked.has(a)
}

func (s *supervisor) start(spec *agentproto.Start) {
	if s.knows(spec.Attempt) {
		return
	}
	if s.stopping {
		s.turnAway(spec.Attempt)
		return
	}
	j := s.newJob(s.newEntry(spec, false))
	j.journalErr = errors.Join(j.register(), s.journal.Begin(spec.Attempt))
	s.check(j.journalErr)
	s.jobs[spec.Attempt] = j
	j.tally.Store(s.tallies[spec.Attempt]) // a task may have overtaken it
	s.run(j)
}

func (s *supervisor) run(j *job) {
	s.running.Add(1)
	go j.run()
}

func (s *supervisor) kill(k agentproto.Kill) {
	v := verdict{agentproto.Killed, k.Reason, k.Message}
	signals := killSequence
	if k.Force {
		signals = []syscall.Signal{syscall.SIGKILL}
	}
	if j := s.jobs[k.Attempt]; j != nil {
		j.post(func() { j.terminate(v, signals...) })
	} else if !s.knows(k.Attempt) {
		end := agentproto.Finished{Attempt: k.Attempt, ExitCode: 128 + int(signals[0]), Ended: time.Now()}
		v.stamp(&end)
		s.record(end)
	}
}

// tell passes an order to an attempt and to its tasks on this host.
func (s *supervisor) tell(a agentproto.Attempt, order func(*job)) {
	if j := s.jobs[a]; j != nil {
		j.post(func() { order(j) })
	}
	s.tellTasks(a, order)
}

func (s *supervisor) tellTasks(a agentproto.Attempt, order func(*job)) {
	for task := range s.unreported {
		if task.Task && task.Attempt == a {
			task.post(func() { order(task) })
		}
	}
}

func (s *supervisor) finished(j *job, end agentproto.Finished) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.endAttempt(j, end)
	delete(s.unreported, j)
	delete(s.abandoned, j)
	if s.adopts {
		s.check(s.journal.Unregister(j.entry.Name))
	}
	if s.holders == 0 || s.closing {
		notify(s.changed)
	}
}

// abandon reports the end of a job that the supervisor has yet to see go.
func (s *supervisor) abandon(j *job, end agentproto.Finished) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.endAttempt(j, end)
	s.unreported[j], s.abandoned[j] = true, true
	notify(s.changed)
}

func (s *supervisor) endAttempt(j *job, end agentproto.Finished) {
	if s.unreported[j] {
		return
	}
	delete(s.jobs, j.Attempt)
	delete(s.tallies, j.Attempt)
	s.killTasks(agentproto.KillTasks{Attempt: j.Attempt, Signal: int(syscall.SIGKILL)}, "")
	s.record(end)
}

func (s *supervisor) record(end agentproto.Finished) {
	s.check(s.journal.End(end))
	s.report(&end)
}

// report says nothing while the supervisor closes, or the controller would send more work to a host that is going.
func (s *supervisor) report(end *agentproto.Finished) {
	if s.welcomed && !s.closing {
		s.session.Send(agentproto.Report{Finished: end})
	}
}

func (s *supervisor) check(err error) {
	if err != nil {
		s.log.Error("cannot write the journal", "error", err)
	}
}

// recent holds the latest attempts added, so that a Start overtaken by its own Ack does not run again.
type recent struct{ young, old map[agentproto.Attempt]bool }

const generationSize = 4096

func (r *recent) add(a agentproto.Attempt) {
	if r.young == nil || len(r.young) == generationSize {
		r.young, r.old = map[agentproto.Attempt]bool{}, r.young
	}
	r.young[a] = true
}

func (r *recent) has(a agentproto.Attempt) bool { return r.young[a] || r.old[a] }

// shutDown kills every job and lets the supervisor exit.
func (s *supervisor) shutDown() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closing = true
	s.killJobs()
	notify(s.changed)
}

func notify(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}
