package fleet

import (
	"time"

	"github.com/myxce/xce/internal/proto/agentproto"
	"github.com/myxce/xce/internal/server/state"
	"github.com/myxce/xce/resmgr"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
	"github.com/myxce/xce/workermgr"
)

func attributes(a agentproto.Attributes) workermgr.Attributes {
	mb := func(n int64) resmgr.Amount { return resmgr.Int(n).Amount }
	return workermgr.Attributes{
		Type: a.Type, Model: a.Model, CPUs: a.CPUs, Disks: a.Disks, Memory: mb(a.Memory), Swap: mb(a.Swap), Tmp: mb(a.Tmp),
		Devices: a.Devices,
	}
}

// Restore enters stored hosts as unavailable, and gives them time to return.
func (l Locked) Restore(hosts []state.Host) []sched.Change { return l.f.restore(hosts...) }

func (f *Fleet) restore(hosts ...state.Host) (changes []sched.Change) {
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
			f.opts.Logger.Error("cannot restore a host", "host", stored.Name, "error", err)
			continue
		}
		changes = append(changes, f.changed(host))
		if !stored.Silent {
			f.awaitReturn(stored.Name, time.Now().Add(rejoinTime(len(hosts))))
		}
	}
	f.noteSize()
	return changes
}

// Apply brings the table in line with a command of the log.
func (l Locked) Apply(effect *state.HostEffect) []sched.Change {
	f, name := l.f, effect.Host.Name
	switch {
	case effect.Joined:
		return f.welcome(effect.Host)
	case effect.Silenced:
		f.opts.Logger.Warn("a host is silent, so its jobs are in doubt", "host", name)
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
		f.opts.Logger.Error("cannot change a host", "host", name, "error", err)
		return nil
	}
	return []sched.Change{f.changed(host)}
}

func (f *Fleet) remove(name string) []sched.Change {
	why := "an admin has removed host " + name
	if pool, isElastic := f.opts.Config().ElasticPoolOf(name); isElastic {
		why = "elastic pool " + pool.Name + " has given up host " + name
	}
	changes := f.expel(name, agentproto.Refusal{Message: why, Final: true, Removed: true})
	f.stopAwaiting(name)
	host, err := f.table.Find(name)
	if err != nil || f.table.Remove(name) != nil {
		return changes // it enrolled, but never joined
	}
	f.opts.Changed(Host{Host: host}, true)
	return append(changes, sched.RemoveHost{Name: name})
}

// Reconfigure applies the new configuration to every host, and sends all values again, since some may only now be defined.
func (l Locked) Reconfigure() (changes []sched.Change) {
	f := l.f
	f.noteControls()
	if err := f.table.Configure(f.opts.Config().Hosts); err != nil {
		f.opts.Logger.Error("the hosts keep their old configuration", "error", err)
	}
	for _, host := range f.table.Hosts() {
		if f.joining[host.Name] != nil && f.links[host.Name] == nil {
			continue // the end of its join will say all this
		}
		changes = append(changes, f.changed(host))
		if agent := f.links[host.Name]; agent != nil {
			changes = append(changes, sched.Load{Host: host.Name, Values: host.Load, Measured: agent.measured})
			agent.conn.Send(agentproto.Command{Config: new(f.agentConfig(host))})
			for _, job := range f.opts.Store.View().OnHost(host.Name) {
				f.sendControls(job)
			}
		}
		if host.Unmatched {
			f.opts.Logger.Warn("no row of the configuration matches a host, so it gets no jobs", "host", host.Name)
		}
	}
	return changes
}

// expel ends all of a host's connections.
func (f *Fleet) expel(name string, why agentproto.Refusal) []sched.Change {
	if joiner := f.joining[name]; joiner != nil {
		joiner.dismiss(why)
	}
	l := f.links[name]
	if l == nil {
		f.opts.Expelled(name, nil)
		return nil
	}
	f.opts.Expelled(name, l.raw)
	l.dismiss(why)
	return f.disconnect(l, time.Now())
}
