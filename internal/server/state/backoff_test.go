package state

import (
	"fmt"
	"testing"
	"time"

	"github.com/myxce/xce/internal/proto/agentproto"
	"github.com/myxce/xce/sched"
)

func TestBackoffDoublesUpToFiveMinutes(t *testing.T) {
	s := New(nil)
	apply := func(c Command) Effects {
		results, effects := s.Apply(Entry{Time: s.Clock, Requests: []Request{{Command: c}}})
		if results[0].Err != nil {
			t.Fatal(results[0].Err)
		}
		return effects
	}
	submit, err := s.PrepareSubmit(Spec{}, 0, time.Now())
	if err != nil {
		t.Fatal(err)
	}
	apply(submit)
	apply(Join{Host: "h1"})
	ref, here := sched.JobRef{ID: 1}, sched.Allocation{Hosts: []sched.Placement{{Host: "h1", Slots: 1}}}
	var delays []time.Duration
	for number := 1; number <= 12; number++ {
		now := s.Clock + int64(time.Hour)
		apply(Decide{Now: now, Decisions: []sched.Decision{{Kind: sched.Dispatch, Job: ref, Allocation: here}}})
		finished := agentproto.Finished{Attempt: agentproto.Attempt{Job: ref, Number: number}, ExitCode: 99}
		var delay time.Duration
		for _, effect := range apply(Finish{Host: "h1", Report: Report{Finished: finished, Requeue: true, BackOff: true}}) {
			if b, ok := effect.Change.(sched.Backoff); ok {
				delay = time.Duration(b.Until - now)
			}
		}
		delays = append(delays, delay)
	}
	if got, want := fmt.Sprint(delays), "[0s 1s 2s 4s 8s 16s 32s 1m4s 2m8s 4m16s 5m0s 5m0s]"; got != want {
		t.Errorf("the delays are %s, want %s", got, want)
	}
}
