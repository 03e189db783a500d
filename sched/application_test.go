package sched_test

import (
	"strings"

	"github.com/myxce/xce/sched"
)

func parseApplication(name string, f fields) sched.Application {
	return sched.Application{
		Name: name, Default: f.has("default"), Requirement: f["R"],
		DefaultRunLimit: f.duration("W"), MaxRunLimit: f.duration("max-W"), MaxJobSlots: f.int("max-n"),
	}
}

// usageRanges reads "mem:10/100".
func (f fields) usageRanges() (ranges []sched.UsageRange) {
	for _, item := range f.list("rusage") {
		name, bounds, _ := strings.Cut(item, ":")
		least, most, _ := strings.Cut(bounds, "/")
		ranges = append(ranges, sched.UsageRange{Resource: name, Min: parseValue(least), Max: parseValue(most)})
	}
	return ranges
}

// applications sometimes leaves out a profile that jobs name.
func (w *world) applications() []sched.Application {
	apps := []sched.Application{{Name: "sim", Requirement: pick(w, "rusage[vcs=1]", "select[big] rusage[mem=20]", "span[hosts=1]")}}
	if !w.oneIn(4) {
		apps = append(apps, sched.Application{Name: "lint"})
	}
	return apps
}
