package sched

// Core is the scheduler's state.
type Core struct{}

func (Config) applyTo(*Core)     {}
func (QueueState) applyTo(*Core) {}
func (Host) applyTo(*Core)       {}
func (RemoveHost) applyTo(*Core) {}
func (SetValues) applyTo(*Core)  {}
func (Load) applyTo(*Core)       {}
func (Job) applyTo(*Core)        {}
func (Modify) applyTo(*Core)     {}
func (Finish) applyTo(*Core)     {}
func (Requeue) applyTo(*Core)    {}
func (Hold) applyTo(*Core)       {}
func (Running) applyTo(*Core)    {}
func (Ended) applyTo(*Core)      {}
func (Usage) applyTo(*Core)      {}
func (Sweep) applyTo(*Core)      {}
