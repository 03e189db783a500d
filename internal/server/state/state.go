package state

import (
	"crypto/sha256"
	"strconv"
	"time"

	"github.com/myxce/xce/internal/version"
	"github.com/myxce/xce/sched"
)

// Request keys are remembered for this long, up to a number. The latest are kept at any age: a clock that leaps
// ahead looks like an hour gone by, and their requests may still be sent again.
const (
	receiptLife = time.Hour
	minReceipts = 10_000
	maxReceipts = 250_000
)

// Key identifies a request, so that one which is sent again changes nothing. The zero Key is that of no request.
type Key [16]byte

// KeyOf scopes a client's key to its user and to one job, since one request may act on many.
func KeyOf(key, user string, ref sched.JobRef) Key {
	if key == "" {
		return Key{}
	}
	sum := sha256.Sum256([]byte(strconv.Quote(user) + ref.String() + " " + key))
	return Key(sum[:])
}

// A receipt has the job that a request made or changed. That of a sweep has bits in its place: see receiptFor.
type receipt struct {
	Key       Key
	Job, Time int64
}

// State is the replicated state machine. Only the goroutine that applies the log touches it.
type State struct {
	View
	effects Effects
	// unheard is nil unless a scheduler follows this state.
	unheard *unheard
	// parts is scratch space for the uses of one attempt.
	parts   []Use
	commons commonCache

	// The rest is derived from the View.
	receiptJobs map[Key]int64
	// progress is kept for the jobs that have records.
	progress map[int64]progress
	// dependents counts the live jobs and job sets that name each job, and setUsers the live jobs that name each set.
	dependents, setUsers map[int64]int
	// waitingJobs counts each user's jobs of which some part waits.
	waitingJobs map[string]int
	// waitingElements counts the same, with an array as its elements that wait.
	waitingElements map[string]int
}

// New returns the state of a cluster that has no history.
func New(archive Archive) *State {
	return &State{
		View: emptyView(archive), receiptJobs: map[Key]int64{}, progress: map[int64]progress{},
		dependents: map[int64]int{}, setUsers: map[int64]int{}, waitingJobs: map[string]int{}, waitingElements: map[string]int{},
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

// Apply runs an entry's commands.
func (s *State) Apply(e Entry) ([]Result, Effects) {
	before := s.Clock
	s.Clock = notBefore(s.Clock, e.Time)
	if s.Clock < before {
		s.archive.AddClockReset(s.LastID)
	}
	s.effects = make(Effects, 0, 2*len(e.Requests))
	results := make([]Result, len(e.Requests))
	for i, r := range e.Requests {
		results[i] = s.applyOnce(r)
	}
	s.forgetOldReceipts()
	if s.Clock/setLife != before/setLife {
		s.archiveIdleSets()
	}
	return results, s.effects
}

func (s *State) forgetOldReceipts() {
	least := 0
	if s.FeatureLevel() >= version.Second {
		least = minReceipts
	}
	for len(s.receipts) > maxReceipts || len(s.receipts) > least && s.receipts[0].Time < s.Clock-int64(receiptLife) {
		// A sweep's receipt may have been followed by a fuller one.
		if oldest := s.receipts[0]; s.receiptJobs[oldest.Key] == oldest.Job {
			delete(s.receiptJobs, oldest.Key)
		}
		s.receipts = s.receipts[1:]
	}
}

func (s *State) applyOnce(r Request) Result {
	if id, repeated := s.receiptJobs[r.Key]; repeated {
		return Result{Job: id}
	}
	res := r.Command.apply(s)
	if res.Err == nil && r.Audit != nil {
		s.addAuditEntry(*r.Audit)
	}
	if res.Err == nil && r.Key != (Key{}) {
		s.addReceipt(receipt{Key: r.Key, Job: res.Job, Time: s.Clock})
	}
	return res
}

// Receipt returns the job that a recent request with this key made or changed.
func (s *State) Receipt(key Key) (job int64, ok bool) {
	job, ok = s.receiptJobs[key]
	return job, ok
}

func (s *State) addReceipt(r receipt) {
	s.receipts = append(s.receipts, r)
	s.receiptJobs[r.Key] = r.Job
}

func (s *State) tell(change sched.Change) {
	if _, modifies := change.(sched.Modify); modifies {
		s.Modifications++
	}
	s.unheard.add(change)
	s.effects = append(s.effects, Effect{Change: change})
}

func (s *State) announce(j *job, index int, el *Element, order Order) *JobEffect {
	e := &JobEffect{Job: s.jobAt(j, index, el), Time: timeOf(s.Clock), Order: order, Host: el.host()}
	s.effects = append(s.effects, Effect{Job: e})
	return e
}
