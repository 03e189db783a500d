package wire

import (
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/workermgr"
)

// HostChange returns the change that tells a scheduler all about a host but its load. Values go by name.
func HostChange(h workermgr.Host) sched.Host {
	return sched.Host{
		Name:           h.Name,
		Slots:          h.Slots,
		Down:           h.Status.Has(workermgr.Unavail),
		Closed:         h.Status.Has(workermgr.Closed),
		Locked:         h.Status.Has(workermgr.LockedU),
		Comment:        h.Comment,
		DispatchWindow: h.DispatchWindow,
		Thresholds:     h.Thresholds,
		Values:         h.Values,
		Devices:        h.Attributes.Devices,
	}
}
