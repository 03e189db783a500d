package sched

import "slices"

// elasticPool is a compiled ElasticPool, with its state.
type elasticPool struct {
	ElasticPool
	users *nameSet
	// hosts has one for each name, in order of number.
	hosts []*host
	// live counts those that count toward its Min.
	live    int
	backoff ElasticBackoff
	// witness belongs to the plan under way. It is an idle host, which shows what a new one would be like.
	witness *host
	// sample also belongs to the plan. It is a host that has joined, busy or not, which shows a new one's kinds of GPU.
	sample *host
}

func (k *compiler) compileElasticPools() {
	total := 0
	for i, spec := range k.config.Elastic {
		k.at("Elastic", i, "elastic pool", spec.Name)
		taken := k.elasticPoolNamed(spec.Name) != nil
		k.checkName(spec.Name, taken)
		switch {
		case spec.Max < 0 || spec.Max > MaxElasticHosts-total:
			k.failf("Max", "all pools together may have from 0 to %d hosts", MaxElasticHosts)
		case spec.Min < 0 || spec.Min > spec.Max:
			k.failf("Min", "its min, %d, must be from 0 to its max, %d", spec.Min, spec.Max)
		case min(spec.Idle, spec.StartTimeout, spec.StartDelay) < 0:
			k.failf("", "one of its times is negative")
		case !taken:
			total += spec.Max
			k.checkHostNames(spec)
		}
		k.elasticPools = append(k.elasticPools, &elasticPool{ElasticPool: spec, users: k.names("Users", k.userGroups, spec.Users)})
	}
}

// checkHostNames finds pools such as "a" and "a1", which both have a host a11. The first name of the longer shows it.
func (k *compiler) checkHostNames(spec ElasticPool) {
	for _, other := range k.elasticPools {
		for _, name := range []string{spec.hostName(1), other.hostName(1)} {
			if spec.Has(name) && other.Has(name) {
				k.failf("Name", "pool %q also has a host %s", other.Name, name)
			}
		}
	}
}

func (s *settings) elasticPoolNamed(name string) *elasticPool {
	for _, p := range s.elasticPools {
		if p.Name == name {
			return p
		}
	}
	return nil
}

// poolsBarredTo names the elastic pools that do not run a user's jobs.
func (s *settings) poolsBarredTo(user string) (names []string) {
	for _, p := range s.elasticPools {
		if !p.users.has(user) {
			names = append(names, p.Name)
		}
	}
	return names
}

func (h *host) isInPoolAmong(names []string) bool {
	return h.lease != nil && h.lease.pool != nil && slices.Contains(names, h.lease.pool.Name)
}
