package scenario

import (
	"path"
	"slices"
	"strings"

	"github.com/myxce/xce/sched"
)

// twin is an added host that stands wherever a configuration names its model.
type twin struct{ name, model string }

// EditHostLists returns a configuration in which each list of hosts has been through edit, which must not alter its argument.
func EditHostLists(c sched.Config, edit func([]string) []string) sched.Config {
	c.HostGroups, c.Pools = slices.Clone(c.HostGroups), slices.Clone(c.Pools)
	c.Queues, c.Limits = slices.Clone(c.Queues), slices.Clone(c.Limits)
	for i, group := range c.HostGroups {
		c.HostGroups[i].Members = edit(group.Members)
	}
	for i, pool := range c.Pools {
		c.Pools[i].Hosts = edit(pool.Hosts)
	}
	for i, queue := range c.Queues {
		c.Queues[i].Hosts = edit(queue.Hosts)
	}
	for i, limit := range c.Limits {
		c.Limits[i].Hosts = edit(limit.Hosts)
	}
	return c
}

// withTwins names or excludes each twin where a list does so to its model.
func (e *Editor) withTwins(list []string) []string {
	var edited []string
	for _, word := range list {
		edited = append(edited, word)
		sign := strings.TrimSuffix(word, strings.TrimPrefix(word, "~"))
		for _, t := range e.twins {
			if mentions(word, t.model) {
				edited = append(edited, sign+t.name)
			}
		}
	}
	return edited
}

// Mentions reports whether a list names or excludes a host itself, and not only through a group.
func Mentions(list []string, host string) bool {
	return slices.ContainsFunc(list, func(word string) bool { return mentions(word, host) })
}

func mentions(word, host string) bool {
	matches, _ := path.Match(strings.TrimPrefix(word, "~"), host) // A bad pattern matches nothing.
	return matches
}
