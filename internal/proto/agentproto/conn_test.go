package agentproto

import (
	"errors"
	"io"
	"net"
	"testing"
)

func TestCloseDeliversWhatWasSentInOrder(t *testing.T) {
	near, far := net.Pipe()
	controller, agent := ToAgent(near), ToController(far)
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
