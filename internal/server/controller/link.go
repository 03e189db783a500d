package controller

import (
	"errors"
	"fmt"
	"io"
	"net"
	"time"

	"github.com/myxce/xce/internal/proto/agentproto"
	"github.com/myxce/xce/internal/proto/rpc"
	"github.com/myxce/xce/resmgr"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/workermgr"
)

// link is the connection of one agent. The fleet's lock guards the fields after worker.
type link struct {
	raw      net.Conn
	conn     *agentproto.AgentConn
	instance string
	worker   workermgr.Worker

	// known and firstLoad are from the Join, and are dropped once it has been applied.
	known     map[agentproto.Attempt]bool
	firstLoad agentproto.Load
	handle    workermgr.Handle
	measured  []resmgr.NameValue
	usage     map[agentproto.Attempt]agentproto.Usage
	// skipping means that the latest report held values that do not apply, and that this has been logged.
	skipping bool
}

func (l *link) dismiss(why agentproto.Refusal) {
	l.conn.Send(agentproto.Command{Refusal: &why})
	l.conn.Close()
}

// serveAgent logs a host's join, then takes its reports until it leaves or falls silent.
func (t *term) serveAgent(v visitor) error {
	if err := rpc.Answer(v, v.hello, rpc.Welcome{}); err != nil {
		return err
	}
	conn := agentproto.ToAgent(v.Conn)
	defer conn.Close()
	report, err := conn.Receive()
	if err != nil {
		return err
	}
	if report.Join == nil || report.Join.Host != v.hello.Host {
		return fmt.Errorf("host %q did not begin with a join under its own name", v.hello.Host)
	}
	if err := v.SetDeadline(time.Time{}); err != nil {
		return err
	}
	l := newLink(v, conn, report.Join)
	if err := t.logJoin(l, report.Join); err != nil {
		final := errors.Is(err, workermgr.ErrNoConfig) || errors.Is(err, workermgr.ErrInvalid)
		l.dismiss(agentproto.Refusal{Message: err.Error(), Final: final})
		awaitClose(v)
		return fmt.Errorf("refused host %q: %w", v.hello.Host, err)
	}
	lastHeard, err := t.takeReports(l)
	t.fleet.leave(l, lastHeard, err)
	return nil
}

// awaitClose gives a queued refusal the time to be written.
func awaitClose(conn net.Conn) {
	if conn.SetReadDeadline(time.Now().Add(time.Second)) == nil {
		_, _ = io.Copy(io.Discard, conn) // it ends when either side closes
	}
}

func newLink(v visitor, conn *agentproto.AgentConn, join *agentproto.Join) *link {
	l := &link{
		raw: v.Conn, conn: conn, instance: join.Instance, firstLoad: join.Load, known: map[agentproto.Attempt]bool{},
		worker: workermgr.Worker{Name: join.Host, Attributes: attributes(join.Attributes), Endpoint: v.endpoint()},
	}
	for _, attempt := range join.Known {
		l.known[attempt] = true
	}
	return l
}

// takeReports returns why the connection ended, and when the agent last spoke.
func (t *term) takeReports(l *link) (lastHeard time.Time, err error) {
	for {
		lastHeard = time.Now()
		deadline := lastHeard.Add(t.config().HostTimeout)
		if err := l.raw.SetReadDeadline(deadline); err != nil {
			return lastHeard, err
		}
		report, err := l.conn.Receive()
		switch {
		case err != nil && time.Since(deadline) > time.Second:
			return time.Now(), err // it was the controller that stood still, so the host gets its full time to return
		case err != nil:
			return lastHeard, err
		case report.Finished != nil:
			ack := agentproto.Command{Ack: &report.Finished.Attempt}
			t.store.Finish(l.worker.Name, t.report(*report.Finished), func() { l.conn.Send(ack) })
		case report.Load != nil:
			t.fleet.takeLoad(l, *report.Load)
			l.conn.Send(agentproto.Command{})
		}
	}
}

func (f *fleet) takeLoad(l *link, report agentproto.Load) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.links[l.worker.Name] == l {
		f.term.driver.Send(f.setLoad(l, report))
	}
}

// setLoad resolves a report in the table's catalogue, and returns by name what applies.
func (f *fleet) setLoad(l *link, report agentproto.Load) sched.Load {
	values, skipped, _ := f.table.SetLoad(l.handle, report.Values) // the handle of a link in f.links is not stale
	if len(skipped) > 0 && !l.skipping {
		f.term.log.Warn("skipping reported values", "host", l.worker.Name, "error", errors.Join(skipped...))
	}
	l.skipping, l.measured, l.usage = len(skipped) > 0, report.Measured, nil
	if len(report.Jobs) > 0 {
		l.usage = make(map[agentproto.Attempt]agentproto.Usage, len(report.Jobs))
	}
	for _, usage := range report.Jobs {
		l.usage[usage.Attempt] = usage
	}
	return sched.Load{Host: l.worker.Name, Values: values, Measured: report.Measured}
}

func (f *fleet) leave(l *link, lastHeard time.Time, cause error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.term.ctx.Err() != nil {
		return
	}
	if changes := f.disconnect(l, lastHeard); changes != nil {
		f.term.log.Warn("a host has left", "host", l.worker.Name, "cause", cause)
		f.term.driver.Send(changes...)
	}
}
