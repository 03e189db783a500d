//go:build linux

package supervisor

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/myxce/xce/internal/host/jobfile"
	"github.com/myxce/xce/internal/proto/agentproto"
	"github.com/myxce/xce/resmgr"
	"github.com/myxce/xce/sched"
)

// devices knows who has the host's GPUs. The scheduler names those of a job, but a job that it has given up may still
// be on them. Under a controller that names none, they are picked here. The tasks of an attempt share its GPUs.
type devices struct {
	// inherited are those that the worker itself was given, if it was given any.
	inherited []resmgr.GPU

	mu     sync.Mutex
	grants map[*job]*grant
}

// grant is a part of each of some GPUs. The part is less than one only for a request of less than one.
type grant struct {
	gpus []resmgr.GPU
	// picked has their places in the job's pool, unless the scheduler has named them.
	picked []int
	part   resmgr.Amount
	shared bool
	// lent is true while the job is suspended, when the scheduler may have given its GPUs to another.
	lent bool
}

func newDevices() *devices {
	d := &devices{grants: map[*job]*grant{}}
	for name := range strings.FieldsFuncSeq(os.Getenv("CUDA_VISIBLE_DEVICES"), func(r rune) bool { return r == ',' || r == ' ' }) {
		d.inherited = append(d.inherited, resmgr.GPU{ID: name})
	}
	return d
}

// takeDevices waits while the job's GPUs are held by another.
func (j *job) takeDevices() bool {
	amount := j.reserved(jobfile.GPUResource)
	j.Setting.ManagesDevices = j.HasGPUs() || j.entry.DeviceCount > 0 && !j.picksOwnGPUs()
	if amount <= 0 {
		return true
	}
	pool := j.gpuPool()
	if j.Named(jobfile.GPUResource).Devices == "" && len(pool) < wholeDevices(amount) {
		j.refuse("", fmt.Errorf("the job has %s GPUs on host %s, which has only %d", amount, j.Host, len(pool)))
		return false
	}
	return j.until(func() bool {
		g := j.s.devices.take(j, pool)
		if g != nil {
			j.Devices, j.Setting.Devices, j.gpus = g.picked, g.visible(), g.gpus
		}
		return g != nil
	})
}

// picksOwnGPUs reports whether the job reserves GPUs that the worker has found under a resource that the site has
// defined, and so is the site's to manage.
func (j *job) picksOwnGPUs() bool {
	return j.entry.FoundGPUs() && slices.ContainsFunc(j.Allocation.Charges, func(c sched.Charge) bool {
		return c.Host == j.Host && strings.HasPrefix(c.Resource, "ngpus")
	})
}

// gpuPool lists the GPUs that the host had when the job arrived. Where their number is not known, it is the limit.
func (j *job) gpuPool() []resmgr.GPU {
	pool, total := j.entry.GPUs, cmp.Or(j.entry.DeviceCount, resmgr.MaxDevices)
	if len(pool) == 0 {
		pool = j.s.devices.inherited
	}
	if len(pool) > 0 {
		return pool[:min(len(pool), total)]
	}
	for i := range max(total, wholeDevices(j.reserved(jobfile.GPUResource))) {
		pool = append(pool, resmgr.GPU{ID: strconv.Itoa(i)})
	}
	return pool
}

func deviceCount(config agentproto.Config) (total int) {
	for _, v := range config.Values {
		if v.Name == jobfile.GPUResource && v.Value.Kind == resmgr.KindNumber {
			total = wholeDevices(v.Value.Amount)
		}
	}
	return total
}

func wholeDevices(amount resmgr.Amount) int {
	return int(min((amount+resmgr.One-1)/resmgr.One, resmgr.MaxDevices))
}

// grantOf returns the GPUs that the scheduler has named for a job, or else those at some places in its pool.
func grantOf(j *job, pool []resmgr.GPU, picked []int) *grant {
	named := j.Named(jobfile.GPUResource)
	g := &grant{picked: picked, part: min(j.reserved(jobfile.GPUResource), resmgr.One), shared: named.Shared, lent: j.Suspended}
	for id := range strings.FieldsFuncSeq(named.Devices, func(r rune) bool { return r == ',' }) {
		gpu := resmgr.GPU{ID: id}
		if i := slices.IndexFunc(j.entry.GPUs, func(own resmgr.GPU) bool { return own.ID == id }); i >= 0 {
			gpu = j.entry.GPUs[i]
		}
		g.gpus = append(g.gpus, gpu)
	}
	for _, i := range picked {
		if i < len(pool) {
			g.gpus = append(g.gpus, pool[i])
		}
	}
	return g
}

// take returns nil if the job must wait.
func (d *devices) take(j *job, pool []resmgr.GPU) *grant {
	d.mu.Lock()
	defer d.mu.Unlock()
	for other, g := range d.grants {
		if other.Attempt == j.Attempt {
			d.grants[j] = g
			return g
		}
	}
	g := grantOf(j, pool, nil)
	if len(g.gpus) == 0 {
		g = grantOf(j, pool, d.pick(g, pool, wholeDevices(j.reserved(jobfile.GPUResource))))
	}
	if len(g.gpus) == 0 || slices.ContainsFunc(g.gpus, func(gpu resmgr.GPU) bool { return !d.hasRoom(g, gpu, true) }) {
		return nil
	}
	d.grants[j] = g
	return g
}

// pick returns nil if too few are free. It borrows from suspended jobs only if it must.
func (d *devices) pick(g *grant, pool []resmgr.GPU, count int) (picked []int) {
	for _, borrow := range []bool{false, true} {
		for i := 0; i < len(pool) && len(picked) < count; i++ {
			if !slices.Contains(picked, i) && d.hasRoom(g, pool[i], borrow) {
				picked = append(picked, i)
			}
		}
	}
	if len(picked) < count {
		return nil
	}
	slices.Sort(picked)
	return picked
}

// hasRoom reports whether a GPU can take one more grant. With borrow it leaves out those of suspended jobs.
func (d *devices) hasRoom(next *grant, gpu resmgr.GPU, borrow bool) bool {
	used, counted := next.part, map[*grant]bool{}
	for _, g := range d.grants {
		switch {
		case counted[g] || borrow && g.lent || !slices.ContainsFunc(g.gpus, func(held resmgr.GPU) bool { return held.ID == gpu.ID }):
		case g.shared != next.shared:
			return false
		case !g.shared:
			used += g.part
		}
		counted[g] = true
	}
	return used <= resmgr.One
}

// restore gives an adopted job the GPUs that it had.
func (d *devices) restore(j *job) {
	if j.Setting.Devices == "" {
		return
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.grants[j] = grantOf(j, j.gpuPool(), j.Devices)
}

// visible returns the value of CUDA_VISIBLE_DEVICES. CUDA may count GPUs in another order than nvidia-smi, and
// counts only those that it can open, so a UUID is better than an index.
func (g *grant) visible() string {
	var names []string
	for _, gpu := range g.gpus {
		names = append(names, cmp.Or(gpu.UUID, gpu.ID))
	}
	return strings.Join(names, ",")
}

func (d *devices) lend(j *job, lent bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if g := d.grants[j]; g != nil {
		g.lent = lent
	}
}

func (d *devices) release(j *job) {
	d.mu.Lock()
	defer d.mu.Unlock()
	delete(d.grants, j)
}
