// Package replaytest makes recordings of contended clusters for tests, on a clock of its own.
package replaytest

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"pgregory.net/rapid"

	"github.com/myxce/xce/resmgr"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/sched/adaptive"
	"github.com/myxce/xce/wire/recording"
)

// Start is the time at which every Run begins.
var Start = time.Date(2026, 3, 9, 22, 0, 0, 0, time.UTC)

// State is all that inspection tells of a core.
type State struct {
	Hosts  []sched.HostStatus
	Pools  []sched.PoolStatus
	Queues []sched.QueueStatus
	Limits []sched.LimitStatus
	Jobs   []sched.JobStatus
	Why    []sched.Explanation
}

// Accounts returns a core's State without the explanations, which depend on the picker.
func Accounts(core *sched.Core) State {
	return State{Hosts: core.Hosts(), Pools: core.Pools(), Queues: core.Queues(), Limits: core.Limits(), Jobs: slices.Collect(core.Jobs())}
}

// Inspect returns a core's whole State.
func Inspect(core *sched.Core) State {
	s := Accounts(core)
	for _, job := range s.Jobs {
		why, _ := core.Explain(job.Ref)
		s.Why = append(s.Why, why)
	}
	return s
}

// Run is a live run being recorded. Its methods panic on errors.
type Run struct {
	Dir  string
	Core *sched.Core
	// Strategy is what the next Restart gives the core.
	Strategy sched.Strategy
	// Accounts and Outcomes are those of each round, the first at index 0.
	Accounts []State
	Outcomes []sched.Outcome

	writer *recording.Writer
	now    int64
	lastID int64
}

// New starts to record two hosts of 4 slots that share 2 licences, "vcs". The queue "urgent" preempts "normal".
func New(dir string) *Run { return NewUnder(sched.Strategy{}, dir) }

// NewUnder is New with a strategy.
func NewUnder(strategy sched.Strategy, dir string) *Run {
	r := &Run{Dir: dir, Strategy: strategy, now: Start.UnixNano()}
	config := sched.Config{
		Resources: []resmgr.Definition{{Name: "vcs", Kind: resmgr.KindNumber, Consumable: true, Shared: true}},
		Pools:     []sched.Pool{{Name: "vcs", Values: []resmgr.NameValue{{Name: "vcs", Value: resmgr.Int(2)}}}},
		Queues:    []sched.Queue{{Name: "normal", Priority: 30}, {Name: "urgent", Priority: 70, Preempts: []string{"normal"}}},
		Limits:    []sched.Limit{{Name: "fair", PerUser: true, Caps: []resmgr.NameValue{{Name: "slots", Value: resmgr.Int(6)}}}},
	}
	r.open(sched.Checkpoint{Now: r.now, Changes: slices.Values([]sched.Change{config, Host("h1"), Host("h2")})})
	return r
}

// Host returns a host of 4 slots and 1,000 MB.
func Host(name string) sched.Host {
	return sched.Host{Name: name, Slots: 4, Values: []resmgr.NameValue{{Name: "maxmem", Value: resmgr.Int(1000)}}}
}

func (r *Run) open(cp sched.Checkpoint) {
	const smallCap = 24 << 10 // so that a few dozen rounds rotate
	var warnings []string
	r.Core, warnings = sched.Restore(cp, sched.WithStrategy(r.Strategy), sched.WithAdaptive(adaptive.Strategy()))
	if len(warnings) > 0 {
		panic(fmt.Sprint(warnings))
	}
	var err error
	r.writer, err = recording.NewWriter(filepath.Join(r.Dir, "capped"), recording.Options{MaxBytes: smallCap, Create: r.createLinked})
	check(err)
	r.writer.Checkpoint(r.Core.Checkpoint())
}

// createLinked gives each segment a second name in Dir, which the cap does not remove. It spares tests the sync.
func (r *Run) createLinked(path string) (io.WriteCloser, error) {
	file, err := os.Create(path)
	if err != nil {
		return nil, err
	}
	return struct{ io.WriteCloser }{file}, os.Link(path, filepath.Join(r.Dir, strings.TrimSuffix(filepath.Base(path), ".tmp")))
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// Round lets some time pass and runs a round. A Job without an ID is numbered, from 1, and given defaults.
func (r *Run) Round(after time.Duration, changes ...sched.Change) {
	r.now += int64(after)
	for i, change := range changes {
		if job, ok := change.(sched.Job); ok && job.ID == 0 {
			changes[i] = r.complete(job)
		}
	}
	in := sched.Input{Now: r.now, Changes: changes}
	out, err := r.Core.Round(in)
	check(err)
	if r.writer.Record(in, out) {
		r.writer.Checkpoint(r.Core.Checkpoint())
	}
	check(r.writer.Flush())
	r.Accounts, r.Outcomes = append(r.Accounts, Accounts(r.Core)), append(r.Outcomes, out)
}

func (r *Run) complete(job sched.Job) sched.Job {
	r.lastID++
	job.ID, job.Submitted, job.Slots = r.lastID, r.now, max(job.Slots, 1)
	if job.User == "" {
		job.User = "user1"
	}
	if job.Queue == "" {
		job.Queue = "normal"
	}
	return job
}

// Restart stops the scheduler for a time, and starts it again from a checkpoint.
func (r *Run) Restart(down time.Duration) {
	r.Close()
	cp := r.Core.Checkpoint()
	r.now += int64(down)
	cp.Now = r.now
	r.open(cp)
	r.Round(0)
}

// Close ends the recording.
func (r *Run) Close() { check(r.writer.Close()) }

// Done returns the change that ends a job well.
func Done(id int64) sched.Finish { return sched.Finish{Job: sched.JobRef{ID: id}, Done: true} }

// Night records a fixed history in dir, and returns it closed. Job 3 waits 10 minutes for a licence that jobs 1
// and 2 hold. Job 4 waits behind a restart, which starts the second segment after round 3. Job 6 preempts.
func Night(dir string) *Run {
	const licence = "rusage[vcs=1:mem=100]"
	r := New(dir)
	r.Round(0, sched.Job{Name: "lint", Requirement: licence}, sched.Job{Name: "regress", Requirement: licence, User: "user2"})
	r.Round(time.Minute, sched.Job{Name: "signoff", Requirement: licence, RunLimit: time.Hour})
	r.Round(10*time.Minute, Done(1), sched.Job{Name: "=evil\x1b[2J", Requirement: licence, User: "user2"})
	r.Restart(2 * time.Minute)
	r.Round(3*time.Minute, Done(2))
	r.Round(time.Minute, sched.Job{Name: "sweep", User: "user3", Array: []sched.Range{{First: 1, Last: 8, Step: 1}}})
	r.Round(time.Minute, sched.Job{Name: "hotfix", Queue: "urgent"})
	r.Round(5*time.Minute, Done(6), sched.Finish{Job: sched.JobRef{ID: 3}, ExitCode: 3})
	r.Close()
	return r
}

// Draw records a random history with more demand than capacity in dir, and returns it closed.
// It has a strategy, or else may change its policy to adaptive and back.
func Draw(t *rapid.T, dir string) *Run {
	r := NewUnder(rapid.SampledFrom([]sched.Strategy{{}, Learner()}).Draw(t, "strategy"), dir)
	defer r.Close()
	for range rapid.IntRange(8, 50).Draw(t, "rounds") {
		after := time.Duration(rapid.IntRange(0, 600).Draw(t, "seconds")) * time.Second
		switch n := rapid.IntRange(0, 28).Draw(t, "event"); {
		case n < 13:
			r.Round(after, drawJob(t), drawJob(t))
		case n < 22:
			r.Round(after, r.drawFinish(t)...)
		case n < 24:
			host := Host("h2")
			host.Closed, host.Locked = rapid.Bool().Draw(t, "closed"), rapid.IntRange(0, 3).Draw(t, "locked") == 3
			r.Round(after, host)
		case n < 26 && r.Strategy.Name == "":
			config := r.Core.Config()
			config.Policy = rapid.SampledFrom([]sched.Policy{sched.Adaptive, sched.Adaptive, sched.Easy}).Draw(t, "policy")
			r.Round(after, config)
		case n >= 26 && n < 28:
			begin := r.now + int64(after) + int64(rapid.IntRange(0, 90).Draw(t, "minutes"))*int64(time.Minute)
			r.Round(after, sched.AdvanceReservation{
				Name: "demo", Users: []string{"user1"}, Hosts: []sched.Placement{{Host: "h1", Slots: 2}}, Begin: begin, End: begin + int64(time.Hour),
			})
		default:
			r.Restart(after)
		}
	}
	return r
}

func drawJob(t *rapid.T) sched.Job {
	return sched.Job{
		User:        rapid.SampledFrom([]string{"user1", "user2", "user3"}).Draw(t, "user"),
		Queue:       rapid.SampledFrom([]string{"normal", "normal", "normal", "urgent"}).Draw(t, "queue"),
		Slots:       rapid.IntRange(1, 5).Draw(t, "slots"),
		Requirement: rapid.SampledFrom([]string{"rusage[vcs=1]", "", "rusage[mem=600]", "rusage[vcs=1:mem=300:duration=5]"}).Draw(t, "needs"),
		RunLimit:    time.Duration(rapid.IntRange(0, 3).Draw(t, "hours")) * time.Hour,
		Array:       rapid.SampledFrom([][]sched.Range{nil, nil, nil, {{First: 1, Last: 3, Step: 1}}}).Draw(t, "array"),
		Reservation: rapid.SampledFrom([]string{"", "", "demo"}).Draw(t, "reservation"),
	}
}

func (r *Run) drawFinish(t *rapid.T) (changes []sched.Change) {
	for job := range r.Core.Jobs() {
		if job.State == "RUN" && rapid.Bool().Draw(t, "finish") {
			changes = append(changes, sched.Finish{Job: job.Ref, Done: true})
		}
	}
	return changes
}
