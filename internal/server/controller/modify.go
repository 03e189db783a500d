package controller

import (
	"context"
	"maps"
	"slices"

	"github.com/myxce/xce/internal/proto/rpc"
	"github.com/myxce/xce/internal/server/state"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

func (t *term) modify(ctx context.Context, c call) (rpc.Reply, error) {
	change, err := t.modificationOf(c)
	if err != nil {
		return rpc.Reply{}, err
	}
	warnings, err := t.modifyOne(ctx, c.who, c.Job.ID, change)
	if err != nil {
		return rpc.Reply{}, err
	}
	overruns := t.overrunsAfter(ctx, change, func(id int64) bool { return id == c.Job.ID })
	return rpc.Reply{Warnings: append(warnings, overruns...)}, nil
}

func (t *term) modificationOf(c call) (wire.Modification, error) {
	change := wire.Modification{Fields: c.Fields, To: given(c.Submission)}
	if err := t.checkTrusted(c.who); err != nil {
		return change, err
	}
	if len(c.Fields) == 0 {
		return change, wire.ErrInvalid.Errorf("nothing to modify")
	}
	return change, nil
}

func (t *term) modifyOne(ctx context.Context, who caller, id int64, change wire.Modification) (warnings []string, err error) {
	ref := sched.JobRef{ID: id}
	by, applicant := t.requestOn(who, "", id), t.applicant(who)
	applicant.Admin = by.Admin
	err = t.auditedOnJob(ctx, who, ref, describeModification(change, t.requestOf(ref)), func(ctx context.Context) error {
		return t.store.Modify(ctx, by, id, func(e *state.Edit) (err error) {
			warnings, err = t.gate.Modify(ctx, applicant, id, change, e)
			return err
		})
	})
	return warnings, err
}

// overrunsAfter warns of the jobs that a change has let run on into an advance reservation.
func (t *term) overrunsAfter(ctx context.Context, change wire.Modification, isChanged func(id int64) bool) []string {
	if !slices.Contains(change.Fields, "RunLimit") && !slices.Contains(change.Fields, "Queue") {
		return nil
	}
	overruns, _ := t.warnOfOverruns(ctx, func(_ string, job sched.JobRef) bool { return isChanged(job.ID) }) // the change is made in any case
	return overruns
}

// modifyAll is modify for each job of c.Filter.
func (t *term) modifyAll(ctx context.Context, c call) (rpc.Reply, error) {
	change, err := t.modificationOf(c)
	if err != nil {
		return rpc.Reply{}, err
	}
	selected, err := newSelection(given(c.Filter))
	if err != nil {
		return rpc.Reply{}, err
	}
	warnings := map[string]bool{}
	sweep := t.newSweep(c, func(id int64) wire.AuditEntry { return describeModification(change, t.requestOf(sched.JobRef{ID: id})) })
	applicant := t.applicant(c.who)
	sweep.Edit = func(by state.Caller, id int64, e *state.Edit) error {
		applicant.Admin = by.Admin
		said, err := t.gate.Modify(ctx, applicant, id, change, e)
		addWarnings(warnings, said)
		return err
	}
	targets := targetsOf(selected.Jobs)
	t.store.Sweep(ctx, sweep, targets)
	actSingly(targets, 1, func(ref sched.JobRef) error {
		said, err := t.modifyOne(ctx, c.who, ref.ID, change)
		addWarnings(warnings, said)
		return err
	})
	changed := map[int64]bool{}
	for _, target := range targets {
		changed[target.Ref.ID] = target.Err == nil
	}
	reply, err := resultsOf(targets)
	reply.Warnings = append(slices.Sorted(maps.Keys(warnings)), t.overrunsAfter(ctx, change, func(id int64) bool { return changed[id] })...)
	return reply, err
}

// maxWarnings bounds the distinct warnings about the jobs of one request.
const maxWarnings = 100

func addWarnings(all map[string]bool, warnings []string) {
	for _, warning := range warnings {
		if len(all) < maxWarnings {
			all[warning] = true
		}
	}
}
