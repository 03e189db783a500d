package config

import (
	"cmp"
	"maps"
	"math"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/myxce/xce/internal/textui"
	"github.com/myxce/xce/resmgr"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/workermgr"
)

// builder turns a Document into a Config, and checks it on the way.
type builder struct {
	*report
	doc *Document
	*Config
	catalog *resmgr.Catalog
	// places gives the place of each item in each section of sched.Config.
	places map[string][]place
	// broken names the resources whose definitions were refused.
	broken []string
	// simulated means that no command of the file will be run.
	simulated bool
}

func build(r *report, doc *Document, over *sched.Config) *Config {
	base := *cmp.Or(over, &sched.Config{})
	b := builder{report: r, doc: doc, Config: &Config{given: r.topKeys()}, places: map[string][]place{}, simulated: over != nil}
	b.settings()
	b.resources()
	b.catalog, _ = resmgr.NewCatalog(b.Over(base).Resources...) // each has passed alone, and none repeats
	b.hosts()
	b.Sched.HostGroups = b.groups("HostGroups", top.key("host_groups"), doc.HostGroups)
	b.Sched.UserGroups = b.groups("UserGroups", top.key("user_groups"), doc.UserGroups)
	b.fairShare()
	b.queues()
	b.applications()
	b.limits()
	b.elastic()
	b.reservationPolicies()
	b.simulation()
	b.Sched = b.Over(base)
	b.checkScheduling()
	b.checkNames()
	return b.Config
}

func (b *builder) settings() {
	doc := b.doc
	if workermgr.CheckName(doc.Cluster) != nil {
		b.errorf(top.key("cluster"), "the name %.60q must be letters, digits, '.', '-' and '_'", doc.Cluster)
	}
	b.Cluster, b.Admins, b.AllowRemoteRoot = doc.Cluster, doc.Admins, doc.AllowRemoteRoot
	b.Sched.Policy = sched.Policy(b.oneOf(top.key("policy"), doc.Policy, "easy", "fcfs", "greedy", "adaptive"))
	b.Sched.MemoryUnit = b.oneOf(top.key("memory_unit"), doc.MemoryUnit, "MB", "KB", "GB", "TB")
	b.Sched.ReservePerSlot, b.Sched.BindCPUs = doc.ReservePerSlot, doc.BindCPUs
	b.Sched.Grace = b.atLeast(top.key("kill_grace"), doc.KillGrace, time.Millisecond)
	b.MaxPendingPerUser = b.between(top.key("max_pending_per_user"), doc.MaxPendingPerUser, 0, math.MaxInt32)

	// A short timeout alone is enough: the reports quicken to suit it.
	b.HostTimeout = b.atLeast(top.key("host_timeout"), doc.HostTimeout, 100*time.Millisecond)
	b.LoadInterval = b.atLeast(top.key("load_interval"), doc.LoadInterval, 10*time.Millisecond)
	if b.lines[top.key("load_interval")] == 0 {
		b.LoadInterval = min(b.LoadInterval, b.HostTimeout/3)
	} else if b.LoadInterval*2 > b.HostTimeout {
		b.errorf(top.key("load_interval"), "it must be at most half of host_timeout, %s, or healthy hosts would be lost", b.HostTimeout)
	}
	b.Esub = b.esub(top.key("esub"), doc.Esub)
	b.HealthCheck = b.healthCheck(top.key("health_check"), doc.HealthCheck)
	b.Jobs = b.jobSettings()
	b.CleanPeriod = b.atLeast(top.key("clean_period"), doc.CleanPeriod, time.Second)
	if doc.ArchiveKeep != 0 {
		b.ArchiveKeep = b.atLeast(top.key("archive_keep"), doc.ArchiveKeep, time.Second)
	}

	at := top.key("recording_max_size")
	if b.RecordingMaxBytes = b.bytes(at, doc.RecordingMaxSize, "MB"); b.RecordingMaxBytes < 1<<20 {
		b.errorf(at, "it must be at least 1MB")
	}
}

// oneOf returns the choice that value spells, or reports it and returns the first.
func (b *builder) oneOf(p place, value string, choices ...string) string {
	for _, choice := range choices {
		if strings.EqualFold(value, choice) {
			return choice
		}
	}
	b.errorf(p, "%.40q is not one of %s%s", value, strings.Join(choices, ", "), textui.DidYouMean(value, choices))
	return choices[0]
}

func (b *builder) between(p place, n, least, most int) int {
	switch {
	case n < least:
		b.errorf(p, "it must be at least %d, not %d", least, n)
	case n > most:
		b.errorf(p, "it must be at most %d, not %d", most, n)
	}
	return min(max(n, least), most)
}

func (b *builder) atLeast(p place, d Duration, least time.Duration) time.Duration {
	if time.Duration(d) < least {
		b.errorf(p, "it must be at least %s", least)
	}
	return max(time.Duration(d), least)
}

func (b *builder) hosts() {
	b.Hosts.Catalog = b.catalog
	firstRow := map[string]place{}
	for i, h := range b.doc.Hosts {
		p := top.key("hosts").item(i)
		row := workermgr.HostConfig{
			Match: h.Match, Type: h.Type, Model: h.Model, DispatchWindow: h.DispatchWindow,
			Thresholds: b.thresholds(p.key("thresholds"), h.Thresholds),
			Resources:  b.values(p.key("resources"), h.Resources),
		}
		if h.Slots != nil {
			if row.Slots = b.between(p.key("slots"), *h.Slots, 0, workermgr.MaxSlots); row.Slots == 0 {
				row.Slots = workermgr.NoSlots
			}
		}
		if first, repeated := firstRow[h.Match]; repeated {
			b.warnf(p, "this row never applies: the one on line %d also matches %q", b.line(first), h.Match)
		} else {
			firstRow[h.Match] = p
		}
		b.Hosts.Hosts = append(b.Hosts.Hosts, row)
	}
	for _, fault := range b.Hosts.Check() {
		p := top.key("hosts").item(fault.Row).key(keyOf(fault.Field))
		if fault.Resource != "" {
			p = p.key(fault.Resource)
		}
		b.errorf(p, "%v", fault.Err)
	}
}

func (b *builder) groups(section string, p place, members map[string][]string) []sched.Group {
	var groups []sched.Group
	for _, name := range slices.Sorted(maps.Keys(members)) {
		if len(members[name]) == 0 {
			b.reject(p.key(name), "a group needs members")
		}
		groups = append(groups, sched.Group{Name: name, Members: members[name]})
		b.places[section] = append(b.places[section], p.key(name))
	}
	return groups
}

func (b *builder) limits() {
	for i, l := range b.doc.Limits {
		p := top.key("limits").item(i)
		limit := sched.Limit{
			Name: l.Name, Users: l.Users, Queues: l.Queues, Hosts: l.Hosts, Projects: l.Projects,
			PerUser: l.PerUser, PerQueue: l.PerQueue, PerHost: l.PerHost, PerProject: l.PerProject,
			ProjectPatterns: slices.ContainsFunc(l.Projects, isPattern),
		}
		count := func(name string, n *int) {
			if n != nil {
				most := resmgr.Int(int64(b.between(p.key(name), *n, 0, math.MaxInt32)))
				limit.Caps = append(limit.Caps, resmgr.NameValue{Name: name, Value: most})
			}
		}
		count("slots", l.Slots)
		count("jobs", l.Jobs)
		limit.Caps = append(limit.Caps, b.values(p.key("resources"), l.Resources)...)
		if l.Slots == nil && l.Jobs == nil && len(l.Resources) == 0 && !b.hasUnread(p) {
			b.errorf(p, "a limit needs slots, jobs or resources")
		}
		if len(limit.Caps) > 0 {
			b.Sched.Limits = append(b.Sched.Limits, limit)
			b.places["Limits"] = append(b.places["Limits"], p)
		}
	}
}

func (b *builder) hasUnread(p place) bool {
	return slices.ContainsFunc(b.unread, func(unread place) bool { return unread.parent() == p })
}

func (b *builder) simulation() {
	at := top.key("simulation")
	total := 0
	for i, h := range b.doc.Simulation.AddHosts {
		p := at.key("add_hosts").item(i)
		if err := workermgr.CheckName(h.Name); err != nil {
			b.errorf(p.key("name"), "%v", err)
		}
		added := AddedHost{
			Name: h.Name, Count: 1, Like: h.Like, Twin: h.Twin,
			CPUs:   b.between(p.key("cpus"), h.CPUs, 0, workermgr.MaxSlots),
			Memory: b.memory(p.key("memory"), h.Memory, b.Sched.MemoryUnit),
		}
		if h.Count != nil {
			added.Count = b.between(p.key("count"), *h.Count, 1, max(workermgr.DefaultMaxHosts-total, 1))
		}
		total += added.Count
		b.Simulation.AddHosts = append(b.Simulation.AddHosts, added)
	}
	b.simulatedJobs(at)
	b.Simulation.RemoveHosts = b.doc.Simulation.RemoveHosts
	for i, pattern := range b.Simulation.RemoveHosts {
		if _, err := path.Match(pattern, ""); err != nil {
			b.errorf(at.key("remove_hosts").item(i), "%.60q is not a valid glob", pattern)
		}
	}
}
