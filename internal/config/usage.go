package config

import (
	"maps"
	"slices"

	"github.com/myxce/xce/sched"
)

// RangeEntry is a value of a queue's rusage_limits.
type RangeEntry struct {
	Min string `yaml:"min,omitempty"`
	Max string `yaml:"max,omitempty"`
}

func (b *builder) usageRanges(p place, entries map[string]RangeEntry) (ranges []sched.UsageRange) {
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		at, entry := p.key(name), entries[name]
		d, known := b.lookup(at, name)
		if !known {
			continue
		}
		if entry == (RangeEntry{}) && !b.hasUnread(at) {
			b.errorf(at, "a range needs min, max or both")
		}
		ranges = append(ranges, sched.UsageRange{
			Resource: d.Name, Min: b.value(at.key("min"), d, entry.Min), Max: b.value(at.key("max"), d, entry.Max),
		})
	}
	return ranges
}
