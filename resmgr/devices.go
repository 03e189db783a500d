package resmgr

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// Devices are the parts of a host that jobs are given by name. Treat one as read-only.
type Devices struct {
	// GPUs are all that the host may hand out, if ListsGPUs. Otherwise it has as many as its resource gpu says,
	// numbered from 0.
	GPUs      []GPU
	ListsGPUs bool
	// CPUs has a text for each NUMA node, with blanks between its cores and commas between a core's threads:
	// "0,4 1,5". It is empty if the topology is not known.
	CPUs []string
}

// GPU is one of a host's.
type GPU struct {
	// ID tells it from the host's others. It is its index, where that is known.
	ID string
	// UUID, Model and Memory, in MB, are zero where they are not known.
	UUID, Model string
	Memory      Amount
}

// MaxDevices is the most GPUs, and the most CPUs, that one host hands out by name.
const MaxDevices = 4096

// Check returns the first fault of d, which may be nil.
func (d *Devices) Check() error {
	const maxText, maxMemory = 255, 1e12 * One
	if d == nil {
		return nil
	}
	if len(d.GPUs) > MaxDevices || len(d.CPUs) > MaxDevices {
		return fmt.Errorf("a host may have up to %d GPUs and NUMA nodes", MaxDevices)
	}
	seen := map[string]bool{}
	for _, g := range d.GPUs {
		text := g.ID + g.UUID + g.Model
		switch {
		case len(text) > maxText || strings.ContainsFunc(text, unicode.IsControl):
			return fmt.Errorf("a GPU's id, UUID and model must be at most %d bytes together, without control characters", maxText)
		case g.ID == "" || seen[g.ID] || strings.ContainsAny(g.ID+g.UUID, ", "):
			return fmt.Errorf("GPU %q needs an id of its own, without blanks or commas", g.ID)
		case g.Memory < 0 || g.Memory > maxMemory:
			return fmt.Errorf("the memory of GPU %s must be from 0 to 1e12 MB", g.ID)
		}
		seen[g.ID] = true
	}
	return d.checkCPUs()
}

func (d *Devices) checkCPUs() error {
	var seen [MaxDevices]bool
	for _, node := range d.CPUs {
		for core := range strings.FieldsSeq(node) {
			for thread := range strings.SplitSeq(core, ",") {
				id, err := strconv.Atoi(thread)
				if err != nil || id < 0 || id >= MaxDevices || seen[id] {
					return errors.New("each CPU must be listed once, as a number below " + strconv.Itoa(MaxDevices))
				}
				seen[id] = true
			}
		}
	}
	return nil
}

var (
	// gpuCount is the resource for all of a host's GPUs, where gpu is for those that are free.
	gpuCount = Definition{Name: "ngpus", Kind: KindNumber, Description: "GPUs, free or not"}
	// gpuStandIn serves where gpu is only a mark on hosts.
	gpuStandIn = Definition{Name: "ngpus_physical", Kind: KindNumber, Consumable: true, Description: "free GPUs"}
)

// addGPUNames gives a catalogue with a resource gpu those of LSF's names for GPUs that it lacks.
func (c *Catalog) addGPUNames() {
	i, ok := c.indices["gpu"]
	switch {
	case !ok || c.definitions[i].Shared:
		return
	case c.definitions[i].Consumable:
		c.gpuNames = []string{"gpu"}
	case !c.addGPUName(gpuStandIn):
		return
	}
	free := c.indices[c.gpuNames[0]]
	all := free
	if c.addGPUName(gpuCount) {
		all = c.indices[gpuCount.Name]
	}
	c.addGPUAlias("ngpus_physical", free)
	c.addGPUAlias("ngpus_excl_p", free)
	c.addGPUAlias("ngpus_excl_t", free)
	c.addGPUAlias("ngpus_shared", all)
}

// addGPUName reports false if the name has another definition.
func (c *Catalog) addGPUName(d Definition) bool {
	if _, taken := c.indices[d.Name]; !taken {
		c.add(d)
	}
	if c.definitions[c.indices[d.Name]] != d {
		return false
	}
	c.gpuNames = append(c.gpuNames, d.Name)
	return true
}

func (c *Catalog) addGPUAlias(name string, target Index) {
	if _, taken := c.indices[name]; !taken {
		c.indices[name], c.gpuNames = target, append(c.gpuNames, name)
	}
}

// GPU finds the resource whose units are a host's GPUs: gpu, or ngpus_physical if gpu is not consumable.
// There is none if gpu is shared or not defined.
func (c *Catalog) GPU() (Index, bool) {
	if len(c.gpuNames) == 0 {
		return 0, false
	}
	return c.Lookup(c.gpuNames[0])
}

// IsGPU reports whether a name stands for the resource that [Catalog.GPU] finds. So do ngpus, ngpus_physical,
// ngpus_excl_p, ngpus_excl_t and ngpus_shared, unless they have definitions of their own.
func (c *Catalog) IsGPU(name string) bool { return slices.Contains(c.gpuNames, name) }
