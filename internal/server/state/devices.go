package state

import (
	"slices"
	"strings"

	"github.com/myxce/xce/resmgr"
	"github.com/myxce/xce/sched"
)

// clashes reports whether an allocation names a GPU that an active element has, of those that count. A forced start
// is worked out beside the scheduler's rounds, so the two may choose the same. Only the elements that began on the
// GPU's host are looked at: for the others, the host makes the later job wait.
func (s *State) clashes(a sched.Allocation, counts func(*Element) bool) bool {
	for _, wanted := range a.Charges {
		if wanted.Devices == "" || wanted.Resource != "gpu" {
			continue
		}
		overlaps := func(held sched.Charge) bool { return namesSameDevice(wanted, held) }
		for _, el := range s.elementsOn(wanted.Host) {
			if counts(el) && slices.ContainsFunc(el.Allocation.Charges, overlaps) {
				return true
			}
		}
	}
	return false
}

// namesSameDevice leaves out two jobs that share a device, or have fractions of it, as they may well both fit.
func namesSameDevice(a, b sched.Charge) bool {
	mayShare := a.Shared && b.Shared || !a.Shared && !b.Shared && a.Amount+b.Amount <= resmgr.One
	if a.Host != b.Host || a.Resource != b.Resource || mayShare {
		return false
	}
	held := strings.Split(b.Devices, ",")
	return slices.ContainsFunc(strings.Split(a.Devices, ","), func(id string) bool { return slices.Contains(held, id) })
}
