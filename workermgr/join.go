package workermgr

import (
	"cmp"
	"errors"
	"fmt"
)

// Worker is a request to join.
type Worker struct {
	Name       string
	Attributes Attributes
	// Endpoint says where the connection comes from, in any form that the caller likes.
	Endpoint string
}

// Join admits a worker, as a new host or as one that returns, and gives its connection a Handle.
// Any earlier Handle of the host goes stale. After an error the table is unchanged.
func (t *Table) Join(w Worker) (Host, Handle, error) {
	t.joining.Lock()
	defer t.joining.Unlock()

	// Whatever writes indices or config holds joining, so these two steps need no other lock.
	index, err := t.find(w.Name)
	known := err == nil
	if !known && !errors.Is(err, ErrNotFound) {
		return Host{}, Handle{}, err
	}
	row, err := t.config.admit(w)
	if err != nil {
		return Host{}, Handle{}, err
	}

	if t.opts.BeforeJoin != nil {
		t.opts.BeforeJoin(w)
	}

	t.mu.Lock()
	if known {
		t.entries[index].update(w)
	} else if index, err = t.create(w); err != nil {
		t.mu.Unlock()
		if t.opts.Logger != nil {
			t.opts.Logger.Error("cannot create host", "host", w.Name, "error", err)
		}
		return Host{}, Handle{}, err
	}
	e := t.entries[index]
	e.Status &^= Unavail
	e.configure(t.config.Catalog, row, true)
	t.epoch++
	e.epoch = t.epoch
	host, handle := e.host(t.config.Catalog), Handle{index, e.epoch}
	t.mu.Unlock()

	if t.opts.AfterJoin != nil {
		t.opts.AfterJoin(host)
	}
	if t.opts.OnJoin != nil {
		t.opts.OnJoin(host, handle)
	}
	return host, handle, nil
}

// Preview returns the host that w would be as a newcomer, or why the configuration refuses it.
// It changes nothing and fires no hook, so it suits simulations and checks ahead of a join.
func (t *Table) Preview(w Worker) (Host, error) {
	t.mu.RLock()
	defer t.mu.RUnlock()
	row, err := t.config.admit(w)
	if err := cmp.Or(CheckName(w.Name), err); err != nil {
		return Host{}, err
	}
	e := newEntry(w)
	e.configure(t.config.Catalog, row, true)
	return e.host(t.config.Catalog), nil
}

func (c Config) admit(w Worker) (HostConfig, error) {
	if err := w.Attributes.check(); err != nil {
		return HostConfig{}, err
	}
	row, matched := c.Match(w.Name, w.Attributes)
	if !matched {
		return row, fmt.Errorf("%w %s (type %q, model %q)", ErrNoConfig, w.Name, w.Attributes.Type, w.Attributes.Model)
	}
	return row, nil
}

func newEntry(w Worker) *entry {
	return &entry{Record: Record{Name: w.Name, Attributes: w.Attributes}, endpoint: w.Endpoint}
}

func (t *Table) create(w Worker) (int, error) {
	if len(t.indices) >= t.opts.MaxHosts {
		return 0, fmt.Errorf("%w: the limit is %d hosts", ErrFull, t.opts.MaxHosts)
	}
	index := len(t.entries)
	if last := len(t.free) - 1; last >= 0 {
		index, t.free = t.free[last], t.free[:last]
	} else {
		t.entries = append(t.entries, nil)
	}
	t.entries[index], t.indices[w.Name] = newEntry(w), index
	return index, nil
}

func (e *entry) update(w Worker) {
	e.Attributes, e.endpoint, e.reported = w.Attributes, w.Endpoint, nil
	e.Status &= AdminBits | Unavail
}
