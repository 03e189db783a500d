package controller

import (
	"slices"
	"sync"
	"time"

	"github.com/myxce/xce/internal/proto/agentproto"
	"github.com/myxce/xce/internal/server/state"
	"github.com/myxce/xce/resmgr"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
	"github.com/myxce/xce/workermgr"
)

// fleet is a term's hosts: their table, their connections, and the timers of those that are away.
// The methods that return scheduler changes are called with mu held, until the driver has them.
type fleet struct {
	term  *term
	table *workermgr.Table

	mu sync.Mutex
	// links have joined. Those in joining wait for their join to reach the disk.
	links, joining links
	silence        map[string]*time.Timer
}

// links are connections by host name.
type links map[string]*link

func (all links) send(host string, command agentproto.Command) bool {
	l := all[host]
	if l != nil {
		l.conn.Send(command)
	}
	return l != nil
}

// broadcast sends to each host of a job, for the sake of its tasks, and reports whether the first is there.
func (all links) broadcast(job state.Job, command agentproto.Command) bool {
	for _, placement := range job.Allocation().Hosts {
		all.send(placement.Host, command)
	}
	return all[job.Host()] != nil
}

func newFleet(t *term) (f *fleet, err error) {
	f = &fleet{term: t, links: links{}, joining: links{}, silence: map[string]*time.Timer{}}
	f.table, err = workermgr.New(t.config().Hosts, workermgr.Options{OnJoin: f.welcome, Logger: t.log})
	return f, err
}

func (f *fleet) send(host string, command agentproto.Command) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.links.send(host, command)
}

func (f *fleet) broadcast(job state.Job, command agentproto.Command) bool {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.links.broadcast(job, command)
}

// usage returns what a running job had used at its host's latest report.
func (f *fleet) usage(job state.Job) (agentproto.Usage, bool) {
	f.mu.Lock()
	defer f.mu.Unlock()
	l := f.links[job.Host()]
	if l == nil {
		return agentproto.Usage{}, false
	}
	usage, ok := l.usage[job.Attempt()]
	return usage, ok
}

func attributes(a agentproto.Attributes) workermgr.Attributes {
	mb := func(n int64) resmgr.Amount { return resmgr.Int(n).Amount }
	return workermgr.Attributes{
		Type: a.Type, Model: a.Model, CPUs: a.CPUs, Disks: a.Disks, Memory: mb(a.Memory), Swap: mb(a.Swap), Tmp: mb(a.Tmp),
	}
}

// restore enters stored hosts as unavailable, and gives each the usual time to return.
func (f *fleet) restore(hosts []state.Host) (changes []sched.Change) {
	for _, stored := range hosts {
		record := workermgr.Record{Name: stored.Name, Attributes: attributes(stored.Attributes), Comment: stored.Comment}
		if stored.Closed {
			record.Status |= workermgr.Closed | workermgr.ClosedByAdmin
		}
		if stored.Locked {
			record.Status |= workermgr.LockedU
		}
		if stored.Hidden {
			record.Status |= workermgr.Hidden
		}
		host, err := f.table.Restore(record)
		if err != nil {
			f.term.log.Error("cannot restore a host", "host", stored.Name, "error", err)
			continue
		}
		changes = append(changes, f.changed(host))
		if !stored.Silent {
			f.awaitReturn(stored.Name, time.Now())
		}
	}
	return changes
}

// changed tells the watchers of a host's new state, and returns it for the scheduler.
func (f *fleet) changed(host workermgr.Host) sched.Change {
	f.term.publish(change{time: time.Now(), host: &host})
	return wire.HostChange(host)
}

// apply brings the table in line with a command of the log.
func (f *fleet) apply(effect *state.HostEffect) []sched.Change {
	name := effect.Host.Name
	switch {
	case effect.Joined:
		return f.join(effect.Host)
	case effect.Silenced:
		f.term.log.Warn("a host is silent, so its jobs are in doubt", "host", name)
		return nil
	case effect.Verb == wire.RevokeHost:
		return f.expel(name, agentproto.Refusal{Message: "an admin has revoked host " + name, Final: true})
	case effect.Verb == wire.RemoveHost:
		return f.remove(name)
	case effect.Verb == "":
		return nil
	}
	host, err := f.table.Control(name, workermgr.Action(effect.Verb), effect.Host.Comment)
	if err != nil {
		f.term.log.Error("cannot change a host", "host", name, "error", err)
		return nil
	}
	return []sched.Change{f.changed(host)}
}

// expel ends all of a host's connections.
func (f *fleet) expel(name string, why agentproto.Refusal) []sched.Change {
	l := f.links[name]
	f.term.certified.each(name, func(v visitor) {
		if l == nil || v.Conn != l.raw { // the agent is told why first
			hangUp(v)
		}
	})
	if l == nil {
		return nil
	}
	l.dismiss(why)
	return f.disconnect(l, time.Now())
}

func (f *fleet) remove(name string) []sched.Change {
	changes := f.expel(name, agentproto.Refusal{Message: "an admin has removed host " + name, Final: true, Removed: true})
	f.stopAwaiting(name)
	host, err := f.table.Find(name)
	if err != nil || f.table.Remove(name) != nil {
		return changes // it enrolled, but never joined
	}
	f.term.publish(change{time: time.Now(), host: &host, removed: true})
	return append(changes, sched.RemoveHost{Name: name})
}

// disconnect marks the host of a link unavailable, unless the link has been replaced.
func (f *fleet) disconnect(l *link, lastHeard time.Time) []sched.Change {
	host, current := f.table.Disconnect(l.handle)
	if !current {
		return nil
	}
	delete(f.links, host.Name)
	f.awaitReturn(host.Name, lastHeard)
	return []sched.Change{f.changed(host), sched.Load{Host: host.Name}}
}

// awaitReturn declares a host silent unless it joins in time.
func (f *fleet) awaitReturn(name string, lastHeard time.Time) {
	f.stopAwaiting(name)
	var timer *time.Timer
	timer = time.AfterFunc(f.term.config().HostTimeout-time.Since(lastHeard), func() {
		f.mu.Lock()
		defer f.mu.Unlock()
		switch {
		case f.silence[name] != timer || f.term.ctx.Err() != nil:
		case f.joining[name] != nil:
			f.awaitReturn(name, time.Now())
		default:
			delete(f.silence, name)
			f.term.store.Silence(name, f.term.rerunQueues())
		}
	})
	f.silence[name] = timer
}

func (f *fleet) stopAwaiting(name string) {
	if timer := f.silence[name]; timer != nil {
		timer.Stop()
		delete(f.silence, name)
	}
}

func (f *fleet) stop() {
	f.mu.Lock()
	defer f.mu.Unlock()
	for name := range f.silence {
		f.stopAwaiting(name)
	}
}

func (t *term) rerunQueues() (names []string) {
	for name, queue := range t.config().Queues {
		if queue.Rerunnable {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}

// reconfigure applies the new configuration to every host, and sends all values again, since some may only now be defined.
func (f *fleet) reconfigure() (changes []sched.Change) {
	if err := f.table.Configure(f.term.config().Hosts); err != nil {
		f.term.log.Error("the hosts keep their old configuration", "error", err)
	}
	for _, host := range f.table.Hosts() {
		changes = append(changes, f.changed(host))
		if l := f.links[host.Name]; l != nil {
			changes = append(changes, sched.Load{Host: host.Name, Values: host.Load, Measured: l.measured})
			l.conn.Send(agentproto.Command{Config: new(agentConfig(f.term.config(), host))})
		}
		if host.Unmatched {
			f.term.log.Warn("no row of the configuration matches a host, so it gets no jobs", "host", host.Name)
		}
	}
	return changes
}
