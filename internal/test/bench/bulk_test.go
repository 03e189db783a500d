//go:build linux

package bench

import (
	"flag"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/myxce/xce/internal/test/clustertest"
	"github.com/myxce/xce/sched"
)

var bulkJobs = flag.Int("bulk", 1_000_000, "the jobs of BenchmarkBulk")

// commandsOf returns a function that runs one of LSF's commands, drops its output, and returns its CPU time.
func commandsOf(b *testing.B, c *clustertest.Cluster) func(line string) time.Duration {
	bin := clustertest.TempDir(b)
	output(b, c.Command("xce", "link", bin))
	return func(line string) time.Duration {
		args := strings.Fields(line)
		cmd := exec.Command(filepath.Join(bin, args[0]), args[1:]...)
		cmd.Env, cmd.Stderr = append(os.Environ(), "XCE_DIR="+c.Dir), os.Stderr
		check(b, cmd.Run())
		return cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()
	}
}

// logBytes is what the log and the snapshots hold. Files are made at their full size, so it goes by their blocks.
func logBytes(b *testing.B, c *clustertest.Cluster) (sum float64) {
	for _, part := range []string{"log", "snapshots"} {
		check(b, filepath.WalkDir(filepath.Join(c.Dir, "state", part), func(_ string, entry fs.DirEntry, err error) error {
			if err != nil {
				return nil //nolint:nilerr // it has just been removed
			}
			if info, err := entry.Info(); err == nil {
				sum += float64(info.Sys().(*syscall.Stat_t).Blocks * 512)
			}
			return nil
		}))
	}
	return sum
}

// whileSubmitting does work, and returns the times of the submissions that were made meanwhile.
func whileSubmitting(b *testing.B, c *clustertest.Cluster, work func()) (times []time.Duration) {
	job, done := heldJob(c), make(chan struct{})
	job.Queue = "other"
	var submitter sync.WaitGroup
	submitter.Go(func() {
		for {
			times = append(times, timed(func() {
				if _, err := c.Client.Submit(b.Context(), job); err != nil {
					b.Error(err)
				}
			}))
			select {
			case <-done:
				return
			case <-time.After(20 * time.Millisecond):
			}
		}
	})
	work()
	close(done)
	submitter.Wait()
	return times
}

func benchmarkBulk(b *testing.B, what string, submit func(*clustertest.Cluster)) {
	c := clustertest.Start(b, clustertest.Options{NoWorker: true, Config: "{max_pending_per_user: 0, queues: [{name: normal}, {name: other}]}"})
	run := commandsOf(b, c)
	submit(c)
	idle := whileSubmitting(b, c, func() { time.Sleep(2 * time.Second) })
	// Once requeued, each has a record of its own, so the second kill is the dearer one.
	for _, command := range []string{"bkill", "brequeue -e", "bstop", "bresume", "bkill"} {
		var took, used time.Duration
		before, usedBefore := logBytes(b, c), cpuTimeOf(b, c.Controller.PID())
		busy := whileSubmitting(b, c, func() { took = timed(func() { used = run(command + " -q normal 0") }) })
		used += cpuTimeOf(b, c.Controller.PID()) - usedBefore
		work := fmt.Sprintf("%s 0, %d %s", command, *bulkJobs, what)
		report(b, work, figure{took.Seconds(), "s"}, "", figure{}, "<= 30 s")
		report(b, work+": CPU time, with the controller's", figure{used.Seconds(), "s"}, "", figure{}, "")
		report(b, work+": log", figure{(logBytes(b, c) - before) / float64(*bulkJobs), "B/job"}, "", figure{}, "<= 200 B/job")
		report(b, work+": p99 of submission", milliseconds(percentile(busy, 99)), "idle", milliseconds(percentile(idle, 99)), "")
	}
}

func BenchmarkBulkElements(b *testing.B) {
	benchmarkBulk(b, "elements", func(c *clustertest.Cluster) {
		job := plainJob(c)
		job.Array = []sched.Range{{First: 1, Last: *bulkJobs, Step: 1}}
		_, err := c.Client.Submit(b.Context(), job)
		check(b, err)
	})
}

func BenchmarkBulkJobs(b *testing.B) {
	benchmarkBulk(b, "jobs", func(c *clustertest.Cluster) { submitMany(b, c.Client, *bulkJobs, plainJob(c)) })
}
