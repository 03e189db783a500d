//go:build linux

package supervisor

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/myxce/xce/internal/host/contain"
	"github.com/myxce/xce/internal/host/jobfile"
	"github.com/myxce/xce/resmgr"
)

// gpuFiles is the directory that has dev and proc, in which NVIDIA's driver shows the GPUs.
type gpuFiles string

// confine keeps a program to its job's CPUs, and from the GPUs that are not its job's. It logs once that it cannot.
func (l *launcher) confine(group contain.Group, c *Command) contain.Group {
	var fence contain.Fence
	for word := range strings.FieldsFuncSeq(c.Job.Named(jobfile.CPUResource).Devices, func(r rune) bool { return r == ',' }) {
		if id, err := strconv.Atoi(word); err == nil {
			fence.CPUs = append(fence.CPUs, id)
		}
	}
	if c.fencesGPUs {
		var err error
		if fence.Denied, err = l.gpuFiles.otherThan(c.gpus); err != nil {
			l.warnOnce(&l.unknownNodes, "a job can open GPUs that are not its own", err)
		}
	}
	group, weakness := l.groups.Confine(group, fence)
	if weakness != nil {
		l.warnOnce(&l.weakFence, "no cgroup keeps a job to its own CPUs or GPUs", weakness)
	}
	return group
}

func (l *launcher) warnOnce(once *sync.Once, message string, err error) {
	once.Do(func() { l.log.Warn(message, "error", err) })
}

// otherThan returns the device numbers of all the machine's GPUs but some. It fails if it cannot tell which those are.
func (root gpuFiles) otherThan(own []resmgr.GPU) (denied []uint64, err error) {
	nodes, _ := filepath.Glob(filepath.Join(string(root), "dev/nvidia[0-9]*")) // the pattern is valid
	for _, gpu := range own {
		i := slices.Index(nodes, filepath.Join(string(root), "dev/nvidia"+root.minorOf(gpu)))
		if i < 0 {
			return nil, fmt.Errorf("GPU %s has no device node", gpu.ID)
		}
		nodes = slices.Delete(nodes, i, i+1)
	}
	for _, node := range nodes {
		var stat unix.Stat_t
		if unix.Stat(node, &stat) == nil && stat.Mode&unix.S_IFMT == unix.S_IFCHR {
			denied = append(denied, stat.Rdev)
		}
	}
	return denied, nil
}

// minorOf returns the number in the name of a GPU's node. Where the driver does not say, it is taken to be the index.
func (root gpuFiles) minorOf(gpu resmgr.GPU) string {
	files, _ := filepath.Glob(filepath.Join(string(root), "proc/driver/nvidia/gpus/*/information"))
	for _, file := range files {
		text, _ := os.ReadFile(file) // one that cannot be read is about no GPU
		_, after, hasMinor := strings.Cut(string(text), "Device Minor:")
		if words := strings.Fields(after); hasMinor && len(words) > 0 && strings.Contains(string(text), gpu.UUID+"\n") {
			return words[0]
		}
	}
	return gpu.ID
}
