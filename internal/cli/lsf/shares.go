package lsf

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/myxce/xce/internal/proto/view"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

// shareTrees asks for the trees only if there are some, and the controller can tell of them.
func (c *call) shareTrees(info wire.Cluster) ([]sched.ShareTree, error) {
	if !slices.ContainsFunc(info.Config.Queues, func(q sched.Queue) bool { return len(q.Shares) > 0 }) {
		return nil, nil
	}
	trees, err := c.cluster.Shares(c.ctx)
	if errors.Is(err, wire.ErrVersion) {
		c.Warn("the controller is of a release that does not show the use of shares")
		return nil, nil
	}
	return trees, err
}

func userShares(list []sched.Share) string {
	return strings.Join(view.All(list, func(s sched.Share) string { return fmt.Sprintf("[%s, %d]", s.Holder, s.Shares) }), " ")
}

// printFairShare prints the policy that governs a queue, and its holders: the top level, or with -r all.
func (c *call) printFairShare(config sched.Config, queue string, trees []sched.ShareTree) {
	i := slices.IndexFunc(config.Queues, func(q sched.Queue) bool {
		return len(q.Shares) > 0 && (q.Name == queue || slices.Contains(q.ShareQueues, queue))
	})
	if i < 0 {
		return
	}
	owner, f := config.Queues[i], config.FactorsOf(queue)
	c.printSettings("SCHEDULING POLICIES", "FAIRSHARE")
	i = slices.IndexFunc(trees, func(tree sched.ShareTree) bool { return tree.Queues[0] == owner.Name })
	if i >= 0 && len(trees[i].Queues) > 1 {
		c.printSettings("FAIRSHARE_QUEUES", strings.Join(trees[i].Queues, " "))
		if !owner.SharesFirst {
			c.printSettings("DISPATCH_ORDER", "QUEUE")
		}
	}
	c.printSettings("USER_SHARES", userShares(owner.Shares), "CPU_TIME_FACTOR", f.CPUTime.String(), "RUN_TIME_FACTOR", f.RunTime.String(),
		"RUN_JOB_FACTOR", f.RunJob.String(), "HIST_HOURS", hours(f))
	if i >= 0 {
		c.printShareLevel(queue, nil, trees[i].Holders)
	}
	c.printf("")
}

func hours(f sched.ShareFactors) string { return strconv.FormatFloat(f.History.Hours(), 'g', 4, 64) }

// printShareLevel prints the members of the group at path. below begins with the holders below that.
func (c *call) printShareLevel(queue string, path []string, below []sched.ShareHolder) {
	table := newTable("USER/GROUP", "SHARES PRIORITY STARTED RESERVED CPU_TIME RUN_TIME ADJUST")
	var members []int
	for i := 0; i < len(below) && len(below[i].Path) > len(path); i++ {
		if h := below[i]; len(h.Path) == len(path)+1 {
			members = append(members, i)
			table.Row(h.Path[len(path)], strconv.Itoa(h.Shares), fmt.Sprintf("%.3f", h.Priority), strconv.Itoa(h.Slots), "0",
				fmt.Sprintf("%.1f", h.CPUTime.Seconds()), strconv.Itoa(seconds(h.RunTime)), "0.000")
		}
	}
	if len(members) == 0 {
		return
	}
	c.printf("")
	c.printf("SHARE_INFO_FOR: %s/", strings.Join(append([]string{queue}, path...), "/"))
	c.printTable(table)
	if !c.options.has("r") {
		return
	}
	for _, i := range members {
		c.printShareLevel(queue, below[i].Path, below[i+1:])
	}
}

// shareParameters is the part of lsb.params that concerns fair share.
func shareParameters(config sched.Config) []parameter {
	f := config.FactorsOf("")
	parameters := []parameter{
		{"CPU_TIME_FACTOR", f.CPUTime.String()}, {"RUN_TIME_FACTOR", f.RunTime.String()}, {"RUN_JOB_FACTOR", f.RunJob.String()}, {"HIST_HOURS", hours(f)},
	}
	if config.MaxPriority > 0 {
		parameters = append(parameters, parameter{"MAX_USER_PRIORITY", strconv.Itoa(config.MaxPriority)})
	}
	return parameters
}
