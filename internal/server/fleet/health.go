package fleet

import (
	"github.com/myxce/xce/internal/proto/agentproto"
	"github.com/myxce/xce/internal/textui"
	"github.com/myxce/xce/internal/version"
)

// maxFaultSize bounds what a host says of its fault.
const maxFaultSize = 300

// faultOf returns why a connected host has closed itself, if it has. A fault is not stored: each join states it.
func (f *Fleet) faultOf(l *link) string {
	switch {
	case l.health.Fault != "":
		return textui.Truncate(textui.Safe(l.health.Fault), maxFaultSize)
	case !l.health.Checked && l.level >= version.Second && f.opts.Config().HealthCheck.Command != "":
		return "its health command has yet to pass"
	}
	return ""
}

func (f *Fleet) takeHealth(l *link, health agentproto.Health) {
	f.mu.Lock()
	defer f.mu.Unlock()
	name, was := l.worker.Name, f.faultOf(l)
	l.health = health
	fault := f.faultOf(l)
	host, err := f.table.Find(name)
	if fault == was || f.links[name] != l || err != nil {
		return
	}
	if fault == "" {
		f.opts.Logger.Info("a host is well", "host", name)
	} else {
		f.opts.Logger.Warn("a host has closed itself", "host", name, "cause", fault)
	}
	f.opts.Send(f.changed(host))
}
