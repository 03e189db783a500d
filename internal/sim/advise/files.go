package advise

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/myxce/xce/internal/config"
	"github.com/myxce/xce/resmgr"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/simdriver"
)

// noCommand stands for a command that reports a resource. A recording does not have it, and a simulation runs none.
const noCommand = "as recorded"

// files writes the configuration file of each trial.
type files struct {
	// given is the user's file, or the empty one. own is the workload's configuration, which every file is loaded over.
	given *config.Config
	own   sched.Config
	// base is today's file: the given one, or else what a file must repeat to leave the workload as it is.
	base *config.Config
}

func newFiles(workload *simdriver.Workload, opts Options) (*files, error) {
	f := &files{given: cmp.Or(opts.Config, config.Default()), own: workload.Config()}
	doc := f.given.Document()
	if opts.Config == nil && workload.Format() == "recording" {
		f.restate(&doc)
	}
	doc.Policy = cmp.Or(string(opts.Policy), doc.Policy)
	return f, f.setBase(doc)
}

func (f *files) setBase(doc config.Document) error {
	base, err := f.load(doc)
	if err != nil {
		return fmt.Errorf("the recorded configuration cannot be written as a file, so give one with --config: %w", err)
	}
	f.base = base
	return nil
}

// restate fills in the keys that would otherwise fall back to their defaults.
func (f *files) restate(doc *config.Document) {
	defaults := config.Default().Sched
	if f.own.Policy != defaults.Policy {
		doc.Policy = string(f.own.Policy)
	}
	if f.own.MemoryUnit != defaults.MemoryUnit {
		doc.MemoryUnit = f.own.MemoryUnit
	}
	if f.own.Grace != defaults.Grace {
		doc.KillGrace = config.Duration(max(f.own.Grace, time.Millisecond))
	}
	doc.ReservePerSlot = f.own.ReservePerSlot
	for _, limit := range f.own.Limits {
		entry := config.LimitEntry{
			Name: limit.Name, Users: limit.Users, Queues: limit.Queues, Hosts: limit.Hosts, Projects: limit.Projects,
			PerUser: limit.PerUser, PerQueue: limit.PerQueue, PerHost: limit.PerHost, PerProject: limit.PerProject,
		}
		for _, most := range limit.Caps {
			f.setCap(&entry, most.Name, most.Value.Amount)
		}
		doc.Limits = append(doc.Limits, entry)
	}
}

// pinResources makes the workload's last resources apply throughout.
func (f *files) pinResources() error {
	doc := f.base.Document()
	doc.Resources = f.resourceEntries()
	return f.setBase(doc)
}

// with returns today's file after some moves.
func (f *files) with(moves []move) (*config.Config, error) {
	doc := f.base.Document()
	for _, m := range moves {
		m.apply(&doc, m.size)
	}
	return f.load(doc)
}

func (f *files) load(doc config.Document) (*config.Config, error) {
	sections, err := render(doc, f.given.Keys())
	if err != nil {
		return nil, err
	}
	return config.ParseOver(cmp.Or(f.given.File, "today's configuration"), []byte(strings.Join(sections, "")), f.own)
}

// newLines returns the top-level keys in which a file differs from the given one.
func (f *files) newLines(file *config.Config) string {
	// Both have been rendered before.
	given, _ := render(f.given.Document(), f.given.Keys())
	sections, _ := render(file.Document(), f.given.Keys())
	return strings.Join(slices.DeleteFunc(sections, func(section string) bool { return slices.Contains(given, section) }), "")
}

func (f *files) setCap(entry *config.LimitEntry, name string, amount resmgr.Amount) {
	count := int(amount / resmgr.One)
	switch name {
	case "slots":
		entry.Slots = &count
	case "jobs":
		entry.Jobs = &count
	default:
		if entry.Resources == nil {
			entry.Resources = map[string]string{}
		}
		entry.Resources[name] = f.amountText(name, amount)
	}
}

// gigabyte is in MB, as amounts of memory are.
const gigabyte = 1024 * resmgr.One

func (f *files) isMemory(resource string) bool {
	isIt := func(d resmgr.Definition) bool { return d.Name == resource && d.Memory }
	builtin, _ := resmgr.Builtin(resource)
	return builtin.Memory || slices.ContainsFunc(f.given.Over(f.own).Resources, isIt)
}

// amountText gives memory its unit, so that it does not depend on memory_unit.
func (f *files) amountText(resource string, amount resmgr.Amount) string {
	switch {
	case !f.isMemory(resource):
		return amount.String()
	case amount > 0 && amount%gigabyte == 0:
		return fmt.Sprintf("%dGB", int64(amount/gigabyte))
	}
	return amount.String() + "MB"
}

// resourceEntries writes out the workload's own resources, since a file replaces all or none.
func (f *files) resourceEntries() []config.ResourceEntry {
	types := map[resmgr.Kind]string{resmgr.KindBool: "bool", resmgr.KindNumber: "number", resmgr.KindString: "string"}
	var entries []config.ResourceEntry
	for _, d := range f.own.Resources {
		entry := config.ResourceEntry{
			Name: d.Name, Type: types[d.Kind], Consumable: d.Consumable, Preemptable: d.Preemptable, Increasing: d.Increasing, Memory: d.Memory,
		}
		if d.Dynamic {
			entry.Command = noCommand
		}
		pools := poolsOf(f.own, d.Name)
		for _, pool := range pools {
			written := config.PoolEntry{Hosts: pool.Hosts}
			if pool.Name != d.Name || len(pools) > 1 {
				written.Name = pool.Name
			}
			if amount := amountOf(pool, d.Name); amount.IsSet() {
				written.Amount = f.amountText(d.Name, amount.Amount)
			}
			entry.Pools = append(entry.Pools, written)
		}
		entries = append(entries, entry)
	}
	return entries
}

func poolsOf(c sched.Config, resource string) []sched.Pool {
	return slices.DeleteFunc(slices.Clone(c.Pools), func(pool sched.Pool) bool {
		return !slices.ContainsFunc(pool.Values, func(entry resmgr.NameValue) bool { return entry.Name == resource })
	})
}

func amountOf(pool sched.Pool, resource string) resmgr.Value {
	for _, entry := range pool.Values {
		if entry.Name == resource {
			return entry.Value
		}
	}
	return resmgr.Value{}
}
