package sched

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/myxce/xce/resmgr"
)

// settings is a compiled Config.
type settings struct {
	config Config
	resources
	hostGroups, userGroups groupTable
	// divisions has the Shares of each user group.
	divisions    map[string][]Share
	pools        []*pool
	queues       []*queue
	queueByName  map[string]*queue
	tiers        []*tier
	limits       []*limit
	elasticPools []*elasticPool

	applications       map[string]*application
	defaultApplication string
}

// resources is the core's own catalogue. Accounts have a column for each consumable resource.
type resources struct {
	catalog     *resmgr.Catalog
	definitions []resmgr.Definition
	// consumables is in order of name, and column is its inverse, or -1.
	consumables []consumable
	column      []int
	slotsIndex  resmgr.Index
	idleIndex   resmgr.Index
	// gpuColumn and gpuCountIndex, which is that of ngpus, are -1 unless they stand for GPUs.
	gpuColumn     int
	gpuCountIndex resmgr.Index
}

type consumable struct {
	resmgr.Definition
	index, totalIndex resmgr.Index
	key               uint64
}

func newResources(catalog *resmgr.Catalog) resources {
	r := resources{catalog: catalog, column: make([]int, catalog.Len())}
	r.slotsIndex, _ = catalog.Lookup("slots")
	r.idleIndex, _ = catalog.Lookup("it")
	for i := range resmgr.Index(catalog.Len()) {
		d := catalog.Definition(i)
		r.definitions, r.column[i] = append(r.definitions, d), -1
		if d.Consumable {
			total, ok := catalog.Lookup(d.Total)
			if !ok {
				total = i
			}
			r.consumables = append(r.consumables, consumable{d, i, total, hashText(d.Name)})
		}
	}
	slices.SortFunc(r.consumables, func(a, b consumable) int { return cmp.Compare(a.Name, b.Name) })
	for column, c := range r.consumables {
		r.column[c.index] = column
	}
	r.gpuColumn, r.gpuCountIndex = -1, -1
	if i, ok := catalog.GPU(); ok {
		r.gpuColumn = r.column[i]
	}
	if catalog.IsGPU("ngpus") {
		r.gpuCountIndex, _ = catalog.Lookup("ngpus")
	}
	return r
}

// columnOf returns the column of a consumable resource, or -1.
func (r *resources) columnOf(name string) int {
	if i, ok := r.catalog.Lookup(name); ok {
		return r.column[i]
	}
	return -1
}

// compiler gathers every fault of a Config.
type compiler struct {
	*settings
	faults  []*ConfigError
	section string
	item    int
	subject string
	// treeSizes counts the holders below each group that has been looked at.
	treeSizes map[string]int
}

func (k *compiler) at(section string, item int, noun, name string) {
	k.section, k.item, k.subject = section, item, fmt.Sprintf("%s %q: ", noun, name)
}

func (k *compiler) check(field string, err error) {
	if err != nil {
		k.faults = append(k.faults, &ConfigError{k.section, k.item, field, fmt.Errorf("%s%w", k.subject, err)})
	}
}

func (k *compiler) failf(field, format string, args ...any) {
	k.check(field, fmt.Errorf(format, args...))
}

func (k *compiler) checkName(name string, taken bool) {
	if name == "" {
		k.check("Name", errors.New("it needs a name"))
	} else if taken {
		k.check("Name", errors.New("it is defined twice"))
	}
}

func (k *compiler) names(field string, groups groupTable, list []string) *nameSet {
	set, err := groups.compile(list)
	k.check(field, err)
	return set
}

// Check returns every fault of cfg. A core skips a Config that has one, and keeps its old configuration.
// Values of unknown resources in a pool are no fault: they are skipped with a warning.
func (cfg Config) Check() []*ConfigError {
	_, faults := compile(cfg)
	return faults
}

func compile(cfg Config) (*settings, []*ConfigError) {
	cfg.Policy = cmp.Or(cfg.Policy, Easy)
	if len(cfg.Queues) == 0 {
		cfg.Queues = []Queue{{Name: "normal", Default: true}}
	}
	k := &compiler{settings: &settings{config: cfg}}
	k.compileScalars()
	k.compileResources()
	k.hostGroups = k.compileGroups("HostGroups", "host group", cfg.HostGroups)
	k.userGroups = k.compileGroups("UserGroups", "user group", cfg.UserGroups)
	k.compileGroupShares()
	k.compilePools()
	k.compileApplications()
	k.compileQueues()
	k.compileLimits()
	k.compileElasticPools()
	return k.settings, k.faults
}

func (k *compiler) compileScalars() {
	cfg := k.config
	k.section = "Policy"
	if !slices.Contains([]Policy{Easy, FCFS, Greedy, Adaptive}, cfg.Policy) {
		k.failf("", "unknown policy %q: use easy, fcfs, greedy or adaptive", cfg.Policy)
	}
	k.section = "MemoryUnit"
	if !slices.Contains([]string{"", "KB", "MB", "GB", "TB"}, cfg.MemoryUnit) {
		k.failf("", "unknown memory unit %q: use KB, MB, GB or TB", cfg.MemoryUnit)
	}
	k.section = "Grace"
	if cfg.Grace < 0 {
		k.failf("", "the grace of %s is negative", cfg.Grace)
	}
	k.section = "MaxPriority"
	if cfg.MaxPriority < 0 {
		k.failf("", "the highest priority, %d, is negative", cfg.MaxPriority)
	}
	k.section = "ShareFactors"
	k.checkFactors("", cfg.ShareFactors)
}

func (k *compiler) compileResources() {
	var valid []resmgr.Definition
	seen := map[string]bool{}
	for i, d := range k.config.Resources {
		k.section, k.item = "Resources", i
		_, err := resmgr.NewCatalog(d)
		if err == nil && seen[d.Name] {
			err = fmt.Errorf("resource %q is defined twice", d.Name)
		}
		k.check("", err)
		if err == nil {
			valid, seen[d.Name] = append(valid, d), true
		}
	}
	catalog, _ := resmgr.NewCatalog(valid...)
	k.resources = newResources(catalog)
}

func (k *compiler) compileGroups(section, noun string, groups []Group) groupTable {
	table, seen := newGroupTable(groups), map[string]bool{}
	for i, g := range groups {
		k.at(section, i, noun, g.Name)
		k.checkName(g.Name, seen[g.Name])
		seen[g.Name] = true
		if slices.Contains([]string{"all", "others", "default"}, g.Name) {
			k.failf("Name", "the name is reserved")
		}
		if !g.isAbsent() {
			_, err := table.group(g.Name, nil)
			k.check("Members", err)
		}
	}
	return table
}

// applyTo rebuilds the core from a checkpoint under the new configuration, which recounts every account.
func (cfg Config) applyTo(c *Core) {
	compiled, faults := compile(cfg)
	if len(faults) > 0 {
		c.warn("kept the old configuration: %v", faults[0])
		return
	}
	saved, old := c.snapshot(), c.state
	c.reset(compiled)
	c.chooseStrategy()
	for i, p := range c.pools {
		c.setPoolValues(p, cfg.Pools[i].Values)
	}
	c.addProspects()

	// Values of resources that the new configuration drops go without a warning.
	warnings := c.warnings
	for change := range saved.contents {
		change.applyTo(c)
	}
	c.warnings = warnings

	c.fresh, c.reporting = nil, nil
	for _, j := range old.fresh {
		if kept := c.jobs.get(j.id); kept != nil {
			c.fresh = append(c.fresh, kept)
		}
	}
	for _, h := range old.reporting {
		if kept := c.hostByName[h.name]; kept != nil {
			c.reporting = append(c.reporting, kept)
		}
	}
}
