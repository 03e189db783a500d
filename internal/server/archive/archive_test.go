package archive

import (
	"sync/atomic"
	"testing"

	"github.com/myxce/xce/internal/server/state"
	"github.com/myxce/xce/sched"
)

func TestThrottleWaitsForAWriteOnlyPastTheBacklog(t *testing.T) {
	a, el := &Archive{elements: map[sched.JobRef]*state.Element{}}, new(state.Element)
	for index := range maxBacklog {
		a.elements[sched.JobRef{ID: 1, Index: index}] = el
	}
	a.writing.Lock()
	a.Throttle()

	a.AddElement(&state.Element{ID: 2})
	var written atomic.Bool
	go func() {
		written.Store(true)
		a.writing.Unlock()
	}()
	if a.Throttle(); !written.Load() {
		t.Error("it did not wait for the write")
	}
}
