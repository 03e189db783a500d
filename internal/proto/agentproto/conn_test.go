package agentproto

import (
	"errors"
	"io"
	"net"
	"slices"
	"testing"
	"testing/synctest"

	"pgregory.net/rapid"

	"github.com/myxce/xce/internal/version"
)

func TestCloseDeliversWhatWasSentInOrder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		near, far := net.Pipe()
		controller, agent := ToAgent(near), ToController(far)
		defer agent.Close()
		for n := range 3 {
			controller.Send(Command{Ack: &Attempt{Number: n}})
		}
		controller.Close()
		for n := range 3 {
			if command, err := agent.Receive(); err != nil || command.Ack.Number != n {
				t.Fatalf("message %d is %+v, %v", n, command, err)
			}
		}
		if _, err := agent.Receive(); !errors.Is(err, io.EOF) {
			t.Errorf("the end is %v", err)
		}
	})
}

func TestPeerThatDoesNotReadIsDropped(t *testing.T) {
	near, far := net.Pipe()
	defer far.Close()
	controller := ToAgent(near)
	for range 2*maxBacklog + 1 {
		controller.Send(Command{})
	}
	if _, err := controller.Receive(); !errors.Is(err, errBacklog) {
		t.Errorf("got %v", err)
	}
}

func TestEachStartArrivesWithItsOwnEnvironment(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		near, far := net.Pipe()
		controller, agent := ToAgent(near), ToController(far)
		defer agent.Close()
		defer controller.Close()
		envs := rapid.SliceOf(rapid.SampledFrom([][]string{nil, {"A=1"}, {"A=2"}, {"A=1", "B=1"}})).Draw(t, "environments")
		shareFrom := rapid.IntRange(0, len(envs)).Draw(t, "share from")
		for i, env := range envs {
			if i == shareFrom {
				ShareEnv(controller, version.Second)
			}
			controller.Send(Command{Start: &Start{Env: env}})
		}
		for i, env := range envs {
			if command, err := agent.Receive(); err != nil || command.SameEnv || !slices.Equal(command.Start.Env, env) {
				t.Fatalf("start %d is %+v, %v; want the environment %q", i, command.Start, err, env)
			}
		}
	})
}
