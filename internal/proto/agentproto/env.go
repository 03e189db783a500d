package agentproto

import (
	"slices"

	"github.com/myxce/xce/internal/version"
)

// ShareEnv lets c leave an environment out of a Start if the one before had the same, as the elements of an array do.
// It does nothing unless a peer of that level can follow.
func ShareEnv(c *AgentConn, peer version.Level) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if peer >= version.Second {
		c.shorten = new(lastEnv).shorten
	}
}

// lastEnv is the environment of a connection's latest Start. Starts share it, so nothing may alter it.
type lastEnv struct{ entries []string }

func (e *lastEnv) shorten(c *Command) {
	switch {
	case c.Start == nil:
	case len(e.entries) > 0 && slices.Equal(e.entries, c.Start.Env):
		short := *c.Start
		short.Env = nil
		c.Start, c.SameEnv = &short, true
	default:
		e.entries = c.Start.Env
	}
}

func (e *lastEnv) restore(c *Command) {
	switch {
	case c.Start == nil:
	case c.SameEnv:
		c.Start.Env, c.SameEnv = e.entries, false
	default:
		e.entries = slices.Clip(c.Start.Env)
	}
}
