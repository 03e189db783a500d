//go:build linux

package bench

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/myxce/xce/internal/test/clustertest"
	"github.com/myxce/xce/wire"
)

var (
	agentCount  = flag.Int("agents", 10_000, "simulated agents of AgentsFailover, which run 20 jobs each")
	workerCount = flag.Int("workers", 100, "worker processes of WorkersFailover, which run 500 jobs each")
)

// BenchmarkAgentsFailover kills the leader of a full farm. The agents share the machine with the controllers.
func BenchmarkAgentsFailover(b *testing.B) {
	hosts, jobs := *agentCount, 20**agentCount
	s := startSite(b, "hosts: [{match: node0, slots: 21}, {match: default, slots: 20}]")
	f := startRacks(b, s, hosts)
	awaitCount(b, "agents", hosts, func() int { return f.tally().connected })
	_, user := s.leader()
	job := plainJob(user)
	job.Rerunnable = true // so a host that is given up shows
	submitAll(b, user, jobs, job)
	awaitCount(b, "running jobs", jobs, func() int { return f.tally().running })
	time.Sleep(3 * time.Second) // for the followers to catch up

	old, user := s.leader()
	before, usedBefore := f.tally(), s.cpuTimes()
	took := timed(func() {
		old.Controller.Kill()
		awaitCount(b, "joins", hosts, func() int { return f.tally().joins - before.joins })
		awaitCount(b, "agents", hosts, func() int { return f.tally().connected })
		user.Submit(plainJob(user))
		awaitCount(b, "running jobs", jobs+1, func() int { return f.tally().running })
	})
	used := s.cpuTimes()
	leader, follower := s.leader()
	const spell = 5 * time.Second
	time.Sleep(spell)
	steady := s.cpuTimes()[leader] - used[leader]

	after, undisturbed := f.tally(), 0
	for job, err := range leader.Client.Jobs(b.Context(), wire.Filter{}) {
		check(b, err)
		if job.State == wire.Running && job.Attempt == 1 {
			undisturbed++
		}
	}
	if after.faults > 0 || after.running != jobs+1 || undisturbed != jobs+1 {
		b.Errorf("of %d jobs, %d run in their first attempt, and the agents have %+v", jobs+1, undisturbed, after)
	}
	work := fmt.Sprintf("%d agents, %d jobs: ", hosts, jobs)
	report(b, work+"failover", milliseconds(took), "", figure{}, "<= 10000 ms")
	report(b, work+"new leader's CPU time in it", milliseconds(used[leader]-usedBefore[leader]), "follower", milliseconds(used[follower]-usedBefore[follower]), "")
	report(b, work+"joins of each", figure{value: float64(after.joins-before.joins) / float64(hosts)}, "", figure{}, "1")
	report(b, work+"leader's load afterwards", figure{steady.Seconds() / spell.Seconds(), "cores"}, "", figure{}, "")
	report(b, work+"leader's memory", figure{residentBytes(b, leader.Controller.PID(), "VmRSS") / (1 << 20), "MB"}, "", figure{}, "")
}

// BenchmarkWorkersFailover kills the leader when a third of the jobs have run. Each run adds a line to a ledger.
func BenchmarkWorkersFailover(b *testing.B) {
	hosts, jobs := *workerCount, 500**workerCount
	s := startSite(b, "hosts: [{match: default, slots: 2}]")
	for i := range hosts {
		worker := clustertest.StartWorker(b, fmt.Sprint("node", i), "--join", strings.Join(s.addresses, ","), "--token", s.token)
		giveWay(b, worker.Process)
	}
	_, user := s.leader()
	available := func() int {
		return len(slices.DeleteFunc(user.Hosts(), func(h wire.Host) bool { return h.Status == "unavail" }))
	}
	awaitCount(b, "workers", hosts, available)

	job, ledger := plainJob(user), filepath.Join(user.WorkDir, "ledger")
	job.Command = "echo $((1000000 + LSB_JOBID)) >>" + ledger
	check(b, os.WriteFile(ledger, nil, 0o600))
	runs := func() int {
		info, err := os.Stat(ledger)
		check(b, err)
		return int(info.Size()) / len("1000000\n")
	}
	var failover time.Duration
	took := timed(func() {
		submitAll(b, user, jobs, job)
		awaitCount(b, "runs", jobs/3, runs)
		var old *clustertest.Cluster
		old, user = s.leader()
		failover = timed(func() {
			old.Controller.Kill()
			awaitCount(b, "workers", hosts, available)
		})
		awaitCount(b, "runs", jobs, runs)
		clustertest.Eventually(b, "the last ends", func() bool { return len(user.Jobs(wire.Filter{})) == 0 })
	})

	checkLedger(b, user, ledger, jobs)
	leader, _ := s.leader()
	leader.Verify()
	work := fmt.Sprintf("%d workers, %d jobs: ", hosts, jobs)
	report(b, work+"with a failover", rate(jobs, took), "", figure{}, "")
	report(b, work+"that failover", milliseconds(failover), "", figure{}, "<= 10000 ms")
}

// checkLedger fails unless every job ran once, and is on record as done in its first attempt.
func checkLedger(b *testing.B, c *clustertest.Cluster, ledger string, jobs int) {
	text, err := os.ReadFile(ledger)
	check(b, err)
	runs, lines := map[string]int{}, 0
	for line := range strings.FieldsSeq(string(text)) {
		runs[line]++
		lines++
	}
	sound := 0
	for job, err := range c.Client.Jobs(b.Context(), wire.Filter{Ended: true}) {
		check(b, err)
		if n := runs[fmt.Sprint(1000000+job.ID)]; n == 1 && job.State == wire.Done && job.Attempt == 1 {
			sound++
		} else {
			b.Errorf("job %d ran %d times, and is %s in attempt %d: %s", job.ID, n, job.State, job.Attempt, job.ExitMessage)
		}
	}
	if sound != jobs || lines != jobs {
		b.Errorf("of %d jobs, %d ran once and are done, and the ledger has %d lines", jobs, sound, lines)
	}
}
