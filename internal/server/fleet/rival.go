package fleet

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/myxce/xce/internal/proto/agentproto"
	"github.com/myxce/xce/internal/version"
)

const (
	// inFlight is how long the last reports of a worker that has died may take to be read.
	inFlight = time.Second
	// rivalCheck is how often a joiner looks whether the holder of its name has spoken or left.
	rivalCheck = 50 * time.Millisecond
)

// errClone is the refusal of a worker whose twin has proved to be alive.
var errClone = errors.New("their directories are copies of one, as from a machine image: " +
	"give this worker its own --name, and make images without a worker's directory")

// identity is what the log keeps of a worker. A leader of the first release would take the location for a new journal.
func (l *link) identity(level version.Level) string {
	if l.location == "" || level < version.Second {
		return l.instance
	}
	return l.instance + "@" + l.location
}

// continues reports whether l has the very journal of the worker whose identity was stored, and not a copy of it.
func (l *link) continues(stored string) bool {
	instance, location, _ := strings.Cut(stored, "@")
	return instance == l.instance && (location == "" || location == l.location)
}

// contest is a joiner's wait for the holder of its name. A machine that has restarted and a copy of one look alike,
// but only the copy has a twin that still speaks.
type contest struct {
	joiner, holder *link
	since          time.Time
}

// judge reports whether the joiner may take the name now. The fleet's lock is held.
func (f *Fleet) judge(c *contest) (free bool, err error) {
	l, name := c.joiner, c.joiner.worker.Name
	holder := f.links[name]
	if holder == nil {
		return !f.expectsTwin(l) || f.isOver(c), nil
	}
	rival := fmt.Sprintf("another worker named %s is connected from %s", name, holder.worker.Endpoint)
	switch {
	case holder.instance != l.instance:
		return false, fmt.Errorf("%s: give this one its own --name", rival)
	case holder.location == l.location && l.location != "":
		return true, nil // one directory has one agent, so that connection is dead
	case holder != c.holder:
		c.holder, c.since = holder, time.Now()
		holder.conn.Send(agentproto.Command{}) // a machine that has restarted answers with a reset
	case holder.lastLoad.Sub(c.since) > inFlight:
		return false, fmt.Errorf("%s, and %w", rival, errClone)
	}
	return f.isOver(c), nil
}

// expectsTwin reports whether another copy of l's journal has the host's jobs, and may be about to return.
func (f *Fleet) expectsTwin(l *link) bool {
	name, view := l.worker.Name, f.opts.Store.View()
	stored, _ := view.Host(name)
	isTwin := strings.HasPrefix(stored.Instance, l.instance+"@") && !l.continues(stored.Instance)
	return isTwin && f.silence[name] != nil && len(view.OnHost(name)) > 0
}

// isOver allows a live worker the time to rejoin, or to report twice.
func (f *Fleet) isOver(c *contest) bool {
	return time.Since(c.since) > inFlight+max(f.searchTime(), 2*f.loadInterval())
}
