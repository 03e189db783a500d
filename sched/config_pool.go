package sched

import (
	"cmp"
	"slices"

	"github.com/myxce/xce/resmgr"
)

type pool struct {
	supply
	hosts *nameSet
	// listed marks, by index, the resources that the pool holds.
	listed []bool
}

func (k *compiler) compilePools() {
	for i, spec := range k.config.Pools {
		k.at("Pools", i, "pool", spec.Name)
		k.checkName(spec.Name, k.poolNamed(spec.Name) != nil)
		p := &pool{supply: k.newSupply("pool", spec.Name), listed: make([]bool, k.catalog.Len())}
		if !slices.Equal(spec.Hosts, []string{"others"}) {
			p.hosts = k.names("Hosts", k.hostGroups, spec.Hosts)
		}
		for _, v := range spec.Values {
			if index, known := k.catalog.Lookup(v.Name); known && !k.definitions[index].Shared {
				k.failf("Values", "resource %q is not shared", v.Name)
			}
		}
		k.pools = append(k.pools, p)
	}
}

func (s *settings) poolNamed(name string) *pool {
	for _, p := range s.pools {
		if p.name == name {
			return p
		}
	}
	return nil
}

// poolsOf returns the pools that hold a resource.
func (s *settings) poolsOf(i resmgr.Index) (pools []*pool) {
	for _, p := range s.pools {
		if p.listed[i] {
			pools = append(pools, p)
		}
	}
	return pools
}

// setPoolValues serves both a configuration and a later update.
func (c *Core) setPoolValues(p *pool, list []resmgr.NameValue) {
	c.resolve(&p.supply, &p.configured, list)
	p.measureRoom(&c.resources)
	c.hostVersion++
	c.loadVersion++

	grew := false
	for _, v := range list {
		if i, known := c.catalog.Lookup(v.Name); known && !p.listed[i] && c.definitions[i].Shared {
			p.listed[i], grew = true, true
		}
	}
	// Hosts and requests have bound their pools, so a new member is a new configuration.
	if grew && len(c.hosts)+len(c.classes) > 0 {
		c.Config().applyTo(c)
	}
}

// Config returns the configuration in force, with the present totals of its pools.
func (c *Core) Config() Config {
	cfg := c.config
	cfg.Pools = slices.Clone(cfg.Pools)
	for n, p := range c.pools {
		var values []resmgr.NameValue
		for i, listed := range p.listed {
			if listed {
				values = append(values, resmgr.NameValue{Name: c.definitions[i].Name, Value: p.configured[i]})
			}
		}
		slices.SortFunc(values, func(a, b resmgr.NameValue) int { return cmp.Compare(a.Name, b.Name) })
		cfg.Pools[n].Values = values
	}
	return cfg
}

// joinPools settles which pool h draws on for each shared resource.
func (c *Core) joinPools(h *host) {
	h.pools = make([]*pool, c.catalog.Len())
	for _, p := range c.pools {
		if !p.hosts.has(h.name) {
			continue
		}
		for i, listed := range p.listed {
			if listed && h.pools[i] == nil {
				h.pools[i] = p
			}
		}
	}
}
