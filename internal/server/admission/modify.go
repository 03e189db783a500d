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
	var reaching []submission.Field
	for _, name := range change.Fields {
		field := submission.Lookup(name)
		if err := checkModifiable(field, by, e); err != nil {
			return nil, err
		}
		if len(e.Started) > 0 && !reachesStarted(field, by) && !slices.Contains(kept, field.Words) {
			kept = append(kept, field.Words)
		}
		if field.Modifiable == submission.Limit && by.Admin {
			reaching = append(reaching, field)
		}
		field.In(&request).Set(field.In(&change.To))
	}
	request.Dir = cmp.Or(request.Dir, request.SubmitDir)
	admitted, advice, err := g.consult(ctx, by, Request{Owner: old.User.Name, JobID: id, Fields: change.Fields, Job: request})
	if err != nil {
		return nil, err
	}
	if slices.Contains(change.Fields, "Deadline") {
		if err := checkDeadline(admitted.Deadline); err != nil {
			return nil, err
		}
	}
	if len(e.Started) > 0 {
		admitted.Labels.Application = old.Submission.Labels.Application // whatever a hook says, its starter has run
	}
	site := g.Site()
	spec, warnings, err := Resolve(admitted, id, old, site)
	if err != nil {
		return nil, err
	}
	if !slices.Contains(change.Fields, "Queue") {
		keepDefaultQueue(&spec, old)
	}
	if !slices.Contains(change.Fields, "Labels.Application") {
		keepDefaultApplication(&spec, old)
	}
	if len(kept) > 0 {
		warnings = append(warnings, "the elements that have started keep their "+strings.Join(kept, ", "))
	}
	e.Spec = spec
	for _, started := range e.Started {
		if err := g.revise(started, id, spec, admitted, reaching, site); err != nil {
			return nil, err
		}
	}
	return append(advice, warnings...), nil
}

// revise works out the limits of attempts that run, from their own request. They change only by the fields that reach
// them, or by a switch of queue, and then the queue must take the attempts as they are.
func (g *Gate) revise(started *state.Started, id int64, next state.Spec, request wire.Submission, reaching []submission.Field, site Site) error {
	old := started.Spec
	switched := next.Submission.Queue != old.Submission.Queue
	if site.Level < version.Second {
		if next.Limits() != old.Limits() {
			return wire.ErrState.Errorf("the job has started, so its limits cannot change until every controller has been upgraded")
		}
		return nil
	}
	if !switched && len(reaching) == 0 {
		return nil
	}
	own, asked := old.Applied(), old.Request()
	own.Queue, own.RunLimit, own.CPULimit, own.MemoryLimit = next.Submission.Queue, asked.RunLimit, asked.CPULimit, asked.MemoryLimit
	for _, field := range reaching {
		field.In(&own).Set(field.In(&request))
	}
	own.Nodes, own.GPUs = 0, wire.GPUs{} // what they imply is in it already
	revised, _, err := Resolve(own, id, old, site)
	if err != nil {
		return wire.ErrInvalid.Errorf("job <%s> has started: %v", started.Jobs[0].Ref, err)
	}
	started.Spec.TakeLimits(revised, func(field string) bool {
		return switched || slices.ContainsFunc(reaching, func(f submission.Field) bool { return f.Name == field })
	})
	switch {
	case started.Spec.Limits() != old.Limits():
		return g.checkHosts(started.Jobs, "limits")
	case switched && site.Config.Queues[own.Queue].Controls.IsSet():
		return g.checkHosts(started.Jobs, "job controls")
	}
	return nil
}

// checkHosts refuses a change of settings that would be shown and not enforced.
func (g *Gate) checkHosts(jobs []state.Job, settings string) error {
	for _, job := range jobs {
		for _, placement := range job.Allocation().Hosts { // each enforces them on the job's tasks
			switch level, connected := g.HostLevel(placement.Host); {
			case !connected:
				return wire.ErrState.Errorf("the %s of job <%s> cannot change while its host %s is unavailable", settings, job.Ref, placement.Host)
			case level < version.Second:
				return wire.ErrState.Errorf("the %s of job <%s> cannot change: the worker or supervisor of %s is too old",
					settings, job.Ref, placement.Host)
			}
		}
	}
	return nil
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
	case len(e.Started) > 0 && (field.Name == "Labels.Application" || field.Name == "Reservation"): // an array's elements all have the same
		return wire.ErrState.Errorf("the job has started, so its %s cannot be modified while any of it runs", field.Words)
	case tooLate && field.Modifiable == submission.Limit:
		return wire.ErrState.Errorf("the job has started, so its %s can now be modified only by an admin", field.Words)
	case tooLate:
		return wire.ErrState.Errorf("the job has started, so its %s can no longer be modified", field.Words)
	case field.OwnerOnly && by.User.Name != owner && !by.Custodian:
		return wire.ErrDenied.Errorf("permission denied: only %s may modify this job's %s", owner, field.Words)
	}
	return nil
}

// keepDefaultQueue remembers that the user named no queue, although the request that was resolved did.
func keepDefaultQueue(spec *state.Spec, old state.Spec) {
	if spec.Asked != nil && old.Asked != nil && spec.Submission.Queue == old.Submission.Queue {
		spec.Asked.DefaultQueue = spec.Asked.DefaultQueue || old.Asked.DefaultQueue
	}
}

// keepDefaultApplication is keepDefaultQueue for the application profile.
func keepDefaultApplication(spec *state.Spec, old state.Spec) {
	if spec.Asked != nil && old.Asked != nil && spec.Submission.Labels.Application == old.Submission.Labels.Application {
		spec.Asked.DefaultApplication = old.Asked.DefaultApplication
	}
}
