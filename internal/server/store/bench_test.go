package store

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/myxce/xce/internal/proto/agentproto"
	"github.com/myxce/xce/internal/server/state"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

var benchEnv = strings.Fields(strings.Repeat("NAME="+strings.Repeat("x", 58)+" ", 64))

// submitMany submits n jobs that share a 4 KB environment, with inFlight at once.
func submitMany(b *testing.B, f *fixture, n, inFlight int) {
	var next atomic.Int64
	var clients sync.WaitGroup
	for range inFlight {
		clients.Go(func() {
			for i := next.Add(1); i <= int64(n); i = next.Add(1) {
				key := strconv.FormatInt(i, 10)
				spec := specOf("ann", wire.Submission{Command: "simulate --seed " + key, Env: benchEnv})
				if _, err := f.Submit(b.Context(), key, spec, 0); err != nil {
					b.Error(err)
					return
				}
			}
		})
	}
	clients.Wait()
}

func BenchmarkSubmit(b *testing.B) {
	for _, inFlight := range []int{1, 64} {
		b.Run(fmt.Sprint(inFlight, " in flight"), func(b *testing.B) {
			f := open(b, Options{})
			b.ResetTimer()
			submitMany(b, f, b.N, inFlight)
			b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "jobs/s")
		})
	}
}

// BenchmarkDispatchAndFinish runs an array through 32 slots.
func BenchmarkDispatchAndFinish(b *testing.B) {
	f := openWithHost(b, Options{})
	array := f.submit(wire.Submission{Array: upTo(min(b.N, sched.MaxArraySize))})
	slots := make(chan struct{}, 32)
	b.ResetTimer()
	for i := range b.N {
		slots <- struct{}{}
		ref := at(array, i+1)
		f.Decide(sched.Input{Now: 1}, []sched.Decision{dispatchTo("h1", ref)})
		f.Finish("h1", state.Report{Finished: agentproto.Finished{Attempt: agentproto.Attempt{Job: ref, Number: 1}}}, func() { <-slots })
	}
	f.settle()
	must(b, f.archive.Flush())
	b.ReportMetric(float64(b.N)/b.Elapsed().Seconds(), "jobs/s")
}

func BenchmarkRestart(b *testing.B) {
	for _, jobs := range []int{0, 100_000, 1_000_000} {
		b.Run(fmt.Sprint(jobs, " pending"), func(b *testing.B) {
			f := open(b, Options{})
			submitMany(b, f, jobs, 256)
			for b.Loop() {
				f = f.reopen()
			}
			if jobs > 0 {
				b.ReportMetric(float64(weigh(f))/float64(jobs), "B/job")
			}
		})
	}
}

// weigh stops the store, and returns the memory that its state took.
func weigh(f *fixture) uint64 {
	var with, without runtime.MemStats
	f.stop()
	runtime.GC()
	runtime.ReadMemStats(&with)
	f.machine.replace(state.New(nil))
	runtime.GC()
	runtime.ReadMemStats(&without)
	return with.HeapAlloc - without.HeapAlloc
}

func BenchmarkFindArchivedJob(b *testing.B) {
	const jobs = 20_000
	f := open(b, Options{})
	submitMany(b, f, jobs, 256)
	for id := range int64(jobs) {
		f.enqueue(state.Expire{ID: id + 1}, nil)
	}
	f.compact()
	for id := int64(0); b.Loop(); id += 7919 {
		_, err := f.View().Job(sched.JobRef{ID: id%jobs + 1})
		must(b, err)
	}
	file, err := os.Stat(filepath.Join(f.opts.Dir, stateName, archiveName))
	must(b, err)
	b.ReportMetric(float64(file.Size())/jobs, "disk-B/job")
}
