package lsf

import (
	"errors"
	"slices"
	"strconv"
	"strings"

	"github.com/myxce/xce/internal/proto/submission"
	"github.com/myxce/xce/wire"
)

// groupSelector is the value of -g.
type groupSelector struct {
	// path is empty to select all jobs. With nested, the groups below it count too.
	path   string
	nested bool
}

func newGroupSelector(value string) groupSelector {
	if value == "" {
		return groupSelector{}
	}
	return groupSelector{path: submission.CleanGroup(value), nested: true}
}

func (g groupSelector) admits(job wire.Job) bool {
	if g.path == "" {
		return true
	}
	own := submission.CleanGroup(job.Labels.JobGroup)
	return own == g.path || g.nested && submission.InGroup(own, g.path)
}

// groupAndLimit reads the arguments of bgadd and bgmod, and connects.
func (c *call) groupAndLimit() (path string, limit int, err error) {
	if len(c.args) != 1 {
		return "", 0, usagef("expected the path of one job group")
	}
	limit = wire.NoLimit
	if c.options.has("L") {
		n, err := strconv.ParseUint(c.options["L"], 10, 31)
		if err != nil {
			return "", 0, usagef("-L: expected a number of jobs, 0 or more, not %q", c.options["L"])
		}
		limit = int(n)
	}
	return c.args[0], limit, c.connect()
}

func addJobGroup(c *call) error {
	path, limit, err := c.groupAndLimit()
	if err != nil {
		return err
	}
	if err := c.cluster.AddJobGroup(c.ctx, path, limit); err != nil {
		return err
	}
	c.printf("Job group <%s> was added.", path)
	return nil
}

func modifyJobGroup(c *call) error {
	if c.options.has("L") == c.options.has("Ln") {
		return usagef("expected either -L or -Ln")
	}
	path, limit, err := c.groupAndLimit()
	if err != nil {
		return err
	}
	if err := c.cluster.LimitJobGroup(c.ctx, path, limit); err != nil {
		return err
	}
	c.printf("Job group <%s> is modified.", path)
	return nil
}

func deleteJobGroups(c *call) (outcome error) {
	paths, err := c.groupsToDelete()
	if err != nil {
		return err
	}
	for _, path := range paths {
		err := c.cluster.DeleteJobGroup(c.ctx, path)
		if errors.Is(err, wire.ErrUnavailable) {
			return err
		}
		if err != nil {
			c.complainf("%s: %v", path, err)
			outcome = failed
			continue
		}
		c.printf("Job group %s is deleted.", path)
	}
	return outcome
}

// groupsToDelete returns the groups that are named, or the empty ones that 0, all or -c stand for, deepest first.
func (c *call) groupsToDelete() (paths []string, err error) {
	everyones := slices.Equal(c.args, []string{"all"})
	switch sweeps := everyones || slices.Equal(c.args, []string{"0"}) || c.options.has("c") && len(c.args) == 0; {
	case !sweeps && (len(c.args) == 0 || c.options.has("u", "c")):
		return nil, usagef("expected job groups, or else 0, all or -c GROUP, which -u can narrow")
	case !sweeps:
		return c.args, c.connect()
	}
	info, err := c.clusterInfo()
	if err != nil {
		return nil, err
	}
	owner := c.options["u"]
	if owner == "" && !everyones {
		owner = info.Caller
	}
	groups, err := c.cluster.JobGroups(c.ctx)
	outer := submission.CleanGroup(c.options["c"])
	for _, g := range slices.Backward(groups) {
		isOwn := owner == "" || owner == "all" || g.Owner == owner
		if isOwn && g.Jobs.Pending+started(g.Jobs) == 0 && g.Path != outer && submission.InGroup(g.Path, outer) {
			paths = append(paths, g.Path)
		}
	}
	if err == nil && len(paths) == 0 {
		c.complainf("No empty job group found")
	}
	return paths, err
}

func started(n wire.StateCounts) int { return n.Running + n.SystemSuspended + n.UserSuspended }

func showJobGroups(c *call) error {
	if err := c.atMost(1); err != nil {
		return err
	}
	if err := c.connect(); err != nil {
		return err
	}
	groups, err := c.cluster.JobGroups(c.ctx)
	if err != nil {
		return err
	}
	outer := submission.CleanGroup(strings.Join(c.args, ""))
	groups = slices.DeleteFunc(groups, func(g wire.JobGroup) bool { return !submission.InGroup(g.Path, outer) })
	switch {
	case len(groups) == 0 && len(c.args) > 0:
		c.complainf("%s: Job group does not exist", c.args[0])
		return failed
	case len(groups) == 0:
		c.complainf("No job group found")
	case c.options.has("N"):
		c.printGroupSlots(groups)
	default:
		c.printGroupJobs(groups)
	}
	return nil
}

func (c *call) printGroupJobs(groups []wire.JobGroup) {
	table := newTable("GROUP_NAME", "NJOBS PEND RUN SSUSP USUSP FINISH", "SLA", "JLIMIT", "OWNER")
	for _, g := range groups {
		n, limit := g.Jobs, "-"
		if g.Limit != wire.NoLimit {
			limit = strconv.Itoa(g.Limit)
		}
		row := withNumbers([]string{g.Path}, n.Pending+started(n)+n.Ended, n.Pending, n.Running, n.SystemSuspended, n.UserSuspended, n.Ended)
		table.Row(append(row, "()", strconv.Itoa(started(n))+"/"+limit, g.Owner)...)
	}
	c.printTable(table)
}

func (c *call) printGroupSlots(groups []wire.JobGroup) {
	table := newTable("GROUP_NAME", "NSLOTS PEND RUN SSUSP USUSP RSV", "SLA OWNER")
	for _, g := range groups {
		n := g.Slots
		row := withNumbers([]string{g.Path}, n.Pending+started(n), n.Pending, n.Running, n.SystemSuspended, n.UserSuspended, 0)
		table.Row(append(row, "()", g.Owner)...)
	}
	c.printTable(table)
}
