package controller

import (
	"cmp"
	"errors"
	"net"
	"time"

	"github.com/myxce/xce/internal/proto/agentproto"
	"github.com/myxce/xce/internal/proto/rpc"
	"github.com/myxce/xce/internal/server/fleet"
	"github.com/myxce/xce/internal/version"
	"github.com/myxce/xce/wire"
)

// hostCheck is how often a stream looks for the return of its host.
const hostCheck = 100 * time.Millisecond

// resumes reports whether the call asks for a stream that outlasts its connection.
func (c call) resumes() bool { return c.Patience > 0 }

// checkResumable fails with wire.ErrVersion for a client that must ask for a plain stream instead.
func (t *term) checkResumable(c call) error {
	switch {
	case !c.resumes():
	case c.Key == "" || len(c.Key) > maxKeyLen || c.Patience > rpc.MaxPatience:
		return wire.ErrInvalid.Errorf("a stream that resumes needs a key of 1 to %d bytes, and a patience of at most %s", maxKeyLen, rpc.MaxPatience)
	case t.store.View().FeatureLevel() < version.Second:
		return wire.ErrVersion.Errorf("a stream cannot resume until every controller is upgraded")
	case c.who.relayed && !c.who.relayResumes:
		return wire.ErrVersion.Errorf("a stream cannot resume through host %s until that is upgraded", c.who.host)
	}
	return nil
}

// connectResumable is connect for a stream that resumes. If its client leaves during the wait, the host is still told.
func (t *term) connectResumable(conn *rpc.Conn, c call, host string, open agentproto.Open) error {
	number, m, forget := t.streams.expect(host)
	defer forget()
	open.Stream, open.Key, open.Patience = number, c.Key, c.Patience
	waiting, stop := t.whileOpen(conn)
	agent, err := t.reachAgent(m, open)
	interrupted := waiting.Err() != nil
	stop()
	if err != nil {
		return err
	}
	if interrupted {
		if t.ctx.Err() == nil && hasLeft(conn, c) {
			rpc.PassLeave(agent)
		}
		return nil
	}
	if err := conn.SendReply(rpc.Reply{ID: c.ID, Data: []byte(host)}); err != nil {
		return err
	}
	if c.who.relayed {
		rpc.Splice(conn, agent)
	} else {
		rpc.SpliceChunks(conn, agent)
	}
	return nil
}

func (t *term) reachAgent(m *meeting, open agentproto.Open) (net.Conn, error) {
	if err := t.awaitHost(m.host); err != nil {
		return nil, err
	}
	agent, err := t.awaitAgent(m, open, t.fleet.Left(m.host))
	if err != nil {
		return nil, wire.ErrUnavailable.Errorf("%v", err) // so the client asks again
	}
	return agent, nil
}

// awaitHost waits for a host that is away, as all are when a term begins, until that counts as silent.
func (t *term) awaitHost(host string) error {
	for t.ctx.Err() == nil {
		level, connected := t.fleet.Level(host)
		stored, listed := t.store.View().Host(host)
		switch {
		case connected && level < version.Second:
			return wire.ErrVersion.Errorf("a stream cannot resume on host %s until that is upgraded", host)
		case connected:
			return nil
		case !listed || stored.Silent:
			return wire.ErrState.Errorf("host %s is unavailable", host)
		}
		sleep(t.ctx, hostCheck)
	}
	return t.ctx.Err()
}

// hasLeft tells, of a client whose connection has ended or spoken while it should wait, whether it has gone for good.
// If not, a relay has gone, and the client will ask again.
func hasLeft(conn *rpc.Conn, c call) bool {
	if !c.resumes() || !c.who.relayed {
		return true
	}
	chunk, _ := conn.ReadChunk() // an error is no Leave
	return chunk.Kind == rpc.Leave
}

// resume joins a client to its stream again. The job may have ended since, and its host still hold output.
func (t *term) resume(conn *rpc.Conn, c call) error {
	if !c.resumes() {
		return wire.ErrInvalid.Errorf("a request to resume a stream needs a patience")
	}
	job, err := t.store.View().Job(c.Job)
	if err != nil {
		return err
	}
	if err := cmp.Or(t.checkResumable(c), checkSelf(c.who, job)); err != nil {
		return err
	}
	err = t.connect(conn, c, c.Name, agentproto.Open{Attempt: job.Attempt(), Resume: true})
	if errors.Is(err, wire.ErrState) && fleet.RunsOn(job, c.Name) {
		return wire.ErrUnavailable.Errorf("%v", err) // a silent host may return with the job
	}
	return err
}
