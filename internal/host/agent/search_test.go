//go:build linux

package agent

import (
	"slices"
	"testing"
	"time"

	"github.com/myxce/xce/internal/proto/rpc"
)

func TestASmallFarmAsksAllControllersAtOnce(t *testing.T) {
	small := rpc.Welcome{Quiet: time.Second}
	for _, lost := range []answer{{}, {address: "a"}, {address: "a", welcome: small}, {address: "b", welcome: small}, {address: "silent"}} {
		s := search{lost: lost}
		if got := s.delays([]string{"a", "b", "c"}); !slices.Equal(got, []time.Duration{0, headStart, headStart}) {
			t.Errorf("after %+v the delays are %v", lost, got)
		}
		if known := s.hello("c").KnownLeader; known != "" {
			t.Errorf("after %+v a follower is to wait for the successor of %s", lost, known)
		}
	}
}

func TestALargeFarmAsksTheOthersInTurn(t *testing.T) {
	const soon, late = headStart + 1500*time.Millisecond, headStart + 6*time.Second
	large := rpc.Welcome{Quiet: 4 * time.Second}
	// The lost leader is second once its successor is known.
	for _, lost := range []string{"a", "b"} {
		got := search{lost: answer{address: lost, welcome: large}}.delays([]string{"a", "b", "c"})
		if got[0] != 0 || min(got[1], got[2]) > soon || max(got[1], got[2]) != late {
			t.Errorf("after %s the delays are %v", lost, got)
		}
	}
	s := search{lost: answer{address: "a", welcome: large}}
	if got := s.delays([]string{"b", "c"}); slices.Min(got) < headStart || slices.Min(got) > soon || slices.Max(got) != late {
		t.Errorf("without the silent leader the delays are %v", got)
	}
	if s.hello("a").KnownLeader != "" || s.hello("b").KnownLeader != "a" {
		t.Error("only the others should wait for a successor")
	}
}
