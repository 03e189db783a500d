package workermgr

import (
	"errors"
	"fmt"
	"testing"

	"pgregory.net/rapid"
)

type modelHost struct {
	cpus                   int
	closed, locked, hidden bool
	comment                string
	// connection counts from 1 in model.handles, and is 0 while the host is down.
	connection int
}

// model is the plain twin of a Table. Its configuration admits h1 and h2, and h3 while lenient.
type model struct {
	table   *Table
	hosts   map[string]*modelHost
	handles []Handle
	lenient bool
}

var hostNames = rapid.SampledFrom([]string{"h1", "h2", "h3"})

func (m *model) config() Config {
	rows := []HostConfig{{Match: "h1", Slots: 16}, {Match: "*2", Slots: NoSlots}}
	if m.lenient {
		rows = append(rows, HostConfig{Match: "default"})
	}
	return Config{Hosts: rows}
}

func (m *model) Join(t *rapid.T) {
	name, cpus := hostNames.Draw(t, "name"), rapid.IntRange(1, 4).Draw(t, "cpus")
	_, handle, err := m.table.Join(Worker{name, Attributes{CPUs: cpus}, fmt.Sprint(len(m.handles) + 1)})
	if refused := name == "h3" && !m.lenient; refused != (err != nil) {
		t.Fatalf("join of %s: %v", name, err)
	} else if refused {
		return
	}
	if m.hosts[name] == nil {
		m.hosts[name] = &modelHost{}
	}
	m.handles = append(m.handles, handle)
	m.hosts[name].cpus, m.hosts[name].connection = cpus, len(m.handles)
}

func (m *model) Disconnect(t *rapid.T) {
	if len(m.handles) == 0 {
		t.Skip("no connection yet")
	}
	connection, current := rapid.IntRange(1, len(m.handles)).Draw(t, "connection"), false
	for _, h := range m.hosts {
		if h.connection == connection {
			h.connection, current = 0, true
		}
	}
	if _, ok := m.table.Disconnect(m.handles[connection-1]); ok != current {
		t.Fatalf("Disconnect = %v", ok)
	}
}

func (m *model) Control(t *rapid.T) {
	name := hostNames.Draw(t, "name")
	action := rapid.SampledFrom([]Action{Close, Open, Lock, Unlock, Hide, Unhide}).Draw(t, "action")
	comment := rapid.SampledFrom([]string{"", "fan", "disk"}).Draw(t, "comment")
	_, err := m.table.Control(name, action, comment)
	h := m.hosts[name]
	if (h == nil) != errors.Is(err, ErrNotFound) {
		t.Fatalf("%s %s: %v", action, name, err)
	} else if h == nil {
		return
	}
	switch action {
	case Close, Open:
		h.closed = action == Close
	case Lock, Unlock:
		h.locked = action == Lock
	case Hide, Unhide:
		h.hidden = action == Hide
	}
	if comment != "" {
		h.comment = comment
	}
	if !h.closed && !h.locked && !h.hidden {
		h.comment = ""
	}
}

func (m *model) Remove(t *rapid.T) {
	name := hostNames.Draw(t, "name")
	if err := m.table.Remove(name); (err == nil) != (m.hosts[name] != nil) {
		t.Fatalf("remove %s: %v", name, err)
	}
	delete(m.hosts, name)
}

func (m *model) Reload(t *rapid.T) {
	m.lenient = !m.lenient
	if err := m.table.Configure(m.config()); err != nil {
		t.Fatal(err)
	}
}

func (m *model) Restart(t *rapid.T) {
	stored := m.table.Hosts()
	m.table, m.handles = mustNew(t, m.config(), Options{}), nil
	for _, h := range stored {
		if _, err := m.table.Restore(h.Record); err != nil {
			t.Fatal(err)
		}
		m.hosts[h.Name].connection = 0
	}
}

func (m *model) Check(t *rapid.T) {
	hosts := m.table.Hosts()
	if len(hosts) != len(m.hosts) {
		t.Fatalf("%d hosts, want %d", len(hosts), len(m.hosts))
	}
	for _, h := range hosts {
		want := *m.hosts[h.Name]
		got := modelHost{h.Attributes.CPUs, h.Status.Has(Closed), h.Status.Has(LockedU), h.Status.Has(Hidden), h.Comment, 0}
		_, _ = fmt.Sscan(h.Endpoint, &got.connection) // stays 0 without an endpoint
		slots := map[string]int{"h1": 16}
		if m.lenient {
			slots["h3"] = want.cpus
		}
		if got != want || h.Slots != slots[h.Name] || h.Unmatched != (h.Name == "h3" && !m.lenient) ||
			h.Status.Has(Unavail) != (want.connection == 0) || h.Status.Has(ClosedByAdmin) != want.closed {
			t.Fatalf("got %+v, want %+v", h, want)
		}
	}
}

func TestTableMatchesItsModel(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		m := &model{hosts: map[string]*modelHost{}, lenient: true}
		m.table = mustNew(t, m.config(), Options{})
		t.Repeat(rapid.StateMachineActions(m))
	})
}
