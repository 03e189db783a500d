package store

import (
	"time"

	"github.com/myxce/xce/sched"
)

// Request keys are remembered for this long, up to this number.
const (
	receiptLife = time.Hour
	maxReceipts = 250_000
)

type requestKey [16]byte

type receipt struct {
	Key       requestKey
	Job, Time int64
}

// An archiver takes what has ended out of the state's hands.
type archiver interface {
	addElement(*Element)
	addJob(endedJob)
}

// endedJob is a job whose elements have all ended.
type endedJob struct {
	job     *job
	outcome outcome
	ended   int64
}

// state is the replicated state machine. Only the goroutine that applies the log touches it.
type state struct {
	View
	archive archiver
	effects Effects

	// The rest is derived from the View.
	blobs       *blobTable
	receiptJobs map[requestKey]int64
	// progress is kept for the jobs that have records.
	progress map[int64]progress
	// dependents counts the live jobs that depend on each job.
	dependents map[int64]int
	// waitingJobs counts each user's jobs of which some part waits.
	waitingJobs map[string]int
	// waitingElements counts the same, with an array as its elements that wait.
	waitingElements map[string]int
}

// progress counts a job's elements. Those that have no record are untouched, and wait.
type progress struct{ untouched, waiting, active int }

func (p progress) waits() bool { return p.untouched+p.waiting > 0 }

func newState(archive archiver) *state {
	return &state{
		View: emptyView(), archive: archive, blobs: &blobTable{byHash: map[hash]countedBlob{}},
		receiptJobs: map[requestKey]int64{}, progress: map[int64]progress{},
		dependents: map[int64]int{}, waitingJobs: map[string]int{}, waitingElements: map[string]int{},
	}
}

// maxClockLead is how far a clock may be set back before the time that it showed counts as a mistake.
const maxClockLead = time.Hour

// notBefore keeps time from going back, but lets no wrong clock freeze it for good.
func notBefore(last, now int64) int64 {
	if last-now > int64(maxClockLead) {
		return now
	}
	return max(last, now)
}

// applyEntry runs an entry's commands.
func (s *state) applyEntry(e entry) ([]result, Effects) {
	s.Clock = notBefore(s.Clock, e.time)
	s.effects = make(Effects, 0, 2*len(e.requests))
	results := make([]result, len(e.requests))
	for i, r := range e.requests {
		results[i] = s.applyOnce(r)
	}
	for len(s.receipts) > maxReceipts || len(s.receipts) > 0 && s.receipts[0].Time < s.Clock-int64(receiptLife) {
		delete(s.receiptJobs, s.receipts[0].Key)
		s.receipts = s.receipts[1:]
	}
	return results, s.effects
}

func (s *state) applyOnce(r request) result {
	if id, repeated := s.receiptJobs[r.Key]; repeated {
		return result{job: id}
	}
	res := r.Command.apply(s)
	if res.err == nil && r.Key != (requestKey{}) {
		s.addReceipt(receipt{Key: r.Key, Job: res.job, Time: s.Clock})
	}
	return res
}

func (s *state) addReceipt(r receipt) {
	s.receipts = append(s.receipts, r)
	s.receiptJobs[r.Key] = r.Job
}

func (s *state) tell(change sched.Change) {
	s.Modifications += countModifications(change)
	s.effects = append(s.effects, Effect{Change: change})
}

func countModifications(changes ...sched.Change) (n int64) {
	for _, change := range changes {
		if _, ok := change.(sched.Modify); ok {
			n++
		}
	}
	return n
}

func (s *state) announce(j *job, index int, el *Element, order Order) *JobEffect {
	e := &JobEffect{Job: s.describe(j, index, el), Time: timeOf(s.Clock), Order: order, Host: el.host()}
	s.effects = append(s.effects, Effect{Job: e})
	return e
}

func (s *state) progressOf(j *job) progress {
	if p, touched := s.progress[j.id]; touched {
		return p
	}
	return progress{untouched: j.indices().count(0, lastIndex)}
}

// putJob stores a new job, or a new version of old.
func (s *state) putJob(old, j *job) {
	s.blobs.count(j, 1)
	for _, id := range j.extra.DependsOn {
		s.dependents[id]++
	}
	if old == nil {
		addCount(s.waitingJobs, j.user(), 1)
		addCount(s.waitingElements, j.user(), j.indices().count(0, lastIndex))
		s.jobs.Load(j)
	} else {
		s.release(old)
		s.jobs.Set(j)
	}
	s.byUser.Load(j)
	if j.name != "" {
		s.byName.Set(j)
	}
}

// release undoes what putJob did for a version of a job, but for the job table itself.
func (s *state) release(j *job) {
	s.blobs.count(j, -1)
	for _, id := range j.extra.DependsOn {
		if addCount(s.dependents, id, -1) == 0 {
			s.outcomes.Delete(outcome{ID: id})
		}
	}
	s.byUser.Delete(j)
	if j.name != "" {
		s.byName.Delete(j)
	}
}

func (s *state) editJob(j *job, edit func(*extra)) *job {
	next := j.edited(edit)
	s.putJob(j, next)
	return next
}

// putElement stores a record or tombstone for elements that have none.
func (s *state) putElement(j *job, el *Element) {
	s.elements.Set(el)
	if el.Phase == active {
		s.byHost.Set(el)
	}
	s.countElement(j, el, 1)
}

// dropElement makes a record's elements untouched again.
func (s *state) dropElement(j *job, el *Element) {
	s.elements.Delete(el)
	if el.Phase == active {
		s.byHost.Delete(el)
	}
	s.countElement(j, el, -1)
}

func (s *state) countElement(j *job, el *Element, sign int) {
	before := s.progressOf(j)
	p := before
	p.untouched -= sign * j.indices().count(el.Index, el.Through)
	switch el.Phase {
	case waiting:
		p.waiting += sign
	case active:
		p.active += sign
	}
	s.progress[j.id] = p
	addCount(s.waitingElements, j.user(), p.untouched+p.waiting-before.untouched-before.waiting)
	switch {
	case p.waits() && !before.waits():
		addCount(s.waitingJobs, j.user(), 1)
	case before.waits() && !p.waits():
		addCount(s.waitingJobs, j.user(), -1)
	}
}

// putTombstone stores a tombstone for untouched elements, joined with its neighbours if they ended alike.
func (s *state) putTombstone(j *job, first, last int, done bool, exitCode int) {
	if !j.indices().any(first, last) {
		return
	}
	alike := func(el *Element) bool {
		return el != nil && el.Phase == ended && el.Done == done && el.ExitCode == exitCode
	}
	if el := s.elementBefore(j.ref(first)); alike(el) && !j.indices().any(el.Through+1, first-1) {
		s.dropElement(j, el)
		first = el.Index
	}
	var after *Element
	for after = range s.elementsFrom(j.ref(last + 1)) {
		break
	}
	if alike(after) && !j.indices().any(last+1, after.Index-1) {
		s.dropElement(j, after)
		last = after.Through
	}
	s.putElement(j, &Element{ID: j.id, Index: first, Through: last, Phase: ended, Done: done, ExitCode: exitCode})
}

// retireIfEnded moves a job to the archive if none of it waits or runs.
func (s *state) retireIfEnded(j *job) bool {
	if s.progressOf(j) != (progress{}) {
		return false
	}
	result := outcome{ID: j.id, Parts: s.endedParts(j)}
	for el := s.elementBefore(j.ref(lastIndex)); el != nil; el = s.elementBefore(j.ref(lastIndex)) {
		s.elements.Delete(el)
	}
	delete(s.progress, j.id)
	s.jobs.Delete(j)
	s.release(j)
	if s.dependents[j.id] > 0 {
		s.outcomes.Set(result)
	}
	s.archive.addJob(endedJob{job: j, outcome: result, ended: s.Clock})
	return true
}

// addCount keeps no zero in counts, so that it does not grow with history.
func addCount[K comparable](counts map[K]int, key K, delta int) int {
	n := counts[key] + delta
	if counts[key] = n; n == 0 {
		delete(counts, key)
	}
	return n
}
