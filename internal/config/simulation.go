package config

import (
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/myxce/xce/sched"
)

// CutRequestsEntry is the value of cut_requests. Each list names the users whose jobs ask for just what they use.
type CutRequestsEntry struct {
	RunLimit []string `yaml:"run_limit,omitempty"`
	Memory   []string `yaml:"memory,omitempty"`
	Slots    []string `yaml:"slots,omitempty"`
}

// simulatedJobs reads the keys of simulation that are about jobs.
func (b *builder) simulatedJobs(at place) {
	entry := b.doc.Simulation
	b.Simulation.CutRequests, b.Simulation.JobGroupLimits = entry.CutRequests, entry.JobGroupLimits
	for _, group := range slices.Sorted(maps.Keys(entry.JobGroupLimits)) {
		p := at.key("job_group_limits").key(group)
		if !strings.HasPrefix(group, "/") {
			b.errorf(p, "a job group is a path that starts with /, and %.60q is not", group)
		}
		b.between(p, entry.JobGroupLimits[group], 0, math.MaxInt32)
	}
}

// ParseOver is LoadOver for a file that has been read.
func ParseOver(file string, source []byte, base sched.Config) (*Config, error) {
	return parse(file, source, &base)
}

// Document returns a new copy of the file as it is written, without defaults.
func (c *Config) Document() Document {
	var doc Document
	r := &report{file: c.File, lines: map[place]int{}}
	if root := parseYAML(r, c.Source); root != nil {
		decode(r, root, &doc)
	}
	return doc
}

// Keys lists the top-level keys that the file gives.
func (c *Config) Keys() []string { return slices.Clone(c.given) }
