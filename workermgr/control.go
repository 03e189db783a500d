package workermgr

import "fmt"

// Action is something that an admin does to a host.
type Action string

// The actions.
const (
	Close  Action = "close"
	Open   Action = "open"
	Lock   Action = "lock"
	Unlock Action = "unlock"
	Hide   Action = "hide"
	Unhide Action = "unhide"
)

var actions = map[Action]struct{ set, clear Status }{
	Close: {set: Closed | ClosedByAdmin}, Open: {clear: Closed | ClosedByAdmin},
	Lock: {set: LockedU}, Unlock: {clear: LockedU},
	Hide: {set: Hidden}, Unhide: {clear: Hidden},
}

// Control applies an admin's action to a host, connected or not. A comment that is not empty
// replaces the host's, which lasts until no admin bit is left.
func (t *Table) Control(name string, action Action, comment string) (Host, error) {
	bits, ok := actions[action]
	if !ok {
		return Host{}, fmt.Errorf("unknown action %q: use close, open, lock, unlock, hide or unhide", action)
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	i, err := t.find(name)
	if err != nil {
		return Host{}, err
	}
	e := t.entries[i]
	e.Status = e.Status&^bits.clear | bits.set
	switch {
	case !e.Status.Has(AdminBits):
		e.Comment = ""
	case comment != "":
		e.Comment = comment
	}
	return e.host(t.config.Catalog), nil
}
