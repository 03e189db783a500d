package fleet

import (
	"time"

	"github.com/myxce/xce/internal/proto/agentproto"
)

// A large farm is spoken to less often, so that its reports and heartbeats leave the controller time for jobs.
const (
	reportsPerSecond    = 1000
	heartbeatsPerSecond = 2500
	maxQuiet            = 5 * time.Second
)

// spacing is the time, in whole seconds, in which each host can have a message at this rate. The fleet's lock is held.
func (f *Fleet) spacing(perSecond int) time.Duration {
	return time.Duration(max(1, (f.mostHosts+perSecond-1)/perSecond)) * time.Second
}

// loadInterval is the configured one, or without that what suits the farm's size. The fleet's lock is held.
func (f *Fleet) loadInterval() time.Duration {
	settings := f.opts.Config()
	if settings.Has("load_interval") {
		return settings.LoadInterval
	}
	return min(f.spacing(reportsPerSecond), settings.HostTimeout/3)
}

// noteSize counts the hosts that are here or expected, and tells all of them if that changes the pace.
func (f *Fleet) noteSize() {
	interval, quiet := f.loadInterval(), f.quiet()
	f.mostHosts = max(f.mostHosts, len(f.links)+len(f.silence))
	if f.loadInterval() == interval && f.quiet() == quiet {
		return
	}
	for name, l := range f.links {
		if host, err := f.table.Find(name); err == nil {
			l.conn.Send(agentproto.Command{Config: new(f.agentConfig(host))})
		}
	}
}

// quiet is agentproto.Config.Quiet. It lets a worker reach a new leader well within host_timeout. The fleet's lock is held.
func (f *Fleet) quiet() time.Duration {
	safe := (f.opts.Config().HostTimeout / 6).Truncate(agentproto.DefaultQuiet)
	return max(min(f.spacing(heartbeatsPerSecond), maxQuiet, safe), agentproto.DefaultQuiet)
}

// searchTime is how long a worker may take to doubt a silent leader, and then to ask all the other controllers.
// The fleet's lock is held.
func (f *Fleet) searchTime() time.Duration { return 4*f.quiet() - 2*agentproto.DefaultQuiet }

// rejoinTime is what a new leader may take to let a whole farm in. It is no silence of the hosts that wait their turn.
func rejoinTime(hosts int) time.Duration { return time.Duration(hosts/1000) * 5 * time.Second }

// SendHeartbeats tells agents that the controller is alive, where the answers to their reports are too rare for that.
// Call it every agentproto.DefaultQuiet.
func (f *Fleet) SendHeartbeats() {
	f.mu.Lock()
	defer f.mu.Unlock()
	quiet := f.quiet()
	if f.loadInterval() <= quiet {
		return
	}
	for _, l := range f.links {
		l.unassured += agentproto.DefaultQuiet
		if l.unassured >= quiet {
			l.conn.Send(agentproto.Command{})
			l.unassured = 0
		}
	}
}
