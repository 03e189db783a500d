package fleet

import (
	"cmp"
	"errors"
	"net"
	"os"
	"time"

	"github.com/myxce/xce/internal/proto/agentproto"
	"github.com/myxce/xce/internal/server/state"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/workermgr"
)

// join runs workermgr's join, which alone decides whether the host is let in, and whether it is created or updated.
// A host that it refuses leaves no trace. Its hooks, in order, are retireOldWorker, storeJoin and queueWelcome.
// The wait for the disk comes after them and under no lock, so that many joins share one write.
func (f *Fleet) join(l *link) error {
	if err := f.awaitName(l); err != nil {
		return err
	}
	var err error
	select {
	case err = <-l.stored:
	case <-f.life.Done():
		return f.life.Err()
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	delete(f.joining, l.worker.Name)
	if err != nil {
		f.send(f.undoJoin(l.worker.Name))
	}
	return err
}

// awaitName begins the join as soon as no other worker holds the name.
func (f *Fleet) awaitName(l *link) error {
	c := &contest{joiner: l, since: time.Now()}
	for {
		if begun, err := f.beginJoin(c); begun || err != nil {
			return err
		}
		if err := cmp.Or(stillWaits(l.raw), f.life.Err()); err != nil {
			return err
		}
	}
}

// stillWaits watches a joiner for a moment, so that one which has died never takes the name. It says nothing before its welcome.
func stillWaits(conn net.Conn) error {
	if err := conn.SetReadDeadline(time.Now().Add(rivalCheck)); err != nil {
		return err
	}
	if _, err := conn.Read(make([]byte, 1)); !errors.Is(err, os.ErrDeadlineExceeded) {
		return cmp.Or(err, errors.New("it spoke before its welcome"))
	}
	return conn.SetReadDeadline(time.Time{})
}

func (f *Fleet) beginJoin(c *contest) (begun bool, err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	name := c.joiner.worker.Name
	if f.joining[name] != nil {
		return false, nil // whether this one is a rival shows once the earlier join is stored
	}
	if free, err := f.judge(c); !free {
		return false, err
	}
	f.joining[name] = c.joiner
	f.keepGPUIDs(c.joiner)
	if _, _, err := f.table.Join(c.joiner.worker); err != nil {
		delete(f.joining, name)
		return false, err
	}
	return true, nil
}

// retireOldWorker is the BEFORE hook. It closes the host's last connection, and gives up the attempts that another
// worker of this name was sent: sending them again might run them twice.
func (f *Fleet) retireOldWorker(w workermgr.Worker) {
	if old := f.links[w.Name]; old != nil {
		old.conn.Close()
		delete(f.links, w.Name)
	}
	l, view := f.joining[w.Name], f.opts.Store.View()
	if stored, _ := view.Host(w.Name); l.continues(stored.Instance) {
		return
	}
	for _, job := range view.OnHost(w.Name) {
		if !l.known[job.Attempt()] {
			f.finish(w.Name, agentproto.Finished{
				Attempt: job.Attempt(), Ending: agentproto.Lost, Ended: time.Now(), Reason: agentproto.ReasonZombie,
				Message: "its host came back with no record of it",
			}, nil)
		}
	}
}

// storeJoin is the AFTER hook. It has the log keep what the table has accepted.
func (f *Fleet) storeJoin(host workermgr.Host) {
	l := f.joining[host.Name]
	l.stored = f.opts.Store.Join(state.Join{
		Host: host.Name, Instance: l.identity(f.opts.Store.View().FeatureLevel()), Attributes: f.storable(l.attributes), Leased: l.leased,
	})
}

// queueWelcome is the callback that pushes a host its configuration. Nobody may hear of a change that is not yet on
// disk, so welcome sends it when the log has the join.
func (f *Fleet) queueWelcome(host workermgr.Host, handle workermgr.Handle) {
	f.joining[host.Name].handle = handle
}

// undoJoin returns the table to what is stored, after a join that the log refused.
func (f *Fleet) undoJoin(name string) []sched.Change {
	if stored, ok := f.opts.Store.View().Host(name); ok {
		return append(f.restore(stored), sched.Load{Host: name})
	}
	_ = f.table.Remove(name) // an admin may have come first
	return nil
}

// welcome sends a host whose join is on disk its configuration, and says again what it should be running.
func (f *Fleet) welcome(stored state.Host) []sched.Change {
	l := f.joining[stored.Name]
	host, err := f.table.Find(stored.Name)
	if l == nil || l.dismissed || err != nil {
		return f.restore(stored)
	}
	f.noteSize() // which must tell this host nothing before its welcome
	f.links[host.Name] = l
	f.stopAwaiting(host.Name)
	jobs := f.opts.Store.View().OnHost(host.Name)
	welcome := &agentproto.Welcome{Config: f.agentConfig(host)}
	for _, job := range jobs {
		welcome.Expected = append(welcome.Expected, job.Attempt())
	}
	l.conn.Send(agentproto.Command{Welcome: welcome})
	for _, job := range jobs {
		f.repeatOrders(l, job)
	}
	f.opts.Logger.Info("a host has joined", "host", host.Name, "from", host.Endpoint, "slots", host.Slots, "jobs", len(jobs))
	load := f.setLoad(l, l.firstLoad)
	host.Load, l.known, l.firstLoad = load.Values, nil, agentproto.Load{}
	return []sched.Change{f.changed(host), load}
}
