package sched

// WithoutShortcuts makes a core the plain twin of others: it takes no fast path that is more than a cache.
func WithoutShortcuts() Option { return func(c *Core) { c.plain = true } }
