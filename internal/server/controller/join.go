package controller

import (
	"fmt"
	"slices"
	"time"

	"github.com/myxce/xce/internal/config"
	"github.com/myxce/xce/internal/proto/agentproto"
	"github.com/myxce/xce/internal/server/state"
	"github.com/myxce/xce/resmgr"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/workermgr"
)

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
	if stored, ok := t.store.View().Host(join.Host); ok && stored.Instance != join.Instance {
		t.loseJobs(l)
	}
	return t.store.Join(t.ctx, join.Host, join.Instance, join.Attributes)
}

// loseJobs gives up the attempts that another worker of this name was sent. Sending them again might run them twice.
func (t *term) loseJobs(l *link) {
	for _, job := range t.store.View().OnHost(l.worker.Name) {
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
func (f *fleet) join(stored state.Host) []sched.Change {
	if old := f.links[stored.Name]; old != nil {
		old.conn.Close()
		delete(f.links, stored.Name)
	}
	l := f.joining[stored.Name]
	if l == nil {
		return f.restore([]state.Host{stored}) // its connection ended meanwhile
	}
	host, _, err := f.table.Join(l.worker)
	if err != nil { // the configuration changed meanwhile
		l.dismiss(agentproto.Refusal{Message: err.Error()})
		return f.restore([]state.Host{stored})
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
	jobs := f.term.store.View().OnHost(host.Name)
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
