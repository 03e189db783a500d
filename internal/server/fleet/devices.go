package fleet

import (
	"slices"

	"github.com/myxce/xce/internal/config"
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

// valuesFor returns the values that a host's worker is told of. A supervisor that has a number of GPUs hides them from
// the jobs that reserve none, so it gets one only where the site has configured GPUs.
func valuesFor(settings *config.Config, host workermgr.Host) []resmgr.NameValue {
	values := slices.Clone(host.Values)
	isGPU := func(v resmgr.NameValue) bool { return v.Name == "gpu" }
	if !slices.ContainsFunc(values, isGPU) || settings.DefinesGPU() {
		return values
	}
	row, _ := settings.Hosts.Match(host.Name, host.Attributes)
	if slices.ContainsFunc(row.Resources, isGPU) {
		return values
	}
	return slices.DeleteFunc(values, isGPU)
}

// keepGPUIDs gives the GPUs of a joining host the ids that its jobs know them by.
// nvidia-smi numbers them anew when one has gone, and the next job would get a GPU that another is on.
func (f *Fleet) keepGPUIDs(l *link) {
	view := f.opts.Store.View()
	stored, _ := view.Host(l.worker.Name)
	old, found := stored.Attributes.Devices, l.attributes.Devices
	if old == nil || found == nil || len(old.GPUs) == 0 || len(view.OnHost(l.worker.Name)) == 0 {
		return
	}
	kept := *found
	kept.GPUs = withOldIDs(found.GPUs, old.GPUs)
	l.attributes.Devices, l.worker.Attributes.Devices = &kept, &kept
}

// withOldIDs matches GPUs by UUID. A new one whose index was another's goes by its UUID.
func withOldIDs(found, old []resmgr.GPU) []resmgr.GPU {
	idByUUID, taken := map[string]string{}, map[string]bool{}
	for _, g := range old {
		if g.UUID != "" {
			idByUUID[g.UUID], taken[g.ID] = g.ID, true
		}
	}
	gpus := slices.Clone(found)
	for i, g := range gpus {
		switch id, known := idByUUID[g.UUID]; {
		case known:
			gpus[i].ID = id
		case g.UUID != "" && taken[g.ID]:
			gpus[i].ID = g.UUID
		}
	}
	return gpus
}
