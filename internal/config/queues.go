package config

import (
	"cmp"
	"math"
	"time"

	"github.com/myxce/xce/internal/version"
	"github.com/myxce/xce/resmgr/resreq"
	"github.com/myxce/xce/sched"
)

func (b *builder) queues() {
	entries := b.doc.Queues
	if len(entries) == 0 {
		entries = []QueueEntry{{Name: "normal", Priority: 30, Default: true}}
	}
	b.Queues = map[string]Queue{}
	for i, q := range entries {
		p := top.key("queues").item(i)
		scheduling, execution := b.schedulingOf(p, q), b.executionOf(p, q)
		if execution.Controls.IsSet() || execution.JobStarter != "" || execution.Warning != (Warning{}) || b.Jobs.Shell != "" {
			scheduling.MinLevel = int(version.Second)
		}
		b.Sched.Queues = append(b.Sched.Queues, scheduling)
		b.places["Queues"] = append(b.places["Queues"], p)
		b.Queues[q.Name] = execution
	}
}

func (b *builder) schedulingOf(p place, q QueueEntry) sched.Queue {
	queue := sched.Queue{
		Name: q.Name, Description: q.Description, Priority: q.Priority,
		Default: q.Default, Closed: q.Closed, Inactive: q.Inactive,
		Users: q.Users, Hosts: q.Hosts,
		Requirement:     b.requirement(p.key("resreq"), q.ResReq),
		UsageRanges:     b.usageRanges(p.key("rusage_limits"), q.RusageLimits),
		DefaultRunLimit: time.Duration(q.DefaultRunLimit), MaxRunLimit: time.Duration(q.RunLimit),
		MaxJobSlots:    b.between(p.key("max_job_slots"), q.MaxJobSlots, 0, math.MaxInt32),
		DispatchWindow: q.DispatchWindow, RunWindow: q.RunWindow,
		Thresholds:       b.thresholds(p.key("thresholds"), q.Thresholds),
		Preempts:         b.queueNames(p.key("preempts"), q.Preempts, func(other QueueEntry) bool { return other.Priority < q.Priority }),
		RequeuePreempted: b.oneOf(p.key("when_preempted"), cmp.Or(q.WhenPreempted, "suspend"), "suspend", "requeue") == "requeue",
		Admins:           q.Admins,
	}
	switch b.oneOf(p.key("interactive"), cmp.Or(q.Interactive, "yes"), "yes", "no", "only", "true", "false") {
	case "no", "false":
		queue.NoInteractive = true
	case "only":
		queue.OnlyInteractive = true
	}
	b.queueShares(p, q, &queue)
	return queue
}

// requirement returns text in canonical form, which does not depend on the memory unit.
func (b *builder) requirement(p place, text string) string {
	r, err := resreq.ParseUnit(b.Sched.MemoryUnit, text)
	if err != nil {
		b.errorf(p, "%v", err)
		return ""
	}
	for _, warning := range r.Warnings() {
		b.warnf(p, "%s", warning)
	}
	return r.String()
}

func (b *builder) executionOf(p place, q QueueEntry) Queue {
	return Queue{
		PreExec: q.PreExec, PostExec: q.PostExec, Rerunnable: q.Rerunnable, Controls: b.controls(p.key("job_controls"), q.JobControls),
		Nice:                      b.between(p.key("nice"), q.Nice, -20, 19),
		RequeueExitCodes:          b.exitCodes(p.key("requeue_exit_codes"), q.RequeueExitCodes),
		RequeueElsewhereExitCodes: b.exitCodes(p.key("requeue_elsewhere_exit_codes"), q.RequeueElsewhereExitCodes),
		MaxRequeues:               b.between(p.key("max_requeues"), q.MaxRequeues, 0, math.MaxInt32),
		CPULimit:                  bound(b, p, "cpu_limit", time.Duration(q.DefaultCPULimit), time.Duration(q.CPULimit)),
		MemoryLimit:               b.memoryBound(p, q.DefaultMemoryLimit, q.MemoryLimit),
		JobStarter:                q.JobStarter,
		Warning:                   b.warning(p, q),
	}
}

func (b *builder) memoryBound(p place, byDefault, most string) Bound[int64] {
	unit := b.Sched.MemoryUnit
	return bound(b, p, "memory_limit", b.bytes(p.key("default_memory_limit"), byDefault, unit), b.bytes(p.key("memory_limit"), most, unit))
}

func (b *builder) exitCodes(p place, codes []int) []int {
	for i, code := range codes {
		b.between(p.item(i), code, 1, 255)
	}
	return codes
}

func bound[T ~int64](b *builder, p place, key string, byDefault, most T) Bound[T] {
	if most > 0 && byDefault > most {
		b.errorf(p.key("default_"+key), "it is above %s", key)
	}
	return Bound[T]{Default: byDefault, Max: most}
}
