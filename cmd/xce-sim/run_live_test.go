//go:build linux

package main

import (
	"encoding/json"
	"fmt"
	"math"
	"os"
	"os/user"
	"path/filepath"
	"strings"
	"testing"

	"github.com/myxce/xce/internal/test/clustertest"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

// simulatedJob has a job's times in seconds.
type simulatedJob struct{ submit, start, end float64 }

func simulateToCSV(t *testing.T, args ...string) (jobs []simulatedJob) {
	t.Helper()
	if _, stderr, code := invoke(t, "", append([]string{"run", "--jobs-csv", "jobs.csv"}, args...)...); code != 0 || stderr != "" {
		t.Fatalf("exit %d: %s", code, stderr)
	}
	for _, line := range strings.Fields(readText(t, "jobs.csv"))[1:] {
		var id, slots int
		var job simulatedJob
		if _, err := fmt.Sscanf(line, "%d,%f,%f,%f,%d", &id, &job.submit, &job.start, &job.end, &slots); err != nil {
			t.Fatal(err)
		}
		jobs = append(jobs, job)
	}
	return jobs
}

// runBehindGate submits the jobs, which wait for each other or for the gate, and returns them once they have ended.
func runBehindGate(t *testing.T, c *clustertest.Cluster, submissions ...wire.Submission) (jobs []wire.Job) {
	gate := clustertest.NewGate(t)
	var refs []sched.JobRef
	for _, submission := range submissions {
		submission.Command = gate.Command() + "; sleep 0.2"
		refs = append(refs, c.Submit(submission))
	}
	c.AwaitState(refs[0], "RUN")
	gate.Open()
	for _, ref := range refs {
		jobs = append(jobs, c.Wait(ref))
	}
	return jobs
}

func TestWhatIfOnARealRun(t *testing.T) {
	const config = `
resources: [{name: vcs, type: number, consumable: true, pools: [{hosts: all, amount: %d}]}]
hosts: [{match: default, slots: %d}]
`
	c := clustertest.Start(t, clustertest.Options{Config: fmt.Sprintf(config, 1, 2)})
	licensed := wire.Submission{Requirements: []string{"rusage[vcs=1]"}}
	live := runBehindGate(t, c, licensed, licensed, licensed, wire.Submission{Slots: 2})
	c.Verify()
	inFolder(t, map[string]string{"doubled.yaml": fmt.Sprintf(config, 2, 2), "roomy.yaml": fmt.Sprintf(config, 9, 9)})

	same := simulateToCSV(t, "--config", c.ConfigFile, c.Recording())
	if len(same) != len(live) {
		t.Fatalf("%d jobs ran, want %d", len(same), len(live))
	}
	for i := 1; i < len(live); i++ {
		if !live[i].Started.After(live[i-1].Started) || same[i].start < same[i-1].end {
			t.Errorf("job %d did not follow job %d both live and simulated: %v", i+1, i, same)
		}
	}

	// A job reaches the scheduler a moment after its submission. With room for all, that is when it starts.
	arrived := simulateToCSV(t, "--config", "roomy.yaml", c.Recording())

	// With two licences, jobs 1 and 2 start on arrival. Job 3 follows the first to end, and job 4 needs all gone.
	start3 := max(arrived[2].start, min(arrived[0].end, arrived[1].end))
	end3 := start3 + same[2].end - same[2].start
	want := []float64{arrived[0].start, arrived[1].start, start3, max(arrived[3].start, arrived[0].end, arrived[1].end, end3)}
	for i, job := range simulateToCSV(t, "--config", "doubled.yaml", c.Recording()) {
		if math.Abs(job.start-want[i]) > 0.005 || i > 0 && job.start >= same[i].start {
			t.Errorf("job %d starts at %.3f, want %.3f, before %.3f", i+1, job.start, want[i], same[i].start)
		}
	}
}

func TestAnEditIsCheckedAndTriedBesideALiveCluster(t *testing.T) {
	const config = `hosts: [{match: default, slots: 4}]
host_groups: {farm: ["*"]}
queues: [{name: normal, hosts: [%s]}]
limits: [{per_user: true, slots: %d}]
`
	c := clustertest.Start(t, clustertest.Options{Config: fmt.Sprintf(config, "farm", 2)})
	runBehindGate(t, c, wire.Submission{}, wire.Submission{})

	typo := filepath.Join(c.WorkDir, "edit.yaml")
	if err := os.WriteFile(typo, fmt.Appendf(nil, config, "fram", 1), 0o666); err != nil {
		t.Fatal(err)
	}
	if checked := c.Run("xce-controller", "check", "--config", typo); checked.Code == 0 || !strings.Contains(checked.Stderr, "edit.yaml:3") {
		t.Errorf("check gave %+v, want a failure at line 3", checked)
	}

	inFolder(t, map[string]string{"fixed.yaml": fmt.Sprintf(config, "farm", 1)})
	me, err := user.Current()
	if err != nil {
		t.Fatal(err)
	}
	clustertest.Eventually(t, "the recording to show the cost of the halved limit", func() bool {
		var got struct{ A, B whatIfFigures }
		stdout, _, _ := invoke(t, "", "compare", "--json", "--config", c.ConfigFile, "--config", "fixed.yaml", c.Recording())
		return json.Unmarshal([]byte(stdout), &got) == nil && got.B.Users[me.Username].MeanWait > got.A.Users[me.Username].MeanWait+0.05
	})

	gate := clustertest.NewGate(t)
	for range 2 {
		c.AwaitState(c.Submit(wire.Submission{Command: gate.Command()}), "RUN") // The live limit is still 2.
	}
	gate.Open()
}
