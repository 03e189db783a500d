//go:build linux

package agent

import (
	"github.com/myxce/xce/internal/host/supervisor"
	"github.com/myxce/xce/internal/proto/agentproto"
	"github.com/myxce/xce/internal/proto/pki"
	"github.com/myxce/xce/resmgr"
)

// Rig is what a simulation replaces under a worker that has an Executor. The zero value replaces nothing.
type Rig struct {
	supervisor.Rig
	Transport pki.Transport
	// Hardware, if set, is what the host reports of itself. It then reports no load indices.
	Hardware *agentproto.Attributes
}

func (a *agent) hardware() agentproto.Attributes {
	if a.Rig.Hardware != nil {
		return *a.Rig.Hardware
	}
	attributes := a.machine.attributes()
	attributes.Devices = a.inventory.current()
	return attributes
}

func (a *agent) loadIndices() []resmgr.NameValue {
	if a.Rig.Hardware != nil {
		return nil
	}
	return a.machine.read()
}
