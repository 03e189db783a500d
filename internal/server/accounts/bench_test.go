package accounts

import (
	"fmt"
	"math"
	"math/rand/v2"
	"syscall"
	"testing"
	"time"

	"github.com/myxce/xce/internal/server/state"
	"github.com/myxce/xce/internal/version"
	"github.com/myxce/xce/resmgr"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

func cpuTime(b *testing.B) time.Duration {
	var usage syscall.Rusage
	must(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// BenchmarkReport reads a month of a million jobs, which ran for a second to a day, of 200 users and 40 projects.
func BenchmarkReport(b *testing.B) {
	const jobs, month = 1_000_000, 31 * 24 * time.Hour
	f := newFarm(b, b.TempDir(), version.Second)
	start, random := day(time.March, 1, 0), rand.New(rand.NewPCG(1, 2))
	began := cpuTime(b)
	for i := range int64(jobs) {
		end := start.UnixNano() + i*int64(month/jobs)
		f.ledger.AddUse(&state.Use{
			Job: sched.JobRef{ID: i + 1}, Attempt: 1, From: end - int64(1e9*math.Pow(86400, random.Float64())), To: end, Starts: true, Done: 1,
			Payer: state.Payer{User: fmt.Sprint("user", random.IntN(200)), Project: fmt.Sprint("project", random.IntN(40)), Queue: "normal"},
			Slots: 4, CPUTime: time.Minute, ReservedMemory: 8 << 30, PeakMemory: 5 << 30, Licences: []state.Licence{{Resource: "vcs", Amount: resmgr.One}},
		})
		if i%5000 == 0 {
			must(b, f.ledger.Flush())
		}
	}
	must(b, f.ledger.Flush())
	b.Logf("a job took %v of CPU time and %d bytes to book", (cpuTime(b)-began)/jobs, f.ledger.Size()/jobs)
	f.now = start.Add(month)
	for _, length := range []time.Duration{month, 24 * time.Hour, time.Hour} {
		b.Run(length.String(), func(b *testing.B) {
			since := start.Add((month - length) / 2)
			began := cpuTime(b)
			for b.Loop() {
				f.report(wire.ReportQuery{By: []string{"user", "project", "month"}, Since: since, Until: since.Add(length)})
			}
			b.ReportMetric((cpuTime(b)-began).Seconds()*1000/float64(b.N), "cpu-ms/op")
		})
	}
}
