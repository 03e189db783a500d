package state

import "github.com/myxce/xce/wire"

// SlotsByApplication counts as Users does, for each application profile. The counts have no names.
func (v *View) SlotsByApplication() map[string]wire.User {
	slots := map[string]wire.User{}
	for j := range v.jobs.all() {
		name := j.shared().Submission.Labels.Application
		if name == "" {
			continue
		}
		counts := slots[name]
		for part := range v.spans(j, 0) {
			countSlots(&counts, j, part)
		}
		slots[name] = counts
	}
	return slots
}
