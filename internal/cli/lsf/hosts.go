package lsf

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/myxce/xce/internal/cli/usercmd"
	"github.com/myxce/xce/internal/proto/view"
	"github.com/myxce/xce/internal/textui"
	"github.com/myxce/xce/resmgr"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

// namedHosts returns the hosts that names and host groups stand for; without names, all that are not hidden.
// It complains of each unknown name, and then returns the other hosts with an error.
func (c *call) namedHosts(names []string) ([]wire.Host, error) {
	info, err := c.clusterInfo()
	if err != nil {
		return nil, err
	}
	hosts, err := c.cluster.Hosts(c.ctx)
	if err != nil {
		return nil, err
	}
	selected, err := c.hostSelect(info)
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		matches := func(h wire.Host) bool { return info.Config.HostsMatch([]string{name}, h.Name) }
		if !slices.ContainsFunc(hosts, matches) && findGroup(info.Config.HostGroups, name) == nil {
			c.complainf("%s: Bad host name, host group name or cluster name", name)
			err = failed
		}
	}
	return slices.DeleteFunc(hosts, func(h wire.Host) bool {
		return !info.Config.HostsMatch(names, h.Name) || h.Hidden && len(names) == 0 && !c.options.has("a") || !selected(h)
	}), err
}

// printHosts prints a row for each host that the arguments name.
func (c *call) printHosts(table *textui.Table, row func(wire.Host) []string) error {
	hosts, err := c.namedHosts(c.args)
	if len(hosts) == 0 && err != nil {
		return err
	}
	for _, h := range hosts {
		table.Row(row(h)...)
	}
	c.printTable(table)
	return err
}

func showBatchHosts(c *call) error {
	if c.options.has("s") {
		return showSharedResources(c)
	}
	info, err := c.clusterInfo()
	if err != nil {
		return err
	}
	table := func() *textui.Table { return newTable("HOST_NAME STATUS", "JL/U MAX NJOBS RUN SSUSP USUSP RSV") }
	row := func(h wire.Host) []string {
		perUser := slotCap(info.Config, func(l sched.Limit) bool {
			return l.PerUser && l.PerHost && len(l.Users)+len(l.Queues) == 0 && info.Config.HostsMatch(l.Hosts, h.Name)
		})
		// A reservation is a time and pins no slots, so RSV is 0.
		return withNumbers([]string{h.Name, h.Status, perUser}, h.Slots, h.SlotsUsed, h.RunningSlots, h.SystemSuspendedSlots, h.UserSuspendedSlots, 0)
	}
	if !c.options.has("l") {
		return c.printHosts(table(), row)
	}
	hosts, err := c.namedHosts(c.args)
	for _, h := range hosts {
		c.printf("HOST  %s", h.Name)
		slots := table()
		slots.Row(row(h)...)
		c.printTable(slots)
		c.printHostDetails(h)
	}
	return err
}

func (c *call) printHostDetails(h wire.Host) {
	c.printSettings("FAULT", h.Fault, "ADMIN ACTION COMMENT", h.Comment,
		"DISPATCH_WINDOW", h.DispatchWindow, "LOAD THRESHOLDS", thresholds(h.Thresholds))
	c.printf("")
	accounts := newTable("RESOURCE", "TOTAL RESERVED AVAILABLE")
	for _, use := range h.Resources {
		accounts.Row(use.Resource, use.Total.String(), use.Used.String(), use.Available.String())
	}
	c.printTable(accounts)
	c.printf("")
}

// thresholds writes each as LSF's files do: "mem=100/10".
func thresholds(list []resmgr.Threshold) string {
	return strings.Join(view.All(list, func(t resmgr.Threshold) string {
		return fmt.Sprintf("%s=%s/%s", t.Resource, t.Sched, t.Stop)
	}), " ")
}

func showSharedResources(c *call) error {
	if err := c.connect(); err != nil {
		return err
	}
	resources, err := c.cluster.Resources(c.ctx)
	if err != nil {
		return err
	}
	resources, err = pick(c, resources, func(r wire.Resource) string { return r.Definition.Name }, "Bad resource name")
	table := newTable("RESOURCE", "TOTAL RESERVED", "LOCATION")
	for _, r := range resources {
		for _, p := range r.Pools { // LSF's TOTAL is what is free
			table.Row(r.Definition.Name, p.Use.Available.String(), p.Use.Used.String(), cmp.Or(strings.Join(p.Hosts, " "), "all"))
		}
	}
	c.printTable(table)
	return err
}

func showStaticHosts(c *call) error {
	table := newTable("HOST_NAME type model", "cpuf ncpus maxmem maxswp", "server RESOURCES")
	return c.printHosts(table, func(h wire.Host) []string {
		word := func(name string) string { return strings.ReplaceAll(usercmd.HostValue(h, name).String(), " ", "_") }
		return []string{h.Name, word("type"), word("model"), number(h, "cpuf", "%.1f"), number(h, "maxcpus", "%.0f"),
			number(h, "maxmem", "%.0fM"), number(h, "maxswap", "%.0fM"), "Yes", "(" + strings.Join(usercmd.HostResources(h), " ") + ")"}
	})
}

func showLoad(c *call) error {
	indices := "r15s r1m r15m ut pg ls it tmp swp mem"
	if c.options.has("l") {
		indices = "r15s r1m r15m ut pg io ls it tmp swp mem"
	}
	formats := map[string]string{"io": "%.0f", "ls": "%.0f", "it": "%.0f", "tmp": "%.0fM", "swp": "%.0fM", "mem": "%.0fM"}
	return c.printHosts(newTable("HOST_NAME status", indices), func(h wire.Host) []string {
		status := cmp.Or(map[string]string{"unavail": "unavail", "closed_Lock": "lockU", "closed_Busy": "busy"}[h.Status], "ok")
		row := []string{h.Name, status}
		if status == "unavail" {
			return row
		}
		for index := range strings.FieldsSeq(indices) {
			cell := number(h, index, cmp.Or(formats[index], "%.1f"))
			if index == "ut" && cell != "" {
				cell = fmt.Sprintf("%.0f%%", 100*usercmd.HostValue(h, index).Amount.Float())
			}
			row = append(row, cell)
		}
		return row
	})
}

// number formats a host's value, or returns "" if it has none.
func number(h wire.Host, name, format string) string {
	if v := usercmd.HostValue(h, name); v.IsSet() {
		return fmt.Sprintf(format, v.Amount.Float())
	}
	return ""
}
