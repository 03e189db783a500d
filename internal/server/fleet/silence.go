package fleet

import (
	"time"

	"github.com/myxce/xce/sched"
)

// disconnect marks the host of a link unavailable, unless the link has been replaced.
func (f *Fleet) disconnect(l *link, lastHeard time.Time) []sched.Change {
	host, current := f.table.Disconnect(l.handle)
	if !current {
		return nil
	}
	delete(f.links, host.Name)
	f.awaitReturn(host.Name, lastHeard)
	return []sched.Change{f.changed(host), sched.Load{Host: host.Name}}
}

// awaitReturn declares a host silent unless it joins in time.
func (f *Fleet) awaitReturn(name string, lastHeard time.Time) {
	f.stopAwaiting(name)
	var timer *time.Timer
	timer = time.AfterFunc(f.opts.Config().HostTimeout-time.Since(lastHeard), func() {
		f.mu.Lock()
		defer f.mu.Unlock()
		switch {
		case f.silence[name] != timer || f.life.Err() != nil:
		case f.joining[name] != nil:
			f.awaitReturn(name, time.Now())
		default:
			delete(f.silence, name)
			f.RefreshJobsOn(name)
			f.opts.Store.Silence(name, f.RerunQueues())
		}
	})
	f.silence[name] = timer
}

func (f *Fleet) stopAwaiting(name string) {
	if timer := f.silence[name]; timer != nil {
		timer.Stop()
		delete(f.silence, name)
	}
}

// Stop drops the timers.
func (f *Fleet) Stop() {
	f.mu.Lock()
	defer f.mu.Unlock()
	for name := range f.silence {
		f.stopAwaiting(name)
	}
}
