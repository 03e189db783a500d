package store

import (
	"sync/atomic"
	"testing"

	"github.com/myxce/xce/internal/server/state"
	"github.com/myxce/xce/wire"
)

func TestARetryThatOvertakesTheRequeueOfAnEndedJobSucceeds(t *testing.T) {
	var untilStall atomic.Int32
	stalled, healed := make(chan struct{}), make(chan struct{})
	f := openWithHost(t, Options{fault: func(operation string) error {
		if operation == "sync" && untilStall.Add(-1) == 0 {
			close(stalled)
			<-healed
		}
		return nil
	}})
	ref := f.running(wire.Submission{Command: "true"})
	f.report(ref, exited(0))
	answers := make(chan error)
	try := func() {
		answers <- f.Act(t.Context(), state.Caller{User: "ann", Key: "once"}, ref, wire.Action{Verb: wire.Requeue}, nil)
	}
	untilStall.Store(2) // the first write only finds that the job has ended
	go try()
	<-stalled
	go try()
	eventually(t, "the retry waits its turn", func() bool {
		p := f.proposer.Load()
		p.mu.Lock()
		defer p.mu.Unlock()
		return len(p.queue) > 0
	})
	close(healed)
	must(t, <-answers)
	must(t, <-answers)
	f.expect(ref, wire.Pending)
}
