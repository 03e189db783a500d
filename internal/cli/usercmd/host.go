package usercmd

import (
	"slices"

	"github.com/myxce/xce/resmgr"
	"github.com/myxce/xce/wire"
)

// HostValue returns a host's attribute, resource or load index, which may be absent.
func HostValue(host wire.Host, name string) resmgr.Value {
	if i := slices.IndexFunc(host.Values, func(nv resmgr.NameValue) bool { return nv.Name == name }); i >= 0 {
		return host.Values[i].Value
	}
	return resmgr.Value{}
}

// HostResources lists a host's own resources, beyond the built-in ones: "bigmem", "gpu=4".
func HostResources(host wire.Host) []string {
	var list []string
	for _, nv := range host.Values {
		switch _, builtin := resmgr.Builtin(nv.Name); {
		case builtin || nv.Value == resmgr.Bool(false):
		case nv.Value.Kind == resmgr.KindBool:
			list = append(list, nv.Name)
		default:
			list = append(list, nv.Name+"="+nv.Value.String())
		}
	}
	return list
}
