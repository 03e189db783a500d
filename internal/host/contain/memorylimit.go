//go:build linux

package contain

import (
	"errors"
	"io/fs"
	"slices"
	"strconv"
)

// leastKernelLimit leaves room for fork and exec. A lower limit is enforced by sampling.
const leastKernelLimit = 8 << 20

// LimitMemory also keeps the job from swapping its way past the limit, where the kernel accounts for swap.
func (g *cgroup) LimitMemory(bytes int64) error {
	if bytes > 0 {
		bytes = max(bytes, leastKernelLimit)
	}
	if !g.host.layout.memory || bytes == g.limit {
		return nil
	}
	if g.used {
		g.closeOOMRecord()
	}
	g.limited = true
	for _, c := range g.memoryControls(bytes) {
		if err := writeControl(g.dirs[0], c.file, c.value); err != nil && (!c.swap || !errors.Is(err, fs.ErrNotExist)) {
			return err
		}
	}
	g.limit = bytes
	return nil
}

type memoryControl struct {
	file, value string
	swap        bool
}

// memoryControls lists the writes that set a limit, in an order that the kernel takes.
func (g *cgroup) memoryControls(bytes int64) []memoryControl {
	value := strconv.FormatInt(bytes, 10)
	switch {
	case g.v2() && bytes == 0:
		return []memoryControl{{"memory.max", "max", false}, {"memory.swap.max", "max", true}}
	case g.v2():
		return []memoryControl{{"memory.max", value, false}, {"memory.swap.max", "0", true}}
	case bytes == 0:
		value = "-1"
	}
	controls := []memoryControl{{"memory.limit_in_bytes", value, false}, {"memory.memsw.limit_in_bytes", value, true}}
	// Under v1 the limit with swap is never the lower.
	if g.limit > 0 && (bytes == 0 || bytes > g.limit) {
		slices.Reverse(controls)
	}
	return controls
}
