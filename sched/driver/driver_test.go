package driver_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/sched/driver"
)

// journal notes what the driver does, in order.
type journal struct {
	mu              sync.Mutex
	lines           []string
	checkpointAfter int
}

func (j *journal) note(line string) (count int) {
	j.mu.Lock()
	defer j.mu.Unlock()
	j.lines = append(j.lines, line)
	return len(j.lines)
}

func (j *journal) Checkpoint(sched.Checkpoint) { j.note("checkpoint") }

func (j *journal) Record(in sched.Input, out sched.Outcome) bool {
	return j.note(fmt.Sprint(len(in.Changes), out.Decisions)) == j.checkpointAfter
}

func (j *journal) require(t *testing.T, want ...string) {
	t.Helper()
	synctest.Wait()
	j.mu.Lock()
	defer j.mu.Unlock()
	if !slices.Equal(j.lines, want) {
		t.Fatalf("the driver did %q, want %q", j.lines, want)
	}
}

func start(t *testing.T, opts driver.Options) (d *driver.Driver, stop func()) {
	d = driver.New(sched.New(), opts)
	ctx, cancel := context.WithCancel(t.Context())
	done := make(chan error)
	go func() { done <- d.Run(ctx) }()
	synctest.Wait()
	return d, func() {
		cancel()
		if <-done != nil {
			t.Error("Run failed")
		}
	}
}

// The clock in these tests is virtual, so a sleep takes no time.
func TestRoundsFollowChangesAndWakesOnly(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		j := &journal{checkpointAfter: 3}
		d, stop := start(t, driver.Options{Recorder: j})
		defer stop()
		d.Send(sched.Host{Name: "h1", Slots: 1}, sched.Job{ID: 1, Begin: time.Now().Add(time.Hour).UnixNano()})
		time.Sleep(59 * time.Minute)
		j.require(t, "checkpoint", "0 []", "2 [PEND 1 begin_time]", "checkpoint")
		time.Sleep(24 * time.Hour)
		j.require(t, "checkpoint", "0 []", "2 [PEND 1 begin_time]", "checkpoint", "0 [DISPATCH 1 h1*1]")
	})
}

func TestPointerToAChangeIsRecordedAsItsValue(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var seen []sched.Change
		d, stop := start(t, driver.Options{Decided: func(in sched.Input, _ sched.Outcome) { seen = in.Changes }})
		d.Send(&sched.RemoveHost{Name: "h1"})
		stop()
		if !slices.Equal(seen, []sched.Change{sched.RemoveHost{Name: "h1"}}) {
			t.Errorf("the round had %#v", seen)
		}
	})
}

func TestChangesDuringARoundShareTheNextEvenWhenStopping(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		j, release := &journal{}, make(chan struct{})
		d, stop := start(t, driver.Options{Recorder: j, Decided: func(sched.Input, sched.Outcome) { <-release }})
		d.Send(sched.Host{Name: "h1", Slots: 1})
		d.Send(sched.Job{ID: 1})
		d.Send(sched.Job{ID: 2})
		time.AfterFunc(time.Second, func() { close(release) })
		stop()
		j.require(t, "checkpoint", "0 []", "3 [DISPATCH 1 h1*1 PEND 2 slots]")
		d.Send(sched.Job{ID: 3})
		if err := d.Sync(t.Context()); !errors.Is(err, driver.ErrStopped) {
			t.Errorf("Sync after Run gives %v", err)
		}
	})
}

func TestARoundOutOfBudgetIsFollowedAtOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		j := &journal{}
		d, stop := start(t, driver.Options{Recorder: j, Budget: 1})
		defer stop()
		d.Send(sched.Host{Name: "h1", Slots: 2}, sched.Job{ID: 1}, sched.Job{ID: 2}, sched.Job{ID: 3})
		j.require(t, "checkpoint", "0 []", "4 [DISPATCH 1 h1*1 PEND 2 unexamined PEND 3 unexamined]", "0 [DISPATCH 2 h1*1]")
	})
}

func Example() {
	d := driver.New(sched.New(), driver.Options{Decided: func(_ sched.Input, out sched.Outcome) {
		for _, decision := range out.Decisions {
			fmt.Println(decision)
		}
	}})
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	go func() { _ = d.Run(ctx) }()

	d.Send(sched.Host{Name: "h1", Slots: 1}, sched.Job{ID: 1}, sched.Job{ID: 2})
	if err := d.Sync(ctx); err != nil {
		fmt.Println(err)
	}
	// Output:
	// DISPATCH 1 h1*1
	// PEND 2 slots
}
