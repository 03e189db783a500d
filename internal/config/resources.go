package config

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/myxce/xce/internal/textui"
	"github.com/myxce/xce/resmgr"
	"github.com/myxce/xce/resmgr/resreq"
	"github.com/myxce/xce/sched"
)

const (
	maxResources         = 4096
	defaultProbeInterval = Duration(15 * time.Second)
)

var kinds = map[string]resmgr.Kind{"bool": resmgr.KindBool, "number": resmgr.KindNumber, "string": resmgr.KindString}

func (b *builder) resources() {
	defined := map[string]place{}
	for i, r := range b.doc.Resources {
		p := top.key("resources").item(i)
		if i == maxResources {
			b.errorf(p, "there are too many: the limit is %d", maxResources)
			break
		}
		if first, repeated := defined[r.Name]; repeated && r.Name != "" {
			b.errorf(p.key("name"), "resource %q is defined twice, first on line %d", r.Name, b.line(first))
			continue
		}
		defined[r.Name] = p
		d, ok := b.definition(p, r)
		if !ok {
			b.broken = append(b.broken, r.Name)
			continue
		}
		b.Sched.Resources = append(b.Sched.Resources, d)
		b.places["Resources"] = append(b.places["Resources"], p)
		b.pools(p, r, d)
		if r.Command != "" && !d.Shared {
			b.probe(p, r, r.Command, "")
		}
	}
}

// impliedGPU is defined unless the site has its own, so that the GPUs which workers find need no configuration.
var impliedGPU = resmgr.Definition{Name: "gpu", Kind: resmgr.KindNumber, Consumable: true, Description: "free GPUs, as found or configured"}

// Stated returns c.Sched without the resource that it has unasked.
func (c *Config) Stated() sched.Config {
	stated := c.Sched
	if last := len(stated.Resources) - 1; last >= 0 && stated.Resources[last] == impliedGPU {
		stated.Resources = stated.Resources[:last:last]
	}
	return stated
}

// DefinesGPU reports whether the site has its own definition of the resource gpu.
func (c *Config) DefinesGPU() bool { return !slices.Contains(c.Sched.Resources, impliedGPU) }

func withGPU(resources []resmgr.Definition) []resmgr.Definition {
	if slices.ContainsFunc(resources, func(d resmgr.Definition) bool { return d.Name == "gpu" }) {
		return resources
	}
	return append(slices.Clip(resources), impliedGPU)
}

func (b *builder) definition(p place, r ResourceEntry) (resmgr.Definition, bool) {
	d := resmgr.Definition{
		Name: r.Name, Kind: kinds[r.Type], Description: r.Description,
		Consumable: r.Consumable, Preemptable: r.Preemptable, Increasing: r.Increasing, Memory: r.Memory,
		Shared:  len(r.Pools) > 0,
		Dynamic: r.Command != "" || slices.ContainsFunc(r.Pools, func(pool PoolEntry) bool { return pool.Command+pool.Lmstat != "" }),
	}
	if r.Interval != 0 && !d.Dynamic && !b.hasUnread(p) {
		b.errorf(p.key("interval"), "resource %q has no command to run", r.Name)
	}
	_, err := resmgr.NewCatalog(d)
	switch {
	case r.Name == "":
		b.errorf(p.key("name"), "a resource needs a name")
	case r.Name == "jobs" || r.Name == "duration" || r.Name == "decay":
		b.errorf(p.key("name"), "%q has a meaning of its own in limits or rusage[], so a resource cannot have that name", r.Name)
	case d.Kind == 0 && r.Type != "":
		b.errorf(p.key("type"), "%.40q is not one of bool, number, string%s", r.Type, textui.DidYouMean(r.Type, slices.Sorted(maps.Keys(kinds))))
	case d.Kind == 0:
		b.errorf(p.key("type"), "resource %q needs a type: bool, number or string", r.Name)
	case err != nil:
		b.errorf(p, "%v", err)
	case d.Kind != resmgr.KindNumber && (d.Shared || d.Increasing || d.Memory):
		b.errorf(p, "resource %q must be a number to have pools, increasing or memory", r.Name)
	default:
		return d, true
	}
	return d, false
}

func (b *builder) interval(p place, r ResourceEntry) time.Duration {
	return b.atLeast(p.key("interval"), cmp.Or(r.Interval, defaultProbeInterval), 10*time.Millisecond)
}

// probe adds r to the probe that runs command, so that a command that reports several resources runs once.
func (b *builder) probe(p place, r ResourceEntry, command, pool string) {
	interval := b.interval(p, r)
	for i := 0; pool == "" && i < len(b.Probes); i++ {
		if probe := &b.Probes[i]; probe.Command == command && probe.Interval == interval && probe.Pool == "" {
			probe.Resources = append(probe.Resources, r.Name)
			return
		}
	}
	b.Probes = append(b.Probes, Probe{Command: command, Interval: interval, Resources: []string{r.Name}, Pool: pool})
}

func (b *builder) lookup(p place, name string) (resmgr.Definition, bool) {
	if i, ok := b.catalog.Lookup(name); ok {
		return b.catalog.Definition(i), true
	}
	if !b.fatal && !slices.Contains(b.broken, name) {
		known := make([]string, b.catalog.Len())
		for i := range known {
			known[i] = b.catalog.Definition(resmgr.Index(i)).Name
		}
		b.errorf(p, "unknown resource %.60q%s", name, cmp.Or(textui.DidYouMean(name, known), ": define it under resources"))
	}
	return resmgr.Definition{}, false
}

func (b *builder) values(p place, texts map[string]string) []resmgr.NameValue {
	var list []resmgr.NameValue
	for _, name := range slices.Sorted(maps.Keys(texts)) {
		d, ok := b.lookup(p.key(name), name)
		if ok && texts[name] == "" {
			b.errorf(p.key(name), "it needs a value")
		} else if v := b.value(p.key(name), d, texts[name]); v.IsSet() {
			list = append(list, resmgr.NameValue{Name: d.Name, Value: v})
		}
	}
	return list
}

func (b *builder) thresholds(p place, levels map[string]ThresholdEntry) []resmgr.Threshold {
	var list []resmgr.Threshold
	for _, name := range slices.Sorted(maps.Keys(levels)) {
		at, level := p.key(name), levels[name]
		d, ok := b.lookup(at, name)
		if !ok {
			continue
		}
		if level == (ThresholdEntry{}) && !b.hasUnread(at) {
			b.errorf(at, "a threshold needs sched, stop or both")
		}
		d.Kind = resmgr.KindNumber
		t := resmgr.Threshold{Resource: d.Name, Sched: b.value(at.key("sched"), d, level.Sched), Stop: b.value(at.key("stop"), d, level.Stop)}
		if err := b.catalog.CheckThreshold(t); err != nil {
			b.errorf(at, "%v", err)
			continue
		}
		list = append(list, t)
	}
	return list
}

// value reads text as a value of d. It returns the zero Value for empty text and after a fault.
func (b *builder) value(p place, d resmgr.Definition, text string) resmgr.Value {
	if text == "" || d.Kind == 0 {
		return resmgr.Value{}
	}
	v, err := parseValue(d, text, b.Sched.MemoryUnit)
	switch {
	case err != nil:
		b.reject(p, "%v", err)
	case d.Consumable && v.Amount < 0:
		b.reject(p, "%s is consumable, so it cannot be negative", d.Name)
	default:
		return v
	}
	return resmgr.Value{}
}

func parseValue(d resmgr.Definition, text, memoryUnit string) (resmgr.Value, error) {
	switch {
	case d.Kind == resmgr.KindString:
		return resmgr.String(text), nil
	case d.Kind == resmgr.KindBool:
		truth, err := parseBool(text)
		return resmgr.Bool(truth), err
	case !d.Memory:
		amount, err := resmgr.ParseAmount(text)
		return resmgr.Number(amount), err
	}
	// The unit covers the same resources here as in a requirement.
	if !slices.Contains([]string{"mem", "maxmem", "swp", "maxswap"}, d.Name) {
		memoryUnit = "MB"
	}
	amount, err := resreq.ParseMemory(text, memoryUnit)
	return resmgr.Number(amount), err
}

func (b *builder) memory(p place, text, unit string) resmgr.Amount {
	if text == "" {
		return 0
	}
	mb, err := resreq.ParseMemory(text, unit)
	if err != nil {
		b.reject(p, "%v", err)
	}
	return mb
}

func (b *builder) bytes(p place, text, unit string) int64 {
	mb := b.memory(p, text, unit)
	return int64(mb/resmgr.One)<<20 + int64(mb%resmgr.One)<<20/int64(resmgr.One)
}
