package e2e

import (
	"context"
	"encoding/csv"
	"encoding/json"
	"flag"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/myxce/xce/internal/proto/view"
	"github.com/myxce/xce/internal/test/clustertest"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

var billedRun = flag.Duration("billed-run", 0,
	"have each attempt of the test of accounts run this long, and demand that report and ledger agree within 1%; try 15s")

const accountsConfig = `
hosts: [{match: default, slots: 2}]
resources: [{name: vcs, type: number, consumable: true, preemptable: true, pools: [{amount: 4}]}]
queues:
  - {name: again, priority: 10, requeue_exit_codes: [99]}
  - {name: pausing, priority: 10}
  - {name: over_pausing, priority: 50, preempts: [pausing]}
  - {name: yielding, priority: 10, when_preempted: requeue}
  - {name: over_yielding, priority: 50, preempts: [yielding]}
`

// heartbeats reads the times that one attempt has written.
func heartbeats(t *testing.T, path string) (beats []time.Time) {
	data, err := os.ReadFile(path)
	must(t, err)
	for word := range strings.FieldsSeq(string(data)) {
		nanos, err := strconv.ParseInt(word, 10, 64)
		must(t, err)
		beats = append(beats, time.Unix(0, nanos))
	}
	return beats
}

// Each attempt writes the time as it runs. However busy the machine, a bill is at least what those times prove, and
// at most the time for which the job was in RUN.
func TestReportAgreesWithALedgerThatJobsWrite(t *testing.T) {
	c, dir := start(t, accountsConfig), clustertest.TempDir(t)
	const beat = 50 * time.Millisecond
	run := max(*billedRun, 4*beat)
	submit := func(project, queue, until, then string, job wire.Submission) sched.JobRef {
		job.Project, job.Queue, job.Requirements = project, queue, []string{"rusage[vcs=2/job]"}
		job.Command = fmt.Sprintf(`f=%s/$LSB_JOBID.$LSB_JOBINDEX.$XCE_ATTEMPT; n=0
			while date +%%s%%N >>$f; [ $((n+=1)) -le %d ] || ! %s; do sleep %g; done; %s`, dir, run/beat, until, beat.Seconds(), then)
		return c.Submit(job)
	}
	wait := func(ref sched.JobRef) {
		ctx, cancel := context.WithTimeout(t.Context(), clustertest.Patience+20*run)
		defer cancel()
		_, err := c.Client.Wait(ctx, ref)
		must(t, err)
	}
	wait(submit("=arrays", "again", "true", `[ $XCE_ATTEMPT = 2 ] || exit 99`, wire.Submission{Array: []sched.Range{{First: 1, Last: 3, Step: 1}}}))
	preempted := map[int64]time.Time{}
	for _, queue := range []string{"pausing", "yielding"} {
		released := filepath.Join(dir, queue)
		victim := submit(queue, queue, "[ -e "+released+" ]", "true", wire.Submission{Slots: 2})
		clustertest.Eventually(t, "the victim's first beats", func() bool {
			path := filepath.Join(dir, fmt.Sprint(victim.ID, ".0.1"))
			_, err := os.Stat(path)
			return err == nil && len(heartbeats(t, path)) > int(run/beat)/2
		})
		preempted[victim.ID] = time.Now()
		wait(submit("urgent", "over_"+queue, "true", "true", wire.Submission{Slots: 2}))
		writeFile(t, dir, queue, "")
		wait(victim)
	}
	c.Controller.Kill()
	c.Controller.Start()

	least, ledger, most := map[string]float64{}, map[string]float64{}, map[string]float64{}
	for _, job := range c.Jobs(wire.Filter{Ended: true, History: true}) {
		slots := float64(job.Slots)
		for attempt := 1; attempt <= job.Attempt; attempt++ {
			beats := heartbeats(t, filepath.Join(dir, fmt.Sprintf("%d.%d.%d", job.ID, job.Index, attempt)))
			for i := 1; i < len(beats); i++ {
				gap := beats[i].Sub(beats[i-1])
				if gap < run/2 { // a longer one is a suspension
					ledger[job.Project] += slots * gap.Hours()
				}
				if at, isVictim := preempted[job.ID]; !isVictim || attempt > 1 || beats[i].Before(at) {
					least[job.Project] += slots * gap.Hours()
				}
			}
		}
		most[job.Project] += slots * job.Total.Run.Hours()
		if job.Project == "pausing" && job.Total.Suspended < run {
			t.Errorf("the victim was suspended for %v, and the urgent job ran for at least %v", job.Total.Suspended, run)
		}
	}
	var rows []view.ReportRow
	must(t, json.Unmarshal([]byte(c.Run("xce", "report", "--by", "project", "--since", "1d", "--json").Stdout), &rows))
	attempts := map[string]int{"=arrays": 6, "pausing": 1, "yielding": 2, "urgent": 2}
	if len(rows) != len(attempts) {
		t.Fatalf("the report has %d rows", len(rows))
	}
	for _, row := range rows {
		project, off := *row.Project, row.SlotHours/ledger[*row.Project]-1
		t.Logf("%s: %.2f slot seconds, which is %+.2f%% off the ledger", project, row.SlotHours*3600, 100*off)
		if row.SlotHours < least[project] || row.SlotHours > most[project]*(1+1e-6) || row.Attempts != attempts[project] {
			t.Errorf("%s has %g slot hours in %d attempts, want %g to %g in %d", project, row.SlotHours, row.Attempts, least[project], most[project], attempts[project])
		}
		if *billedRun > 0 && math.Abs(off) > 0.01 {
			t.Errorf("%s is more than 1%% off", project)
		}
		if project == "urgent" && (math.Abs(row.LicenceHours/row.SlotHours-1) > 1e-6 || row.CPUHours == 0) {
			t.Errorf("2 licences on 2 slots came to %+v", row)
		}
	}

	records, err := csv.NewReader(strings.NewReader(c.Run("xce", "report", "--by", "project,month", "--csv").Stdout)).ReadAll()
	must(t, err)
	wantText(t, fmt.Sprint(records), "[project month jobs done exited attempts slot_hours", "licence_hours_vcs]", "['=arrays ")
	wantText(t, c.Run("xce", "report").Stdout, "SLOT_H")
	wantText(t, c.Run("xce", "why", "1[3]").Stdout, "is DONE", "in 2 attempts", "It waited for")
	if listed := c.Run("xce", "jobs", "--since", "1h", "--project", "urgent").Stdout; strings.Count(listed, "DONE") != 2 {
		t.Errorf("the urgent jobs are:\n%s", listed)
	}
	wantExit(t, c.Run("xce", "report", "--since", "soon"), 2)
	c.Verify()
}
