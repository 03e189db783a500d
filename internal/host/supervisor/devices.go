//go:build linux

package supervisor

import (
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/myxce/xce/internal/proto/agentproto"
	"github.com/myxce/xce/resmgr"
)

const (
	deviceResource = "gpu"
	maxDevices     = 4096
)

// devices hands out the host's GPUs. The tasks of an attempt share its devices.
type devices struct {
	// names are those that the worker itself was given, if it was given any.
	names []string

	mu     sync.Mutex
	grants map[*job]*grant
}

// grant is a share of each of some devices. The share is less than one only for a request of less than one.
type grant struct {
	indices []int
	share   resmgr.Amount
	// lent is true while the job is suspended, when the scheduler may have given its devices to another.
	lent bool
}

func newDevices() *devices {
	names := strings.FieldsFunc(os.Getenv("CUDA_VISIBLE_DEVICES"), func(r rune) bool { return r == ',' || r == ' ' })
	return &devices{names: names, grants: map[*job]*grant{}}
}

// takeDevices waits while the devices are held by a job that the controller has already given up.
func (j *job) takeDevices() bool {
	amount, total := j.reserved(deviceResource), j.entry.DeviceCount
	j.Setting.ManagesDevices = total > 0 || amount > 0
	return amount <= 0 || j.until(func() bool {
		g := j.s.devices.take(j, amount, total)
		if g != nil {
			j.Devices, j.Setting.Devices = g.indices, j.s.devices.list(g)
		}
		return g != nil
	})
}

func deviceCount(config agentproto.Config) (total int) {
	for _, v := range config.Values {
		if v.Name == deviceResource && v.Value.Kind == resmgr.KindNumber {
			total = wholeDevices(v.Value.Amount)
		}
	}
	return total
}

func wholeDevices(amount resmgr.Amount) int {
	return int(min((amount+resmgr.One-1)/resmgr.One, maxDevices))
}

// take returns nil if too few are free. A total of 0 means that it is not known.
func (d *devices) take(j *job, amount resmgr.Amount, total int) *grant {
	d.mu.Lock()
	defer d.mu.Unlock()
	for other, g := range d.grants {
		if other.Attempt == j.Attempt {
			d.grants[j] = g
			return g
		}
	}
	count := wholeDevices(amount)
	if total == 0 {
		total = maxDevices
	}
	g := &grant{share: min(amount, resmgr.One)}
	for _, borrow := range []bool{false, true} {
		used := d.use(borrow)
		for i := 0; i < max(total, count) && len(g.indices) < count; i++ {
			if used[i]+g.share <= resmgr.One && !slices.Contains(g.indices, i) {
				g.indices = append(g.indices, i)
			}
		}
	}
	if len(g.indices) < count {
		return nil
	}
	slices.Sort(g.indices)
	d.grants[j] = g
	return g
}

// restore gives an adopted job the devices that it had.
func (d *devices) restore(j *job) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if len(j.Devices) > 0 {
		d.grants[j] = &grant{indices: j.Devices, share: min(j.reserved(deviceResource), resmgr.One), lent: j.Suspended}
	}
}

// use sums the shares of each device. With borrow it leaves out those of suspended jobs.
func (d *devices) use(borrow bool) map[int]resmgr.Amount {
	used, counted := map[int]resmgr.Amount{}, map[*grant]bool{}
	for _, g := range d.grants {
		if counted[g] || borrow && g.lent {
			continue
		}
		counted[g] = true
		for _, i := range g.indices {
			used[i] += g.share
		}
	}
	return used
}

// list returns the value of CUDA_VISIBLE_DEVICES.
func (d *devices) list(g *grant) string {
	var names []string
	for _, i := range g.indices {
		if i < len(d.names) {
			names = append(names, d.names[i])
		} else {
			names = append(names, strconv.Itoa(i))
		}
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
