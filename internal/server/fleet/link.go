package fleet

import (
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"time"

	"github.com/myxce/xce/internal/proto/agentproto"
	"github.com/myxce/xce/internal/textui"
	"github.com/myxce/xce/internal/version"
	"github.com/myxce/xce/resmgr"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/workermgr"
)

// link is the connection of one agent. The fleet's lock guards the fields after level.
type link struct {
	raw        net.Conn
	left       <-chan struct{}
	conn       *agentproto.AgentConn
	instance   string
	location   string
	attributes agentproto.Attributes
	worker     workermgr.Worker
	leased     bool
	version    string
	level      version.Level

	// known and firstLoad are from the Join, and are dropped at the welcome.
	known     map[agentproto.Attempt]bool
	firstLoad agentproto.Load
	// stored says whether the log has taken the join.
	stored   <-chan error
	handle   workermgr.Handle
	measured []resmgr.NameValue
	health   agentproto.Health
	// usage is in order of attempt.
	usage []agentproto.Usage
	// lastLoad is when the latest report of load came.
	lastLoad time.Time
	// unassured is the most that has passed since the last heartbeat.
	unassured time.Duration
	// skipping means that the latest report held values that do not apply, and that this has been logged.
	skipping  bool
	dismissed bool
}

// maxVersionSize bounds the name of a worker's release.
const maxVersionSize = 100

func newLink(raw net.Conn, conn *agentproto.AgentConn, endpoint string, join *agentproto.Join) *link {
	l := &link{
		raw: raw, conn: conn, instance: join.Instance, location: join.Location, attributes: join.Attributes,
		worker:  workermgr.Worker{Name: join.Host, Attributes: attributes(join.Attributes), Endpoint: endpoint},
		version: textui.Truncate(textui.Safe(join.Version), maxVersionSize), level: join.Level.OrFirst(),
		firstLoad: join.Load, health: join.Health, known: map[agentproto.Attempt]bool{},
	}
	for _, attempt := range join.Known {
		l.known[attempt] = true
	}
	return l
}

func (l *link) dismiss(why agentproto.Refusal) {
	l.dismissed = true
	refuse(l.conn, why)
}

func refuse(conn *agentproto.AgentConn, why agentproto.Refusal) {
	conn.Send(agentproto.Command{Refusal: &why})
	conn.Close()
}

// Serve joins the agent that has said hello as the host name, then takes its reports until it leaves or falls silent.
func (f *Fleet) Serve(raw net.Conn, name, endpoint string) error {
	conn := agentproto.ToAgent(raw)
	defer conn.Close()
	report, err := conn.Receive()
	if err != nil {
		return err
	}
	if report.Join == nil || report.Join.Host != name {
		return fmt.Errorf("host %q did not begin with a join under its own name", name)
	}
	if err := raw.SetDeadline(time.Time{}); err != nil {
		return err
	}
	agentproto.ShareEnv(conn, report.Join.Level)
	leased, err := f.checkLease(report.Join)
	l := newLink(raw, conn, endpoint, report.Join)
	left := make(chan struct{})
	defer close(left)
	l.left, l.leased = left, leased
	if err == nil {
		err = f.join(l)
	}
	if err != nil {
		refuse(conn, refusalOf(err))
		awaitClose(raw)
		return fmt.Errorf("refused host %q: %w", name, err)
	}
	lastHeard, err := f.takeReports(l)
	f.leave(l, lastHeard, err)
	return nil
}

// refusalOf tells a clone to kill its jobs, since they were given up when its twin took the name. So were those of a
// worker whose lease has ended.
func refusalOf(err error) agentproto.Refusal {
	removed := errors.Is(err, errClone) || errors.Is(err, errUnleased)
	final := removed || errors.Is(err, workermgr.ErrNoConfig) || errors.Is(err, workermgr.ErrInvalid)
	return agentproto.Refusal{Message: err.Error(), Final: final, Removed: removed}
}

// awaitClose gives a queued refusal the time to be written.
func awaitClose(conn net.Conn) {
	if conn.SetReadDeadline(time.Now().Add(time.Second)) == nil {
		_, _ = io.Copy(io.Discard, conn) // it ends when either side closes
	}
}

// takeReports returns why the connection ended, and when the agent last spoke.
func (f *Fleet) takeReports(l *link) (lastHeard time.Time, err error) {
	for {
		lastHeard = time.Now()
		deadline := lastHeard.Add(f.opts.Config().HostTimeout)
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
			f.finish(l.worker.Name, *report.Finished, func() { l.conn.Send(ack) })
		case report.Health != nil:
			f.takeHealth(l, *report.Health)
		case report.Tasks != nil:
			f.takeTasks(l, *report.Tasks)
		case report.TaskUsage != nil:
			f.takeTaskUsage(l, *report.TaskUsage)
		case report.KillTasks != nil:
			f.killTasks(l, *report.KillTasks)
		case report.Load != nil:
			f.takeLoad(l, *report.Load)
			l.conn.Send(agentproto.Command{})
		}
	}
}

func (f *Fleet) takeLoad(l *link, report agentproto.Load) {
	f.mu.Lock()
	defer f.mu.Unlock()
	l.lastLoad, l.unassured = time.Now(), 0
	if f.links[l.worker.Name] == l {
		f.opts.Send(f.setLoad(l, report))
	}
}

// setLoad resolves a report in the table's catalogue, and returns by name what applies.
func (f *Fleet) setLoad(l *link, report agentproto.Load) sched.Load {
	values, skipped, _ := f.table.SetLoad(l.handle, report.Values) // the handle of a link in f.links is not stale
	if len(skipped) > 0 && !l.skipping {
		f.opts.Logger.Warn("skipping reported values", "host", l.worker.Name, "error", errors.Join(skipped...))
	}
	slices.SortFunc(report.Jobs, func(a, b agentproto.Usage) int { return compareUsage(a, b.Attempt) })
	l.skipping, l.measured, l.usage = len(skipped) > 0, report.Measured, report.Jobs
	return sched.Load{Host: l.worker.Name, Values: values, Measured: report.Measured}
}

func (f *Fleet) leave(l *link, lastHeard time.Time, cause error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.life.Err() != nil {
		return
	}
	if changes := f.disconnect(l, lastHeard); changes != nil {
		f.opts.Logger.Warn("a host has left", "host", l.worker.Name, "cause", cause)
		f.opts.Send(changes...)
	}
}
