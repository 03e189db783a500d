package lsf

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/myxce/xce/internal/proto/view"
	"github.com/myxce/xce/resmgr"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

func showApplications(c *call) error {
	if err := c.connect(); err != nil {
		return err
	}
	apps, err := c.cluster.Applications(c.ctx)
	if err != nil {
		return err
	}
	if len(apps) == 0 && len(c.args) == 0 {
		c.complainf("No application profiles found.")
		return nil
	}
	apps, err = pick(c, apps, func(a wire.Application) string { return a.Profile.Name }, "No such application profile")
	table := newTable("APPLICATION_NAME", "NJOBS PEND RUN SUSP")
	for _, a := range apps {
		if c.options.has("l") {
			c.printApplication(a)
			continue
		}
		table.Row(withNumbers([]string{a.Profile.Name}, slotsOf(a), a.Pending, a.Running, a.SystemSuspended+a.UserSuspended)...)
	}
	if table.Len() > 0 {
		c.printTable(table)
	}
	return err
}

func slotsOf(a wire.Application) int {
	return a.Pending + a.Running + a.SystemSuspended + a.UserSuspended
}

func (c *call) printApplication(a wire.Application) {
	p := a.Profile
	c.printf("APPLICATION NAME: %s", p.Name)
	c.printf(" -- %s", cmp.Or(p.Description, "No description provided."))
	if p.Default {
		c.printf("This is the default application profile.")
	}
	c.printf("")
	c.printf("STATISTICS:")
	table := newTable("", "NJOBS PEND RUN SSUSP USUSP RSV")
	table.Row(withNumbers(nil, slotsOf(a), a.Pending, a.Running, a.SystemSuspended, a.UserSuspended, 0)...)
	c.printTable(table)
	c.printf("")
	c.printf("PARAMETERS:")
	c.printSettings(
		"RUNLIMIT (min)", minutes(p.DefaultRunLimit), "MAXIMUM RUNLIMIT (min)", minutes(p.MaxRunLimit),
		"CPULIMIT (min)", minutes(a.DefaultCPULimit), "MAXIMUM CPULIMIT (min)", minutes(a.MaxCPULimit),
		"MEMLIMIT", megabytes(a.DefaultMemoryLimit), "MAXIMUM MEMLIMIT", megabytes(a.MaxMemoryLimit),
		"TASKLIMIT", positive(p.MaxJobSlots), "RES_REQ", p.Requirement, "JOB_STARTER", a.JobStarter)
	c.printf("")
}

// usageRanges writes a queue's RESRSV_LIMIT. Memory is in MB.
func usageRanges(ranges []sched.UsageRange) string {
	bound := func(v resmgr.Value, otherwise string) string {
		if v.IsSet() {
			return v.String()
		}
		return otherwise
	}
	return strings.Join(view.All(ranges, func(r sched.UsageRange) string {
		return fmt.Sprintf("[%s=%s,%s]", r.Resource, bound(r.Min, "0"), bound(r.Max, "-"))
	}), " ")
}
