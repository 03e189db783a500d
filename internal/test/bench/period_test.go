//go:build linux

package bench

import (
	"testing"
	"time"

	"github.com/myxce/xce/internal/test/clustertest"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

// BenchmarkShortPeriod has 100 jobs with a period to themselves, amid an archive of 200,000. LSF's commands give
// periods by the minute, so it makes their request through the client.
func BenchmarkShortPeriod(b *testing.B) {
	const others, wanted = 100_000, 100
	c := clustertest.Start(b, clustertest.Options{Config: thirtyTwoSlots})
	archive := func(count int) {
		submitMany(b, c.Client, count, heldJob(c))
		_, err := c.Client.Control(b.Context(), wire.Action{Verb: wire.Kill}, wire.Filter{States: []wire.State{wire.Held}})
		check(b, err)
	}
	archive(others)
	// The index of ends goes by the minute too, so those of the others must not be in this one.
	since := time.Now().Truncate(time.Minute).Add(time.Minute)
	time.Sleep(time.Until(since))
	job := plainJob(c)
	for range wanted {
		receipt, err := c.Client.Submit(b.Context(), job)
		check(b, err)
		_, err = c.Client.Wait(b.Context(), sched.JobRef{ID: receipt.ID})
		check(b, err)
	}
	before := time.Now()
	archive(others)
	time.Sleep(5 * time.Second) // for the archive to be written
	list := func(filter wire.Filter, want int) figure {
		filter.States = []wire.State{wire.Done, wire.Exited}
		return milliseconds(timed(func() {
			for _, err := range c.Client.Jobs(b.Context(), filter) {
				check(b, err)
				want--
			}
			if want != 0 {
				b.Fatalf("%+v is off by %d jobs", filter, want)
			}
		}))
	}
	whole := list(wire.Filter{}, 2*others+wanted)
	for _, row := range []struct {
		option string
		filter wire.Filter
	}{
		{"bacct -C", wire.Filter{EndedSince: since, EndedBefore: before}},
		{"bacct -S", wire.Filter{EndedSince: since, SubmittedSince: since, SubmittedBefore: before}},
		{"bacct -D", wire.Filter{EndedSince: since, StartedSince: since, StartedBefore: before}},
		{"bhist -T", wire.Filter{EndedSince: since, SubmittedBefore: before}},
	} {
		report(b, row.option+", 100 jobs of 200,000", list(row.filter, wanted), "all", whole, "")
	}
}
