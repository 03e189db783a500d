//go:build linux

package bench

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/myxce/xce/internal/test/clustertest"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

// distinctJob has one of eight environments of 4 KB, with one variable changed, one added and perhaps one missing.
// Its directory, name and command are its own.
func distinctJob(n int) wire.Submission {
	dir := fmt.Sprint("/proj/chip/regress/sample-", n)
	job := wire.Submission{Name: fmt.Sprint("sample-", n), Command: fmt.Sprint("true ", n), Dir: dir, SubmitDir: dir, Stdout: os.DevNull}
	job.Project = fmt.Sprint("p", n%2)
	for i := range 64 {
		job.Env = append(job.Env, fmt.Sprintf("SETTING_%02d=%s", i, strings.Repeat(fmt.Sprint(n%8), 53)))
	}
	job.Env[n%61] = fmt.Sprintf("SETTING_%02d=%d", n%61, n)
	job.Env = slices.Insert(slices.Delete(job.Env, n%59, n%59+n%2), n%53, "PWD="+dir)
	return job
}

func submitDistinct(b *testing.B, c *clustertest.Cluster, first, last int) {
	var next atomic.Int64
	next.Store(int64(first) - 1)
	var submitters sync.WaitGroup
	for range 64 {
		submitters.Go(func() {
			for n := int(next.Add(1)); n <= last; n = int(next.Add(1)) {
				if _, err := c.Client.Submit(b.Context(), distinctJob(n)); err != nil {
					b.Error(err)
					return
				}
			}
		})
	}
	submitters.Wait()
}

// BenchmarkDistinctEnvironments counts the collector's least headroom too, which is 335 bytes for each of its jobs.
func BenchmarkDistinctEnvironments(b *testing.B) {
	const jobs = 200_000
	c := clustertest.Start(b, clustertest.Options{NoWorker: true, Config: "max_pending_per_user: 0"})
	empty := residentBytes(b, c.Controller.PID(), "VmRSS")
	row := func(what string, bytes float64) {
		report(b, "200,000 distinct environments: "+what, figure{bytes / jobs, "B/job"}, "", figure{}, "<= 1500 B/job")
	}
	submitDistinct(b, c, 1, jobs)
	row("memory", residentBytes(b, c.Controller.PID(), "VmRSS")-empty)

	c.Controller.Kill()
	c.Controller.Start()
	restarted := clustertest.Connect(b, c.Controller, c.Dir)
	_, err := restarted.Why(b.Context(), sched.JobRef{ID: jobs})
	check(b, err)
	row("after a restart", residentBytes(b, c.Controller.PID(), "VmRSS")-empty)

	backup := filepath.Join(b.TempDir(), "backup")
	output(b, c.Command("xce-controller", "backup", "--dir", c.Dir, backup))
	row("snapshot", fileBytes(b, backup))

	for _, project := range []string{"p0", "p1"} {
		_, err = restarted.Control(b.Context(), wire.Action{Verb: wire.Kill}, wire.Filter{Project: project})
		check(b, err)
	}
	archive := filepath.Join(c.Dir, "state", "archive.db")
	clustertest.Eventually(b, "the archive to stop growing", func() bool {
		before := fileBytes(b, archive)
		time.Sleep(3 * time.Second)
		return before > jobs && before == fileBytes(b, archive)
	})
	row("archive", fileBytes(b, archive))
}

func fileBytes(b *testing.B, path string) float64 {
	info, err := os.Stat(path)
	check(b, err)
	return float64(info.Size())
}
