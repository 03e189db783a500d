package lsf

import (
	"cmp"
	"slices"
	"strings"

	"github.com/myxce/xce/sched"
)

const noSuchQueue = "No such queue"

// namedQueues returns the queues that the arguments name, or all by priority. See pick for unknown names.
func (c *call) namedQueues() ([]sched.QueueStatus, error) {
	if err := c.connect(); err != nil {
		return nil, err
	}
	queues, err := c.cluster.Queues(c.ctx)
	if err != nil {
		return nil, err
	}
	slices.SortStableFunc(queues, func(a, b sched.QueueStatus) int { return cmp.Compare(b.Queue.Priority, a.Queue.Priority) })
	return pick(c, queues, func(q sched.QueueStatus) string { return q.Queue.Name }, noSuchQueue)
}

func showQueues(c *call) error {
	if err := c.refuseFormatWith("l", "r"); err != nil {
		return err
	}
	info, err := c.clusterInfo()
	if err != nil {
		return err
	}
	l := queueListing(info.Config)
	format, err := l.askedFormat(c)
	if err != nil {
		return err
	}
	queues, err := c.namedQueues()
	if len(queues) == 0 {
		return err
	}
	queues = slices.DeleteFunc(queues, func(q sched.QueueStatus) bool {
		excludes := func(option string, list []string, match func([]string, string) bool) bool {
			name := c.options[option]
			return name != "" && name != "all" && !match(list, name)
		}
		return excludes("u", q.Queue.Users, info.Config.UsersMatch) || excludes("m", q.Queue.Hosts, info.Config.HostsMatch)
	})
	printCounts := func(queues ...sched.QueueStatus) {
		c.printTable(l.table(queues, "QUEUE_NAME", "PRIO", "STATUS", "MAX JL/U JL/P JL/H NJOBS PEND RUN SUSP"))
	}
	switch {
	case c.options.has("l", "r"):
	case format != nil:
		return cmp.Or(format.print(c, queues), err)
	default:
		printCounts(queues...)
		return err
	}
	trees, sharesErr := c.shareTrees(info)
	if sharesErr != nil {
		return sharesErr
	}
	for _, q := range queues {
		c.printf("QUEUE: %s", q.Queue.Name)
		c.printf("  -- %s", cmp.Or(q.Queue.Description, "No description provided."))
		c.printf("")
		c.printf("PARAMETERS/STATISTICS")
		printCounts(q)
		c.printf("")
		c.printFairShare(info.Config, q.Queue.Name, trees)
		c.printQueueRules(q.Queue, q.Queue.Name == info.DefaultQueue)
		c.printf("")
	}
	return err
}

func (c *call) printQueueRules(q sched.Queue, isDefault bool) {
	if isDefault {
		c.printf("This is the default queue.")
	}
	c.printSettings(
		"USERS", cmp.Or(strings.Join(q.Users, " "), "all"), "HOSTS", cmp.Or(strings.Join(q.Hosts, " "), "all"), "RES_REQ", q.Requirement,
		"DEFAULT RUNLIMIT (min)", minutes(q.DefaultRunLimit), "MAXIMUM RUNLIMIT (min)", minutes(q.MaxRunLimit), "TASKLIMIT", positive(q.MaxJobSlots),
		"RESRSV_LIMIT", usageRanges(q.UsageRanges),
		"DISPATCH_WINDOW", q.DispatchWindow, "RUN_WINDOW", q.RunWindow, "LOAD THRESHOLDS", thresholds(q.Thresholds),
		"PREEMPTIVE", strings.Join(q.Preempts, " "), "ADMINISTRATORS", strings.Join(q.Admins, " "))
	if q.NoInteractive {
		c.printf("SCHEDULING POLICIES: NO_INTERACTIVE")
	} else if q.OnlyInteractive {
		c.printf("SCHEDULING POLICIES: ONLY_INTERACTIVE")
	}
}
