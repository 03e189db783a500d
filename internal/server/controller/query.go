package controller

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/myxce/xce/internal/proto/codec"
	"github.com/myxce/xce/internal/proto/rpc"
	"github.com/myxce/xce/internal/server/fleet"
	"github.com/myxce/xce/internal/server/state"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

const (
	// maxPage is the most jobs in one reply, and maxScan the most that are looked at to find them.
	maxPage = 500
	maxScan = 20_000
	// replyBytes is the size at which a page, or a reply with events, takes no more.
	replyBytes = 4 << 20
	// maxCommandShown is how much of a command or script a listing holds.
	maxCommandShown = 4 << 10
)

func (t *term) listJobs(ctx context.Context, c call) (rpc.Reply, error) {
	selected, err := newSelection(given(c.Filter))
	if err != nil {
		return rpc.Reply{}, err
	}
	limit := maxPage
	if c.Limit > 0 {
		limit = min(c.Limit, maxPage)
	}
	done := func() {}
	if byID := len(selected.Jobs) > 0 && c.Job.ID == 0; !byID {
		if done, err = t.scans.takeTurn(ctx); err != nil {
			return rpc.Reply{}, err
		}
	}
	if selected.Brief {
		defer done()
		return t.briefPage(selected, c.Job, c.Limit)
	}
	page, err := t.page(c.who, selected, c.Job, limit)
	done()
	if err == nil {
		addEffectiveRequirements(&t.config().Sched, page.Jobs)
		err = t.addReasons(ctx, page.Jobs)
	}
	if err == nil && selected.Forecast {
		err = t.addForecasts(ctx, page.Jobs)
	}
	// A reason may quote a long dependency.
	if n := codec.Fitting(page.Jobs, limit, 2*replyBytes); n < len(page.Jobs) {
		page = wire.Page{Jobs: page.Jobs[:n], Next: page.Jobs[n-1].Ref()}
	}
	return rpc.Reply{Page: &page}, err
}

func (t *term) page(who caller, selected selection, after sched.JobRef, limit int) (page wire.Page, err error) {
	view := t.viewOf(who)
	if selected.Public {
		view = t.publicView()
	}
	scanned, size, sets := 0, 0, setLister{store: t.store}
	for job, err := range selected.candidates(t.store, after) {
		if err != nil {
			return page, err
		}
		matches := selected.matches(job)
		if matches && (len(page.Jobs) == limit || size >= replyBytes) || scanned == maxScan {
			page.Next = after
			break
		}
		if matches {
			info := view.job(job, selected.History)
			if selected.JobSets {
				info.Dependency = job.Spec().Submission.Dependency
				if info.JobSets, err = sets.unlisted(job.JobSets()); err != nil {
					return page, err
				}
			}
			page.Jobs = append(page.Jobs, info)
			size += codec.Size(&page.Jobs[len(page.Jobs)-1])
		}
		after = job.Ref
		scanned++
	}
	return page, nil
}

// view shows jobs as one user may see them. Without a user it is a stranger's.
type view struct {
	fleet *fleet.Fleet
	user  string
	admin bool
}

func (t *term) publicView() view { return view{fleet: t.fleet} }

func (t *term) viewOf(who caller) view {
	if t.distrusts(who) {
		return t.publicView()
	}
	return view{t.fleet, who.User, t.isAdmin(who)}
}

func (v view) job(job state.Job, withHistory bool) wire.Job {
	info := job.Info(withHistory)
	if !v.admin && v.user != info.User {
		info.Command = ""
	}
	if len(info.Command) > maxCommandShown {
		info.Command = strings.ToValidUTF8(info.Command[:maxCommandShown], "")
	}
	if info.Name == "" {
		// It is not stored as the name, which everybody sees and the recording keeps.
		info.Name = firstCommand(info.Command)
	}
	switch {
	case info.Stdout != "" || info.Interactive:
	case info.Index == 0:
		info.Stdout = "xce-%J.out"
	default:
		info.Stdout = "xce-%J_%I.out"
	}
	if active(job.State) {
		if usage, ok := v.fleet.Usage(job); ok {
			info.CPUTime, info.Memory, info.PeakMemory = usage.CPUTime, usage.Memory, usage.PeakMemory
		}
	}
	return info
}

// firstCommand returns the first line of a script that is neither blank nor a comment.
func firstCommand(script string) string {
	for line := range strings.Lines(script) {
		if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
			return line
		}
	}
	return ""
}

func needsReason(job wire.Job) bool {
	return waiting(job.State) || job.State == wire.SystemSuspended || job.State == wire.UserSuspended
}

// addReasons asks the scheduler, once it has seen all that the store has, why jobs wait.
func (t *term) addReasons(ctx context.Context, jobs []wire.Job) error {
	if !slices.ContainsFunc(jobs, needsReason) {
		return nil
	}
	return t.inspect(ctx, func(core *sched.Core) {
		for i := range jobs {
			if job := &jobs[i]; needsReason(*job) {
				job.Reason, job.PendReason = core.Reason(job.Ref())
				if job.PendReason == "" && job.State == wire.Pending {
					job.PendReason = "it is being dispatched"
				}
			}
		}
	})
}

func (t *term) why(ctx context.Context, c call) (rpc.Reply, error) {
	job, err := first(t.store, c.Job, waiting)
	if err == nil && job.State.Ended() {
		job, err = first(t.store, c.Job, active)
	}
	if err != nil {
		return rpc.Reply{}, err
	}
	var why sched.Explanation
	switch job.State {
	case wire.Done, wire.Exited:
		return rpc.Reply{}, wire.ErrEnded.Errorf("Job <%s> has already finished", c.Job)
	case wire.Unknown, wire.Zombie:
		why.Summary = fmt.Sprintf("its host %s is silent", job.Host())
	default:
		err = t.inspect(ctx, func(core *sched.Core) {
			why, _ = core.Explain(job.Ref)
			why.Place = core.Place(job.Ref)
		})
	}
	return rpc.Reply{Why: &why}, err
}

// submission returns a job's description with its secrets.
func (t *term) submission(_ context.Context, c call) (rpc.Reply, error) {
	job, err := first(t.store, sched.JobRef{ID: c.Job.ID}, anyState)
	if err == nil {
		err = t.checkOwner(c.who, job)
	}
	if err != nil {
		return rpc.Reply{}, err
	}
	spec := job.NextSpec()
	spec.Submission.Env = job.Env()
	return rpc.Reply{Submission: new(spec.Applied())}, nil
}

func anyState(wire.State) bool { return true }
