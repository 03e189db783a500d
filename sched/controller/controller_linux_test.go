package controller_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/sched/controller"
	"github.com/myxce/xce/simdriver"
	"github.com/myxce/xce/wire"
	"github.com/myxce/xce/wire/client"
	"github.com/myxce/xce/workermgr/worker"
)

func TestMain(m *testing.M) {
	worker.Init()
	os.Exit(m.Run())
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// start runs a controller until stop is called, with a worker for each name.
func start(t *testing.T, options controller.Options, workers ...string) (cluster *client.Client, stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	ready, done := make(chan struct{}), make(chan error, 1)
	options.Ready = func(ctx context.Context) {
		close(ready)
		var running sync.WaitGroup
		for _, name := range workers {
			running.Go(func() {
				if err := worker.Run(ctx, worker.Options{Join: options.Dir, Name: name, KillOnExit: true}); err != nil {
					t.Error(err)
				}
			})
		}
		running.Wait()
	}
	go func() { done <- controller.Run(ctx, options) }()
	select {
	case <-ready:
	case err := <-done:
		t.Fatal(err)
	}
	cluster, err := client.Dial(ctx, options.Dir)
	stop = sync.OnceFunc(func() {
		cancel()
		must(t, <-done)
	})
	t.Cleanup(stop)
	must(t, err)
	t.Cleanup(func() { cluster.Close() })
	return cluster, stop
}

func TestHookSeesEachRequestAndMayChangeOrRefuseIt(t *testing.T) {
	var seen []string
	cluster, _ := start(t, controller.Options{Dir: t.TempDir(), Admit: func(_ context.Context, r *controller.Request) error {
		seen = append(seen, fmt.Sprintf("%d %v %v %s %q", r.JobID, r.Fields, r.DryRun, r.Job.Name, r.Job.Env))
		switch r.Job.Name {
		case "refused":
			return errors.New("not today")
		case "panics":
			panic("a bug")
		case "spoilt":
			r.Job.Slots = -1
		}
		r.Job.Env[0], r.Job.Project, r.Warnings = "A=2", "of "+r.Job.Name, []string{"noted"}
		return nil
	}})
	ctx := t.Context()
	job := func(name string) wire.Submission {
		return wire.Submission{Command: "true", Name: name, Env: []string{"A=1"}}
	}
	receipt, err := cluster.Submit(ctx, job("first"))
	must(t, err)
	_, err = cluster.Check(ctx, job("checked"))
	must(t, err)
	rename := func(name string) ([]string, error) {
		return cluster.Modify(ctx, receipt.ID, wire.Modification{Fields: []string{"Name"}, To: job(name)})
	}
	warnings, err := rename("second")
	must(t, err)
	if got := fmt.Sprint(receipt.Warnings, warnings); got != "[noted] [noted]" {
		t.Errorf("the warnings are %s", got)
	}
	want := []string{`0 [] false first ["A=1"]`, `0 [] true checked ["A=1"]`, `1 [Name] false second ["A=2"]`}
	if diff := cmp.Diff(want, seen); diff != "" {
		t.Errorf("the hook saw (-want +got):\n%s", diff)
	}
	for name, want := range map[string]string{"refused": "not today", "panics": "a bug", "spoilt": "negative"} {
		_, submitErr := cluster.Submit(ctx, job(name))
		_, modifyErr := rename(name)
		for _, err := range []error{submitErr, modifyErr} {
			if err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%s: got %v, want %q", name, err, want)
			}
		}
	}
	page, err := cluster.Page(ctx, wire.Filter{}, sched.JobRef{}, 0)
	if err != nil || len(page.Jobs) != 1 || page.Jobs[0].Project != "of second" {
		t.Errorf("the jobs are %+v, %v", page.Jobs, err)
	}
}

func TestSlowHookHoldsUpNobodyElse(t *testing.T) {
	entered := make(chan struct{})
	cluster, stop := start(t, controller.Options{Dir: t.TempDir(), Admit: func(ctx context.Context, r *controller.Request) error {
		if r.Job.Name == "slow" {
			close(entered)
			<-t.Context().Done()
		}
		return nil
	}})
	go func() { _, _ = cluster.Submit(t.Context(), wire.Submission{Command: "true", Name: "slow"}) }()
	<-entered
	_, err := cluster.Submit(t.Context(), wire.Submission{Command: "true"})
	must(t, err)
	stop()
}

func TestWhatAStrategyLearnsSurvivesARestart(t *testing.T) {
	counting := sched.Strategy{
		Name:    "counting",
		Ended:   func(m *sched.Memory, e sched.Ending) { m.Set("ids", append(m.Get("ids"), e.Job.ID)...) },
		Explain: func(v sched.View, _ sched.Job) string { return fmt.Sprint("ended ", v.Recall("ids")) },
	}
	options, ctx := controller.Options{Dir: t.TempDir(), Config: "hosts: [{match: default, slots: 1}]", Strategy: counting}, t.Context()
	cluster, stop := start(t, options, "h1")
	for range 2 {
		receipt, err := cluster.Submit(ctx, wire.Submission{Command: "true", Stdout: os.DevNull, Dir: "/"})
		must(t, err)
		_, err = cluster.Wait(ctx, sched.JobRef{ID: receipt.ID})
		must(t, err)
	}
	stop()

	cluster, stop = start(t, options)
	receipt, err := cluster.Submit(ctx, wire.Submission{Command: "true"})
	must(t, err)
	why, err := cluster.Why(ctx, sched.JobRef{ID: receipt.ID})
	if err != nil || !strings.Contains(why.Note, "ended [1 2]") {
		t.Errorf("got %q, %v", why.Note, err)
	}
	stop()
	_, err = simdriver.Verify(ctx, filepath.Join(options.Dir, "recording"), simdriver.Options{Strategy: counting})
	must(t, err)
}

func TestDemandAndReasonsAreTyped(t *testing.T) {
	cluster, _ := start(t, controller.Options{Dir: t.TempDir(), Config: "hosts: [{match: default, slots: 2}]"}, "h1")
	ctx := t.Context()
	submit := func(job wire.Submission) sched.JobRef {
		job.Command, job.Stdout, job.Dir = "sleep 600", os.DevNull, "/"
		receipt, err := cluster.Submit(ctx, job)
		must(t, err)
		return sched.JobRef{ID: receipt.ID}
	}
	submit(wire.Submission{Slots: 2})
	must(t, cluster.WaitFor(ctx, "started(1)"))
	submit(wire.Submission{Slots: 2, Array: []sched.Range{{First: 1, Last: 3, Step: 1}}})
	submit(wire.Submission{Slots: 2})
	held := submit(wire.Submission{Slots: 2, Held: true})
	demand, err := cluster.Demand(ctx)
	must(t, err)
	var got []string
	for _, d := range demand {
		got = append(got, fmt.Sprint(d.Jobs, " of ", d.Request.Slots, ": ", d.Reason.Cause))
	}
	if diff := cmp.Diff([]string{"1 of 2: held", "4 of 2: slots"}, got); diff != "" {
		t.Errorf("demand (-want +got):\n%s", diff)
	}
	if job, err := cluster.Job(ctx, held); err != nil || job.Reason.Cause != sched.CauseHeld {
		t.Errorf("the held job's reason is %v, %v", job.Reason, err)
	}
}

func TestBadOptionsAreNamed(t *testing.T) {
	used := t.TempDir()
	start(t, controller.Options{Dir: used})
	for want, options := range map[string]controller.Options{
		"needs a Dir":                   {},
		"needs Listen":                  {Dir: t.TempDir(), Join: "head:7700"},
		"queus":                         {Dir: t.TempDir(), Config: "queus: []"},
		"no such file":                  {Dir: t.TempDir(), ConfigFile: "missing.yaml"},
		"another controller is running": {Dir: used},
	} {
		options.Ready = func(context.Context) { t.Errorf("%s: it became ready", want) }
		if err := controller.Run(t.Context(), options); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestStrategyThatPanicsStopsTheControllerAndNotTheProcess(t *testing.T) {
	faulty := sched.Strategy{Name: "faulty", Explain: func(sched.View, sched.Job) string { panic("no words") }}
	options := controller.Options{Dir: t.TempDir(), Strategy: faulty}
	cluster, stop := start(t, options)
	receipt, err := cluster.Submit(t.Context(), wire.Submission{Command: "true"})
	must(t, err)
	if why, err := cluster.Why(t.Context(), sched.JobRef{ID: receipt.ID}); err != nil || !strings.Contains(why.Note, "no words") {
		t.Errorf("got %q, %v", why.Note, err)
	}
	stop()

	options.Strategy.Filter = func(sched.Job, sched.Host) bool { panic("no hosts") }
	options.Ready = func(ctx context.Context) { _ = worker.Run(ctx, worker.Options{Join: options.Dir, KillOnExit: true}) }
	if err := controller.Run(t.Context(), options); err == nil || !strings.Contains(err.Error(), "strategy faulty: Filter panicked") {
		t.Errorf("got %v", err)
	}
}
