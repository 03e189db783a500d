package config

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/myxce/xce/internal/textui"
	"github.com/myxce/xce/resmgr"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/workermgr"
)

const digits = "0123456789"

// fieldKeys holds the fields of sched's and workermgr's types whose key is not their name in lower case.
var fieldKeys = map[string]string{
	"Requirement": "resreq", "DefaultRunLimit": "default_run_limit", "MaxRunLimit": "run_limit",
	"MaxJobSlots": "max_job_slots", "DispatchWindow": "dispatch_window", "RunWindow": "run_window",
	"Shares": "fairshare", "Caps": "resources", "Values": "amount", "Grace": "kill_grace", "MemoryUnit": "memory_unit",
	"ShareFactors": "share_factors", "ShareQueues": "fairshare_queues", "SharesFirst": "dispatch_order", "UsageRanges": "rusage_limits",
}

func keyOf(field string) string { return cmp.Or(fieldKeys[field], strings.ToLower(field)) }

// checkScheduling gives the faults that the scheduler finds their places in the file.
func (b *builder) checkScheduling() {
	for _, fault := range b.Sched.Check() {
		p := top.key(keyOf(fault.Section))
		if places := b.places[fault.Section]; fault.Item < len(places) {
			p = places[fault.Item]
		}
		if fault.Section == "UserGroups" {
			p = b.placeOfUserGroup(b.Sched.UserGroups[fault.Item], fault.Field)
		} else if fault.Field != "" && fault.Field != "Members" {
			p = p.key(keyOf(fault.Field))
		}
		reported := errors.Is(fault, resmgr.ErrUnknown) && slices.ContainsFunc(b.broken, func(name string) bool {
			return strings.Contains(fault.Error(), strconv.Quote(name))
		})
		if !reported {
			b.errorf(p, "%v", fault)
		}
	}
}

// checkNames looks for misspelt groups. Hosts and users need not be declared, so the scheduler takes
// a name that is no group's for theirs, and the slip would go unnoticed.
func (b *builder) checkNames() {
	hosts := newNames(b, "host", top.key("host_groups"), b.Sched.HostGroups)
	users := newNames(b, "user", top.key("user_groups"), b.Sched.UserGroups)
	b.checkGroupShares(users)
	users.check(top.key("admins"), b.doc.Admins)
	if len(b.doc.Admins) > 0 && !slices.ContainsFunc(b.doc.Admins, func(word string) bool { return !strings.HasPrefix(word, "~") }) {
		b.errorf(top.key("admins"), "exclusions alone would make everyone else an admin")
	}
	b.checkDelegates(hosts, users)
	for i, p := range b.places["Pools"] {
		hosts.check(p.key("hosts"), b.Sched.Pools[i].Hosts)
	}
	for i, q := range b.doc.Queues {
		p := top.key("queues").item(i)
		hosts.check(p.key("hosts"), q.Hosts)
		users.check(p.key("users"), q.Users)
		for _, holder := range slices.Sorted(maps.Keys(q.Fairshare)) {
			users.checkName(p.key("fairshare").key(holder), holder)
		}
	}
	for i, pool := range b.doc.Elastic {
		users.check(top.key("elastic").item(i).key("users"), pool.Users)
	}
	for i, l := range b.doc.Limits {
		p := top.key("limits").item(i)
		hosts.check(p.key("hosts"), l.Hosts)
		users.check(p.key("users"), l.Users)
	}
}

// names is what a file says of its hosts or of its users.
type names struct {
	*builder
	noun   string
	groups []string
	// known holds the groups and their members.
	known map[string]bool
	// budget bounds the search for near names in a very large file.
	budget int
}

func newNames(b *builder, noun string, p place, groups []sched.Group) *names {
	n := &names{builder: b, noun: noun, known: map[string]bool{}, budget: 2_000_000}
	for _, group := range groups {
		n.groups, n.known[group.Name] = append(n.groups, group.Name), true
	}
	for _, group := range groups {
		for i, member := range group.Members {
			if name, plain := plainName(member); plain && !n.known[name] {
				if near := n.nearGroup(name); near != "" && near != group.Name && !n.hasRow(name) {
					b.warnf(p.key(group.Name).item(i), "%q is taken for a %s; did you mean the group %q?", name, noun, near)
				}
				n.known[name] = true
			}
		}
	}
	return n
}

func (n *names) check(p place, list []string) {
	for i, word := range list {
		n.checkName(p.item(i), word)
	}
}

func (n *names) checkName(p place, word string) {
	name, plain := plainName(word)
	if !plain || n.known[name] || n.hasRow(name) {
		return
	}
	before := len(n.errors)
	switch near := n.nearGroup(name); {
	case near != "":
		n.errorf(p, "unknown %s group %.60q; did you mean %q? (If it is a %[1]s, make it a member of a group.)", n.noun, name, near)
	case n.noun != "host":
	case !n.mayJoin():
		n.errorf(p, "unknown host or host group %.60q: it is in neither host_groups nor a row of hosts", name)
	case len(n.groups) > 0 && !strings.ContainsAny(name, digits+"."):
		n.errorf(p, "unknown host group %.60q (If it is a host, give it a row of hosts or make it a member of a group.)", name)
	case len(n.groups) > 0:
		n.warnf(p, "%.60q is not a host group, so it is taken for a host", name)
	}
	if len(n.errors) > before {
		n.errors[before].Undeclared = name
	}
}

// plainName strips an exclusion or a preference from a word of a list, and reports whether what is left is one name.
func plainName(word string) (string, bool) {
	name, _, _ := strings.Cut(strings.TrimPrefix(word, "~"), "+")
	return name, name != "all" && name != "others" && name != "default" && !strings.ContainsAny(name, "*?[@")
}

// nearGroup does not take gpu1 for a slip of gpu, nor one very short name for another.
func (n *names) nearGroup(name string) string {
	if n.budget -= len(n.groups); n.budget < 0 || len(name) < 3 {
		return ""
	}
	near := textui.Nearest(name, n.groups)
	if strings.ContainsAny(name, digits) != strings.ContainsAny(near, digits) {
		return ""
	}
	return near
}

func (n *names) hasRow(name string) bool {
	if n.noun != "host" {
		return false
	}
	if n.budget -= len(n.Hosts.Hosts) / 8; n.budget < 0 {
		return true
	}
	row, matched := n.Hosts.Match(name, workermgr.Attributes{})
	return matched && row.Match != "default"
}

// mayJoin reports whether a host that no row names can be admitted.
func (n *names) mayJoin() bool {
	return len(n.Hosts.Hosts) == 0 || slices.ContainsFunc(n.Hosts.Hosts, func(row workermgr.HostConfig) bool {
		return row.Match == "default" || strings.Contains(row.Match, "=")
	})
}
