package config

import (
	"cmp"
	"time"
)

func (b *builder) healthCheck(p place, entry HealthCheckEntry) HealthCheck {
	if entry.Command == "" {
		if entry != (HealthCheckEntry{}) {
			b.errorf(p, "it needs a command")
		}
		return HealthCheck{}
	}
	return HealthCheck{
		Command:  entry.Command,
		Interval: b.atLeast(p.key("interval"), cmp.Or(entry.Interval, Duration(time.Minute)), 10*time.Millisecond),
		Timeout:  b.atLeast(p.key("timeout"), cmp.Or(entry.Timeout, Duration(30*time.Second)), 10*time.Millisecond),
	}
}
