package lmstat

import (
	"cmp"
	"net/netip"
	"slices"
	"strings"

	"github.com/myxce/xce/sched"
)

// maxUserWords is the most words that a user's name may have and still be matched.
const maxUserWords = 4

// Phase says how likely a job is to hold what it reserved.
type Phase int

// The phases.
const (
	// Settled jobs run, and have had time to check out.
	Settled Phase = iota
	// Starting jobs have lately started or resumed.
	Starting
	// Suspended jobs may have handed their licences back.
	Suspended
	// Ended jobs have ended since the server was asked.
	Ended
)

// Job is a job that may hold licences of the feature.
type Job struct {
	Ref      sched.JobRef
	User     string
	Hosts    []string
	Reserved int
	Phase    Phase
}

// Matcher matches the checkouts of one feature to jobs, report after report. The zero value is ready.
//
// A server tells only users and hosts, so among one user's jobs on one host it is a matter of likelihood which holds
// what. Their sum is right all the same.
type Matcher struct {
	// These are of the last report.
	held    map[sched.JobRef]int
	handles map[string]bool
}

// share is a checkout, with the jobs that may hold it.
type share struct {
	left  int
	isNew bool
	jobs  []*Job
}

// Match returns what each job holds, and the checkouts that are nobody's. Earlier jobs are served first.
func (m *Matcher) Match(checkouts []Checkout, jobs []Job) (held map[sched.JobRef]int, outside []Checkout) {
	seats, handles := indexSeats(jobs), map[string]bool{}
	var shares []share
	for _, c := range checkouts {
		handles[c.Handle] = true
		if candidates := seats.candidates(c); len(candidates) > 0 {
			shares = append(shares, share{c.Count, !m.handles[c.Handle], candidates})
		} else {
			outside = append(outside, c)
		}
	}
	// A parallel job should take the checkout that no other can have.
	slices.SortStableFunc(shares, func(a, b share) int { return cmp.Compare(len(a.jobs), len(b.jobs)) })
	held = map[sched.JobRef]int{}
	for _, entitled := range m.claims() {
		for i := range shares {
			s := &shares[i]
			for _, j := range s.jobs {
				if s.left == 0 {
					break
				}
				if taken := min(s.left, entitled(j, s)-held[j.Ref]); taken > 0 {
					held[j.Ref], s.left = held[j.Ref]+taken, s.left-taken
				}
			}
		}
	}
	m.held, m.handles = held, handles
	return held, outside
}

// claims lists, likeliest first, how much a job may come to hold out of a share. So a fall in a user's checkouts is
// put down to a job that has ended or is suspended, and a new checkout to one that is starting.
func (m *Matcher) claims() []func(*Job, *share) int {
	const all = 1 << 50
	runs := func(j *Job) bool { return j.Phase == Settled || j.Phase == Starting }
	when := func(applies bool, n int) int {
		if applies {
			return n
		}
		return 0
	}
	return []func(*Job, *share) int{
		func(j *Job, s *share) int { return when(j.Phase == Starting && s.isNew, j.Reserved-m.held[j.Ref]) },
		func(j *Job, _ *share) int { return when(runs(j), min(j.Reserved, m.held[j.Ref])) },
		func(j *Job, _ *share) int { return when(j.Phase == Settled, j.Reserved) },
		func(j *Job, _ *share) int { return when(runs(j), m.held[j.Ref]) },
		func(j *Job, _ *share) int { return when(j.Phase == Suspended, max(j.Reserved, m.held[j.Ref])) },
		func(j *Job, _ *share) int { return when(runs(j), max(j.Reserved, m.held[j.Ref])) },
		func(j *Job, _ *share) int { return when(j.Phase == Ended, max(j.Reserved, m.held[j.Ref])) },
		// The rest is unreserved: one licence for each job that reserved none, and then all for the first.
		func(j *Job, _ *share) int { return when(runs(j), 1) },
		func(j *Job, _ *share) int { return when(runs(j), all) },
		func(j *Job, _ *share) int { return when(j.Phase == Suspended, all) },
		func(*Job, *share) int { return all },
	}
}

// seatIndex has the jobs by user and short name of host.
type seatIndex map[seatKey][]seat

type seatKey struct{ user, host string }

type seat struct {
	job    *Job
	domain string
}

func indexSeats(jobs []Job) seatIndex {
	index := seatIndex{}
	for i := range jobs {
		for _, host := range jobs[i].Hosts {
			short, domain := splitHost(host)
			key := seatKey{jobs[i].User, short}
			index[key] = append(index[key], seat{&jobs[i], domain})
		}
	}
	return index
}

func (index seatIndex) candidates(c Checkout) (jobs []*Job) {
	for n := 1; n < len(c.Words) && n <= maxUserWords && len(jobs) == 0; n++ {
		short, domain := splitHost(c.Words[n])
		for _, s := range index[seatKey{strings.Join(c.Words[:n], " "), short}] {
			if domain == "" || s.domain == "" || domain == s.domain {
				jobs = append(jobs, s.job)
			}
		}
	}
	return jobs
}

func splitHost(name string) (short, domain string) {
	if _, err := netip.ParseAddr(name); err == nil {
		return name, ""
	}
	short, domain, _ = strings.Cut(strings.TrimSuffix(strings.ToLower(name), "."), ".")
	return short, domain
}
