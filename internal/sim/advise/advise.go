// Package advise finds what makes a workload's jobs wait, and tries remedies by simulation.
//
// A lever is one thing that an admin can change, a move is a lever at some size, and a trial is the simulation of one
// or two moves. Each trial is written out as a configuration file and loaded again, so the lines that are shown are
// the lines that were tried.
package advise

import (
	"cmp"
	"context"
	"runtime"
	"sync"

	"github.com/myxce/xce/internal/config"
	"github.com/myxce/xce/internal/config/scenario"
	"github.com/myxce/xce/internal/sim/whatif"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/simdriver"
)

// Options say what the advice starts from.
type Options struct {
	// Config is loaded over the workload's own, or nil to keep that. Policy, if set, overrides either.
	Config *config.Config
	Policy sched.Policy
	// Progress, if set, is told how many simulations have ended, of the most that may run. Calls do not overlap.
	Progress func(done, most int)
}

// Findings is all that a search found. It does not depend on the number of cores.
type Findings struct {
	subject whatif.Subject
	files   *files
	today   *today
	// advice is best first. futile holds the levers that do not help alone, and spare what could go.
	advice, futile, spare []remedy
	simulations           int
	// untried counts the levers that the budget left out.
	untried  int
	warnings []string
}

// search runs trials.
type search struct {
	*Findings
	// budget is the most simulations, and 0 until today's has shown what one costs.
	budget   int
	cores    chan struct{}
	progress func(done, most int)
	// counting guards Findings.simulations, progress and most, which is the budget less what will not be spent.
	counting sync.Mutex
	most     int
}

// Find searches for remedies on all cores.
func Find(ctx context.Context, subject whatif.Subject, opts Options) (*Findings, error) {
	s := &search{
		Findings: &Findings{subject: subject},
		cores:    make(chan struct{}, runtime.GOMAXPROCS(0)),
		progress: opts.Progress,
	}
	var err error
	if s.files, err = newFiles(subject.Workload, opts); err != nil {
		return nil, err
	}
	if err := s.surveyToday(ctx); err != nil {
		return nil, err
	}
	s.run(ctx)
	return s.Findings, ctx.Err()
}

// simulate runs the workload under a file, as compare would, and lets watch add to the scenario.
func (s *search) simulate(ctx context.Context, file *config.Config, watch func(*simdriver.Scenario)) (*simdriver.Result, []string, error) {
	s.cores <- struct{}{}
	defer func() { <-s.cores }()
	defer s.count()
	editor, err := scenario.New(file, s.subject.Workload)
	if err != nil {
		return nil, nil, err
	}
	changes := editor.Scenario()
	watch(&changes)
	result, err := simdriver.Simulate(ctx, s.subject.Workload, changes)
	return result, editor.Cautions(), err
}

func (s *search) count() {
	s.counting.Lock()
	defer s.counting.Unlock()
	s.simulations++
	if s.progress != nil && s.budget > 0 {
		s.progress(s.simulations, max(s.most, s.simulations))
	}
}

// forgo takes simulations that will not run out of the progress.
func (s *search) forgo(simulations int) {
	s.counting.Lock()
	defer s.counting.Unlock()
	s.most -= simulations
}

// move is a lever at one size.
type move struct {
	*lever
	size int
}

// trial is the simulation of some moves together.
type trial struct {
	moves []move
	file  *config.Config
	effect
	// causes are those of the waiting that is left.
	causes causes
	// fault is set if the moves could not be simulated.
	fault error
}

func (s *search) try(ctx context.Context, moves ...move) *trial {
	t := &trial{moves: moves}
	if t.file, t.fault = s.files.with(moves); t.fault != nil {
		return t
	}
	tally := newTally(s.subject.Len())
	result, _, err := s.simulate(ctx, t.file, func(changes *simdriver.Scenario) { changes.Observe = tally.observe })
	if err != nil {
		t.fault = err
		return t
	}
	t.effect, t.causes = s.today.effectOf(result), tally.waited
	return t
}

// sound reports whether the trial ran, and every job that runs today ran in it.
func (t *trial) sound() bool { return t.fault == nil && t.stranded == 0 }

// bestFirst puts a trial that strands jobs behind all others, whatever it saves.
func bestFirst(a, b *trial) int {
	unsound := func(t *trial) int {
		if t.sound() {
			return 0
		}
		return 1
	}
	return cmp.Or(cmp.Compare(unsound(a), unsound(b)), cmp.Compare(b.rescued, a.rescued), cmp.Compare(b.saved, a.saved))
}

// each calls do for 0 to n-1, all at once.
func each(n int, do func(i int)) {
	var group sync.WaitGroup
	for i := range n {
		group.Go(func() { do(i) })
	}
	group.Wait()
}
