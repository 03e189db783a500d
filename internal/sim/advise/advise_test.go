//go:build unix

package advise

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"syscall"
	"testing"
	"time"

	"github.com/myxce/xce/internal/config"
	"github.com/myxce/xce/internal/sim/whatif"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/simdriver"
	"github.com/myxce/xce/simdriver/workload"
)

func TestATrialThatStrandsJobsNeverLooksBetter(t *testing.T) {
	s := &search{Findings: &Findings{today: &today{result: &simdriver.Result{Jobs: []simdriver.JobResult{
		{Started: true, Start: time.Hour}, {Started: true, Start: time.Hour},
	}}}}}
	s.today.sumWaits()
	after := func(jobs ...simdriver.JobResult) *trial {
		return &trial{effect: s.today.effectOf(&simdriver.Result{Jobs: jobs})}
	}
	strands := after(simdriver.JobResult{Started: true}, simdriver.JobResult{Stuck: "never"})
	harms := after(simdriver.JobResult{Started: true, Start: 2 * time.Hour}, simdriver.JobResult{Started: true, Start: time.Hour})
	if s.helps(strands) || s.outdoes(strands) || s.savingJSON(strands).Saved != nil || s.verdict(strands) != "strands 1 job" {
		t.Errorf("%+v counts as a saving", strands.effect)
	}
	if best := slices.MinFunc([]*trial{strands, {fault: errors.New("no")}, harms}, bestFirst); best != harms {
		t.Errorf("%+v comes first", best)
	}
}

func TestTheBudgetFallsAsDistinctRequestsWait(t *testing.T) {
	budgetWith := func(users int) int {
		meter := newCostMeter()
		for id := range 1000 {
			meter.observe(sched.Input{Changes: []sched.Change{sched.Job{ID: int64(id), User: fmt.Sprint(id % users)}}}, sched.Outcome{})
		}
		for range 199_000 {
			meter.observe(sched.Input{}, sched.Outcome{})
		}
		return meter.budget()
	}
	if alike, distinct := budgetWith(1), budgetWith(1000); alike != 57 || distinct != leastTrials {
		t.Errorf("%d simulations for alike jobs and %d for distinct ones", alike, distinct)
	}
}

const farm = `
resources: [{name: vcs, type: number, consumable: true, pools: [{amount: 230}]}]
hosts: [{match: default, slots: 16, resources: {maxmem: 64GB}}]
queues: [{name: normal, fairshare: {default: 1}}]
limits: [{name: each, per_user: true, slots: 200}]
`

// busyWeek is a week of 100,000 jobs by 50 users on 64 hosts. By day it is short of both slots and licences.
func busyWeek() *simdriver.Workload {
	const week, jobs = 7 * 24 * time.Hour, 100_000
	random := rand.New(rand.NewPCG(1, 2))
	trace := &workload.Trace{Format: workload.LSBAcct}
	for i := range 64 {
		trace.Hosts = append(trace.Hosts, workload.Host{Name: fmt.Sprint("h", i+1), Slots: 16})
	}
	for i := range jobs {
		days := 7 * float64(i) / jobs
		rush := time.Duration(math.Sin(2*math.Pi*days) * float64(2*time.Hour))
		submit := (time.Hour + week/jobs*time.Duration(i) - rush).Round(time.Second)
		run := time.Duration(10+random.ExpFloat64()*1500) * time.Second
		slots := []int{1, 1, 1, 1, 2, 2, 4, 16}[random.IntN(8)]
		trace.Jobs = append(trace.Jobs, workload.Job{
			ID: int64(i + 1), User: fmt.Sprint("user", random.IntN(1+random.IntN(50))), Queue: "normal", Slots: slots,
			Submit: submit, Run: run, Limit: (run + 2*time.Hour).Truncate(time.Hour),
			Detail: &workload.Detail{
				Requirement: []string{"rusage[vcs=1]", "rusage[vcs=1,mem=4000]", "rusage[vcs=1]", "rusage[mem=8000] span[hosts=1]"}[random.IntN(4)],
				Start:       submit, End: submit + run, CPUTime: run * time.Duration(1+random.IntN(slots)), PeakMemory: 2 << 30, Done: true,
			},
		})
	}
	return simdriver.NewWorkload(trace)
}

func cpuTime(b *testing.B) time.Duration {
	var use syscall.Rusage
	if err := syscall.Getrusage(syscall.RUSAGE_SELF, &use); err != nil {
		b.Fatal(err)
	}
	return time.Duration(use.Utime.Nano() + use.Stime.Nano())
}

func BenchmarkAWeekOf100000Jobs(b *testing.B) {
	file, err := config.Parse("farm.yaml", []byte(farm))
	if err != nil {
		b.Fatal(err)
	}
	subject, before := whatif.Subject{Workload: busyWeek()}, cpuTime(b)
	var found *Findings
	for b.Loop() {
		if found, err = Find(b.Context(), subject, Options{Config: file}); err != nil {
			b.Fatal(err)
		}
	}
	b.ReportMetric((cpuTime(b)-before).Seconds()/float64(b.N), "cpu-s/op")
	b.ReportMetric(float64(found.simulations), "simulations/op")
	b.Log(found.describeToday(), "; waits for ", found.today.split.Describe(causesShown))
	for _, r := range found.advice {
		b.Log(r.summary(), found.verdict(r.trial))
	}
}
