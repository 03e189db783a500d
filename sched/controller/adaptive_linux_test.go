package controller_test

import (
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/sched/controller"
	"github.com/myxce/xce/simdriver"
	"github.com/myxce/xce/wire"
)

func TestAdaptiveAndForecastsLearnAcrossARestartAndVerify(t *testing.T) {
	options, ctx := controller.Options{Dir: t.TempDir(), Config: "{policy: adaptive, hosts: [{match: default, slots: 1}]}"}, t.Context()
	cluster, stop := start(t, options, "h1")
	submit := func(job wire.Submission) sched.JobRef {
		job.Command, job.Stdout, job.Dir = "true", os.DevNull, "/"
		receipt, err := cluster.Submit(ctx, job)
		must(t, err)
		return sched.JobRef{ID: receipt.ID}
	}
	_, err := cluster.Wait(ctx, submit(wire.Submission{Array: []sched.Range{{First: 1, Last: 3, Step: 1}}}))
	must(t, err)
	stop()

	cluster, stop = start(t, options, "h1")
	_, err = cluster.Wait(ctx, submit(wire.Submission{})) // The worker has then joined.
	must(t, err)
	begin := time.Now().Add(time.Hour).Truncate(time.Second)
	submit(wire.Submission{Begin: begin})
	next := submit(wire.Submission{Dependency: "done(3)"})
	why, err := cluster.Why(ctx, next)
	if err != nil || !strings.Contains(why.Note, "4 of the 4 remembered") {
		t.Errorf("got %q, %v", why.Note, err)
	}
	var forecasts [8]wire.Forecast
	var asking sync.WaitGroup
	for i := range forecasts {
		asking.Go(func() { forecasts[i], _ = cluster.When(ctx, next) })
	}
	asking.Wait()
	editions := map[int64]bool{}
	for _, forecast := range forecasts {
		// Job 3 has no run limit, so only the ended jobs can tell when it ends.
		if !forecast.Likely.After(begin) || forecast.Latest.After(begin.Add(time.Minute)) {
			t.Errorf("got %+v, want a start just after %s", forecast, begin)
		}
		editions[forecast.Made.UnixNano()] = true
	}
	if len(editions) > 3 { // The controller's own saves may come in between.
		t.Errorf("%d forecasts were made for those who asked at once", len(editions))
	}
	stop()
	_, err = simdriver.Verify(ctx, filepath.Join(options.Dir, "recording"), simdriver.Options{})
	must(t, err)
}
