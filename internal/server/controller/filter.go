package controller

import (
	"errors"
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/myxce/xce/internal/proto/submission"
	"github.com/myxce/xce/internal/server/state"
	"github.com/myxce/xce/internal/server/store"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

// maxNamedJobs is the most jobs that one request may name.
const maxNamedJobs = 100_000

func waiting(state wire.State) bool { return state == wire.Pending || state == wire.Held }

// active reports whether a job in this state holds an allocation.
func active(state wire.State) bool { return !waiting(state) && !state.Ended() }

func notFound(ref sched.JobRef) error { return wire.ErrNotFound.Errorf("Job <%s> is not found", ref) }

// selection is a wire.Filter, ready to apply.
type selection struct {
	wire.Filter
	nameParts []string
}

func newSelection(filter wire.Filter) (selection, error) {
	switch {
	case len(filter.Jobs) > maxNamedJobs:
		return selection{}, wire.ErrLimit.Errorf("one request may name at most %d jobs", maxNamedJobs)
	case len(filter.Name) > submission.MaxText || len(filter.Search) > submission.MaxText:
		return selection{}, wire.ErrLimit.Errorf("a name to look for may have at most %d bytes", submission.MaxText)
	}
	filter.Search = strings.ToLower(filter.Search)
	filter.States = slices.Compact(slices.Sorted(slices.Values(filter.States)))
	return selection{filter, strings.Split(filter.Name, "*")}, nil
}

func (s selection) period() state.Query {
	return state.Query{
		EndedSince: s.EndedSince, EndedBefore: s.EndedBefore, SubmittedSince: s.SubmittedSince, SubmittedBefore: s.SubmittedBefore,
		StartedSince: s.StartedSince, StartedBefore: s.StartedBefore,
	}
}

// candidates yields, in order, the jobs that may match, by the narrowest path that the store has.
func (s selection) candidates(from *store.Store, after sched.JobRef) iter.Seq2[state.Job, error] {
	if len(s.Jobs) > 0 {
		return named(from, s.Jobs, after)
	}
	query := s.period()
	query.After, query.User, query.Waiting, query.Active, query.Ended = after, s.User, true, true, s.Ended
	if len(s.States) > 0 {
		query.Waiting = slices.ContainsFunc(s.States, waiting)
		query.Active = slices.ContainsFunc(s.States, active)
		query.Ended = slices.ContainsFunc(s.States, wire.State.Ended)
	}
	query.Waiting = query.Waiting && s.Host == ""
	return from.View().Jobs(query)
}

// named yields each job and element that refs name once, leaving out those that do not exist.
func named(from *store.Store, refs []sched.JobRef, after sched.JobRef) iter.Seq2[state.Job, error] {
	return func(yield func(state.Job, error) bool) {
		for _, ref := range slices.SortedFunc(slices.Values(refs), sched.JobRef.Compare) {
			if ref.ID < after.ID || ref.Index != 0 && ref.Compare(after) <= 0 {
				continue
			}
			for job, err := range elements(from, ref, after) {
				if errors.Is(err, wire.ErrNotFound) || err == nil && job.Ref.Compare(after) <= 0 {
					continue
				}
				if !yield(job, err) {
					return
				}
				after = job.Ref
			}
		}
	}
}

// elements yields the one job or element that ref names, or those elements of a whole array that follow after.
func elements(from *store.Store, ref, after sched.JobRef) iter.Seq2[state.Job, error] {
	switch {
	case ref.Index != 0:
		return func(yield func(state.Job, error) bool) { yield(from.View().Job(ref)) }
	case after.ID == ref.ID:
		return from.View().Elements(ref.ID, after.Index)
	}
	return from.View().Elements(ref.ID, -1)
}

// first returns the first of ref's elements that is wanted, or else the last. The error may be wire.ErrNotFound.
func first(from *store.Store, ref sched.JobRef, wanted func(wire.State) bool) (last state.Job, err error) {
	for job, err := range elements(from, ref, sched.JobRef{}) {
		if err != nil || wanted(job.State) {
			return job, err
		}
		last = job
	}
	if last.Ref.ID == 0 {
		return last, notFound(ref)
	}
	return last, nil
}

func (s selection) matches(job state.Job) bool {
	is := func(wanted, actual string) bool { return wanted == "" || wanted == actual }
	return is(s.User, job.User()) && is(s.Queue, job.Queue()) && is(s.Project, job.Project()) &&
		(len(s.States) == 0 || slices.Contains(s.States, job.State)) &&
		s.period().HasPeriodOf(job) &&
		(s.Host == "" || onHost(job, s.Host)) &&
		(s.Name == "" || matchParts(s.nameParts, job.Name())) &&
		(s.Search == "" || s.finds(job))
}

func (s selection) finds(job state.Job) bool {
	texts := [...]string{strconv.FormatInt(job.Ref.ID, 10), job.Name(), job.User(), job.Queue(), job.Project()}
	return slices.ContainsFunc(texts[:], func(text string) bool { return strings.Contains(strings.ToLower(text), s.Search) })
}

// matchParts reports whether text is parts in order, with anything between them.
func matchParts(parts []string, text string) bool {
	if len(parts) == 1 {
		return text == parts[0]
	}
	text, ok := strings.CutPrefix(text, parts[0])
	for _, part := range parts[1 : len(parts)-1] {
		if ok {
			_, text, ok = strings.Cut(text, part)
		}
	}
	return ok && strings.HasSuffix(text, parts[len(parts)-1])
}
