package sched

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/myxce/xce/resmgr"
)

// Beside the columns of consumable resources, a limit can count these.
const (
	slotsColumn = -1
	jobsColumn  = -2
)

type limit struct {
	Limit
	users, hosts, queues, projects *nameSet
	ofJobGroup                     bool
	// columns has the column of each of Caps.
	columns []int
	// floors has, for each of Caps, at most the least that any job counts against it.
	floors []resmgr.Amount
	// counters serves a limit that applies on any host. The rest serves the others.
	counters map[counterKey]*counter
	ledgers  map[counterKey]*ledger
	// members are the hosts that it covers, and version counts the changes of those and of floors.
	members bitset
	version uint64
	// unused stays idle.
	unused *counter
}

type counterKey struct{ user, queue, host, project string }

// counter is the use of each of a limit's caps, with the overlay of the pass under way.
type counter struct {
	limit *limit
	used  []resmgr.Amount
	// few backs used for most limits, which saves a cache miss on each host.
	few [2]resmgr.Amount
}

func (k *compiler) compileLimits() {
	for i, spec := range k.config.Limits {
		spec.Name = cmp.Or(spec.Name, fmt.Sprintf("limit%d", i+1))
		k.at("Limits", i, "limit", spec.Name)
		k.checkName(spec.Name, slices.ContainsFunc(k.limits, func(l *limit) bool { return l.Name == spec.Name }))
		l := &limit{
			Limit: spec, counters: map[counterKey]*counter{}, ledgers: map[counterKey]*ledger{}, version: 1,
			users: k.names("Users", k.userGroups, spec.Users), hosts: k.names("Hosts", k.hostGroups, spec.Hosts),
		}
		var err error
		l.projects, err = spec.compileProjects()
		k.check("Projects", err)
		l.queues = k.compileQueueList(spec.Queues)
		if len(spec.Caps) == 0 {
			k.failf("Caps", "it caps nothing: give slots, jobs or a resource")
		}
		for _, most := range spec.Caps {
			l.columns, l.floors = append(l.columns, k.compileCap(most)), append(l.floors, noCap)
		}
		l.unused = l.newCounter()
		k.limits = append(k.limits, l)
	}
}

func (k *compiler) compileQueueList(list []string) *nameSet {
	// As a group of itself, a queue is found by its name even if that looks like a pattern.
	table := groupTable{members: map[string][]string{}, compiled: map[string]*nameSet{}}
	for _, word := range list {
		switch name := strings.TrimLeft(word, "~"); {
		case k.queueByName[name] != nil:
			table.members[name], table.compiled[name] = nil, setOf([]string{name})
		case name != "all" && !isGlob(name):
			k.failf("Queues", "unknown queue %q", name)
		}
	}
	return k.names("Queues", table, list)
}

func (k *compiler) compileCap(most resmgr.NameValue) int {
	if most.Value.Kind != resmgr.KindNumber || most.Value.Amount < 0 {
		k.failf("Caps", "the cap on %s must be a number, 0 or more", most.Name)
	}
	switch most.Name {
	case "slots":
		return slotsColumn
	case "jobs":
		return jobsColumn
	}
	column := k.columnOf(most.Name)
	if column < 0 {
		k.failf("Caps", "%q is not a consumable resource", most.Name)
	}
	return column
}

func (l *limit) String() string {
	if l.ofJobGroup {
		return "the limit of job group " + l.Name
	}
	return "limit " + l.Name
}

func (l *limit) dependsOnHost() bool { return l.PerHost || l.hosts != nil }

func (l *limit) covers(h *host) bool { return l.members.has(h.id) }

// joinLimits follows a new entry in the table of hosts.
func (c *Core) joinLimits(h *host) {
	for _, l := range c.limits {
		if l.dependsOnHost() {
			l.members.put(h.id, l.hosts.has(h.name))
			l.version++
		}
	}
}

func (c *Core) bindLimits(cl *class) {
	spec := &cl.template
	for _, l := range c.limits {
		if !l.users.has(spec.User) || !l.queues.has(spec.Queue) || !l.projects.has(spec.Project) {
			continue
		}
		l.lowerFloors(cl.shape)
		if l.dependsOnHost() {
			cl.hostLimits = append(cl.hostLimits, l.ledger(l.keyOf(spec)))
		} else {
			cl.counters = append(cl.counters, l.counter(l.keyOf(spec)))
		}
	}
	if a := spec.Affiliation; a != nil {
		c.bindJobGroups(cl, a.JobGroup)
	}
	cl.quota = c.quotaOf(cl.limitSet)
}

// keyOf leaves out the host.
func (l *limit) keyOf(request *Job) (key counterKey) {
	if l.PerUser {
		key.user = request.User
	}
	if l.PerQueue {
		key.queue = request.Queue
	}
	if l.PerProject {
		key.project = request.Project
	}
	return key
}

func (l *limit) newCounter() *counter {
	n := &counter{limit: l}
	n.used = append(n.few[:0], make([]resmgr.Amount, len(l.Caps))...)
	return n
}

func (l *limit) counter(key counterKey) *counter {
	n := l.counters[key]
	if n == nil {
		n = l.newCounter()
		l.counters[key] = n
	}
	return n
}

// countersOf returns all the counters of a limit, those of its ledgers too.
func (c *Core) countersOf(l *limit) map[counterKey]*counter {
	counters := maps.Clone(l.counters)
	for key, g := range l.ledgers {
		if g.total != nil {
			counters[key] = g.total
		}
		for id, n := range g.byHost {
			key.host = c.hosts[id].name
			counters[key] = n
		}
	}
	return counters
}

// count adds what a holding has on the hosts that pass, or with a sign of -1 takes it off.
func (n *counter) count(h *holding, passes func(*host) bool, sign int) {
	for i, column := range n.limit.columns {
		n.used[i] += resmgr.Amount(sign) * h.amountIn(column, passes)
	}
}

func (n *counter) idle() bool {
	return !slices.ContainsFunc(n.used, func(a resmgr.Amount) bool { return a != 0 })
}

func (n *counter) room(i int) resmgr.Amount { return n.limit.Caps[i].Value.Amount - n.used[i] }

// dropIdleCounters spares those that classes point to.
func (c *Core) dropIdleCounters() {
	bound, boundLedgers := map[*counter]bool{}, map[*ledger]bool{}
	for _, cl := range c.classes {
		for _, n := range cl.counters {
			bound[n] = true
		}
		for _, g := range cl.hostLimits {
			boundLedgers[g] = true
		}
	}
	for _, l := range c.limits {
		maps.DeleteFunc(l.counters, func(_ counterKey, n *counter) bool { return n.idle() && !bound[n] })
		maps.DeleteFunc(l.ledgers, func(_ counterKey, g *ledger) bool { return !boundLedgers[g] })
		for _, g := range l.ledgers {
			maps.DeleteFunc(g.byHost, func(_ hostID, n *counter) bool { return n.idle() })
		}
	}
	maps.DeleteFunc(c.groupCounters, func(_ string, n *counter) bool { return !bound[n] })
}

func anyHost(*host) bool { return true }

// amountIn is how much of a column the holding has on the hosts that pass. A pool's charge counts on the first host.
func (h *holding) amountIn(column int, passes func(*host) bool) (sum resmgr.Amount) {
	if column >= 0 {
		for _, ch := range h.charges {
			if ch.column == column && passes(ch.host) {
				sum += ch.amount
			}
		}
		return sum
	}
	for _, s := range h.seats {
		if passes(s.host) {
			if column == jobsColumn {
				return resmgr.One
			}
			sum += resmgr.Amount(s.slots) * resmgr.One
		}
	}
	return sum
}

// eachLimitUse calls use with each cap that a job of the class would count against, and by how much.
func (cl *class) eachLimitUse(h *holding, use func(n *counter, i int, amount resmgr.Amount)) {
	visit := func(n *counter, passes func(*host) bool) {
		for i, column := range n.limit.columns {
			if amount := h.amountIn(column, passes); amount != 0 {
				use(n, i, amount)
			}
		}
	}
	for _, n := range cl.counters {
		visit(n, anyHost)
	}
	for _, g := range cl.hostLimits {
		if g.total != nil {
			visit(g.total, g.limit.covers)
			continue
		}
		for _, s := range h.seats {
			if g.limit.covers(s.host) {
				visit(g.counterOn(s.host.id), func(on *host) bool { return on == s.host })
			}
		}
	}
}

func (cl *class) isLimited() bool { return cl.quota != nil }

func (c *Core) countAgainstLimits(cl *class, h *holding, sign int) {
	for _, n := range cl.counters {
		n.count(h, anyHost, sign)
	}
	for _, g := range cl.hostLimits {
		g.count(h, sign)
	}
	// A victim counts on hosts where it holds nothing.
	if len(cl.hostLimits) > 0 {
		for _, s := range h.seats {
			c.touch(s.host)
		}
	}
}

// breach is a cap that a job would pass.
type breach struct {
	counter *counter
	cap     int
	asked   resmgr.Amount
}

func (b breach) found() bool { return b.counter != nil }

// breachBy is the exact test, of a whole placement.
func (cl *class) breachBy(h *holding) (b breach) {
	if cl.isLimited() {
		cl.eachLimitUse(h, func(n *counter, i int, amount resmgr.Amount) {
			if !b.found() && amount > n.room(i) {
				b = breach{n, i, amount}
			}
		})
	}
	return b
}

// breachAnywhere returns a cap that the job would pass wherever it were placed.
func (cl *class) breachAnywhere(o *option, slots int) breach {
	for _, n := range cl.counters {
		for i, column := range n.limit.columns {
			if asked := o.least(column, slots); asked > 0 && asked > n.room(i) {
				return breach{n, i, asked}
			}
		}
	}
	return breach{}
}

// roomUnderLimits returns the slots that limits on hosts leave a job on h beside the seats it has, and the tightest cap.
func (cl *class) roomUnderLimits(o *option, h *host, seats []seat) (slots int, tightest breach) {
	slots = math.MaxInt
	for _, g := range cl.hostLimits {
		l := g.limit
		if !l.covers(h) {
			continue
		}
		n := g.counterOn(h.id)
		for i, column := range l.columns {
			room := n.room(i)
			if column == slotsColumn && !l.PerHost {
				room -= (&holding{seats: seats}).amountIn(column, l.covers)
			}
			if allowed := o.slotsUnder(column, room); allowed < slots {
				slots, tightest = allowed, breach{n, i, o.least(column, o.shape.minSlots)}
			}
		}
	}
	return slots, tightest
}

func (c *Core) auditLimits() error {
	recount := map[*counter][]resmgr.Amount{}
	for t := range c.allTasks {
		t.job.class.eachLimitUse(&t.granted, func(n *counter, i int, amount resmgr.Amount) {
			if recount[n] == nil {
				recount[n] = make([]resmgr.Amount, len(n.used))
			}
			recount[n][i] += amount
		})
	}
	counters := slices.Collect(maps.Values(c.groupCounters))
	for _, l := range c.limits {
		counters = append(slices.AppendSeq(counters, maps.Values(c.countersOf(l))), l.unused)
	}
	for _, n := range counters {
		if want := recount[n]; !slices.Equal(want, n.used) && (want != nil || !n.idle()) {
			return fmt.Errorf("limit %s: jobs hold %v, but the account has %v", n.limit.Name, want, n.used)
		}
	}
	return nil
}
