package lsf

import (
	"cmp"
	"slices"
	"strings"

	"github.com/myxce/xce/internal/proto/view"
	"github.com/myxce/xce/sched"
)

func queueListing(config sched.Config) listing[sched.QueueStatus] {
	type queue = sched.QueueStatus
	limit := func(perUser, perHost bool) func(queue) string {
		return func(q queue) string {
			return slotCap(config, func(l sched.Limit) bool {
				ownLimit := slices.Equal(l.Queues, []string{q.Queue.Name}) || l.PerQueue && l.HasQueue(q.Queue.Name)
				return ownLimit && l.PerUser == perUser && l.PerHost == perHost && len(l.Users)+len(l.Hosts) == 0
			})
		}
	}
	return listing[queue]{
		noun: "QUEUES", variable: "LSB_BQUEUES_FORMAT",
		usual: "queue_name priority status max jl_u jl_p jl_h njobs pend run susp",
		fields: []field[queue]{
			textField("QUEUE_NAME qname", 15, func(q queue) string { return q.Queue.Name }),
			textField("DESCRIPTION desc", 50, func(q queue) string { return q.Queue.Description }),
			countField("PRIORITY prio", 10, func(q queue) int { return q.Queue.Priority }),
			textField("STATUS stat", 12, view.QueueStatus),
			textField("MAX", 10, limit(false, false)),
			textField("JL_U jlu jl/u", 10, limit(true, false)),
			textField("JL_P jlp jl/p", 10, func(queue) string { return "" }), // no limit is per processor
			textField("JL_H jlh jl/h", 10, limit(false, true)),
			countField("NJOBS", 10, func(q queue) int { return q.PendingSlots + q.RunningSlots + q.SuspendedSlots }),
			countField("PEND", 10, func(q queue) int { return q.PendingSlots }),
			countField("RUN", 10, func(q queue) int { return q.RunningSlots }),
			countField("SUSP", 10, func(q queue) int { return q.SuspendedSlots }),
			countField("RSV", 10, func(queue) int { return 0 }), // a job's reservation is a time, and pins no slots
			textField("HOSTS", 50, func(q queue) string { return cmp.Or(strings.Join(q.Queue.Hosts, " "), "all") }),
			textField("RES_REQ", 20, func(q queue) string { return q.Queue.Requirement }),
			textField("MAX_RUNLIMIT runlimit", 12, func(q queue) string { return minutes(q.Queue.MaxRunLimit) }),
			textField("DEFAULT_RUNLIMIT def_runlimit", 16, func(q queue) string { return minutes(q.Queue.DefaultRunLimit) }),
			textField("MAX_TASKLIMIT tasklimit", 13, func(q queue) string { return positive(q.Queue.MaxJobSlots) }),
		},
		unkept: `ususp ssusp nice min_tasklimit default_tasklimit/def_tasklimit
			max_corelimit/corelimit max_filelimit/filelimit max_stacklimit/stacklimit max_swaplimit/swaplimit
			max_cpulimit/cpulimit default_cpulimit/def_cpulimit max_datalimit/datalimit default_datalimit/def_datalimit
			max_memlimit/memlimit default_memlimit/def_memlimit max_processlimit/processlimit
			default_processlimit/def_processlimit max_threadlimit/threadlimit default_threadlimit/def_threadlimit`,
	}
}
