//go:build linux

package contain

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// Fence is what a group's processes are kept to. The zero Fence keeps them to nothing.
type Fence struct {
	// CPUs are the only ones to run on, unless there are none.
	CPUs []int
	// Denied are the numbers of character devices that cannot be opened.
	Denied []uint64
}

// sideTree is a v1 hierarchy in which only fenced groups have a cgroup.
type sideTree struct {
	// home holds this process, and is empty if it can make no cgroup there. root is made when it is first needed.
	home, root string
}

// fenced is a Group whose processes are born within a Fence.
type fenced struct {
	Group
	cpus []int
	// sides are the cgroups of v1 that the forking thread steps into, and homes those that it returns to.
	sides, homes []string
}

func (h *Host) findSideTree(controller string) sideTree {
	home := ownCgroup(readFile("/proc/self/mountinfo"), readFile("/proc/self/cgroup"), controller)
	if home == "" || unix.Access(home, unix.W_OK) != nil {
		return sideTree{}
	}
	tree := sideTree{home, filepath.Join(home, "xce-"+h.Site.Tag+"-"+controller)}
	h.Site.Cgroups = append(h.Site.Cgroups, tree.root)
	return tree
}

// Confine puts a fence round a group that has no processes yet. The result always binds them to the CPUs, and
// weakness says which part of the fence no cgroup backs, so that a job can get past it.
func (h *Host) Confine(g Group, fence Fence) (confined Group, weakness error) {
	if len(fence.CPUs)+len(fence.Denied) == 0 {
		return g, nil
	}
	f := &fenced{Group: g, cpus: fence.CPUs}
	own, ok := g.(*cgroup)
	if !ok {
		return f, errors.New("jobs have no cgroups")
	}
	own.limited = true
	var cpuErr, deviceErr error
	if len(fence.CPUs) > 0 {
		cpuErr = h.keepToCPUs(f, own)
	}
	if len(fence.Denied) > 0 {
		deviceErr = h.denyDevices(f, own, fence.Denied)
	}
	return f, errors.Join(cpuErr, deviceErr)
}

func (h *Host) keepToCPUs(f *fenced, g *cgroup) error {
	words := make([]string, len(f.cpus))
	for i, id := range f.cpus {
		words[i] = strconv.Itoa(id)
	}
	list := strings.Join(words, ",")
	switch tree := h.cpusets; {
	case tree.home != "":
		memory := readFile(tree.home + "/cpuset.mems")
		fill := func(dir, cpus string) error {
			return errors.Join(writeControl(dir, "cpuset.mems", memory), writeControl(dir, "cpuset.cpus", cpus))
		}
		return f.addSide(tree, g, func(dir string) error {
			return errors.Join(fill(tree.root, readFile(tree.home+"/cpuset.cpus")), fill(dir, list))
		})
	case !g.v2():
		return errors.New("there is no cpuset controller")
	}
	root := filepath.Dir(g.dirs[0])
	if delegated := filepath.Dir(root); unix.Access(filepath.Join(delegated, daemonLeaf), unix.F_OK) == nil {
		_ = writeControl(delegated, "cgroup.subtree_control", "+cpuset") // the next write tells
	}
	if err := writeControl(root, "cgroup.subtree_control", "+cpuset"); err != nil {
		return fmt.Errorf("cannot use the cpuset controller: %w", err)
	}
	return writeControl(g.dirs[0], "cpuset.cpus", list)
}

func (h *Host) denyDevices(f *fenced, g *cgroup, denied []uint64) error {
	switch {
	case g.v2():
		return attachDeviceFilter(g.dirs[0], denied)
	case h.devices.home == "":
		return errors.New("there is no devices controller")
	}
	return f.addSide(h.devices, g, func(dir string) (err error) {
		for _, device := range denied {
			rule := fmt.Sprintf("c %d:%d rwm", unix.Major(device), unix.Minor(device))
			err = errors.Join(err, writeControl(dir, "devices.deny", rule))
		}
		return err
	})
}

// addSide makes the group's cgroup in a side tree.
func (f *fenced) addSide(tree sideTree, g *cgroup, configure func(dir string) error) error {
	dir := filepath.Join(tree.root, filepath.Base(g.dirs[0]))
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	if err := configure(dir); err != nil {
		return errors.Join(err, syscall.Rmdir(dir))
	}
	f.sides, f.homes = append(f.sides, dir), append(f.homes, tree.home)
	return nil
}

// Fork lets the child inherit the fence from the calling thread, which then leaves it.
func (f *fenced) Fork(path string, argv []string, attr syscall.ProcAttr) (pid int, err error) {
	const callingThread = "0"
	var before, wanted unix.CPUSet
	if len(f.cpus) > 0 && unix.SchedGetaffinity(0, &before) == nil {
		defer unix.SchedSetaffinity(0, &before) //nolint:errcheck // it has just run there
	}
	for i, dir := range f.sides {
		defer writeControl(f.homes[i], "tasks", callingThread) //nolint:errcheck // it has just been there
		if err := writeControl(dir, "tasks", callingThread); err != nil {
			return 0, err
		}
	}
	for _, id := range f.cpus {
		wanted.Set(id)
	}
	if len(f.cpus) > 0 {
		if err := unix.SchedSetaffinity(0, &wanted); err != nil {
			return 0, fmt.Errorf("cannot bind to the CPUs %v: %w", f.cpus, err)
		}
	}
	return f.Group.Fork(path, argv, attr)
}

func (f *fenced) Release() {
	for _, dir := range f.sides {
		_ = removeTree(dir, time.Now().Add(time.Second)) // Host.Close tries again, and reports
	}
	f.Group.Release()
}
