package sched

import (
	"math"
	"slices"

	"github.com/myxce/xce/resmgr"
)

// unbounded stands for an amount that no report has bounded yet.
const unbounded = resmgr.Amount(math.MaxInt64 / 4)

// supply is what a host and a pool have in common: values, and accounts of what jobs hold.
type supply struct {
	name string
	key  uint64

	configured, reported, measured resmgr.Values
	// room is, by column, what would be available if jobs held nothing.
	room []resmgr.Amount
	// meters are in order of column. Only a pool has any.
	meters []*meter

	// kept is the committed account. trial is kept plus the overlay of the pass under way, if there is one.
	kept, trial account
}

type account struct {
	slots, exclusive int
	amounts          []resmgr.Amount
	// apart has, on a booked host, the slots of each calendar entry's members, and last those that come free in time.
	apart []int
	// devices is by place, and may be too short to have those that were never charged.
	devices []deviceLoad
}

func (r *resources) newAccount() account {
	return account{amounts: make([]resmgr.Amount, len(r.consumables))}
}

func (r *resources) newSupply(kind, name string) supply {
	return supply{
		name: name, key: hashText(kind + name),
		room: make([]resmgr.Amount, len(r.consumables)), kept: r.newAccount(), trial: r.newAccount(),
	}
}

func (s *supply) total(c *consumable) resmgr.Value {
	if v := s.configured.Get(c.index); v.IsSet() {
		return v
	}
	return s.configured.Get(c.totalIndex)
}

func (s *supply) has(c *consumable) bool {
	return s.total(c).IsSet() || s.reported.Get(c.index).IsSet() ||
		slices.ContainsFunc(s.meters, func(m *meter) bool { return m.resource == c })
}

// ceiling is the most that could ever be available.
func (s *supply) ceiling(c *consumable) resmgr.Amount {
	if total := s.total(c); total.IsSet() || !c.Dynamic {
		return total.Amount
	}
	return unbounded
}

// value is a resource's own value, before any charges.
func (s *supply) value(i resmgr.Index) resmgr.Value {
	if v := s.reported.Get(i); v.IsSet() {
		return v
	}
	return s.configured.Get(i)
}

// measureRoom takes the smaller of the total and of what is reported free plus our jobs' measured use.
// Where there is a meter, that alone decides.
func (s *supply) measureRoom(r *resources) {
	for column := range r.consumables {
		c := &r.consumables[column]
		total, free := s.total(c), s.reported.Get(c.index)
		s.room[column] = total.Amount
		if room := free.Amount + s.measured.Get(c.index).Amount; free.IsSet() && (!total.IsSet() || room < total.Amount) {
			s.room[column] = room
		}
	}
	for _, m := range s.meters {
		s.room[m.column] = m.room()
	}
}

// resolve is the one way in for every list of values.
func (c *Core) resolve(s *supply, values *resmgr.Values, list []resmgr.NameValue) {
	for _, err := range c.catalog.Resolve(values, list) {
		c.warn("skipped a value of %s: %v", s.name, err)
	}
}

func (v SetValues) applyTo(c *Core) {
	if h := c.knownHost(v.Host); h != nil {
		c.resolve(&h.supply, &h.configured, v.Values)
		c.redescribe(h)
	} else if p := c.poolNamed(v.Pool); p != nil {
		c.setPoolValues(p, v.Values)
	} else {
		c.warn("skipped values of the unknown host or pool %q", v.Host+v.Pool)
	}
}

func (l Load) applyTo(c *Core) {
	if h := c.knownHost(l.Host); h != nil {
		c.setLoad(&h.supply, l)
		c.reassess(h)
		c.reporting = append(c.reporting, h)
	} else if p := c.poolNamed(l.Pool); p != nil {
		c.dropMeters(p)
		c.setLoad(&p.supply, l)
		c.loadVersion++
	} else {
		c.warn("skipped the load of the unknown host or pool %q", l.Host+l.Pool)
	}
}

func (c *Core) setLoad(s *supply, l Load) {
	clear(s.reported)
	clear(s.measured)
	c.resolve(s, &s.reported, l.Values)
	if len(l.Measured) > 0 {
		c.resolve(s, &s.measured, l.Measured)
	}
	for i, v := range s.reported {
		if v.IsSet() && !c.definitions[i].Dynamic {
			c.warn("skipped a reported value of %s: resource %q is not dynamic", s.name, c.definitions[i].Name)
			s.reported[i] = resmgr.Value{}
		}
	}
	s.measureRoom(&c.resources)
}

func (c *Core) loadOf(s *supply) Load {
	return Load{Values: c.catalog.Collect(s.reported), Measured: c.catalog.Collect(s.measured)}
}
