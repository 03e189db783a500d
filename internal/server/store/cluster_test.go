package store

import (
	"testing"
	"time"

	"github.com/myxce/xce/internal/proto/pki"
	"github.com/myxce/xce/internal/server/state"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

func TestAdminSettingsLast(t *testing.T) {
	f, ctx := openWithHost(t, Options{}), t.Context()
	must(t, f.ActOnHost(ctx, "h1", wire.CloseHost, "new disk", nil))
	must(t, f.ActOnQueue(ctx, sched.QueueState{Queue: "night", Inactive: true}, wire.CloseQueue))
	must(t, f.SetConfig(ctx, state.Config{File: "xce.yaml", Text: "policy: fcfs\n"}))
	must(t, f.SetSecret(ctx, "authority", []byte("key")))
	refused(t, f.ActOnHost(ctx, "h9", wire.CloseHost, "", nil), wire.ErrNotFound)
	f.compact()

	f = f.reopen()
	f.join("h1")
	host, _ := f.View().Host("h1")
	same(t, "closed", []any{host.Closed, host.Comment}, []any{true, "new disk"})
	same(t, "queues", f.View().Queues, []sched.QueueState{{Queue: "night", Closed: true, Inactive: true}})
	config, _ := f.View().Config()
	same(t, "configuration", config.Text, "policy: fcfs\n")
	secret, _ := f.View().Secret("authority")
	same(t, "secret", string(secret), "key")
}

func TestRemovedHostLosesItsJobsAndStaysRevoked(t *testing.T) {
	f := openWithHost(t, Options{})
	enrolment := pki.Enrolment{Host: "h1", Key: "key", TokenIssued: time.Now().UnixNano()}
	must(t, f.Enrol(enrolment))
	same(t, "key", f.HostRecord("h1").Key, "key")
	f.running(wire.Submission{})
	f.running(wire.Submission{Rerunnable: true})
	f.running(wire.Submission{Queue: "retry"})
	must(t, f.ActOnHost(t.Context(), "h1", wire.RemoveHost, "", []string{"retry"}))
	f.compact()

	f = f.reopen()
	same(t, "jobs", f.list(everything), []string{"1 EXIT", "2 PEND", "3 PEND"})
	same(t, "hosts", f.View().Hosts(), nil)
	refused(t, f.Enrol(enrolment), wire.ErrDenied)
}

func TestRemovingAHostThatNeverJoinedFreesItsName(t *testing.T) {
	f := openWithHost(t, Options{})
	must(t, f.Enrol(pki.Enrolment{Host: "h2", Key: "lost", TokenIssued: 1}))
	must(t, f.ActOnHost(t.Context(), "h2", wire.RemoveHost, "", nil))
	must(t, f.Enrol(pki.Enrolment{Host: "h2", Key: "new", TokenIssued: f.HostRecord("h2").Revoked + 1}))
}
