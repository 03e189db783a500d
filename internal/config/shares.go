package config

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/myxce/xce/internal/textui"
	"github.com/myxce/xce/resmgr"
	"github.com/myxce/xce/sched"
)

const maxUnixGroups = 10_000

// FactorsEntry is a value of share_factors.
type FactorsEntry struct {
	CPUTime string   `yaml:"cpu_time,omitempty"`
	RunTime string   `yaml:"run_time,omitempty"`
	RunJob  string   `yaml:"run_job,omitempty"`
	History Duration `yaml:"history,omitempty"`
}

// fairShare reads the top-level keys that concern fair share and user groups.
func (b *builder) fairShare() {
	b.Sched.ShareFactors = b.factors(top.key("share_factors"), b.doc.ShareFactors)
	b.Sched.MaxPriority = b.between(top.key("max_user_priority"), b.doc.MaxUserPriority, 0, math.MaxInt32)
	b.between(top.key("unix_groups"), len(b.doc.UnixGroups), 0, maxUnixGroups)
	for i, name := range b.doc.UnixGroups {
		if strings.ContainsAny(name, "~*?[@:/") {
			b.errorf(top.key("unix_groups").item(i), "%.60q is not the name of one group", name)
			continue
		}
		b.Sched.UserGroups = append(b.Sched.UserGroups, sched.Group{Name: name, Unix: true})
	}
	b.groupShares = map[string][]sched.Share{}
	for _, group := range slices.Sorted(maps.Keys(b.doc.GroupShares)) {
		b.groupShares[group] = b.shares(top.key("group_shares").key(group), b.doc.GroupShares[group])
	}
}

func (b *builder) shares(p place, byHolder map[string]int) (list []sched.Share) {
	for _, holder := range slices.Sorted(maps.Keys(byHolder)) {
		if strings.HasPrefix(holder, "~") {
			b.errorf(p.key(holder), "an exclusion cannot hold shares: make a group of the list, and give that the shares")
		}
		list = append(list, sched.Share{Holder: holder, Shares: b.between(p.key(holder), byHolder[holder], 1, 1_000_000)})
	}
	return list
}

// factors lays an entry over the site's factors. It returns nil for an empty one.
func (b *builder) factors(p place, entry FactorsEntry) *sched.ShareFactors {
	if entry == (FactorsEntry{}) {
		return nil
	}
	f := sched.Config{ShareFactors: b.Sched.ShareFactors}.FactorsOf("")
	read := func(key, text string, factor *resmgr.Amount) {
		if text == "" {
			return
		}
		amount, err := resmgr.ParseAmount(text)
		if err != nil || amount < 0 || amount > 1000*resmgr.One {
			b.errorf(p.key(key), "expected a number from 0 to 1000, not %.40q", text)
			return
		}
		*factor = amount
	}
	read("cpu_time", entry.CPUTime, &f.CPUTime)
	read("run_time", entry.RunTime, &f.RunTime)
	read("run_job", entry.RunJob, &f.RunJob)
	f.History = cmp.Or(time.Duration(entry.History), f.History)
	return &f
}

func (b *builder) queueShares(p place, q QueueEntry, queue *sched.Queue) {
	queue.Shares, queue.ShareFactors = b.shares(p.key("fairshare"), q.Fairshare), b.factors(p.key("share_factors"), q.ShareFactors)
	queue.ShareQueues = b.queueNames(p.key("fairshare_queues"), q.FairshareQueues, func(other QueueEntry) bool { return other.Name != q.Name })
	queue.SharesFirst = b.oneOf(p.key("dispatch_order"), cmp.Or(q.DispatchOrder, "queue"), "queue", "shares") == "shares"
}

// checkGroupShares looks for entries of group_shares that would do nothing.
func (b *builder) checkGroupShares(users *names) {
	for _, group := range slices.Sorted(maps.Keys(b.doc.GroupShares)) {
		p := top.key("group_shares").key(group)
		if !slices.Contains(users.groups, group) {
			b.errorf(p, "unknown user group %.60q%s", group, textui.DidYouMean(group, users.groups))
		}
		for _, holder := range slices.Sorted(maps.Keys(b.doc.GroupShares[group])) {
			users.checkName(p.key(holder), holder)
		}
	}
}

// placeOfUserGroup returns where the file has a user group, or its shares.
func (b *builder) placeOfUserGroup(g sched.Group, field string) place {
	switch {
	case field == "Shares":
		return top.key("group_shares").key(g.Name)
	case g.Unix:
		return top.key("unix_groups").item(slices.Index(b.doc.UnixGroups, g.Name))
	}
	return top.key("user_groups").key(g.Name)
}

// userGroupsOver returns the file's user groups, with base's in place of each kind that it does not give.
func (c *Config) userGroupsOver(base []sched.Group) (groups []sched.Group) {
	take := func(key string, unix bool) {
		from := base
		if c.Has(key) {
			from = c.Sched.UserGroups
		}
		for _, g := range from {
			if g.Unix == unix {
				groups = append(groups, g)
			}
		}
	}
	take("user_groups", false)
	take("unix_groups", true)
	if c.Has("group_shares") {
		for i := range groups {
			groups[i].Shares = c.groupShares[groups[i].Name]
		}
	}
	return withMembers(groups, UnixMembers(base))
}

// UnixMembers returns the members of the Unix groups among groups, by name.
func UnixMembers(groups []sched.Group) map[string][]string {
	members := map[string][]string{}
	for _, g := range groups {
		if g.Unix {
			members[g.Name] = g.Members
		}
	}
	return members
}

// UnixGroups lists the names of the Unix groups that count as user groups. Parse gives them no members.
func (c *Config) UnixGroups() []string {
	return slices.Sorted(maps.Keys(UnixMembers(c.Sched.UserGroups)))
}

// WithMembers returns a copy of c in which those Unix groups that members has have these members.
func (c *Config) WithMembers(members map[string][]string) *Config {
	next := *c
	next.Sched.UserGroups = withMembers(c.Sched.UserGroups, members)
	return &next
}

func withMembers(groups []sched.Group, members map[string][]string) []sched.Group {
	groups = slices.Clone(groups)
	for i, g := range groups {
		if list, known := members[g.Name]; known && g.Unix {
			groups[i].Members = list
		}
	}
	return groups
}
