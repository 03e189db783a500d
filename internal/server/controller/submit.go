package controller

import (
	"context"

	"github.com/myxce/xce/internal/proto/rpc"
	"github.com/myxce/xce/internal/server/admission"
	"github.com/myxce/xce/internal/server/state"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

func (t *term) submit(ctx context.Context, c call) (rpc.Reply, error) {
	t.scans.noteSubmission()
	spec, receipt, err := t.consider(ctx, c)
	if err == nil {
		receipt.ID, err = t.store.Submit(ctx, c.Key, spec, t.config().MaxPendingPerUser)
	}
	if err != nil {
		if earlier := t.earlierReceipt(c); earlier != nil {
			return rpc.Reply{Receipt: earlier}, nil
		}
	}
	return rpc.Reply{Receipt: &receipt}, err
}

// earlierReceipt is that of a try whose answer was lost, or nil. Such a job must not be said to be refused.
func (t *term) earlierReceipt(c call) *wire.Receipt {
	id, stored := t.store.Submitted(c.Key, c.who.User)
	if !stored || t.checkTrusted(c.who) != nil {
		return nil
	}
	receipt := &wire.Receipt{ID: id}
	if job, err := t.store.View().Job(sched.JobRef{ID: id}); err == nil {
		receipt.Queue = job.Queue()
	}
	return receipt
}

// check is submit without the store.
func (t *term) check(ctx context.Context, c call) (rpc.Reply, error) {
	_, receipt, err := t.consider(ctx, c)
	return rpc.Reply{Receipt: &receipt}, err
}

func (t *term) consider(ctx context.Context, c call) (spec state.Spec, receipt wire.Receipt, err error) {
	if err := t.checkTrusted(c.who); err != nil {
		return spec, receipt, wire.ErrDenied.Errorf(
			"root's jobs are accepted only on the controller's own socket, unless the configuration says allow_remote_root: true")
	}
	if ownUID != 0 && c.who.UID != ownUID {
		return spec, receipt, wire.ErrDenied.Errorf("this cluster runs as user %d, and can run jobs for that user alone", ownUID)
	}
	spec, receipt.Warnings, err = t.gate.Submit(ctx, t.applicant(c.who), given(c.Submission), c.Op == rpc.OpCheck)
	receipt.Queue = spec.Submission.Queue
	return spec, receipt, err
}

func (t *term) applicant(who caller) admission.Caller {
	return admission.Caller{User: who.account(), Host: who.host, Admin: t.isAdmin(who), Custodian: ownsController(who.UID)}
}

func (t *term) site() admission.Site {
	return admission.Site{Config: t.config(), Level: t.store.View().FeatureLevel(), Admit: t.admit, HostValues: t.fleet.Values}
}

func (t *term) admit(job sched.Job) (admitted sched.Job, warnings []string, err error) {
	t.driver.Inspect(func(core *sched.Core) { admitted, warnings, err = core.Admit(job) })
	return admitted, warnings, err
}
