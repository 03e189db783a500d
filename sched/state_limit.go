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
	columns  []int
	counters map[counterKey]*counter
}

type counterKey struct{ user, queue, host, project string }

// counter is the use of each of a limit's caps, with the overlay of the pass under way.
type counter struct {
	limit *limit
	used  []resmgr.Amount
}

func (k *compiler) compileLimits() {
	for i, spec := range k.config.Limits {
		spec.Name = cmp.Or(spec.Name, fmt.Sprintf("limit%d", i+1))
		k.at("Limits", i, "limit", spec.Name)
		k.checkName(spec.Name, slices.ContainsFunc(k.limits, func(l *limit) bool { return l.Name == spec.Name }))
		l := &limit{
			Limit: spec, counters: map[counterKey]*counter{},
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
			l.columns = append(l.columns, k.compileCap(most))
		}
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

func (c *Core) bindLimits(cl *class) {
	spec := &cl.template
	for _, l := range c.limits {
		switch {
		case !l.users.has(spec.User) || !l.queues.has(spec.Queue) || !l.projects.has(spec.Project):
		case l.dependsOnHost():
			cl.hostLimits = append(cl.hostLimits, l)
		default:
			cl.counters = append(cl.counters, l.counter(l.keyOf(cl, nil)))
		}
	}
	if a := spec.Affiliation; a != nil {
		c.bindJobGroups(cl, a.JobGroup)
	}
}

func (l *limit) keyOf(cl *class, h *host) (key counterKey) {
	if l.PerUser {
		key.user = cl.template.User
	}
	if l.PerQueue {
		key.queue = cl.template.Queue
	}
	if l.PerProject {
		key.project = cl.template.Project
	}
	if l.PerHost {
		key.host = h.name
	}
	return key
}

func (l *limit) counter(key counterKey) *counter {
	n := l.counters[key]
	if n == nil {
		n = &counter{limit: l, used: make([]resmgr.Amount, len(l.Caps))}
		l.counters[key] = n
	}
	return n
}

func (n *counter) idle() bool {
	return !slices.ContainsFunc(n.used, func(a resmgr.Amount) bool { return a != 0 })
}

func (n *counter) room(i int) resmgr.Amount { return n.limit.Caps[i].Value.Amount - n.used[i] }

// dropIdleCounters spares those that classes point to.
func (c *Core) dropIdleCounters() {
	bound := map[*counter]bool{}
	for _, cl := range c.classes {
		for _, n := range cl.counters {
			bound[n] = true
		}
	}
	for _, l := range c.limits {
		maps.DeleteFunc(l.counters, func(_ counterKey, n *counter) bool { return n.idle() && !bound[n] })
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
	for _, l := range cl.hostLimits {
		if !l.PerHost {
			visit(l.counter(l.keyOf(cl, nil)), func(on *host) bool { return l.hosts.has(on.name) })
			continue
		}
		for _, s := range h.seats {
			if l.hosts.has(s.host.name) {
				visit(l.counter(l.keyOf(cl, s.host)), func(on *host) bool { return on == s.host })
			}
		}
	}
}

func (cl *class) isLimited() bool { return len(cl.counters)+len(cl.hostLimits) > 0 }

func (cl *class) countAgainstLimits(h *holding, sign int) {
	if cl.isLimited() {
		cl.eachLimitUse(h, func(n *counter, i int, amount resmgr.Amount) { n.used[i] += resmgr.Amount(sign) * amount })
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
	for _, l := range cl.hostLimits {
		if !l.hosts.has(h.name) {
			continue
		}
		n := l.counters[l.keyOf(cl, h)]
		if n == nil {
			n = &counter{limit: l, used: make([]resmgr.Amount, len(l.Caps))}
		}
		for i, column := range l.columns {
			room, one := n.room(i), o.least(column, 1)
			if column == slotsColumn && !l.PerHost {
				room -= (&holding{seats: seats}).amountIn(column, func(on *host) bool { return l.hosts.has(on.name) })
			}
			allowed := math.MaxInt
			if one > 0 && room < one {
				allowed = 0
			} else if one > 0 && o.growsWithSlots(column) {
				allowed = int(room / one)
			}
			if allowed < slots {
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
		counters = slices.AppendSeq(counters, maps.Values(l.counters))
	}
	for _, n := range counters {
		if want := recount[n]; !slices.Equal(want, n.used) && (want != nil || !n.idle()) {
			return fmt.Errorf("limit %s: jobs hold %v, but the account has %v", n.limit.Name, want, n.used)
		}
	}
	return nil
}
