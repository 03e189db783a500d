//go:build linux

package contain

import (
	"crypto/rand"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// Host makes the groups of one process, which must reap all its children. Goroutines may share it.
type Host struct {
	// Mode is never Auto or Systemd. Notices say what the machine did not allow.
	Mode    Mode
	Notices []string
	Site    Site
	// Files is for the threads that fork. Set it after Open, whose own files must be in every table.
	Files FileTable

	layout layout
	// home leads back to the v1 cgroups of this process.
	home tasksFiles
	// roots are those of Site.Cgroups in which every group has a cgroup.
	roots            []string
	cpusets, devices sideTree

	mu     sync.Mutex
	serial int
	idle   []*cgroup
}

// Open prepares containment, and makes this process adopt the orphans of its jobs.
func Open(mode Mode) (*Host, error) {
	if err := unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0); err != nil {
		return nil, fmt.Errorf("cannot adopt orphans: %w", err)
	}
	h := &Host{Mode: ProcessGroups, Site: Site{Tag: strings.ToLower(rand.Text()[:12])}}
	if mode == ProcessGroups {
		return h, nil
	}
	if mode == Systemd {
		mode = Auto
		if err := enterScope("xce-supervisor-" + h.Site.Tag + ".scope"); err != nil {
			h.Notices = append(h.Notices, "the supervisor has no scope unit of its own: "+err.Error())
		}
	}
	cause := errors.New("no such cgroup hierarchy is mounted")
	for _, l := range findLayouts() {
		if mode != Auto && mode != l.mode {
			continue
		}
		cause = h.try(l)
		if cause == nil {
			return h, nil
		}
	}
	if mode != Auto {
		return nil, fmt.Errorf("cannot use %s: %w", mode, cause)
	}
	notice := fmt.Sprintf("no cgroup can be made (%v), so jobs are held by process group and their memory is sampled", cause)
	h.Notices = append(h.Notices, notice)
	return h, nil
}

// try makes this host's subtree under l, and checks that a process can be born in it.
func (h *Host) try(l layout) (err error) {
	h.layout = l
	defer func() {
		if err != nil {
			_ = Site{Cgroups: h.Site.Cgroups}.Sweep(time.Second) // the first error says more
			h.home.close()
			h.Site.Cgroups, h.roots, h.home = nil, nil, nil
		}
	}()
	if l.mode == CgroupV1 {
		if h.home, err = openTasksFiles(l.parents); err != nil {
			return err
		}
	}
	for _, parent := range l.parents {
		root := filepath.Join(parent, "xce-"+h.Site.Tag)
		h.Site.Cgroups, h.roots = append(h.Site.Cgroups, root), append(h.roots, root)
		if err := h.makeRoot(root); err != nil {
			return err
		}
	}
	if err := h.tryFork(); err != nil {
		return err
	}
	h.Mode, h.cpusets, h.devices = l.mode, h.findSideTree("cpuset"), h.findSideTree("devices")
	if !l.memory {
		h.Notices = append(h.Notices, "the cgroup has no memory controller, so the memory of jobs is sampled")
	}
	return nil
}

func (h *Host) tryFork() error {
	g, err := h.newCgroup("trial", 0)
	if err != nil {
		return err
	}
	defer g.remove()
	result := make(chan error)
	OnOwnThread(func() { result <- TryFork(g) })
	return <-result
}

// TryFork forks into g, and runs a program that does not exist. Call it under OnOwnThread.
func TryFork(g Group) error {
	const none = "/dev/null/none"
	_, err := g.Fork(none, []string{none}, syscall.ProcAttr{Sys: &syscall.SysProcAttr{}})
	if errors.Is(err, syscall.ENOTDIR) {
		return nil
	}
	if failed, ok := errors.AsType[*os.PathError](err); ok && failed.Path == none {
		err = failed.Err
	}
	return fmt.Errorf("cannot start a process: %w", err)
}

// makeRoot makes the directory of this host's groups in one hierarchy.
func (h *Host) makeRoot(root string) error {
	if err := os.Mkdir(root, 0o755); err != nil {
		return err
	}
	if h.layout.mode == CgroupV2 && h.layout.memory {
		return writeControl(root, "cgroup.subtree_control", "+memory")
	}
	return nil
}

// New returns an empty group. A memory limit of 0 is none; the caller also checks it against Memory.
func (h *Host) New(memoryLimit int64) (Group, error) {
	h.mu.Lock()
	if last := len(h.idle) - 1; last >= 0 && memoryLimit == 0 {
		defer h.mu.Unlock()
		g := h.idle[last]
		h.idle = h.idle[:last]
		return g, nil
	}
	h.serial++
	name := strconv.Itoa(h.serial)
	h.mu.Unlock()
	if h.Mode == ProcessGroups {
		return &processTree{tag: h.Site.Tag + "." + name}, nil
	}
	g, err := h.newCgroup(name, memoryLimit)
	if err != nil {
		return nil, fmt.Errorf("cannot make the job's cgroup: %w", err)
	}
	return g, nil
}

// Trim removes the cgroups that wait to be used again.
func (h *Host) Trim() {
	h.mu.Lock()
	idle := h.idle
	h.idle = nil
	h.mu.Unlock()
	for _, g := range idle {
		g.remove()
	}
}

// Close kills every descendant of this process and removes the host's cgroups.
func (h *Host) Close(patience time.Duration) error {
	strays := func() []int { return descendants(children(os.Getpid())) }
	return errors.Join(killAll(strays, time.Now().Add(patience)), Site{Cgroups: h.Site.Cgroups}.Sweep(patience))
}
