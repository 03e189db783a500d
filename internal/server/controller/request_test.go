package controller

import (
	"errors"
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/myxce/xce/internal/proto/rpc"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

func TestNamePatternsAgreeWithRegexp(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		pattern, name := rapid.StringMatching(`[ab*]{1,6}`).Draw(t, "pattern"), rapid.StringMatching(`[ab]{0,6}`).Draw(t, "name")
		want := regexp.MustCompile("^" + strings.ReplaceAll(pattern, "*", ".*") + "$").MatchString(name)
		if got := matchParts(strings.Split(pattern, "*"), name); got != want {
			t.Fatalf("got %v, want %v", got, want)
		}
	})
}

func TestSlowWatcherIsDroppedAndHoldsNobodyUp(t *testing.T) {
	h := startHarness(t, t.TempDir(), "")
	ref := h.submit(wire.Submission{})
	term := h.leading()
	job, err := h.store.View().Job(ref)
	must(t, err)
	flood := func() error {
		// The watcher reads nothing meanwhile, and this is more than its backlog and its socket hold.
		for range 3 * maxWatchBacklog {
			term.publish(change{job: job})
		}
		h.submit(wire.Submission{})
		return nil
	}
	if err := h.client.Watch(t.Context(), flood, func(wire.Event) error { return nil }); !errors.Is(err, wire.ErrTooSlow) {
		t.Errorf("got %v, want %v", err, wire.ErrTooSlow)
	}
}

func TestScanThatFindsNothingStillMovesOn(t *testing.T) {
	h := startHarness(t, t.TempDir(), "")
	h.submit(wire.Submission{Array: []sched.Range{{First: 1, Last: maxScan + 5, Step: 1}}})
	needle := h.submit(wire.Submission{Name: "needle"})
	filter := wire.Filter{Name: "needle"}
	page, err := h.client.Page(t.Context(), filter, sched.JobRef{}, 0)
	if must(t, err); len(page.Jobs) != 0 || page.Next.ID == 0 {
		t.Fatalf("got %+v, want an empty page that is not the last", page)
	}
	page, err = h.client.Page(t.Context(), filter, page.Next, 0)
	if must(t, err); len(page.Jobs) != 1 || page.Jobs[0].Ref() != needle || page.Next.ID != 0 {
		t.Errorf("got %+v, want the one job", page)
	}
}

// ask makes one request as a user for whom a worker vouches, and returns the refusal, if any.
func (h *harness) ask(user rpc.Caller, request rpc.Request) (rpc.Reply, wire.Code) {
	h.t.Helper()
	raw, err := rpc.Dial(h.t.Context(), h.Socket())
	must(h.t, err)
	defer raw.Close()
	for _, hello := range []rpc.Hello{{Role: rpc.RoleRelay, Host: "h9", Caller: user, Direct: true}, {Role: rpc.RoleClient}} {
		_, err := rpc.Greet(raw, hello)
		must(h.t, err)
	}
	conn := rpc.NewConn(raw)
	must(h.t, conn.SendRequest(request))
	reply, err := conn.ReadReply()
	must(h.t, err)
	if reply.Err == nil && len(reply.Results) > 0 {
		reply.Err = reply.Results[0].Err
	}
	return reply, given(reply.Err).Code
}

func TestWhoMayDoWhat(t *testing.T) {
	if ownUID != 0 {
		t.Skip("only a controller run by root serves several users")
	}
	h := startHarness(t, t.TempDir(), "admins: [operator]")
	users := []rpc.Caller{{User: "owner", UID: 61001}, {User: "stranger", UID: 61002}, {User: "operator", UID: 61003}, {User: "root"}}
	job := sched.JobRef{ID: 1}
	only := &wire.Filter{Jobs: []sched.JobRef{job}}
	for _, row := range []struct {
		request rpc.Request
		// allowed has a letter for each of users in turn; root comes through a worker.
		allowed string
	}{
		{rpc.Request{Op: rpc.OpSubmit, Submission: &wire.Submission{Command: "echo secret", Interactive: true}}, "yyyn"},
		{rpc.Request{Op: rpc.OpJobs, Filter: only}, "yyyy"},
		{rpc.Request{Op: rpc.OpSubmission, Job: job}, "ynyn"},
		{rpc.Request{Op: rpc.OpControl, Filter: only, Action: &wire.Action{Verb: wire.Top}}, "ynyn"},
		{rpc.Request{Op: rpc.OpControl, Filter: only, Action: &wire.Action{Verb: wire.Signal, Signal: 10}}, "ynyn"},
		{rpc.Request{Op: rpc.OpModify, Job: job, Fields: []string{"Priority"}}, "ynyn"},
		{rpc.Request{Op: rpc.OpModify, Job: job, Fields: []string{"PreExec"}}, "ynnn"},
		{rpc.Request{Op: rpc.OpPeek, Job: job}, "ynyn"},
		{rpc.Request{Op: rpc.OpLaunch, Job: job}, "ynnn"},
		{rpc.Request{Op: rpc.OpAdminQueue, Verb: string(wire.OpenQueue), Name: "normal"}, "nnyn"},
		{rpc.Request{Op: rpc.OpAdminHost, Verb: string(wire.CloseHost), Name: "h9"}, "nnyn"},
		{rpc.Request{Op: rpc.OpReload}, "nnyn"},
		{rpc.Request{Op: rpc.OpPreviewReload}, "nnyn"},
		{rpc.Request{Op: rpc.OpToken}, "nnnn"},
		{rpc.Request{Op: rpc.OpBackup}, "nnnn"},
		{rpc.Request{Op: rpc.OpRemovePeer}, "nnnn"},
		{rpc.Request{Op: rpc.OpWithdraw}, "nnnn"},
	} {
		for i, user := range users {
			if _, code := h.ask(user, row.request); (code != wire.ErrDenied) != (row.allowed[i] == 'y') {
				t.Errorf("%s %v by %s: got the code %q, want allowed=%c", row.request.Op, row.request.Fields, user.User, code, row.allowed[i])
			}
		}
	}
	for i, user := range users {
		reply, _ := h.ask(user, rpc.Request{Op: rpc.OpJobs, Filter: only})
		if seen := reply.Page.Jobs[0]; strings.Contains(seen.Command+seen.Name, "secret") != (i%2 == 0) {
			t.Errorf("%s sees the command %q and the name %q", user.User, seen.Command, seen.Name)
		}
	}
	if _, code := h.ask(users[2], rpc.Request{Op: rpc.OpAttach, Job: job}); code != wire.ErrDenied {
		t.Errorf("an admin who attaches to another's job gets the code %q", code)
	}
	roots := rpc.Request{Op: rpc.OpModify, Job: h.submit(wire.Submission{}), Fields: []string{"PreExec"}}
	if _, code := h.ask(rpc.Caller{User: "root", UID: 61004}, roots); code != wire.ErrDenied {
		t.Errorf("a worker's user who is only named root, and changes root's job, gets the code %q", code)
	}
	everything := rpc.Request{Op: rpc.OpControl, Action: &wire.Action{Verb: wire.Kill}}
	if reply, _ := h.ask(users[1], everything); len(reply.Results) != 1 || reply.Results[0].Job.ID != 2 {
		t.Errorf("killing all that one may gives %+v, want only the user's own job", reply.Results)
	}
}
