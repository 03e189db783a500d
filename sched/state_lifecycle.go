package sched

import (
	"slices"
	"time"
)

func (spec Job) applyTo(c *Core) {
	indices, err := ExpandRanges(spec.Array)
	if err != nil {
		c.warn("skipped job %d: %v", spec.ID, err)
		return
	}
	j := c.jobRecord(spec.ID)
	if j.class != nil {
		c.warn("skipped job %d: it is already submitted", spec.ID)
		return
	}
	state := waiting
	if spec.Held {
		state = held
	}
	*j = job{id: spec.ID, submitted: spec.Submitted, watchers: j.watchers, plainState: state}
	if len(indices) > 0 {
		j.array = newArray(indices, state)
		j.array.ranges = spec.Array
	}
	c.describe(j, &spec)
	c.notifyWatchers(j, everyPosition)
	c.refresh(j)
	c.fresh = append(c.fresh, j)
}

func (m Modify) applyTo(c *Core) {
	j := c.jobs.get(m.Job.ID)
	if j == nil || j.class == nil {
		c.warn("skipped a change of job %d: %v", m.Job.ID, errNoJob)
		return
	}
	for t := range j.tasks {
		c.detach(t)
		t.kept = nil
	}
	c.retire(j)
	c.describe(j, &m.Job)
	for i, kept := range m.Kept {
		if position, ok := j.position(kept.Index); ok && j.task(position) != nil {
			j.task(position).kept = &m.Kept[i].Terms
		}
	}
	for t := range j.tasks {
		c.attach(t)
		c.review = true
	}
	c.refresh(j)
}

// elements returns the positions that ref names, of which index 0 of an array is all.
func (c *Core) elements(action string, ref JobRef) (j *job, from, to int) {
	j = c.jobs.get(ref.ID)
	if j != nil && j.class != nil && ref.Index == 0 {
		return j, 0, j.size()
	}
	j, position, err := c.findLive(ref)
	if err != nil {
		c.warn("skipped the %s of job %s: %v", action, ref, err)
		return nil, 0, 0
	}
	return j, position, position + 1
}

// release frees what an element holds, if anything.
func (c *Core) release(j *job, position int, cpu time.Duration, succeeded bool) {
	if t := j.task(position); t != nil {
		c.noteEnd(t, succeeded)
		c.detach(t)
		delete(c.holds, t.ref)
		j.setTask(position, nil)
		c.addUsage(j.class, cpu)
	}
}

func (c *Core) end(j *job, position int, succeeded bool, code int) {
	state := exited
	if succeeded {
		state = done
	}
	j.setCode(position, code)
	c.setState(j, position, state)
}

func (f Finish) applyTo(c *Core) {
	j, from, to := c.elements("finish", f.Job)
	if j == nil {
		return
	}
	onlyWaiting := j.array != nil && f.Job.Index == 0
	for position := from; position < to; position++ {
		if state := j.state(position); state.waits() || state == running && !onlyWaiting {
			c.tellStrategy(j.task(position), f)
			c.release(j, position, f.CPUTime, f.Done)
			c.end(j, position, f.Done, f.ExitCode)
		}
	}
	c.refresh(j)
}

func (r Requeue) applyTo(c *Core) {
	j, position, err := c.findLive(r.Job)
	if err != nil {
		c.warn("skipped the requeue of job %s: %v", r.Job, err)
		return
	}
	if j.state(position).waits() {
		return
	}
	state := waiting
	if t := j.task(position); t != nil && t.stopped {
		state = held
	}
	c.release(j, position, r.CPUTime, false)
	j.setCode(position, 0)
	c.setState(j, position, state)
	c.refresh(j)
}

func (h Hold) applyTo(c *Core) {
	j, from, to := c.elements("stop or resumption", h.Job)
	if j == nil {
		return
	}
	for position := from; position < to; position++ {
		switch state := j.state(position); {
		case state == running:
			t := j.task(position)
			c.detach(t)
			t.stopped = !h.Release
			if t.stopped && t.suspended == "" {
				t.setSuspended(CauseHeld, c.now)
			}
			c.attach(t)
		case state == held && h.Release:
			if c.backoffs[j.ref(position)].Capped {
				c.dropBackoff(j.ref(position))
			}
			c.setState(j, position, waiting)
		case state.waits() && !h.Release:
			c.setState(j, position, held)
		}
	}
	c.refresh(j)
}

func (r Running) applyTo(c *Core) {
	j, position, err := c.findLive(r.Job)
	if err == nil {
		err = c.start(j, position, r)
	}
	if err != nil {
		c.warn("skipped the allocation of job %s: %v", r.Job, err)
	}
	c.review = true
}

func (e Ended) applyTo(c *Core) {
	indices, err := ExpandRanges(e.Indices)
	if err != nil {
		c.warn("skipped the end of job %d: %v", e.ID, err)
		return
	}
	j := c.jobRecord(e.ID)
	if j.class == nil {
		c.forgettable = append(c.forgettable, j)
		if len(indices) > 0 {
			j.widen(indices)
			c.notifyWatchers(j, everyPosition)
		}
	}
	if len(indices) == 0 {
		indices = []int{0}
	}
	for _, index := range indices {
		if position, ok := j.position(index); ok && !j.state(position).ended() {
			c.release(j, position, 0, e.Done)
			c.end(j, position, e.Done, e.ExitCode)
		}
	}
	c.refresh(j)
}

// widen adds elements to the record of an ended array, which the core learns of piece by piece.
func (j *job) widen(indices []int) {
	old := j.array
	if old == nil {
		j.array = newArray(indices, unknown)
		return
	}
	all := slices.Concat(old.indices, indices)
	slices.Sort(all)
	all = slices.Compact(all)
	if len(all) == len(old.indices) {
		return
	}
	j.array = newArray(all, unknown)
	for was, index := range old.indices {
		position, _ := j.position(index)
		j.putState(position, old.states[was])
		j.setCode(position, int(old.exitCodes[was]))
	}
}
