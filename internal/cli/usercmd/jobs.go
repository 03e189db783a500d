package usercmd

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/myxce/xce/internal/proto/submission"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
	"github.com/myxce/xce/wire/client"
)

// maxRefs bounds what lists such as 12[1-100000] expand to. It is enough to name each element of the largest array.
const maxRefs = sched.MaxArraySize

// ParseRefs reads job ids: 12, 12[3] or 12[1-9:2,20].
func ParseRefs(args []string) ([]sched.JobRef, error) {
	var refs []sched.JobRef
	for _, arg := range args {
		number, ranges, err := SplitIndices(strings.TrimSpace(arg))
		id, idErr := strconv.ParseUint(number, 10, 63)
		if idErr != nil || id == 0 {
			return nil, fmt.Errorf("%q is not a job id such as 12, 12[3] or 12[1-5]", arg)
		}
		if err != nil {
			return nil, fmt.Errorf("%q is not a job id: %w", arg, err)
		}
		if ranges == nil {
			refs = append(refs, sched.JobRef{ID: int64(id)})
		}
		for _, r := range ranges {
			for index := r.First; index <= r.Last && len(refs) <= maxRefs; index += r.Step {
				refs = append(refs, sched.JobRef{ID: int64(id), Index: index})
			}
		}
		if len(refs) > maxRefs {
			return nil, fmt.Errorf("too many jobs are named: the limit is %d; an id alone names a whole array", maxRefs)
		}
	}
	return refs, nil
}

// SplitIndices parts "name[1-5]" into the name and its ranges, which are nil without brackets.
func SplitIndices(text string) (string, []sched.Range, error) {
	name, list, indexed := strings.Cut(text, "[")
	if !indexed {
		return name, nil, nil
	}
	list, closed := strings.CutSuffix(list, "]")
	if !closed {
		return "", nil, fmt.Errorf("%q does not end in ]", text)
	}
	ranges, err := submission.ParseRanges(list)
	return name, ranges, err
}

// EachJob visits the jobs that filter selects, and returns those of filter.Jobs that are not among them.
func EachJob(ctx context.Context, cluster *client.Client, filter wire.Filter, visit func(wire.Job)) (missing []sched.JobRef, err error) {
	unseen := map[sched.JobRef]bool{}
	for _, ref := range filter.Jobs {
		unseen[ref] = true
	}
	for job, err := range cluster.Jobs(ctx, filter) {
		if err != nil {
			return nil, err
		}
		delete(unseen, job.Ref())
		delete(unseen, sched.JobRef{ID: job.ID})
		visit(job)
	}
	return slices.DeleteFunc(slices.Clone(filter.Jobs), func(ref sched.JobRef) bool { return !unseen[ref] }), nil
}

// RunTime is how long a job has been started, up to its end or else to now.
func RunTime(job wire.Job, now time.Time) time.Duration {
	switch {
	case job.Started.IsZero() || job.State == wire.Pending || job.State == wire.Held:
		return 0
	case job.State.Ended():
		return job.Ended.Sub(job.Started)
	}
	return max(now.Sub(job.Started), 0)
}

// Placements returns a job's hosts as LSF writes them: "4*h1", or "h1" for one slot.
func Placements(job wire.Job) []string {
	hosts := make([]string, len(job.Allocation.Hosts))
	for i, p := range job.Allocation.Hosts {
		if hosts[i] = p.Host; p.Slots > 1 {
			hosts[i] = strconv.Itoa(p.Slots) + "*" + p.Host
		}
	}
	return hosts
}

// ExitReason is why XCE ended a job, as "TERM_OWNER: job killed by owner", or "" if the job ended by itself.
func ExitReason(job wire.Job) string {
	if job.ExitReason == "" || job.ExitMessage == "" || strings.HasPrefix(job.ExitMessage, job.ExitReason) {
		return cmp.Or(job.ExitMessage, job.ExitReason)
	}
	return job.ExitReason + ": " + job.ExitMessage
}

// Acknowledgement is what LSF says when an action has been taken on a job.
func Acknowledgement(verb wire.Verb, job sched.JobRef) string {
	phrase := "is being signaled"
	switch verb {
	case wire.Kill:
		phrase = "is being terminated"
	case wire.Stop:
		phrase = "is being stopped"
	case wire.Resume:
		phrase = "is being resumed"
	case wire.Requeue:
		phrase = "is being requeued"
	case wire.Top:
		phrase = "has been moved to position 1 from top."
	case wire.Bottom:
		phrase = "has been moved to position 1 from bottom."
	}
	return "Job <" + job.String() + "> " + phrase
}
