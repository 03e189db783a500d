package controller

import (
	"cmp"
	"context"
	"strings"

	"github.com/myxce/xce/internal/proto/rpc"
	"github.com/myxce/xce/internal/version"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

// maxAuditText bounds each text of an entry.
const maxAuditText = 4 << 10

// auditors say what a request does, for the audit. One that changes the cluster and is not here is entered under the
// name of its operation. Those that are nil have handlers that call audited themselves, or need no entry.
var auditors = map[rpc.Op]func(call) wire.AuditEntry{
	rpc.OpSubmit: nil, rpc.OpControl: nil, rpc.OpModify: nil, rpc.OpReload: nil, rpc.OpForce: nil,
	rpc.OpAddReservation: nil, rpc.OpRemoveReservation: nil, rpc.OpSubmitPack: nil, rpc.OpModifyAll: nil,

	rpc.OpAdminHost:  func(c call) wire.AuditEntry { return did(c.Verb, "host", c.Name, c.Text) },
	rpc.OpAdminQueue: func(c call) wire.AuditEntry { return did(c.Verb, "queue", c.Name, "") },
	rpc.OpJobGroup:   describeJobGroupChange,
	rpc.OpRemovePeer: func(c call) wire.AuditEntry { return did("remove", "controller", c.Name, "") },

	// A token is a secret, so it has no name here.
	rpc.OpToken:    func(call) wire.AuditEntry { return did("issue", "token", "", "") },
	rpc.OpWithdraw: func(call) wire.AuditEntry { return did("withdraw", "token", "", "") },
}

func did(action, kind, name, detail string) wire.AuditEntry {
	return wire.AuditEntry{Action: action, Kind: kind, Name: name, Detail: detail}
}

// handle has a handler answer a call, and enters that in the audit if it is a change.
func (t *term) handle(ctx context.Context, handle handler, c call) (reply rpc.Reply, err error) {
	describe, listed := auditors[c.Op]
	if !listed && c.Op.Changes() {
		describe = func(c call) wire.AuditEntry { return did(cmp.Or(c.Verb, string(c.Op)), string(c.Op), c.Name, "") }
	}
	if describe == nil {
		return handle(t, ctx, c)
	}
	return t.handleAudited(ctx, handle, c, describe(c))
}

// handleAudited is apart from handle so that no other call moves to the heap.
func (t *term) handleAudited(ctx context.Context, handle handler, c call, entry wire.AuditEntry) (reply rpc.Reply, err error) {
	err = t.audited(ctx, c.who, entry, func(ctx context.Context) (err error) {
		reply, err = handle(t, ctx, c)
		return err
	})
	return reply, err
}

// audited makes a change, and if that succeeds the audit says who did. change must use the context that it is given.
func (t *term) audited(ctx context.Context, who caller, entry wire.AuditEntry, change func(context.Context) error) error {
	return t.store.Audited(ctx, signed(who, entry), change)
}

// signed returns an entry as the audit keeps it.
func signed(who caller, entry wire.AuditEntry) wire.AuditEntry {
	entry.User, entry.From = who.User, who.host
	for _, text := range []*string{&entry.Name, &entry.Action, &entry.Detail} {
		if len(*text) > maxAuditText {
			*text = strings.ToValidUTF8((*text)[:maxAuditText], "") + "..."
		}
	}
	return entry
}

// auditedOnJob is audited for a change to a job, which is entered only if the job is another user's.
func (t *term) auditedOnJob(ctx context.Context, who caller, ref sched.JobRef, entry wire.AuditEntry, change func(context.Context) error) error {
	owner, err := t.store.View().Owner(ref.ID)
	if err != nil || owner == who.User {
		return change(ctx) // which says in its own words that there is no such job
	}
	entry.Kind, entry.Name, entry.Owner = "job", ref.String(), owner
	return t.audited(ctx, who, entry, change)
}

// listAudit returns a page of the entries that the caller may see.
func (t *term) listAudit(ctx context.Context, c call) (rpc.Reply, error) {
	if t.store.View().FeatureLevel() < version.Second {
		return rpc.Reply{}, wire.ErrState.Errorf("no audit is kept while a controller runs an earlier release: upgrade all controllers first")
	}
	if err := t.checkTrusted(c.who); err != nil {
		return rpc.Reply{}, err
	}
	done, err := t.scans.takeTurn(ctx)
	if err != nil {
		return rpc.Reply{}, err
	}
	defer done()
	q, isAdmin := given(c.Audit), t.isAdmin(c.who)
	page, scanned := &rpc.AuditPage{}, 0
	err = t.store.Audit(q.After, func(e wire.AuditEntry) bool {
		inPeriod := !e.Time.Before(q.Since) && (q.Until.IsZero() || e.Time.Before(q.Until))
		if inPeriod && (isAdmin || e.User == c.who.User || e.Owner == c.who.User) {
			page.Entries = append(page.Entries, e)
		}
		scanned++
		if len(page.Entries) == maxPage || scanned == maxScan {
			page.Next = e.Number
		}
		return page.Next == 0
	})
	return rpc.Reply{Audit: page}, err
}
