package pki

import (
	"errors"
	"testing"
	"time"
)

func TestAHandshakeThatHasQueuedTooLongIsTurnedAway(t *testing.T) {
	var gate handshakeGate
	if err := gate.awaitTurn(time.Now().Add(-2 * longestQueue)); !errors.Is(err, errBusy) {
		t.Errorf("a late one gets %v", err)
	}
	if err := gate.awaitTurn(time.Now()); err != nil {
		t.Errorf("the next gets %v", err)
	}
}
