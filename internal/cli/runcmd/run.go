// Package runcmd is `xce-controller run`: a private cluster that lasts for a few scripts.
package runcmd

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/exp/slog"

	"github.com/myxce/xce/internal/cli/bsub"
	"github.com/myxce/xce/internal/config"
	"github.com/myxce/xce/internal/server/controller"
	"github.com/myxce/xce/internal/textui"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

// stuckCheck is how often Run looks for jobs that nothing will ever start.
const stuckCheck = 500 * time.Millisecond

// Options configure Run.
type Options struct {
	// Dir, if it is empty, is chosen so as to disturb no other cluster.
	Dir     string
	Config  *config.Config
	Worker  string
	Scripts []string
	// Stdout gets the table of results, and Stderr the progress.
	Stdout, Stderr io.Writer
	Logger         *slog.Logger
}

// script is one file to run.
type script struct {
	path string
	bsub.Request
}

// run is one call of Run.
type run struct {
	Options
	cluster  *privateCluster
	narrator *narrator
	jobs     []sched.JobRef
}

// Run runs scripts on a cluster of their own, and prints how they ended. If ctx ends, it kills them first.
// The error is nil only if all are DONE.
func Run(ctx context.Context, options Options) error {
	scripts, err := readScripts(options.Scripts)
	if err != nil {
		return err
	}
	r := &run{Options: options}
	var temporary bool
	if r.Dir, temporary, err = privateDir(options.Dir); err != nil {
		return err
	}
	defer func() {
		if temporary && len(r.jobs) == 0 {
			os.RemoveAll(r.Dir)
		}
	}()
	if r.cluster, err = startPrivate(ctx, r.Dir, r.Worker, r.Config, r.Logger); err != nil {
		return err
	}
	results, err := r.runScripts(ctx, scripts)
	err = cmp.Or(r.cluster.stop(), err)
	if len(results) > 0 {
		err = cmp.Or(err, checkAllDone(results))
		return errors.Join(printResults(r.Stdout, results, controller.RecordingDir(r.Dir)), err)
	}
	return err
}

func readScripts(paths []string) (scripts []script, err error) {
	for _, path := range paths {
		request, err := bsub.ReadFile(path)
		if err != nil {
			return nil, err
		}
		if request.Interactive {
			request.Interactive, request.Terminal = false, false
			request.Warnings = append(request.Warnings, "-I is ignored here: the job's output goes to a file")
		}
		scripts = append(scripts, script{path, request})
	}
	return scripts, nil
}

func (r *run) runScripts(ctx context.Context, scripts []script) ([]wire.Job, error) {
	live, cancel := r.cluster.within(ctx)
	defer cancel()
	for i := range scripts {
		if err := r.check(live, &scripts[i]); err != nil {
			return nil, fmt.Errorf("%s: %w", scripts[i].path, err)
		}
	}
	r.narrator = startNarrator(live, r.cluster.Client, r.Stderr, scripts)
	err := r.submit(live, scripts)
	if err == nil {
		err = r.wait(live)
	}
	r.narrator.stop()
	if ctx.Err() != nil {
		fmt.Fprintln(r.Stderr, "stopping the jobs")
		err = errors.New("interrupted")
	}
	if err != nil {
		r.cluster.killAll(r.jobs)
	}
	if len(r.jobs) == 0 {
		return nil, err
	}
	results, listErr := r.list(r.cluster.failed, wire.Filter{Jobs: r.jobs})
	return results, cmp.Or(err, listErr)
}

// check settles a script's queue and finds its faults, before any script is submitted.
func (r *run) check(ctx context.Context, s *script) error {
	// Commands in the script, such as bsub and blaunch, must find this cluster and no other.
	s.Env = append(slices.DeleteFunc(s.Env, func(v string) bool { return strings.HasPrefix(v, "XCE_DIR=") }), "XCE_DIR="+r.Dir)
	_, firstErr := r.cluster.Check(ctx, s.Submission)
	for err := firstErr; err != nil; _, err = r.cluster.Check(ctx, s.Submission) {
		if len(s.OtherQueues) == 0 {
			return firstErr
		}
		s.Queue, s.OtherQueues = s.OtherQueues[0], s.OtherQueues[1:]
	}
	return nil
}

func (r *run) submit(ctx context.Context, scripts []script) error {
	for _, s := range scripts {
		receipt, err := r.cluster.Submit(ctx, s.Submission)
		if err != nil {
			return fmt.Errorf("%s: %w", s.path, err)
		}
		r.jobs = append(r.jobs, sched.JobRef{ID: receipt.ID})
		for _, warning := range slices.Concat(s.Warnings, receipt.Warnings) {
			r.narrator.say("%s: warning: %s", s.path, warning)
		}
	}
	return nil
}

// wait returns once every job has ended.
func (r *run) wait(ctx context.Context) error {
	ctx, cancel := context.WithCancel(ctx)
	var looking sync.WaitGroup
	defer looking.Wait()
	defer cancel()
	looking.Go(func() {
		told := map[int64]bool{}
		for {
			select {
			case <-time.After(stuckCheck):
				r.unstick(ctx, told)
			case <-ctx.Done():
				return
			}
		}
	})
	return r.cluster.waitAll(ctx, r.jobs)
}

// hopeless lists the causes that neither time nor the end of another job will cure on a private cluster.
var hopeless = []sched.Cause{sched.CauseNever, sched.CauseInvalid, sched.CauseDependency, sched.CauseHeld, sched.CauseQueueInactive}

// unstick says why jobs wait while nothing runs, once each, and kills them if nothing can ever run again.
// It gives up on any error, which the wait for the jobs then meets too.
func (r *run) unstick(ctx context.Context, told map[int64]bool) {
	unfinished := func() []wire.Job {
		jobs, _ := r.list(ctx, wire.Filter{})
		return slices.CompactFunc(jobs, func(a, b wire.Job) bool { return a.ID == b.ID && a.State == b.State })
	}
	busy := wire.Filter{States: []wire.State{wire.Running, wire.SystemSuspended, wire.UserSuspended}}
	if page, err := r.cluster.Page(ctx, busy, sched.JobRef{}, 1); err != nil || len(page.Jobs) > 0 {
		return
	}
	jobs, stuck := unfinished(), true
	for _, job := range jobs {
		why, err := r.cluster.Why(ctx, job.Ref())
		if err != nil || why.Reason.Cause == "" {
			return
		}
		stuck = stuck && slices.Contains(hopeless, why.Reason.Cause)
		if !told[job.ID] {
			told[job.ID] = true
			r.narrator.say("job %d (%s) waits: %s", job.ID, job.Name, why.Summary)
		}
	}
	if stuck && len(jobs) > 0 && len(unfinished()) == len(jobs) {
		r.narrator.say("killing %s that nothing here can start", textui.Count(len(jobs), "job"))
		_, _ = r.cluster.Control(ctx, wire.Action{Verb: wire.Kill}, everyJob)
	}
}

func (r *run) list(ctx context.Context, filter wire.Filter) (jobs []wire.Job, err error) {
	for job, err := range r.cluster.Jobs(ctx, filter) {
		if err != nil {
			return nil, err
		}
		jobs = append(jobs, job)
	}
	return jobs, nil
}

func checkAllDone(jobs []wire.Job) error {
	failed := 0
	for _, job := range jobs {
		if job.State != wire.Done {
			failed++
		}
	}
	if failed > 0 {
		return fmt.Errorf("%d of %s did not end DONE", failed, textui.Count(len(jobs), "job"))
	}
	return nil
}
