//go:build linux

package contain

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"
)

// A cgroup is used again if its peak stayed below reusablePeak, as cached files stay charged to it.
// That spares short jobs the cost of making and removing one.
const reusablePeak = 4 << 20

// cgroup is a Group in one v2 directory, or in one directory for each v1 hierarchy.
type cgroup struct {
	host       *Host
	tag        string
	dirs       []string
	tasksFiles tasksFiles
	cpu, peak  counter
	// limit is the memory limit that the kernel holds, or 0.
	limit int64
	oom   oomRecord
	// sampler is for a cgroup without the memory controller.
	sampler sampler
	// used says that a job has run here, and limited that one had a memory limit or a fence.
	used, limited bool
	// suspect says that a fork has failed, perhaps because the cgroup is gone.
	suspect bool
	// spent is the CPU time of earlier jobs, and last is the latest reading.
	spent time.Duration
	last  Usage
}

func (h *Host) newCgroup(name string, memoryLimit int64) (*cgroup, error) {
	g := &cgroup{host: h, tag: h.Site.Tag + "." + name}
	err := g.make(name)
	if err == nil {
		err = g.LimitMemory(memoryLimit)
	}
	if err != nil {
		g.remove()
		return nil, err
	}
	return g, nil
}

func (g *cgroup) make(name string) (err error) {
	for _, root := range g.host.roots {
		dir := root + "/job-" + name
		err := os.Mkdir(dir, 0o755)
		if errors.Is(err, syscall.ENOENT) { // someone has tidied the empty root away
			_ = g.host.makeRoot(root) // another job may have come first
			err = os.Mkdir(dir, 0o755)
		}
		if err != nil {
			return err
		}
		g.dirs = append(g.dirs, dir)
	}
	if g.v2() {
		g.cpu.path, g.peak.path = g.dirs[0]+"/cpu.stat", g.dirs[0]+"/memory.peak"
		return nil
	}
	g.cpu.path, g.peak.path = g.dirs[len(g.dirs)-1]+"/cpuacct.usage", g.dirs[0]+"/memory.max_usage_in_bytes"
	g.tasksFiles, err = openTasksFiles(g.dirs)
	return err
}

func (g *cgroup) v2() bool { return g.host.layout.mode == CgroupV2 }

func (g *cgroup) Fork(path string, argv []string, attr syscall.ProcAttr) (pid int, err error) {
	g.used = true
	defer func() { g.suspect = err != nil }()
	if g.v2() {
		fd, err := syscall.Open(g.dirs[0], syscall.O_DIRECTORY|syscall.O_CLOEXEC, 0)
		if err != nil {
			return 0, &os.PathError{Op: "open", Path: g.dirs[0], Err: err}
		}
		defer syscall.Close(fd)
		attr.Sys.UseCgroupFD, attr.Sys.CgroupFD = true, fd
		return forkTagged(g.tag, path, argv, attr)
	}
	// A thread that fails to leave is skipped by members, and leaves after its next fork.
	defer g.host.home.enter(FileTable{}) //nolint:errcheck // see above
	if err := g.tasksFiles.enter(g.host.Files); err != nil {
		return 0, err
	}
	return forkTagged(g.tag, path, argv, attr)
}

func (g *cgroup) Processes() []int { return members(g.dirs[0]) }

// members lists the processes in a cgroup and below it, as when a job runs a cluster of its own.
func members(dir string) []int {
	pids := slices.DeleteFunc(numbers(readFile(dir+"/cgroup.procs")), func(pid int) bool { return pid == self || pid == 0 })
	for _, child := range subgroups(dir) {
		pids = append(pids, members(child)...)
	}
	return pids
}

func subgroups(dir string) []string {
	// A directory with no subdirectory has two links, which is quicker to learn than to list it.
	var stat syscall.Stat_t
	if syscall.Stat(dir, &stat) != nil || stat.Nlink == 2 {
		return nil
	}
	entries, _ := os.ReadDir(dir) // one that has gone has none
	var dirs []string
	for _, entry := range entries {
		if entry.IsDir() {
			dirs = append(dirs, filepath.Join(dir, entry.Name()))
		}
	}
	return dirs
}

func (g *cgroup) Usage() Usage {
	if g.v2() {
		g.last.CPUTime = time.Duration(keyed(g.cpu.read(), "usage_usec"))*time.Microsecond - g.spent
	} else {
		g.last.CPUTime = time.Duration(number(g.cpu.read())) - g.spent
	}
	if g.host.layout.memory {
		g.last.Peak = number(g.peak.read())
		if g.limit > 0 {
			g.noteOOMKills()
		}
		g.last.OutOfMemory = g.oom.forLimit
	}
	return g.last
}

func (g *cgroup) Memory() int64 {
	if !g.host.layout.memory {
		return g.sampler.memory(g.Processes())
	}
	stat := readFile(g.dirs[0] + "/memory.stat")
	if g.v2() {
		return keyed(stat, "anon") + keyed(stat, "shmem")
	}
	return keyed(stat, "total_rss") + keyed(stat, "total_shmem")
}

// Release takes the latest Usage to be the final one.
func (g *cgroup) Release() {
	// Under v2 the peak cannot be reset.
	reusable := !g.limited && !g.suspect && g.oom.kills == 0 && g.last.Peak < reusablePeak &&
		(!g.host.layout.memory || !g.v2() && writeControl(g.dirs[0], "memory.max_usage_in_bytes", "0") == nil)
	if !reusable {
		g.remove()
		return
	}
	g.spent += g.last.CPUTime
	g.last, g.sampler = Usage{}, sampler{}
	g.host.mu.Lock()
	defer g.host.mu.Unlock()
	g.host.idle = append(g.host.idle, g)
}

func (g *cgroup) remove() {
	g.tasksFiles.close()
	g.cpu.close()
	g.peak.close()
	for _, dir := range g.dirs {
		_ = removeTree(dir, time.Now().Add(time.Second)) // Host.Close tries again, and reports
	}
}

func removeTree(dir string, deadline time.Time) error {
	for {
		err := syscall.Rmdir(dir)
		if err == nil || errors.Is(err, syscall.ENOENT) {
			return nil
		}
		if !errors.Is(err, syscall.EBUSY) || time.Now().After(deadline) {
			return &os.PathError{Op: "remove", Path: dir, Err: err}
		}
		if err := killAll(func() []int { return members(dir) }, deadline); err != nil {
			return err
		}
		for _, child := range subgroups(dir) {
			if err := removeTree(child, deadline); err != nil {
				return err
			}
		}
		time.Sleep(time.Millisecond)
	}
}
