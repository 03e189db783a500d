package client

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"iter"
	"slices"

	"github.com/myxce/xce/internal/proto/rpc"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

// A long list of jobs is sent in parts, so that it has no limit, and no request takes long.
const (
	jobsPerListing      = 2_000
	jobsPerAction       = 10_000
	jobsPerModification = 1_000
)

// partsOf splits a filter into some that each name at most n jobs.
func partsOf(filter wire.Filter, n int) iter.Seq[wire.Filter] {
	return func(yield func(wire.Filter) bool) {
		if len(filter.Jobs) <= n {
			yield(filter)
			return
		}
		for jobs := range slices.Chunk(filter.Jobs, n) {
			part := filter
			part.Jobs = jobs
			if !yield(part) {
				return
			}
		}
	}
}

// Jobs lists the jobs and array elements that filter selects, in order of id and index, a page at a time.
// An id that names no job is left out. The sequence ends after an error.
func (c *Client) Jobs(ctx context.Context, filter wire.Filter) iter.Seq2[wire.Job, error] {
	filter.Jobs = slices.SortedFunc(slices.Values(filter.Jobs), sched.JobRef.Compare)
	return func(yield func(wire.Job, error) bool) {
		// Two parts may name the same element, as by itself and with its whole array.
		var last sched.JobRef
		visit := func(job wire.Job) bool {
			if job.Ref().Compare(last) <= 0 {
				return true
			}
			last = job.Ref()
			return yield(job, nil)
		}
		for part := range partsOf(filter, jobsPerListing) {
			for after, more := (sched.JobRef{}), true; more; more = after.ID != 0 {
				reply, err := c.call(ctx, rpc.Request{Op: rpc.OpJobs, Filter: &part, Job: after})
				if err != nil {
					yield(wire.Job{}, err)
					return
				}
				for job := range jobsIn(reply) {
					if !visit(job) {
						return
					}
				}
				after = value(reply.Page).Next
			}
		}
	}
}

// Page lists at most limit jobs that come after the given one. The controller caps limit, and 0 means its cap.
func (c *Client) Page(ctx context.Context, filter wire.Filter, after sched.JobRef, limit int) (wire.Page, error) {
	reply, err := c.call(ctx, rpc.Request{Op: rpc.OpJobs, Filter: &filter, Job: after, Limit: limit})
	page := value(reply.Page)
	if len(reply.Briefs) > 0 {
		page.Jobs = slices.Collect(jobsIn(reply))
	}
	return page, err
}

func jobsIn(reply rpc.Reply) iter.Seq[wire.Job] {
	if len(reply.Briefs) == 0 {
		return slices.Values(value(reply.Page).Jobs)
	}
	return func(yield func(wire.Job) bool) {
		for i := range reply.Briefs {
			for _, ref := range reply.Briefs[i].Jobs {
				if !yield(reply.Briefs[i].Job(ref)) {
					return
				}
			}
		}
	}
}

// Control acts on the jobs that filter selects. There is a Result for each entry of filter.Jobs, in order,
// and the other fields are then not read. Without those, there is one for each job or array that matched.
// A filter that says nothing is refused, lest an empty list of jobs kill them all: for all, give the Name "*".
//
// A long list is sent in parts. With an error come the results of the parts that were answered.
func (c *Client) Control(ctx context.Context, action wire.Action, filter wire.Filter) (results []wire.Result, err error) {
	if len(filter.Jobs)+len(filter.States) == 0 && cmp.Or(filter.User, filter.Queue, filter.Project, filter.Host, filter.Name, filter.Search) == "" {
		return nil, wire.ErrInvalid.Errorf("no job is named")
	}
	key := rand.Text() // the controller scopes it to each job
	for part := range partsOf(filter, jobsPerAction) {
		reply, err := c.call(ctx, rpc.Request{Op: rpc.OpControl, Key: key, Action: &action, Filter: &part})
		if err != nil {
			return results, err
		}
		results = append(results, reply.Results...)
	}
	return results, nil
}

// ModifyAll is Modify for many jobs. There is a Result for each, in order, and a warning is given only once.
// With an error come the results of those that were answered.
func (c *Client) ModifyAll(ctx context.Context, ids []int64, change wire.Modification) (results []wire.Result, warnings []string, err error) {
	key, seen := rand.Text(), map[string]bool{}
	for part := range slices.Chunk(ids, jobsPerModification) {
		filter := wire.Filter{Jobs: make([]sched.JobRef, len(part))}
		for i, id := range part {
			filter.Jobs[i].ID = id
		}
		reply, err := c.call(ctx, rpc.Request{Op: rpc.OpModifyAll, Key: key, Filter: &filter, Fields: change.Fields, Submission: &change.To})
		if errors.Is(err, wire.ErrVersion) {
			reply, err = c.modifyEach(ctx, filter.Jobs, change)
		}
		results = append(results, reply.Results...)
		for _, warning := range reply.Warnings {
			if !seen[warning] {
				warnings, seen[warning] = append(warnings, warning), true
			}
		}
		if err != nil {
			return results, warnings, err
		}
	}
	return results, warnings, nil
}

// modifyEach stands in for rpc.OpModifyAll, which the first release lacks.
func (c *Client) modifyEach(ctx context.Context, jobs []sched.JobRef, change wire.Modification) (reply rpc.Reply, err error) {
	for _, job := range jobs {
		warnings, err := c.Modify(ctx, job.ID, change)
		refused, isRefusal := errors.AsType[*wire.Error](err)
		if err != nil && (!isRefusal || errors.Is(err, wire.ErrUnavailable)) {
			return reply, err
		}
		reply.Results = append(reply.Results, wire.Result{Job: job, Err: refused})
		reply.Warnings = append(reply.Warnings, warnings...)
	}
	return reply, nil
}
