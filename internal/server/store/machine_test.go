package store

import (
	"testing"

	"github.com/myxce/xce/internal/server/state"
	"github.com/myxce/xce/wire"
)

func TestCommandThatWaitsItsTurnIsNotApplied(t *testing.T) {
	f := open(t, Options{})
	f.submit(wire.Submission{})
	first := f.lastCommand(0)
	must(t, f.raft.Barrier(0).Error())
	same(t, "the last command, before a barrier and after itself", []uint64{f.lastCommand(0), f.lastCommand(first)}, []uint64{first, 0})

	queued := f.raft.LastIndex() + 1
	f.machine.mu.Lock()
	joined := f.Join(state.Join{Host: "h1", Instance: "instance"})
	eventually(t, "raft has passed the command on", func() bool { return f.raft.AppliedIndex() == queued })
	meanwhile := f.machine.applied.Load()
	f.machine.mu.Unlock()
	must(t, <-joined)
	same(t, "applied", []uint64{meanwhile, f.machine.applied.Load()}, []uint64{first, queued})
}

func TestObserverHasHeardWhatTheViewShows(t *testing.T) {
	f := open(t, Options{})
	f.mu.Lock() // which holds up the observer
	f.Join(state.Join{Host: "h1", Instance: "instance"})
	eventually(t, "the view shows the host", func() bool {
		_, isShown := f.View().Host("h1")
		return isShown
	})
	go f.mu.Unlock()
	f.AwaitObserver()
	same(t, "whether the observer has heard", len(f.effects) > 0, true)
}
