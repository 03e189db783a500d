package simdriver_test

import (
	"math"
	"testing"
	"time"

	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/simdriver"
)

var cloudPool = sched.ElasticPool{Name: "c", Max: 4, Idle: time.Minute, Host: sched.Host{Slots: 2}}

func withPool(edit func(*sched.ElasticPool)) simdriver.Scenario {
	pool := cloudPool
	edit(&pool)
	return simdriver.Scenario{EditConfig: func(c sched.Config) sched.Config {
		c.Elastic = []sched.ElasticPool{pool}
		return c
	}}
}

func wantHostSeconds(t *testing.T, result *simdriver.Result, want float64) {
	t.Helper()
	if got := result.HostHours * 3600; math.Abs(got-want) > 1e-6 || !result.Elastic {
		t.Errorf("elastic hosts were up for %g s, want %g", got, want)
	}
}

func TestATraceBurstsIntoAPool(t *testing.T) {
	w := traceOf(2, traceJob(1, 0, 1000, 2), traceJob(2, 0, 100, 4), traceJob(3, 500, 100, 1))
	result := simulate(t, w, withPool(func(p *sched.ElasticPool) { p.StartDelay = 30 * time.Second }))
	wantFates(t, result, map[string]string{"1": "0-1000", "2": "30-130", "3": "530-630"})
	wantHostSeconds(t, result, 3*(30+100+60))

	result = simulate(t, w, withPool(func(p *sched.ElasticPool) { p.Min, p.Max = 2, 2 }))
	wantFates(t, result, map[string]string{"1": "0-1000", "2": "60-160", "3": "500-600"})
	wantHostSeconds(t, result, 2*1000)
}

func TestAPoolThatAlwaysComesTooLateEndsTheSimulation(t *testing.T) {
	scenario := withPool(func(p *sched.ElasticPool) { p.StartDelay = 2 * time.Hour })
	addPool := scenario.EditConfig
	scenario.EditConfig = func(c sched.Config) sched.Config {
		c.Queues = []sched.Queue{{Name: "normal", DispatchWindow: "0:00-1:00"}}
		return addPool(c)
	}
	wantFates(t, simulate(t, traceOf(1, traceJob(1, 0, 10, 2)), scenario), map[string]string{"1": "stuck"})
}

func TestAWhatIfDecidesARecordingsElasticHostsAfresh(t *testing.T) {
	joins := func(name string) sched.Change {
		host, _ := cloudPool.Expected(name)
		return host
	}
	run := newScriptedRun(t, t.TempDir(), sched.Config{Elastic: []sched.ElasticPool{cloudPool}}, sched.Job{ID: 1, Slots: 2})
	run.at(2, joins("c1"))
	run.record(5)
	run.at(10, sched.Job{ID: 2, Slots: 2})
	run.at(17, joins("c2"))
	run.at(27, run.done(2))
	run.at(87, sched.Job{ID: 3, Held: true}, sched.Finish{Job: sched.JobRef{ID: 3}})
	run.at(88, sched.RemoveHost{Name: "c2"}, sched.ElasticHost{Name: "c2"})
	run.at(100, run.done(1))
	w := run.workload()
	if _, err := simdriver.Verify(t.Context(), run.dir, simdriver.Options{}); err != nil {
		t.Error(err)
	}

	result := simulate(t, w, simdriver.Scenario{})
	wantFates(t, result, map[string]string{"1": "2-100", "2": "17-27", "3": "killed"})
	wantHostSeconds(t, result, (160-5)+(87-10))
	result = simulate(t, w, withPool(func(p *sched.ElasticPool) { p.Max = 1 }))
	wantFates(t, result, map[string]string{"1": "2-100", "2": "100-110", "3": "killed"})
}

func TestAForecastGivesNoTimeOnceAStartIsOverdue(t *testing.T) {
	core, start := sched.New(), time.Date(2026, 3, 2, 12, 0, 0, 0, time.UTC)
	for _, step := range []struct {
		after   time.Duration
		changes []sched.Change
		want    string
	}{
		{0, []sched.Change{sched.Config{Elastic: []sched.ElasticPool{cloudPool}}, sched.Job{ID: 1, Slots: 2}}, "1 1 1"},
		{2 * time.Minute, nil, "? ? ? it waits for hosts of elastic pool c, whose starts take longer than its start_delay"},
	} {
		if _, err := core.Round(sched.Input{Now: start.Add(step.after).UnixNano(), Changes: step.changes}); err != nil {
			t.Fatal(err)
		}
		if got := forecastOf(t, &simdriver.Forecaster{}, core, sched.JobRef{ID: 1}); got != step.want {
			t.Errorf("after %s the forecast is %q, want %q", step.after, got, step.want)
		}
	}
}
