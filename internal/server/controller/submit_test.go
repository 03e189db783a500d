package controller

import (
	"testing"

	"github.com/myxce/xce/internal/proto/rpc"
	"github.com/myxce/xce/wire"
)

func TestRetryOfAStoredSubmissionIsNotRefused(t *testing.T) {
	h := startHarness(t, t.TempDir(), "")
	user := rpc.Caller{User: "ann", UID: ownUID}
	if ownUID == 0 {
		user.UID = 61001
	}
	request := rpc.Request{Op: rpc.OpSubmit, Key: "first", Submission: &wire.Submission{Command: "true"}}
	first, _ := h.ask(user, request)
	must(t, h.client.ControlQueue(t.Context(), wire.CloseQueue, first.Receipt.Queue))

	retry, code := h.ask(user, request)
	if code != "" || retry.Receipt.ID != first.Receipt.ID || retry.Receipt.Queue != first.Receipt.Queue {
		t.Errorf("the retry gets %+v and the code %q, want %+v", retry.Receipt, code, first.Receipt)
	}
	request.Key = "second"
	if _, code := h.ask(user, request); code != wire.ErrInvalid {
		t.Errorf("a new job for the closed queue gets the code %q", code)
	}
}
