package resmgr

import "fmt"

// Threshold holds the load levels of one resource at which jobs stop starting and are suspended.
// Either level may be absent.
type Threshold struct {
	Resource string
	// Sched is the worst load at which a job may start or resume.
	Sched Value
	// Stop is the worst load at which jobs go on running.
	Stop Value
}

// Exceeds reports whether load is worse than level. An absent load or level is never exceeded.
func (d Definition) Exceeds(load, level Value) bool {
	switch {
	case !load.IsSet() || !level.IsSet():
		return false
	case d.Increasing:
		return load.Amount > level.Amount
	}
	return load.Amount < level.Amount
}

// CheckThreshold returns an error unless t is about a number in c, and a host that meets
// its Sched level is within its Stop level.
func (c *Catalog) CheckThreshold(t Threshold) error {
	i, known := c.Lookup(t.Resource)
	if !known {
		return fmt.Errorf("%w %q", ErrUnknown, t.Resource)
	}
	d := c.Definition(i)
	switch {
	case d.Kind != KindNumber:
		return fmt.Errorf("resource %q is a %s, and only a number can have a threshold", d.Name, d.Kind)
	case t.Sched.IsSet() && t.Sched.Kind != KindNumber || t.Stop.IsSet() && t.Stop.Kind != KindNumber:
		return fmt.Errorf("the thresholds of %q must be numbers", d.Name)
	case d.Exceeds(t.Sched, t.Stop):
		return fmt.Errorf("the sched level of %q, %s, is a worse load than its stop level, %s, so jobs would stop as they start",
			d.Name, t.Sched, t.Stop)
	}
	return nil
}
