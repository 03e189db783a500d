package controller

import (
	"bufio"
	"cmp"
	"context"
	"slices"

	"github.com/myxce/xce/internal/proto/pki"
	"github.com/myxce/xce/internal/proto/rpc"
	"github.com/myxce/xce/internal/proto/submission"
	"github.com/myxce/xce/internal/server/admission"
	"github.com/myxce/xce/internal/textui"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

const backupChunk = 1 << 20

var (
	hostVerbs = []wire.HostVerb{
		wire.CloseHost, wire.OpenHost, wire.LockHost, wire.UnlockHost, wire.HideHost, wire.UnhideHost, wire.RevokeHost, wire.RemoveHost,
		wire.UndrainHost,
	}
	queueVerbs = []wire.QueueVerb{wire.CloseQueue, wire.OpenQueue, wire.InactivateQueue, wire.ActivateQueue}
)

func (t *term) controlHost(ctx context.Context, c call) (rpc.Reply, error) {
	verb := wire.HostVerb(c.Verb)
	if !slices.Contains(hostVerbs, verb) {
		return rpc.Reply{}, wire.ErrInvalid.Errorf("%.40q is not something that can be done to a host", verb)
	}
	if err := cmp.Or(admission.CheckText("the host's name", c.Name, submission.MaxText), admission.CheckText("the comment", c.Text, submission.MaxText)); err != nil {
		return rpc.Reply{}, err
	}
	if verb == wire.UndrainHost {
		return rpc.Reply{}, t.undrainAll(ctx, c.Name)
	}
	if _, joined := t.store.View().Host(c.Name); !joined && t.store.HostRecord(c.Name).Key == "" {
		var names []string
		for _, host := range t.fleet.Hosts() {
			names = append(names, host.Name)
		}
		return rpc.Reply{}, wire.ErrNotFound.Errorf("unknown host %q%s", c.Name, textui.DidYouMean(c.Name, names))
	}
	if verb == wire.OpenHost {
		if _, err := t.undrain(ctx, c.Name, false); err != nil {
			return rpc.Reply{}, err
		}
	}
	if verb == wire.RemoveHost {
		t.fleet.RefreshJobsOn(c.Name)
	}
	if err := t.store.ActOnHost(ctx, c.Name, verb, c.Text, t.fleet.RerunQueues()); err != nil {
		return rpc.Reply{}, err
	}
	t.log.Info("an admin changed a host", "host", c.Name, "action", verb, "user", c.who.User)
	return rpc.Reply{}, t.driver.Sync(ctx)
}

func (t *term) controlQueue(ctx context.Context, c call) (rpc.Reply, error) {
	if err := t.checkAdmin(c.who); err != nil && !t.administers(c.who, c.Name) {
		return rpc.Reply{}, err
	}
	verb := wire.QueueVerb(c.Verb)
	if !slices.Contains(queueVerbs, verb) {
		return rpc.Reply{}, wire.ErrInvalid.Errorf("%.40q is not something that can be done to a queue", verb)
	}
	if err := admission.CheckText("the queue's name", c.Name, submission.MaxText); err != nil {
		return rpc.Reply{}, err
	}
	var names []string
	for _, queue := range t.config().Sched.Queues {
		if queue.Name != c.Name {
			names = append(names, queue.Name)
			continue
		}
		configured := sched.QueueState{Queue: queue.Name, Closed: queue.Closed, Inactive: queue.Inactive}
		if err := t.store.ActOnQueue(ctx, configured, verb); err != nil {
			return rpc.Reply{}, err
		}
		t.log.Info("an admin changed a queue", "queue", c.Name, "action", verb, "user", c.who.User)
		return rpc.Reply{}, t.driver.Sync(ctx)
	}
	return rpc.Reply{}, wire.ErrNotFound.Errorf("unknown queue %q%s", c.Name, textui.DidYouMean(c.Name, names))
}

// checkCustodian guards what amounts to the controller's own powers, such as its keys. A configured admin lacks those.
func checkCustodian(who caller) error {
	if !ownsController(who.UID) {
		return wire.ErrDenied.Errorf("permission denied: only root or the controller's own user may do this")
	}
	return nil
}

func (t *term) token(_ context.Context, c call) (rpc.Reply, error) {
	if err := checkCustodian(c.who); err != nil {
		return rpc.Reply{}, err
	}
	token := t.network.credentials.Load().authority.Token(pki.Host, pki.DefaultTokenLifetime)
	return rpc.Reply{Data: []byte(token.String())}, nil
}

func (t *term) removePeer(ctx context.Context, c call) (rpc.Reply, error) {
	if err := checkCustodian(c.who); err != nil {
		return rpc.Reply{}, err
	}
	return rpc.Reply{}, t.store.RemovePeer(ctx, c.Name)
}

func (t *term) backup(conn *rpc.Conn, c call) error {
	if err := cmp.Or(t.checkTrusted(c.who), checkCustodian(c.who)); err != nil {
		return err
	}
	w := bufio.NewWriterSize(replyWriter{conn, c.ID}, backupChunk)
	if err := t.store.Backup(w); err != nil {
		return err
	}
	if err := w.Flush(); err != nil {
		return err
	}
	return conn.SendReply(rpc.Reply{ID: c.ID})
}

// replyWriter sends bytes as a series of replies.
type replyWriter struct {
	conn *rpc.Conn
	id   uint64
}

func (w replyWriter) Write(data []byte) (written int, err error) {
	for chunk := range slices.Chunk(data, backupChunk) {
		if err := w.conn.SendReply(rpc.Reply{ID: w.id, More: true, Data: chunk}); err != nil {
			return written, err
		}
		written += len(chunk)
	}
	return written, nil
}
