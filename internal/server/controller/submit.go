package controller

import (
	"context"
	"math"
	"strings"
	"time"

	"github.com/myxce/xce/internal/config"
	"github.com/myxce/xce/internal/proto/rpc"
	"github.com/myxce/xce/internal/server/state"
	"github.com/myxce/xce/internal/textui"
	"github.com/myxce/xce/resmgr"
	"github.com/myxce/xce/resmgr/resreq"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

func (t *term) submit(ctx context.Context, c call) (rpc.Reply, error) {
	t.scans.noteSubmission()
	spec, receipt, err := t.consider(c)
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
func (t *term) check(_ context.Context, c call) (rpc.Reply, error) {
	_, receipt, err := t.consider(c)
	return rpc.Reply{Receipt: &receipt}, err
}

func (t *term) consider(c call) (spec state.Spec, receipt wire.Receipt, err error) {
	if err := t.checkTrusted(c.who); err != nil {
		return spec, receipt, wire.ErrDenied.Errorf(
			"root's jobs are accepted only on the controller's own socket, unless the configuration says allow_remote_root: true")
	}
	if ownUID != 0 && c.who.UID != ownUID {
		return spec, receipt, wire.ErrDenied.Errorf("this cluster runs as user %d, and can run jobs for that user alone", ownUID)
	}
	spec = state.Spec{Submission: given(c.Submission), User: c.who.account(), SubmitHost: c.who.host}
	if deadline := spec.Submission.Deadline; !deadline.IsZero() && deadline.Before(time.Now()) {
		return spec, receipt, wire.ErrInvalid.Errorf("the deadline, %s, has passed", deadline.Format(time.DateTime))
	}
	receipt.Warnings, err = t.admit(&spec)
	receipt.Queue = spec.Submission.Queue
	return spec, receipt, err
}

// admit checks a job against the configuration, and settles what it leaves open: the requirement's canonical
// text, the queue and the queue's limits. The store checks what depends on other jobs.
func (t *term) admit(spec *state.Spec) (warnings []string, err error) {
	sub, settings := &spec.Submission, t.config()
	if err := checkSubmission(sub); err != nil {
		return nil, err
	}
	if spec.Requirement, err = t.canonicalRequirement(spec, settings.Sched.MemoryUnit); err != nil {
		return nil, wire.ErrInvalid.Errorf("%v", err)
	}
	job := spec.Sched()
	job.Dependency = "" // it may still hold names, which the store resolves
	t.driver.Inspect(func(core *sched.Core) { job, warnings, err = core.Admit(job) })
	if err != nil {
		return nil, wire.ErrInvalid.Errorf("%v", err)
	}
	sub.Queue, sub.Slots, sub.MaxSlots, sub.RunLimit, sub.Array = job.Queue, job.Slots, job.MaxSlots, job.RunLimit, job.Array
	err = applyLimits(spec, settings)
	sub.Requirements, sub.MemoryLimit = nil, ""
	return warnings, err
}

func (t *term) canonicalRequirement(spec *state.Spec, unit string) (string, error) {
	if len(spec.Submission.Requirements) == 0 {
		return "", nil
	}
	requirement, err := resreq.ParseUnit(unit, spec.Submission.Requirements...)
	if err != nil {
		return "", err
	}
	text := requirement.String()
	if !strings.Contains(text, "local") {
		return text, nil
	}
	local := map[string]string{} // from a machine that is no worker, local means any
	for _, value := range t.fleet.Values(spec.SubmitHost) {
		local[value.Name] = value.Value.Text
	}
	return requirement.WithLocal(local["type"], local["model"]).String(), nil
}

// applyLimits settles the limits on memory and CPU time, which the hosts enforce and the scheduler never sees.
func applyLimits(spec *state.Spec, settings *config.Config) error {
	sub := &spec.Submission
	queue := settings.Queues[sub.Queue]
	var asked int64
	if sub.MemoryLimit != "" {
		mb, err := resreq.ParseMemory(sub.MemoryLimit, settings.Sched.MemoryUnit)
		if err != nil {
			return wire.ErrInvalid.Errorf("bad memory limit: %v", err)
		}
		asked = bytesOf(mb)
	}
	var ok bool
	if spec.MemoryLimit, ok = queue.MemoryLimit.Apply(asked); !ok {
		return wire.ErrInvalid.Errorf("the memory limit of %s is above the %s that queue %s allows",
			textui.Bytes(asked), textui.Bytes(queue.MemoryLimit.Max), sub.Queue)
	}
	cpu, ok := queue.CPULimit.Apply(sub.CPULimit)
	if !ok {
		return wire.ErrInvalid.Errorf("the CPU limit of %s is above the %s that queue %s allows",
			textui.Duration(sub.CPULimit), textui.Duration(queue.CPULimit.Max), sub.Queue)
	}
	sub.CPULimit = cpu
	return nil
}

func bytesOf(mb resmgr.Amount) int64 { return int64(math.Round(mb.Float() * (1 << 20))) }

func megabytesOf(bytes int64) resmgr.Amount {
	return resmgr.Amount(math.Round(float64(bytes) / (1 << 20) * float64(resmgr.One)))
}
