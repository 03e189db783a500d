//go:build linux

package agent

import (
	"slices"
	"testing"
	"time"

	"github.com/myxce/xce/internal/proto/agentproto"
)

func searchWith(quiet time.Duration, lost string) search {
	l := &link{socket: "none"}
	l.configure(agentproto.Config{Quiet: quiet})
	return l.searchAfter(lost)
}

func TestASmallFarmAsksAllControllersAtOnce(t *testing.T) {
	for _, quiet := range []time.Duration{0, time.Second} {
		for _, lost := range []string{"", "a", "b", "silent"} {
			s := searchWith(quiet, lost)
			if got := s.delays([]string{"a", "b", "c"}); !slices.Equal(got, []time.Duration{0, headStart, headStart}) {
				t.Errorf("after %q the delays are %v", lost, got)
			}
			if known := s.hello("c").KnownLeader; known != "" {
				t.Errorf("a follower is to wait for the successor of %s", known)
			}
		}
	}
}

func TestALargeFarmAsksTheOthersInTurn(t *testing.T) {
	const quiet, soon, late = 4 * time.Second, headStart + 1500*time.Millisecond, headStart + 6*time.Second
	// The lost leader is second once its successor is known.
	for _, lost := range []string{"a", "b"} {
		got := searchWith(quiet, lost).delays([]string{"a", "b", "c"})
		if got[0] != 0 || min(got[1], got[2]) > soon || max(got[1], got[2]) != late {
			t.Errorf("after %s the delays are %v", lost, got)
		}
	}
	s := searchWith(quiet, "a")
	if got := s.delays([]string{"b", "c"}); slices.Min(got) < headStart || slices.Min(got) > soon || slices.Max(got) != late {
		t.Errorf("without the silent leader the delays are %v", got)
	}
	if s.hello("a").KnownLeader != "" || s.hello("b").KnownLeader != "a" {
		t.Error("only the others should wait for a successor")
	}
}
