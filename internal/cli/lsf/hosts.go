package lsf

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/myxce/xce/internal/proto/view"
	"github.com/myxce/xce/resmgr"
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

// listHosts prints the hosts that the arguments name: in a format if one is asked for, and else by printUsual.
func (c *call) listHosts(l listing[wire.Host], printUsual func([]wire.Host)) error {
	format, err := l.askedFormat(c)
	if err != nil {
		return err
	}
	hosts, err := c.namedHosts(c.args)
	switch {
	case len(hosts) == 0 && err != nil:
		return err
	case format != nil && !c.options.has("l", "I"):
		return cmp.Or(format.print(c, hosts), err)
	}
	printUsual(hosts)
	return err
}

func showBatchHosts(c *call) error {
	if err := c.refuseFormatWith("l", "s", "gpu"); err != nil {
		return err
	}
	if c.options.has("gpu") {
		return showGPUs(c)
	}
	if c.options.has("s") {
		return showPoolAccounts(c)
	}
	info, err := c.clusterInfo()
	if err != nil {
		return err
	}
	l := batchHostListing(info.Config)
	printSlots := func(hosts []wire.Host) {
		c.printTable(l.table(hosts, "HOST_NAME STATUS", "JL/U MAX NJOBS RUN SSUSP USUSP RSV"))
	}
	if !c.options.has("l") {
		return c.listHosts(l, printSlots)
	}
	return c.listHosts(l, func(hosts []wire.Host) {
		for _, h := range hosts {
			c.printf("HOST  %s", h.Name)
			printSlots([]wire.Host{h})
			c.printHostDetails(h)
		}
	})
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

func showStaticHosts(c *call) error {
	if err := c.refuseFormatWith("l", "s"); err != nil {
		return err
	}
	if c.options.has("s") {
		return c.printPoolValues(false)
	}
	return c.listHosts(staticHostListing, func(hosts []wire.Host) {
		if !c.options.has("l") {
			c.printTable(staticHostListing.table(hosts, "HOST_NAME type model", "cpuf ncpus maxmem maxswp", "server RESOURCES"))
			return
		}
		for _, h := range hosts {
			c.printStaticDetails(h)
		}
	})
}

// printStaticDetails shows no thresholds or windows: in LSF these are LIM's, and XCE has only those of bhosts -l.
func (c *call) printStaticDetails(h wire.Host) {
	c.printf("")
	c.printf("HOST_NAME:  %s", h.Name)
	c.printTable(staticHostListing.table([]wire.Host{h},
		"type model", "cpuf ncpus ndisks maxmem maxswp maxtmp rexpri server nprocs ncores nthreads"))
	c.printf("")
	c.printf("RESOURCES: %s", hostResources(h))
	c.printf("RUN_WINDOWS:  (always open)")
	c.printf("")
	c.printf("LOAD_THRESHOLDS:")
	levels := newTable("", loadIndices)
	levels.Row(make([]string, len(strings.Fields(loadIndices)))...)
	c.printTable(levels)
}

func showLoad(c *call) error {
	if err := c.refuseFormatWith("l", "I", "s"); err != nil {
		return err
	}
	if c.options.has("s") {
		return c.printPoolValues(true)
	}
	info, err := c.clusterInfo()
	if err != nil {
		return err
	}
	l := loadListing(info.Config)
	indices, err := c.askedIndices(l)
	if err != nil {
		return err
	}
	return c.listHosts(l, func(hosts []wire.Host) {
		table, cells := newTable("HOST_NAME status", indices), l.cells("HOST_NAME status", indices)
		for _, h := range hosts {
			row := cells(h)
			if h.Status == "unavail" {
				row = row[:2]
			}
			table.Row(row...)
		}
		c.printTable(table)
	})
}

// askedIndices returns the headings of lsload's numbers.
func (c *call) askedIndices(l listing[wire.Host]) (string, error) {
	switch {
	case c.options.has("I"):
	case c.options.has("l"):
		return strings.Join(view.All(l.fields[2:], field[wire.Host].heading), " "), nil // all after the name and status
	default:
		return strings.Replace(loadIndices, " io", "", 1), nil
	}
	var headings []string
	for name := range strings.SplitSeq(c.options["I"], ":") {
		index, err := l.find(strings.TrimSpace(name))
		if err != nil {
			return "", fmt.Errorf("-I: %w", err)
		}
		headings = append(headings, index.heading())
	}
	return strings.Join(headings, " "), nil
}
