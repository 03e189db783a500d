package admission

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/myxce/xce/internal/proto/submission"
	"github.com/myxce/xce/internal/server/state"
	"github.com/myxce/xce/internal/version"
	"github.com/myxce/xce/wire"
)

// Modify makes a change in e, or says why it cannot be made.
func (g *Gate) Modify(ctx context.Context, by Caller, id int64, change wire.Modification, e *state.Edit) ([]string, error) {
	old := e.Spec
	request := old.Request()
	var kept []string
	for _, name := range change.Fields {
		field := submission.Lookup(name)
		if err := checkModifiable(field, by, e); err != nil {
			return nil, err
		}
		if len(e.Started) > 0 && !reachesStarted(field, by) && !slices.Contains(kept, field.Words) {
			kept = append(kept, field.Words)
		}
		field.In(&request).Set(field.In(&change.To))
	}
	request.Dir = cmp.Or(request.Dir, request.SubmitDir)
	admitted, advice, err := g.consult(ctx, by, Request{Owner: old.User.Name, JobID: id, Fields: change.Fields, Job: request})
	if err != nil {
		return nil, err
	}
	site := g.Site()
	spec, warnings, err := Resolve(admitted, id, old, site)
	if err != nil {
		return nil, err
	}
	if !slices.Contains(change.Fields, "Queue") {
		keepDefaultQueue(&spec, old)
	}
	if len(kept) > 0 {
		warnings = append(warnings, "the elements that have started keep their "+strings.Join(kept, ", "))
	}
	e.Spec, e.Reach = spec, reachOf(change.Fields, by, admitted, spec.Submission.Queue != old.Submission.Queue)
	return append(advice, warnings...), g.checkReach(e, site.Level)
}

func reachesStarted(field submission.Field, by Caller) bool {
	return field.Modifiable == submission.Always || field.Modifiable == submission.Limit && by.Admin
}

// checkModifiable lets an array change for its later elements, although some have started.
func checkModifiable(field submission.Field, by Caller, e *state.Edit) error {
	tooLate := len(e.Started) > 0 && len(e.Spec.Submission.Array) == 0 && !reachesStarted(field, by)
	owner := e.Spec.User.Name
	switch {
	case field.Modifiable == submission.Never:
		return wire.ErrInvalid.Errorf("a job's %.40q cannot be modified", field.Name)
	case tooLate && field.Modifiable == submission.Limit:
		return wire.ErrState.Errorf("the job has started, so its %s can now be modified only by an admin", field.Words)
	case tooLate:
		return wire.ErrState.Errorf("the job has started, so its %s can no longer be modified", field.Words)
	case field.OwnerOnly && by.User.Name != owner && !by.Custodian:
		return wire.ErrDenied.Errorf("permission denied: only %s may modify this job's %s", owner, field.Words)
	}
	return nil
}

// reachOf lets through to running attempts the limits that an admin names, and after a switch those that the queue gives.
func reachOf(fields []string, by Caller, request wire.Submission, switched bool) state.Reach {
	named := func(field string) bool { return by.Admin && slices.Contains(fields, field) }
	return state.Reach{
		RunLimit:    named("RunLimit") || switched && request.RunLimit == 0,
		CPULimit:    named("CPULimit") || switched && request.CPULimit == 0,
		MemoryLimit: named("MemoryLimit") || switched && request.MemoryLimit == "",
		Deadline:    named("Deadline"),
	}
}

// checkReach refuses a change of limits that would be shown and not enforced.
func (g *Gate) checkReach(e *state.Edit, level version.Level) error {
	if level < version.Second {
		e.Reach = state.Reach{RunLimit: true, CPULimit: true, MemoryLimit: true, Deadline: true} // attempts have no settings of their own
		if len(e.Reached()) > 0 {
			return wire.ErrState.Errorf("the job has started, so its limits cannot change until every controller has been upgraded")
		}
		e.Reach = state.Reach{}
	}
	for _, job := range e.Reached() {
		for _, placement := range job.Allocation().Hosts { // each enforces them on the job's tasks
			switch level, connected := g.HostLevel(placement.Host); {
			case !connected:
				return wire.ErrState.Errorf("the limits of job <%s> cannot change while its host %s is unavailable", job.Ref, placement.Host)
			case level < version.Second:
				return wire.ErrState.Errorf("the limits of job <%s> cannot change: the worker or supervisor of %s is too old", job.Ref, placement.Host)
			}
		}
	}
	return nil
}
