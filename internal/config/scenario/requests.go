package scenario

import (
	"math"
	"slices"
	"strings"
	"time"

	"github.com/myxce/xce/resmgr"
	"github.com/myxce/xce/resmgr/resreq"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/simdriver"
)

const (
	// margin is what a cut request leaves over the job's use.
	margin = 1.2
	// leastCPUs is the use below which a job is taken to wait for work that is done elsewhere, and keeps its slots.
	leastCPUs = 0.5
)

// userCuts says which of a user's requests are cut.
type userCuts struct{ runLimit, slots, memory bool }

func (e *Editor) cutsOf(user string) userCuts {
	cuts, known := e.cuts[user]
	if !known {
		lists := e.file.Simulation.CutRequests
		isIn := func(users []string) bool { return len(users) > 0 && e.file.Sched.UsersMatch(users, user) }
		cuts = userCuts{isIn(lists.RunLimit), isIn(lists.Slots), isIn(lists.Memory)}
		e.cuts[user] = cuts
	}
	return cuts
}

// editJob applies simulation.cut_requests.
func (e *Editor) editJob(job sched.Job, use simdriver.Use) sched.Job {
	cuts := e.cutsOf(job.User)
	if cuts.runLimit {
		job = CutRunLimit(job, use)
	}
	if cuts.slots {
		job = CutSlots(job, use)
	}
	if cuts.memory {
		job, _ = CutMemory(job, use, e.file.Sched.ReservePerSlot)
	}
	return job
}

// CutRunLimit lowers a job's run limit to its run time and a margin, in whole minutes.
func CutRunLimit(job sched.Job, use simdriver.Use) sched.Job {
	enough := time.Duration(math.Ceil(use.Run.Minutes()*margin)) * time.Minute
	if use.Run > 0 && enough < job.RunLimit {
		job.RunLimit, job.Derived.RunLimit = enough, false
	}
	return job
}

// CutSlots lowers a job's slots to the CPUs that it kept busy. A job that takes a range of slots, or has
// a requirement in braces, is left alone.
func CutSlots(job sched.Job, use simdriver.Use) sched.Job {
	if use.CPUs < leastCPUs || job.Asked().MaxSlots > job.Slots || strings.Contains(job.Requirement, "{") {
		return job
	}
	// Rounding, and a little slack, bring a serial job to one slot.
	enough := max(1, math.Ceil(use.CPUs-0.1), math.Round(use.CPUs*margin))
	if enough < float64(job.Slots) {
		job.Slots, job.MaxSlots = int(enough), 0
	}
	return job
}

// CutMemory lowers a job's rusage[mem] to its peak and a margin, in whole MB. It also returns by how much.
func CutMemory(job sched.Job, use simdriver.Use, perSlot bool) (sched.Job, resmgr.Amount) {
	if use.Memory <= 0 {
		return job, 0
	}
	parsed, err := resreq.Parse(job.Requirement)
	if err != nil {
		return job, 0
	}
	var freed resmgr.Amount
	cut := *parsed
	cut.Usage = nil
	for _, alternative := range parsed.Usage {
		usages := slices.Clone(alternative)
		for i, usage := range usages {
			times := 1
			if usage.Scope == resreq.ScopeTask || usage.Scope == resreq.ScopeDefault && perSlot {
				times = max(1, job.Slots)
			}
			enough := resmgr.Amount(math.Ceil(use.Memory.Float()*margin/float64(times))) * resmgr.One
			if usage.Resource == "mem" && enough < usage.Amount {
				usages[i].Amount = enough
				freed = max(freed, (usage.Amount-enough)*resmgr.Amount(times))
			}
		}
		cut.Usage = append(cut.Usage, usages)
	}
	if freed > 0 {
		job.Requirement = cut.String()
	}
	return job, freed
}

// editGroupLimit applies simulation.job_group_limits.
func (e *Editor) editGroupLimit(limit sched.JobGroupLimit) sched.JobGroupLimit {
	if jobs, given := e.file.Simulation.JobGroupLimits[limit.Group]; given && limit.Jobs >= 0 {
		limit.Jobs = jobs
	}
	return limit
}
