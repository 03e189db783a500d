package resmgr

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
