package state

import (
	"encoding/binary"

	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

// A batch is a part of a Sweep. Each of its steps succeeds or fails by itself. It needs version.Second.
type batch struct {
	// Key is that of the sweep. See receiptFor.
	Key   Key
	Steps []step
}

// A step is one command about one job.
type step struct {
	// One of these three is set.
	Act    *Act
	Revive *revive
	Modify *modify
	// Span, if set, confines Act to the waiting records from First to Last.
	Span *sched.Range
	// Targets are what the step carries out in full, and so what the receipts and the audit are about.
	Targets []sched.JobRef
	// Audit is kept for each of them, under its name.
	Audit *wire.AuditEntry
}

// targetsPerReceipt neighbours share a receipt of a sweep, so that a million jobs do not push out all other receipts.
const targetsPerReceipt = 64

// receiptFor returns the key of the receipt that covers a target of a sweep, and the target's bit in receipt.Job.
// Those do not depend on what else the sweep selects, which may differ when it is sent again.
func (k Key) receiptFor(ref sched.JobRef) (key Key, bit int64) {
	job, place := ref.ID, int64(ref.Index)
	if ref.Index == 0 {
		job, place = 0, ref.ID
	}
	order := binary.LittleEndian
	order.PutUint64(key[:8], order.Uint64(k[:8])^uint64(job))
	order.PutUint64(key[8:], order.Uint64(k[8:])^uint64(place/targetsPerReceipt))
	return key, 1 << uint64(place&(targetsPerReceipt-1))
}

func (s *State) hasSwept(sweep Key, ref sched.JobRef) bool {
	key, bit := sweep.receiptFor(ref)
	return sweep != Key{} && s.receiptJobs[key]&bit != 0
}

func (c batch) apply(s *State) Result {
	results := make([]error, len(c.Steps))
	var touched []Key
	// The steps were prepared together, and none ends a job that another has revived, so none outdates another.
	before, after := s.Revivals, s.Revivals
	for i := range c.Steps {
		step := &c.Steps[i]
		if step.isRepeated(s, c.Key) {
			continue
		}
		results[i] = step.carryOut(s)
		s.Revivals, after = before, max(after, s.Revivals)
		if results[i] == nil {
			step.audit(s)
			touched = step.markSwept(s, c.Key, touched)
		}
	}
	s.Revivals = after
	for _, key := range touched {
		s.addReceipt(receipt{Key: key, Job: s.receiptJobs[key], Time: s.Clock})
	}
	return Result{Steps: results}
}

// isRepeated needs all the targets to be swept. With only some, an earlier try has revived those, so the step is stale.
func (c *step) isRepeated(s *State, sweep Key) bool {
	for _, ref := range c.Targets {
		if !s.hasSwept(sweep, ref) {
			return false
		}
	}
	return len(c.Targets) > 0
}

func (c *step) carryOut(s *State) error {
	switch {
	case c.Revive != nil:
		return c.Revive.apply(s).Err
	case c.Modify != nil:
		return c.Modify.apply(s).Err
	case c.Span != nil:
		c.Act.applyToWaiting(s, c.Span.First, c.Span.Last)
		return nil
	}
	return c.Act.apply(s).Err
}

func (c *step) audit(s *State) {
	if c.Audit == nil {
		return
	}
	for _, ref := range c.Targets {
		entry := *c.Audit
		entry.Name = ref.String()
		s.addAuditEntry(entry)
	}
}

// markSwept sets the bits of the step's targets, and adds the keys of their receipts to touched.
func (c *step) markSwept(s *State, sweep Key, touched []Key) []Key {
	if sweep == (Key{}) {
		return touched
	}
	for _, ref := range c.Targets {
		key, bit := sweep.receiptFor(ref)
		s.receiptJobs[key] |= bit
		if len(touched) == 0 || touched[len(touched)-1] != key {
			touched = append(touched, key)
		}
	}
	return touched
}
