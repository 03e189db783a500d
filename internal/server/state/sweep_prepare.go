package state

import (
	"slices"
	"time"

	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

// A preparation is a batch in the making.
type preparation struct {
	*Sweep
	view  *View
	now   time.Time
	swept map[sched.JobRef]bool

	steps []step
	load  int
	// carried has the blobs that earlier steps bring to the state.
	carried map[string]bool

	// The rest is about the job of the latest target. whole is nil while that is live.
	job   *job
	whole *EndedJob
	by    Caller
}

// take prepares some of the first targets, and returns how many. That is none only if it has filled the batch.
func (p *preparation) take(targets []*Target) int {
	t := targets[0]
	if p.swept[t.Ref] {
		return 1
	}
	if p.failure != nil {
		t.Err = p.failure
		return 1
	}
	if err := p.find(t.Ref); err != nil {
		t.Err = err
		return 1
	}
	isWholeArray := p.job.isArray() && t.Ref.Index == 0
	requeues := p.Action.Verb == wire.Requeue
	switch {
	case p.Edit != nil:
		p.modify(t)
	case requeues && isWholeArray:
		t.IsLeft = true
	case requeues && p.hasEnded(t.Ref) && !p.IfStarted:
		return p.revive(targets)
	case requeues && !p.hasEnded(t.Ref) && p.IfEnded:
		t.Err = wire.ErrState.Errorf("job %s has just been requeued", t.Ref)
	case p.whole != nil, !isWholeArray && p.hasEnded(t.Ref):
		t.fail(errEnded(t.Ref))
	case isWholeArray && !p.makeRoomFor(t):
		return 0
	default:
		p.add(step{Act: p.act(t.Ref)}, targets[:1])
	}
	return 1
}

// find looks a target's job up, or says why the user cannot reach it.
func (p *preparation) find(ref sched.JobRef) (err error) {
	if p.job == nil || p.job.id != ref.ID {
		if p.job, p.whole, err = p.view.find(ref.ID); err != nil {
			return err
		}
		p.by = Caller{User: p.User, Admin: p.IsAdmin(p.job.queue())}
	}
	if ref.Index != 0 && !p.job.indices().has(ref.Index) {
		return errNoJob(ref)
	}
	return mayChange(p.job, p.by.User, p.by.Admin)
}

func (p *preparation) hasEnded(ref sched.JobRef) bool {
	if p.whole != nil {
		return true
	}
	el := p.view.elementAt(ref)
	return el != nil && el.Phase == ended
}

func (p *preparation) act(ref sched.JobRef) *Act {
	return &Act{Job: ref, Action: p.Action, User: p.by.User, Admin: p.by.Admin}
}

func (p *preparation) add(s step, targets []*Target) {
	for _, t := range targets {
		s.Targets = append(s.Targets, t.Ref)
	}
	if owner := p.job.user(); owner != p.User && len(targets) > 0 {
		s.Audit = new(p.Audit(p.job.id))
		s.Audit.Owner = owner
	}
	p.steps, p.taken = append(p.steps, s), append(p.taken, targets)
	p.load += len(targets)
}

// makeRoomFor reports whether the batch can take the action on a whole array. If the array has too many waiting records
// for that, it fills the batch with the first of them. Active ones come last, lest waiting ones start in their place.
func (p *preparation) makeRoomFor(t *Target) bool {
	act := p.act(t.Ref)
	for el := range p.view.elementsFrom(p.job.ref(t.next)) {
		if el.Phase != waiting || !act.changes(el) {
			continue
		}
		if p.load >= batchLoad {
			p.add(step{Act: act, Span: &sched.Range{First: t.next, Last: el.Index - 1}}, nil)
			t.next = el.Index
			return false
		}
		p.load++
	}
	return true
}

// revive takes the first targets that are ended elements of one job.
func (p *preparation) revive(targets []*Target) int {
	indices := []int{targets[0].Ref.Index}
	for _, t := range targets[1:min(len(targets), batchLoad-p.load)] {
		if t.Ref.ID != p.job.id || !p.job.indices().has(t.Ref.Index) || p.swept[t.Ref] || !p.hasEnded(t.Ref) {
			break
		}
		indices = append(indices, t.Ref.Index)
	}
	targets = targets[:len(indices)]
	c, err := p.view.revival(p.by, p.job, p.whole, indices, p.Action.Hold)
	if err != nil {
		for _, t := range targets {
			t.Err = err
		}
		return len(targets)
	}
	c.Refresh = p.refresh()
	p.carry(&c.Description)
	p.add(step{Revive: &c}, targets)
	return len(targets)
}

// refresh resolves each request only once if that changes nothing, as it mostly does.
func (p *preparation) refresh() *modify {
	key := request{template: p.job.template.Hash()}
	if p.job.isArray() || len(p.job.extra.AvoidHosts) > 0 {
		key.id = p.job.id
	}
	if p.current[key] {
		return nil
	}
	c := p.view.refresh(p.job, p.now, p.Resolve)
	p.current[key] = c == nil
	return c
}

func (p *preparation) modify(t *Target) {
	c, err := p.view.prepareModify(p.by, p.job.id, p.now, func(e *Edit) error { return p.Edit(p.by, p.job.id, e) })
	if err != nil {
		t.Err = err
		return
	}
	p.carry(&c.Description)
	p.add(step{Modify: &c}, []*Target{t})
}

// carry leaves out of d the blobs that an earlier step has, and counts the rest. Should that step fail, this one is stale.
func (p *preparation) carry(d *description) {
	d.Blobs = slices.DeleteFunc(d.Blobs, func(data string) bool { return p.carried[data] })
	size := len(d.Job.Command) + len(d.Job.EnvPatch)
	for _, data := range d.Blobs {
		p.carried[data] = true
		size += len(data)
	}
	p.load += size/bytesPerLoad + len(d.Outcomes)
}
