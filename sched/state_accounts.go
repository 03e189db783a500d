package sched

import (
	"fmt"
	"slices"
)

func (a *account) seat(s seat, of *holding, sign int) {
	a.slots += sign * s.slots
	if of.exclusive {
		a.exclusive += sign
	}
	if s.host.calendar != nil {
		a.setApart(s, of.standing, sign)
	}
}

// overlay adds a holding to the trial accounts, or with a sign of -1 takes it off.
func (c *Core) overlay(h *holding, sign int) {
	for i := range h.charges {
		ch := &h.charges[i]
		ch.supply().trial.charge(ch, sign)
		if ch.pool == nil {
			c.touch(ch.host)
		}
	}
	for _, s := range h.seats {
		s.host.trial.seat(s, h, sign)
		c.touch(s.host)
	}
}

// account is the one place where kept accounts change.
func (c *Core) account(t *task, sign int) {
	for _, s := range t.holding.seats {
		kept := &s.host.kept
		c.digest -= digestTerm(s.host.key, int64(kept.slots))
		kept.seat(s, &t.holding, sign)
		c.digest += digestTerm(s.host.key, int64(kept.slots))
	}
	for i := range t.holding.charges {
		ch := &t.holding.charges[i]
		if ch.column == cpuColumn {
			ch.host.kept.charge(ch, sign)
			continue
		}
		key, kept := c.chargeKey(ch.supply(), ch.column), &ch.supply().kept.amounts[ch.column]
		c.digest -= digestTerm(key, int64(*kept))
		ch.supply().kept.charge(ch, sign)
		c.digest += digestTerm(key, int64(*kept))
	}
	c.digest += uint64(sign) * c.digestCharges(t.ref, &t.holding)
	c.overlay(&t.holding, sign)
	if len(t.granted.charges) > 0 {
		c.trackDevices(t, sign)
	}
	if c.meters > 0 {
		c.trackMeters(t, sign)
	}

	cl, slots := t.job.class, sign*t.granted.slots()
	if cl.isLimited() {
		c.countAgainstLimits(cl, &t.granted, sign)
	}
	cl.holder.count(t, sign, slots)
	if q := t.queue(); t.suspended == "" {
		q.running, q.runningSlots = q.running+sign, q.runningSlots+slots
	} else {
		q.suspended, q.suspendedSlots = q.suspended+sign, q.suspendedSlots+slots
	}
}

// The digest is a sum of terms, so it follows each change at a fixed cost and in any order.
// Recordings store it: these functions must never change.

func hashText(text string) uint64 {
	h := uint64(14695981039346656037) // FNV-1a
	for i := range len(text) {
		h = (h ^ uint64(text[i])) * 1099511628211
	}
	return h
}

func mix(a, b uint64) uint64 {
	x := a*0x9e3779b97f4a7c15 + b // SplitMix64
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

func digestTerm(key uint64, amount int64) uint64 {
	if amount == 0 {
		return 0
	}
	return mix(key, uint64(amount))
}

func (r *resources) chargeKey(s *supply, column int) uint64 {
	return mix(s.key, r.consumables[column].key)
}

func (r *resources) digestCharges(ref JobRef, h *holding) (sum uint64) {
	job := mix(uint64(ref.ID), uint64(ref.Index))
	for _, s := range h.seats {
		sum += digestTerm(mix(job, s.host.key), int64(s.slots))
	}
	for i := range h.charges {
		ch := &h.charges[i]
		if ch.column != cpuColumn {
			sum += digestTerm(mix(job, r.chargeKey(ch.supply(), ch.column)), int64(ch.amount))
		}
		if ch.devices != nil {
			sum += mix(mix(job, ch.host.key), hashText(ch.devices.ids))
		}
	}
	return sum
}

// Audit recounts every account from the allocations that jobs hold, and returns the first difference from the
// kept accounts. It takes time in proportion to the cluster.
func (c *Core) Audit() error {
	supplies := make([]*supply, 0, len(c.hosts)+len(c.pools))
	for _, h := range c.hosts {
		supplies = append(supplies, &h.supply)
	}
	for _, p := range c.pools {
		supplies = append(supplies, &p.supply)
	}
	recount, digest := c.recount(supplies)
	for _, s := range supplies {
		want := recount[s]
		if !want.equal(&s.kept) || !want.equal(&s.trial) {
			return fmt.Errorf("%s: jobs hold %s, but the account has %s and its overlay %s",
				s.name, c.describeAccount(want), c.describeAccount(&s.kept), c.describeAccount(&s.trial))
		}
		digest += digestTerm(s.key, int64(want.slots))
		for column, amount := range want.amounts {
			digest += digestTerm(c.chargeKey(s, column), int64(amount))
		}
	}
	if digest != c.digest {
		return fmt.Errorf("the digest is %016x, but a recount gives %016x", c.digest, digest)
	}
	return c.auditLimits()
}

func (c *Core) recount(supplies []*supply) (accounts map[*supply]*account, digest uint64) {
	accounts = make(map[*supply]*account, len(supplies))
	for _, s := range supplies {
		empty := c.newAccount()
		accounts[s] = &empty
	}
	for t := range c.allTasks {
		h, _ := c.chargedNow(t)
		for _, s := range h.seats {
			accounts[&s.host.supply].seat(s, &h, +1)
		}
		for _, ch := range h.charges {
			accounts[ch.supply()].charge(&ch, +1)
		}
		digest += c.digestCharges(t.ref, &h)
	}
	return accounts, digest
}

func (c *Core) allTasks(yield func(*task) bool) {
	c.tasks.Scan(func(o outline) bool { return yield(o.task) })
}

func (a *account) equal(b *account) bool {
	return a.slots == b.slots && a.exclusive == b.exclusive && a.outsiders() == b.outsiders() && slices.Equal(a.amounts, b.amounts) &&
		a.hasDevicesOf(b)
}

func (r *resources) describeAccount(a *account) string {
	text := fmt.Sprintf("slots=%d exclusive=%d", a.slots, a.exclusive)
	for column, amount := range a.amounts {
		if amount != 0 {
			text += fmt.Sprintf(" %s=%s", r.consumables[column].Name, amount)
		}
	}
	return text
}
