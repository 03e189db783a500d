package fleet

import (
	"github.com/myxce/xce/internal/proto/agentproto"
	"github.com/myxce/xce/internal/version"
	"github.com/myxce/xce/resmgr"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/workermgr"
)

func (f *Fleet) mayStoreDevices() bool { return f.opts.Store.View().FeatureLevel() >= version.Second }

// storable returns what the log can keep of a host's attributes.
func (f *Fleet) storable(a agentproto.Attributes) agentproto.Attributes {
	if !f.mayStoreDevices() {
		a.Devices = nil
	}
	return a
}

// schedulable returns the devices that the scheduler may name: none unless the log can keep its choice, and the
// host's supervisor will heed it.
func (f *Fleet) schedulable(host Host) *resmgr.Devices {
	if host.Level == version.First || !f.mayStoreDevices() {
		return nil
	}
	return host.Attributes.Devices
}

// FollowLevel tells the scheduler of the hosts' devices, once the cluster's feature level has risen far enough.
func (f *Fleet) FollowLevel() {
	f.InOrder(func(Locked) (changes []sched.Change) {
		if f.namesDevices || !f.mayStoreDevices() {
			return nil
		}
		f.namesDevices = true
		for _, host := range f.table.Hosts() {
			if f.links[host.Name] != nil && host.Attributes.Devices != nil {
				changes = append(changes, f.changed(host))
			}
		}
		return changes
	})
}

func gpusOf(host workermgr.Host) []resmgr.GPU {
	if host.Attributes.Devices == nil {
		return nil
	}
	return host.Attributes.Devices.GPUs
}
