//go:build linux

package contain

import (
	"path/filepath"
	"slices"
	"strings"
)

// daemonLeaf is the cgroup that holds the supervisor under a service manager, beside the subtree of the jobs.
// Under v2, a cgroup that holds processes cannot give the memory controller to its children.
const daemonLeaf = "xce-daemon"

// layout is a place where this process might make cgroups.
type layout struct {
	mode Mode
	// parents has one directory under v2. Under v1 it has those of memory and cpuacct, which hold this process.
	parents []string
	memory  bool
}

// findLayouts lists the choices, best first.
func findLayouts() []layout {
	mounts, membership := readFile("/proc/self/mountinfo"), readFile("/proc/self/cgroup")
	var layouts []layout
	unified := ownCgroup(mounts, membership, "")
	if filepath.Base(unified) == daemonLeaf {
		unified = filepath.Dir(unified)
		_ = writeControl(unified, "cgroup.subtree_control", "+memory") // the outcome is read below
	}
	if unified != "" && slices.Contains(strings.Fields(readFile(unified+"/cgroup.subtree_control")), "memory") {
		layouts = append(layouts, layout{CgroupV2, []string{unified}, true})
	}
	memory, cpu := ownCgroup(mounts, membership, "memory"), ownCgroup(mounts, membership, "cpuacct")
	if memory != "" && cpu != "" {
		layouts = append(layouts, layout{CgroupV1, slices.Compact([]string{memory, cpu}), true})
	}
	if unified != "" {
		layouts = append(layouts, layout{CgroupV2, []string{unified}, false})
	}
	return layouts
}

// ownCgroup returns the directory of this process's cgroup for a v1 controller, or for v2 if that is empty.
// It reads the texts of /proc/self/mountinfo and /proc/self/cgroup.
func ownCgroup(mounts, membership, controller string) string {
	var path string
	for line := range strings.Lines(membership) {
		fields := strings.SplitN(strings.TrimSpace(line), ":", 3)
		if len(fields) == 3 && slices.Contains(strings.Split(fields[1], ","), controller) {
			path = fields[2]
		}
	}
	for line := range strings.Lines(mounts) {
		before, after, _ := strings.Cut(line, " - ")
		mount, source := strings.Fields(before), strings.Fields(after)
		if len(mount) < 5 || len(source) < 3 {
			continue
		}
		wanted := source[0] == "cgroup2" && controller == "" ||
			source[0] == "cgroup" && slices.Contains(strings.Split(source[2], ","), controller)
		if below, err := filepath.Rel(mount[3], path); wanted && err == nil && filepath.IsLocal(below) {
			return filepath.Join(mount[4], below)
		}
	}
	return ""
}
