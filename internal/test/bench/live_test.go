//go:build linux

package bench

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/myxce/xce/internal/test/clustertest"
	"github.com/myxce/xce/internal/tools/recordingsize"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
	"github.com/myxce/xce/wire/client"
	"github.com/myxce/xce/wire/recording"
)

const thirtyTwoSlots = "hosts: [{match: default, slots: 32}]"

// bsubOf returns a function that runs bsub, as `xce link` installs it, with a job that does nothing.
func bsubOf(b *testing.B, c *clustertest.Cluster) func(args ...string) {
	bin := clustertest.TempDir(b)
	output(b, c.Command("xce", "link", bin))
	return func(args ...string) {
		cmd := exec.Command(filepath.Join(bin, "bsub"), append(args, "-o", os.DevNull, "true")...)
		cmd.Dir, cmd.Env = c.WorkDir, append(os.Environ(), "XCE_DIR="+c.Dir)
		output(b, cmd)
	}
}

func BenchmarkShortJobs(b *testing.B) {
	const jobs = 5000
	xargs := exec.Command("xargs", "-P2", "-n1", "sh", "-c", "true")
	xargs.Stdin = strings.NewReader(strings.Repeat("x\n", jobs))
	machine := rate(jobs, timed(func() { output(b, xargs) }))

	c := clustertest.Start(b, clustertest.Options{Config: thirtyTwoSlots})
	bsub := bsubOf(b, c)
	took := timed(func() { bsub("-K", "-J", fmt.Sprintf("a[1-%d]", jobs)) })
	c.Controller.Stop()

	var baseline figure
	if s := startSlurm(b); s != nil {
		baseline = rate(jobs, timed(func() {
			s.submit(fmt.Sprintf("--array=1-%d", jobs))
			s.drain(time.Second / 2)
		}))
	}
	report(b, "5,000 short jobs", rate(jobs, took), "xargs", machine, ">= 0.72")
	report(b, "5,000 short jobs", rate(jobs, took), "Slurm", baseline, ">= 10")

	sizes, err := recordingsize.Measure(c.Recording())
	check(b, err)
	report(b, "Recording: CPU time", milliseconds(timeRecording(b, c.Recording())), "the run", milliseconds(took), "<= 0.05")
	report(b, "Recording: rounds", figure{float64(sizes.Rounds) / jobs, "B/job"}, "", figure{}, "<= 200 B/job")
	report(b, "Recording: checkpoints", figure{float64(sizes.Checkpoints), "B"}, "", figure{}, "")
	report(b, "Recording: load reports", figure{float64(sizes.LoadReports), "B"}, "", figure{}, "")
}

// timeRecording writes a recording's rounds again at their own pace, and returns the CPU time that this adds.
func timeRecording(b *testing.B, path string) time.Duration {
	r, err := recording.Open(path)
	check(b, err)
	defer r.Close()
	var rounds []*recording.Round
	for entry, err := r.Next(); !errors.Is(err, io.EOF); entry, err = r.Next() {
		check(b, err)
		if round, ok := entry.(*recording.Round); ok {
			rounds = append(rounds, round)
		}
	}
	w, err := recording.NewWriter(b.TempDir(), recording.Options{})
	check(b, err)
	defer w.Close()
	w.Checkpoint(sched.New().Checkpoint())
	paced := func(record func(*recording.Round)) time.Duration {
		before, start := cpuTime(b), time.Now()
		for _, round := range rounds {
			time.Sleep(time.Duration(round.Input.Now-rounds[0].Input.Now) - time.Since(start))
			record(round)
		}
		check(b, w.Flush())
		return cpuTime(b) - before
	}
	idle := paced(func(*recording.Round) {})
	return paced(func(round *recording.Round) { w.Record(round.Input, round.Outcome) }) - idle
}

func cpuTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	check(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

func BenchmarkOneJob(b *testing.B) {
	bsub := bsubOf(b, clustertest.Start(b, clustertest.Options{Config: thirtyTwoSlots}))
	// The pauses leave the cluster idle, and keep the tries out of step with any cycle that it has.
	median := func(job func()) figure {
		var times []time.Duration
		for i := range 21 {
			time.Sleep(time.Duration(i) * 47 * time.Millisecond)
			times = append(times, timed(job))
		}
		return milliseconds(percentile(times, 50))
	}
	xce := median(func() { bsub("-K") })
	var baseline figure
	if s := startSlurm(b); s != nil {
		baseline = median(func() {
			s.submit()
			s.drain(10 * time.Millisecond)
		})
	}
	report(b, "One job, submission to finish", xce, "Slurm", baseline, "<= 0.0133")
}

func BenchmarkSubmission(b *testing.B) {
	// The three take turns, so that a change in the machine's speed falls on all alike.
	const turns, calls, requests = 10, 100, 10_000
	options := clustertest.Options{Config: thirtyTwoSlots}
	bsub, c, s := bsubOf(b, clustertest.Start(b, options)), clustertest.Start(b, options), startSlurm(b)
	var byCommand, byLibrary, bySlurm time.Duration
	for range turns {
		byCommand += sum(sample(calls, func() { bsub("-H") }))
		if s != nil {
			bySlurm += sum(sample(calls, func() { s.submit("--hold") }))
		}
		byLibrary += timed(func() { submitMany(b, c.Client, requests, heldJob(c)) })
		time.Sleep(time.Second) // A snapshot may follow, which must not fall on the next turn.
	}
	commands, library, baseline := rate(turns*calls, byCommand), rate(turns*requests, byLibrary), figure{}
	if s != nil {
		baseline = rate(turns*calls, bySlurm)
	}
	report(b, "1,000 bsub calls in a row", commands, "sbatch", baseline, "> 1")
	report(b, "Go client, 64 submissions at once", library, "sbatch", baseline, ">= 100")
}

// plainJob has an environment of 4 KB.
func plainJob(c *clustertest.Cluster) wire.Submission {
	job := wire.Submission{Command: "true", Dir: c.WorkDir, Stdout: os.DevNull}
	for i := range 64 {
		job.Env = append(job.Env, fmt.Sprintf("SETTING_%02d=%s", i, strings.Repeat("x", 53)))
	}
	return job
}

func heldJob(c *clustertest.Cluster) wire.Submission {
	job := plainJob(c)
	job.Held = true
	return job
}

// submitMany keeps 64 submissions in flight. Each job has a name and a command of its own.
func submitMany(b *testing.B, c *client.Client, count int, job wire.Submission) {
	var started atomic.Int64
	var submitters sync.WaitGroup
	for range 64 {
		submitters.Go(func() {
			for job, n := job, started.Add(1); n <= int64(count); n = started.Add(1) {
				job.Name, job.Command = fmt.Sprint("sample-", n), fmt.Sprint("true ", n)
				if _, err := c.Submit(b.Context(), job); err != nil {
					b.Error(err)
					return
				}
			}
		})
	}
	submitters.Wait()
}

func BenchmarkMillionPending(b *testing.B) {
	options := clustertest.Options{NoWorker: true, Config: "max_pending_per_user: 0"}
	small, large := clustertest.Start(b, options), clustertest.Start(b, options)
	empty := residentBytes(b, large.Controller.PID(), "VmRSS")
	perJob := func(field string) figure {
		return figure{(residentBytes(b, large.Controller.PID(), field) - empty) / 1e6, "B/job"}
	}
	submitMany(b, small.Client, 100_000, plainJob(small))
	small.Controller.Kill()
	submitMany(b, large.Client, 1_000_000, plainJob(large))
	report(b, "1,000,000 pending: memory", perJob("VmRSS"), "", figure{}, "<= 500 B/job")
	report(b, "1,000,000 pending: peak memory", perJob("VmHWM"), "", figure{}, "")

	start := func(c *clustertest.Cluster, lastJob int64) time.Duration {
		return timed(func() {
			c.Controller.Start()
			// The answer comes from the core, so all of the state is loaded.
			_, err := clustertest.Connect(b, c.Controller, c.Dir).Why(b.Context(), sched.JobRef{ID: lastJob})
			check(b, err)
		})
	}
	var smallTimes, largeTimes []time.Duration
	for range 5 {
		large.Controller.Kill()
		smallTimes = append(smallTimes, start(small, 100_000))
		small.Controller.Kill()
		largeTimes = append(largeTimes, start(large, 1_000_000))
	}
	report(b, "1,000,000 pending: restart", milliseconds(percentile(largeTimes, 50)), "100,000", milliseconds(percentile(smallTimes, 50)), "<= 12")
	report(b, "1,000,000 pending: memory after it", perJob("VmRSS"), "", figure{}, "<= 500 B/job")
}

// BenchmarkPolling has 100,000 jobs on record, of which 100 are unfinished. Each second, each of fifty clients
// connects, lists the unfinished jobs and asks for one other by id.
func BenchmarkPolling(b *testing.B) {
	const onRecord, unfinished, pollers, spell = 100_000, 100, 50, 3 * time.Second
	c := clustertest.Start(b, clustertest.Options{Config: thirtyTwoSlots})
	submitMany(b, c.Client, onRecord-unfinished, heldJob(c))
	_, err := c.Client.Control(b.Context(), wire.Action{Verb: wire.Kill}, wire.Filter{States: []wire.State{wire.Held}})
	check(b, err)
	submitMany(b, c.Client, unfinished, heldJob(c))

	submitForASpell := func() (times []time.Duration) {
		for start := time.Now(); time.Since(start) < spell; time.Sleep(5 * time.Millisecond) {
			times = append(times, timed(func() {
				_, err := c.Client.Submit(b.Context(), plainJob(c))
				check(b, err)
			}))
		}
		return times
	}
	submitForASpell()
	var quiet, polled []time.Duration
	for range 4 {
		quiet = append(quiet, submitForASpell()...)
		var polling sync.WaitGroup
		for i := range pollers * int(spell/time.Second) {
			polling.Go(func() {
				time.Sleep(time.Duration(i) * time.Second / pollers)
				poll(b, c.Dir, sched.JobRef{ID: int64(1 + i*613%onRecord)})
			})
		}
		polled = append(polled, submitForASpell()...)
		polling.Wait()
	}
	report(b, "p99 of submission, 50 pollers", milliseconds(percentile(polled, 99)), "none", milliseconds(percentile(quiet, 99)), "<= 2")
}

func poll(b *testing.B, dir string, ref sched.JobRef) {
	c, err := client.Dial(b.Context(), dir)
	if err != nil {
		b.Error(err)
		return
	}
	defer c.Close()
	_, err = c.Job(b.Context(), ref)
	errs := []error{err}
	for _, err := range c.Jobs(b.Context(), wire.Filter{}) {
		errs = append(errs, err)
	}
	if err := errors.Join(errs...); err != nil {
		b.Error(err)
	}
}
