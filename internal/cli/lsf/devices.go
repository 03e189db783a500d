package lsf

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/myxce/xce/internal/proto/view"
	"github.com/myxce/xce/resmgr"
	"github.com/myxce/xce/resmgr/resreq"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

// gpuResource is the consumable resource whose units are devices.
const gpuResource = "gpu"

func gpusOf(h wire.Host) []sched.DeviceUse {
	return slices.DeleteFunc(slices.Clone(h.Devices), func(d sched.DeviceUse) bool { return d.Resource != gpuResource })
}

// showGPUs is bhosts -gpu. As in LSF, only a host's first row has its name. The memory in use is not measured.
func showGPUs(c *call) error {
	hosts, err := c.namedHosts(c.args)
	if len(hosts) == 0 && err != nil {
		return err
	}
	headings := []string{"HOST_NAME", "GPU_ID MODEL MUSED MRSV NJOBS RUN SUSP RSV"}
	if c.options.has("l") {
		headings = append(headings, "", "MTOTAL", "UUID JOBIDS")
	}
	table, rows := newTable(headings...), 0
	for _, h := range hosts {
		name := h.Name
		for _, g := range gpusOf(h) {
			row := withNumbers([]string{name, g.ID, orDash(modelWord(g.Model)), "-", gpuMemory(g.ReservedMemory)},
				len(g.Running)+len(g.Suspended), len(g.Running), len(g.Suspended), 0)
			if c.options.has("l") {
				row = append(row, gpuDetails(g)...)
			}
			table.Row(row...)
			name, rows = " ", rows+1
		}
	}
	if rows == 0 {
		c.complainf("no GPUs are known on these hosts")
		return err
	}
	c.printTable(table)
	return err
}

func gpuDetails(g sched.DeviceUse) []string {
	total := "-"
	if g.Memory > 0 {
		total = gpuMemory(g.Memory)
	}
	jobs := view.All(slices.Concat(g.Running, g.Suspended), sched.JobRef.String)
	return []string{total, orDash(g.UUID), orDash(strings.Join(jobs, ","))}
}

// modelWord writes a model as LSF does, and as gmodel takes it.
func modelWord(model string) string { return strings.NewReplacer(" ", "", "-", "_").Replace(model) }

func gpuMemory(mb resmgr.Amount) string {
	if mb < 1024*resmgr.One {
		return fmt.Sprintf("%.0fM", mb.Float())
	}
	return strings.TrimSuffix(fmt.Sprintf("%.1f", mb.Float()/1024), ".0") + "G"
}

// gpuCountField counts some of a host's GPUs. For a host that does not list them, it shows what its account says.
func gpuCountField(names string, counts func(sched.DeviceUse) bool, inAccount func(sched.ResourceUse) resmgr.Value) field[wire.Host] {
	unlisted := accountField(names, gpuResource, "%.0f", inAccount)
	return textField(names, 15, func(h wire.Host) string {
		gpus := gpusOf(h)
		if len(gpus) == 0 {
			return unlisted.value(h)
		}
		return strconv.Itoa(len(slices.DeleteFunc(gpus, func(g sched.DeviceUse) bool { return !counts(g) })))
	})
}

func isTaken(g sched.DeviceUse) bool     { return len(g.Running)+len(g.Suspended) > 0 }
func isIdle(g sched.DeviceUse) bool      { return !isTaken(g) }
func isShared(g sched.DeviceUse) bool    { return g.Shared }
func isExclusive(g sched.DeviceUse) bool { return isTaken(g) && !g.Shared }
func isShareable(g sched.DeviceUse) bool { return !isExclusive(g) }

// gpuRequest returns the GPUs that a job asks for, which are 0 if it asks for none, and its settings.
func (j *jobRow) gpuRequest() (count resmgr.Amount, settings resreq.GPUSettings) {
	requirement, err := resreq.Parse(j.requirement())
	if err != nil {
		return 0, settings
	}
	// With this catalogue, all of LSF's names for GPUs count as such.
	catalog, _ := resmgr.NewCatalog(resmgr.Definition{Name: gpuResource, Kind: resmgr.KindNumber, Consumable: true})
	for _, part := range requirement.WithGPUNames(catalog).Parts() {
		for _, usage := range slices.Concat(part.Usage...) {
			if usage.Resource == gpuResource {
				return usage.Amount, part.GPU
			}
		}
	}
	return 0, settings
}

// gpuField is empty for a job that asks for no GPU.
func gpuField(names string, width int, text func(resmgr.Amount, resreq.GPUSettings) string) field[*jobRow] {
	return textField(names, width, func(j *jobRow) string {
		count, settings := j.gpuRequest()
		if count == 0 {
			return ""
		}
		return text(count, settings)
	})
}

func gpuNumber(count resmgr.Amount, _ resreq.GPUSettings) string { return count.String() }

func gpuMode(_ resmgr.Amount, settings resreq.GPUSettings) string {
	return cmp.Or(settings.Mode, "shared")
}

func gpuExclusive(_ resmgr.Amount, settings resreq.GPUSettings) string {
	if settings.Shared() {
		return "no"
	}
	return "yes"
}

// allocatedDevices lists a job's GPUs or CPUs, as in "h1:0,1;h2:3".
func allocatedDevices(job wire.Job, resource string) string {
	var hosts []string
	for _, d := range view.DevicesOf(job.Allocation) {
		if d.Type == resource {
			hosts = append(hosts, d.Host+":"+strings.Join(d.IDs, ","))
		}
	}
	return strings.Join(hosts, ";")
}
