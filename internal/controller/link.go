package controller

import (
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"time"

	"github.com/myxce/xce/internal/agentproto"
	"github.com/myxce/xce/internal/config"
	"github.com/myxce/xce/internal/rpc"
	"github.com/myxce/xce/internal/store"
	"github.com/myxce/xce/resmgr"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/workermgr"
)

// link is the connection of one agent. The fleet's lock guards the fields after worker.
type link struct {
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
	l := newLink(conn, report.Join, v.endpoint())
	if err := t.logJoin(l, report.Join); err != nil {
		final := errors.Is(err, workermgr.ErrNoConfig) || errors.Is(err, workermgr.ErrInvalid)
		l.dismiss(agentproto.Refusal{Message: err.Error(), Final: final})
		awaitClose(v)
		return fmt.Errorf("refused host %q: %w", v.hello.Host, err)
	}
	lastHeard, err := t.takeReports(v, l)
	t.fleet.leave(l, lastHeard, err)
	return nil
}

// awaitClose gives a queued refusal the time to be written.
func awaitClose(conn net.Conn) {
	if conn.SetReadDeadline(time.Now().Add(time.Second)) == nil {
		_, _ = io.Copy(io.Discard, conn) // it ends when either side closes
	}
}

func newLink(conn *agentproto.AgentConn, join *agentproto.Join, endpoint string) *link {
	l := &link{
		conn: conn, instance: join.Instance, firstLoad: join.Load, known: map[agentproto.Attempt]bool{},
		worker: workermgr.Worker{Name: join.Host, Attributes: attributes(join.Attributes), Endpoint: endpoint},
	}
	for _, attempt := range join.Known {
		l.known[attempt] = true
	}
	return l
}

// logJoin checks a join and puts it in the log. When that applies, fleet.join runs it.
func (t *term) logJoin(l *link, join *agentproto.Join) error {
	if _, err := t.fleet.table.Preview(l.worker); err != nil {
		return err
	}
	release, err := t.fleet.reserve(l)
	if err != nil {
		return err
	}
	defer release()
	if stored, ok := t.store.Host(join.Host); ok && stored.Instance != join.Instance {
		t.loseJobs(l)
	}
	return t.store.Join(t.ctx, join.Host, join.Instance, join.Attributes)
}

// loseJobs gives up the attempts that another worker of this name was sent. Sending them again might run them twice.
func (t *term) loseJobs(l *link) {
	for _, job := range t.store.OnHost(l.worker.Name) {
		if !l.known[job.Attempt()] {
			t.store.Finish(l.worker.Name, t.report(agentproto.Finished{
				Attempt: job.Attempt(), Ending: agentproto.Lost, Ended: time.Now(), Reason: agentproto.ReasonZombie,
				Message: "its host came back with no record of it",
			}), func() {})
		}
	}
}

// reserve makes l the one connection that is joining under its name, until release.
func (f *fleet) reserve(l *link) (release func(), err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	name := l.worker.Name
	if rival := f.links[name]; rival != nil && rival.instance != l.instance {
		return nil, fmt.Errorf("another worker named %s is connected from %s: give this one its own --name", name, rival.worker.Endpoint)
	}
	if f.joining[name] != nil {
		return nil, fmt.Errorf("an earlier join of host %s is still being stored", name)
	}
	f.joining[name] = l
	return func() {
		f.mu.Lock()
		defer f.mu.Unlock()
		delete(f.joining, name)
	}, nil
}

// join runs a join that is on disk. The table calls welcome as its last step.
func (f *fleet) join(stored store.Host) []sched.Change {
	if old := f.links[stored.Name]; old != nil {
		old.conn.Close()
		delete(f.links, stored.Name)
	}
	l := f.joining[stored.Name]
	if l == nil {
		return f.restore([]store.Host{stored}) // its connection ended meanwhile
	}
	host, _, err := f.table.Join(l.worker)
	if err != nil { // the configuration changed meanwhile
		l.dismiss(agentproto.Refusal{Message: err.Error()})
		return f.restore([]store.Host{stored})
	}
	load := f.setLoad(l, l.firstLoad)
	host.Load, l.known, l.firstLoad = load.Values, nil, agentproto.Load{}
	return []sched.Change{f.changed(host), load}
}

// welcome pushes a host its configuration, and says again what it should be running.
func (f *fleet) welcome(host workermgr.Host, handle workermgr.Handle) {
	l := f.joining[host.Name]
	l.handle, f.links[host.Name] = handle, l
	f.stopAwaiting(host.Name)
	jobs := f.term.store.OnHost(host.Name)
	welcome := &agentproto.Welcome{Config: agentConfig(f.term.config(), host)}
	for _, job := range jobs {
		welcome.Expected = append(welcome.Expected, job.Attempt())
	}
	l.conn.Send(agentproto.Command{Welcome: welcome})
	for _, job := range jobs {
		f.term.repeatOrders(l, job, l.known[job.Attempt()])
	}
	f.term.log.Info("a host has joined", "host", host.Name, "from", host.Endpoint, "slots", host.Slots, "jobs", len(jobs))
}

func agentConfig(settings *config.Config, host workermgr.Host) agentproto.Config {
	pushed := agentproto.Config{
		Cluster: settings.Cluster, Resources: settings.Sched.Resources, Values: slices.Clone(host.Values),
		Grace: settings.Sched.Grace, Interval: settings.LoadInterval, Silence: settings.HostTimeout,
	}
	for _, pool := range settings.Sched.Pools {
		if !slices.Equal(pool.Hosts, []string{"others"}) && !settings.Sched.HostsMatch(pool.Hosts, host.Name) {
			continue
		}
		for _, value := range pool.Values {
			taken := slices.ContainsFunc(pushed.Values, func(v resmgr.NameValue) bool { return v.Name == value.Name })
			if !taken && value.Value.IsSet() {
				pushed.Values = append(pushed.Values, value)
			}
		}
	}
	for _, p := range settings.Probes {
		if p.Pool == "" {
			pushed.Probes = append(pushed.Probes, probeSpec(p))
		}
	}
	return pushed
}

// takeReports returns why the connection ended, and when the agent last spoke.
func (t *term) takeReports(conn net.Conn, l *link) (lastHeard time.Time, err error) {
	for {
		lastHeard = time.Now()
		if err := conn.SetReadDeadline(lastHeard.Add(t.config().HostTimeout)); err != nil {
			return lastHeard, err
		}
		report, err := l.conn.Receive()
		switch {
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
