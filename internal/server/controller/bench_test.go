package controller

import (
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/myxce/xce/internal/proto/agentproto"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

func typicalJob() wire.Submission {
	job := wire.Submission{Command: "true", Dir: "/home/user/work", Requirements: []string{"rusage[mem=100]"}}
	for i := range 64 {
		job.Env = append(job.Env, fmt.Sprintf("VARIABLE_%d=%s", i, strings.Repeat("x", 50)))
	}
	return job
}

// inParallel shares n calls among 64 goroutines.
func inParallel(b *testing.B, n int, call func(i int) error) {
	var next atomic.Int64
	var running sync.WaitGroup
	for range 64 {
		running.Go(func() {
			for i := int(next.Add(1)); i <= n; i = int(next.Add(1)) {
				if err := call(i); err != nil {
					b.Error(err)
					return
				}
			}
		})
	}
	running.Wait()
}

func (h *harness) submitMany(b *testing.B, n int) {
	job := typicalJob()
	inParallel(b, n, func(int) error {
		_, err := h.client.Submit(b.Context(), job)
		return err
	})
}

func BenchmarkSubmit(b *testing.B) {
	h := startHarness(b, b.TempDir(), "")
	b.ReportAllocs()
	b.ResetTimer()
	h.submitMany(b, b.N)
}

// BenchmarkDispatch measures the controller's share of a job, with an agent whose jobs take no time.
func BenchmarkDispatch(b *testing.B) {
	h := startHarness(b, b.TempDir(), "hosts: [{match: default, slots: 32}]")
	a := h.join(agentproto.Join{Host: "h1"})
	go func() {
		for command, err := a.Receive(); err == nil; command, err = a.Receive() {
			if command.Start != nil {
				a.Send(agentproto.Report{Finished: &agentproto.Finished{Attempt: command.Start.Attempt}})
			}
		}
	}()
	job := typicalJob()
	job.Requirements, job.Array = nil, []sched.Range{{First: 1, Last: b.N, Step: 1}}
	b.ReportAllocs()
	b.ResetTimer()
	_, err := h.client.Wait(b.Context(), h.submit(job))
	must(b, err)
}

// BenchmarkList measures one job of a listing.
func BenchmarkList(b *testing.B) {
	h := startHarness(b, b.TempDir(), "")
	h.submitMany(b, 2000)
	b.ReportAllocs()
	b.ResetTimer()
	for listed := 0; listed < b.N; {
		for _, err := range h.client.Jobs(b.Context(), wire.Filter{}) {
			must(b, err)
			listed++
		}
	}
}

func BenchmarkJoin(b *testing.B) {
	h := startHarness(b, b.TempDir(), "")
	b.ReportAllocs()
	b.ResetTimer()
	inParallel(b, b.N, func(i int) error {
		conn, err := h.dialAgent(agentproto.Join{Host: fmt.Sprint("h", i)})
		if err == nil {
			_, err = conn.Receive()
			conn.Close()
		}
		return err
	})
}
