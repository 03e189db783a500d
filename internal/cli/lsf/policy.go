package lsf

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/myxce/xce/internal/proto/view"
	"github.com/myxce/xce/resmgr"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

// slotCap returns the least cap on slots among the limits that apply, or "". Limits on projects fit no column of LSF's.
func slotCap(config sched.Config, applies func(sched.Limit) bool) string {
	var caps []resmgr.Amount
	for _, l := range config.Limits {
		for _, limit := range l.Caps {
			if limit.Name == "slots" && len(l.Projects) == 0 && !l.PerProject && applies(l) {
				caps = append(caps, limit.Value.Amount)
			}
		}
	}
	if len(caps) == 0 {
		return ""
	}
	return slices.Min(caps).String()
}

func showUsers(c *call) error {
	info, err := c.clusterInfo()
	if err != nil {
		return err
	}
	users, err := c.cluster.Users(c.ctx)
	if err != nil {
		return err
	}
	names := c.args
	if len(names) == 0 {
		names = []string{info.Caller}
	} else if slices.Equal(names, []string{"all"}) {
		names = append(view.All(users, func(u wire.User) string { return u.Name }), info.Caller)
		slices.Sort(names)
		names = append(slices.Compact(names), view.All(info.Config.UserGroups, groupName)...)
	}
	table := newTable("USER/GROUP", "JL/P MAX NJOBS PEND RUN SSUSP USUSP RSV")
	for _, name := range names {
		var pending, running, bySystem, byUser int
		for _, u := range users {
			if info.Config.UsersMatch([]string{name}, u.Name) {
				pending, running = pending+u.Pending+u.Held, running+u.Running
				bySystem, byUser = bySystem+u.SystemSuspended, byUser+u.UserSuspended
			}
		}
		isGroup := findGroup(info.Config.UserGroups, name) != nil
		most := slotCap(info.Config, func(l sched.Limit) bool {
			own := !l.PerUser && slices.Equal(l.Users, []string{name}) || l.PerUser && !isGroup && info.Config.UsersMatch(l.Users, name)
			return own && len(l.Queues)+len(l.Hosts) == 0 && !l.PerQueue && !l.PerHost
		})
		table.Row(withNumbers([]string{name, "", most}, pending+running+bySystem+byUser, pending, running, bySystem, byUser, 0)...)
	}
	c.printTable(table)
	return nil
}

func showLimits(c *call) error {
	if err := c.atMost(0); err != nil {
		return err
	}
	info, err := c.clusterInfo()
	if err != nil {
		return err
	}
	if c.options.has("c") {
		c.printConfiguredLimits(info.Config.Limits)
		return nil
	}
	limits, err := c.cluster.Limits(c.ctx)
	if err != nil {
		return err
	}
	table := newTable("NAME USERS QUEUES HOSTS PROJECTS RESOURCE", "USED/LIMIT")
	for _, use := range limits {
		l := limitOf(info.Config.Limits, use.Limit)
		// A row of a limit that gives each user, queue, host or project a cap has that one's name.
		concerns := func(option, own string, isListed bool) bool {
			return !c.options.has(option) || own == c.options[option] || own == "" && isListed
		}
		scope := func(own string, list []string) string { return cmp.Or(own, strings.Join(list, ",")) }
		if concerns("n", use.Limit, false) && concerns("u", use.User, info.Config.UsersMatch(l.Users, c.options["u"]) || slices.Contains(l.Users, c.options["u"])) &&
			concerns("m", use.Host, info.Config.HostsMatch(l.Hosts, c.options["m"]) || slices.Contains(l.Hosts, c.options["m"])) &&
			concerns("q", use.Queue, l.HasQueue(c.options["q"])) && concerns("P", use.Project, l.HasProject(c.options["P"])) {
			table.Row(strings.ReplaceAll(use.Limit, " ", "_"), scope(use.User, l.Users), scope(use.Queue, l.Queues), scope(use.Host, l.Hosts),
				scope(use.Project, l.Projects), use.Resource, use.Used.String()+"/"+use.Cap.String())
		}
	}
	if table.Len() == 0 {
		c.complainf("No resource usage found.")
		return nil
	}
	c.printTable(table)
	return nil
}

func limitName(l sched.Limit, position int) string {
	return cmp.Or(l.Name, "limit"+strconv.Itoa(position+1))
}

// limitOf returns the zero Limit if a reload has just dropped the one of that name.
func limitOf(limits []sched.Limit, name string) sched.Limit {
	for i, l := range limits {
		if limitName(l, i) == name {
			return l
		}
	}
	return sched.Limit{}
}

func (c *call) printConfiguredLimits(limits []sched.Limit) {
	for i, l := range limits {
		scope := func(noun string, each bool, list []string) {
			if each {
				c.printf("  PER_%s = %s", noun, cmp.Or(strings.Join(list, " "), "all"))
			} else if len(list) > 0 {
				c.printf("  %sS = %s", noun, strings.Join(list, " "))
			}
		}
		c.printf("Begin Limit")
		c.printf("  NAME = %s", limitName(l, i))
		scope("USER", l.PerUser, l.Users)
		scope("QUEUE", l.PerQueue, l.Queues)
		scope("HOST", l.PerHost, l.Hosts)
		scope("PROJECT", l.PerProject, l.Projects)
		for _, limit := range l.Caps {
			if slices.Contains([]string{"slots", "jobs", "mem", "swp", "tmp"}, limit.Name) {
				c.printf("  %s = %s", strings.ToUpper(limit.Name), limit.Value)
			} else {
				c.printf("  RESOURCE = [%s, %s]", limit.Name, limit.Value)
			}
		}
		c.printf("End Limit")
	}
}

func showHostGroups(c *call) error {
	return c.printGroups("HOSTS", func(config sched.Config) []sched.Group { return config.HostGroups })
}

func showUserGroups(c *call) error {
	return c.printGroups("USERS", func(config sched.Config) []sched.Group { return config.UserGroups })
}

func (c *call) printGroups(heading string, groupsOf func(sched.Config) []sched.Group) error {
	info, err := c.clusterInfo()
	if err != nil {
		return err
	}
	all := groupsOf(info.Config)
	groups, err := pick(c, all, groupName, "No such group")
	if len(groups) == 0 {
		if err == nil {
			c.complainf("No group is defined")
		}
		return err
	}
	table := newTable("GROUP_NAME " + heading)
	for _, g := range groups {
		table.Row(g.Name, strings.Join(members(all, g, c.options.has("r"), map[string]bool{}), " "))
	}
	c.printTable(table)
	return err
}

// members lists a group. An inner group has a slash after its name, or with expand is replaced by its members.
func members(all []sched.Group, g sched.Group, expand bool, seen map[string]bool) []string {
	var list []string
	for _, name := range g.Members {
		if seen[name] {
			continue
		}
		seen[name] = true
		if inner := findGroup(all, name); inner == nil || g.Unix {
			list = append(list, name)
		} else if expand {
			list = append(list, members(all, *inner, expand, seen)...)
		} else {
			list = append(list, name+"/")
		}
	}
	return list
}

func groupName(g sched.Group) string { return g.Name }

func findGroup(groups []sched.Group, name string) *sched.Group {
	if i := slices.IndexFunc(groups, func(g sched.Group) bool { return g.Name == name && len(g.Members) > 0 }); i >= 0 {
		return &groups[i]
	}
	return nil
}
