package simdriver_test

import (
	"fmt"
	"testing"

	"github.com/myxce/xce/sched"
)

// BenchmarkCheckpoint measures all that a forecast takes from the core's own time. Each host runs 10 jobs.
func BenchmarkCheckpoint(b *testing.B) {
	for _, size := range []struct{ hosts, jobs, elements int }{{100, 10_000, 1}, {1000, 200_000, 1}, {10_000, 200_000, 1}, {1000, 1000, 1000}} {
		b.Run(fmt.Sprintf("hosts=%d/jobs=%d/elements=%d", size.hosts, size.jobs, size.elements), func(b *testing.B) {
			var in sched.Input
			for i := range size.hosts {
				in.Changes = append(in.Changes, sched.Host{Name: fmt.Sprint("h", i), Slots: 10})
			}
			for i := range size.jobs {
				job := sched.Job{ID: int64(i + 1), User: fmt.Sprint("user", i%50)}
				if size.elements > 1 {
					job.Array = []sched.Range{{First: 1, Last: size.elements, Step: 1}}
				}
				in.Changes = append(in.Changes, job)
			}
			core := sched.New()
			if _, err := core.Round(in); err != nil {
				b.Fatal(err)
			}
			for b.Loop() {
				core.Checkpoint()
			}
		})
	}
}
