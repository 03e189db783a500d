package advise

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/myxce/xce/internal/config"
	"github.com/myxce/xce/internal/textui"
	"github.com/myxce/xce/resmgr"
	"github.com/myxce/xce/sched"
)

// kind is a sort of lever. The cheaper sorts come first.
type kind int

const (
	policyKind kind = iota
	limitKind
	requestKind
	poolKind
	hostsKind
)

func (k kind) String() string { return [...]string{"policy", "limit", "request", "pool", "hosts"}[k] }

// lever is one thing that an admin can change, by a size from 1 to largest.
type lever struct {
	kind kind
	// subject names the policy, limit, request, pool or host.
	subject string
	// resource is the one that a pool's or a limit's lever changes.
	resource string
	largest  int
	// eases reports whether the lever bears on jobs that wait for a reason. A lever that gives something up has none,
	// and unused is then the size that no job touched.
	eases  func(sched.Reason) bool
	unused int
	// general means that it bears a little on all contention, so a lever for the main cause goes before it.
	general bool
	apply   func(doc *config.Document, size int)
	// describe is a phrase for a size, and label a word or two.
	describe, label func(size int) string
}

// name tells the lever from any other.
func (l *lever) name() string {
	name := l.kind.String() + " " + l.subject
	if l.resource != "" && l.resource != l.subject {
		name += ", " + l.resource
	}
	return name
}

func plus(size int) string { return "+" + strconv.Itoa(size) }

// scale counts the changes of an amount in steps: whole GB for a large amount of memory, and else ones.
type scale struct {
	from, step resmgr.Amount
	show       func(resmgr.Amount) string
}

func (s *search) scaleOf(resource string, from resmgr.Amount) scale {
	sc := scale{from: from, step: resmgr.One, show: func(amount resmgr.Amount) string { return s.files.amountText(resource, amount) }}
	if s.files.isMemory(resource) && from >= 4*gigabyte {
		sc.step = gigabyte
	}
	return sc
}

func (sc scale) of(steps int) resmgr.Amount    { return resmgr.Amount(steps) * sc.step }
func (sc scale) after(steps int) resmgr.Amount { return sc.from + sc.of(steps) }
func (sc scale) label(steps int) string        { return "+" + sc.show(sc.of(steps)) }

// roomAbove is the most steps that are added to a pool or a limit of so many.
func roomAbove(steps int64) int { return int(min(max(16, 8*steps), math.MaxInt32/2)) }

func (sc scale) roomAbove() int { return roomAbove(int64(sc.from / sc.step)) }

// isContention reports whether other jobs are in the way.
func isContention(reason sched.Reason) bool {
	return slices.Contains([]sched.Cause{sched.CauseSlots, sched.CauseResource, sched.CauseReserved, sched.CauseLimit}, reason.Cause)
}

func (s *search) levers() []*lever {
	return slices.Concat(s.morePools(), s.moreHosts(), s.higherLimits(), s.higherGroupLimits(), s.otherPolicies(), s.cutRequests())
}

// surpluses are the levers that give something up.
func (s *search) surpluses() []*lever { return slices.Concat(s.smallerPools(), s.fewerHosts()) }

func (s *search) otherPolicies() []*lever {
	var levers []*lever
	for _, policy := range []sched.Policy{sched.Adaptive, sched.Easy, sched.Greedy, sched.FCFS} {
		if policy == s.today.result.Policy {
			continue
		}
		words := func(int) string { return "policy " + string(policy) }
		levers = append(levers, &lever{
			kind: policyKind, subject: string(policy), largest: 1, eases: isContention, general: true, describe: words, label: words,
			apply: func(doc *config.Document, _ int) { doc.Policy = string(policy) },
		})
	}
	return levers
}

// pooled is a consumable resource of a pool whose total is known. place is its position among that resource's pools.
type pooled struct {
	poolResource
	poolUse
	place int
}

func (s *search) pooled() []pooled {
	var all []pooled
	for _, resource := range s.today.config.Resources {
		for place, pool := range poolsOf(s.files.base.Sched, resource.Name) {
			key := poolResource{pool.Name, resource.Name}
			if use, seen := s.today.pools[key]; seen && resource.Consumable && (use.total > 0 || amountOf(pool, resource.Name).IsSet()) {
				all = append(all, pooled{key, use, place})
			}
		}
	}
	return all
}

// poolLever changes a pool by sign for each step of size.
func (s *search) poolLever(p pooled, sign int, word string) *lever {
	sc, name := s.scaleOf(p.resource, p.total), p.resource
	if p.pool != p.resource {
		name += " in pool " + p.pool
	}
	return &lever{
		kind: poolKind, subject: p.pool, resource: p.resource, label: sc.label,
		describe: func(size int) string {
			return fmt.Sprintf("%s %s %s (%s to %s)", sc.show(sc.of(size)), word, name, sc.show(p.total), sc.show(sc.after(sign*size)))
		},
		apply: func(doc *config.Document, size int) {
			if doc.Resources == nil {
				doc.Resources = s.files.resourceEntries()
			}
			i := slices.IndexFunc(doc.Resources, func(r config.ResourceEntry) bool { return r.Name == p.resource })
			doc.Resources[i].Pools[p.place].Amount = sc.show(sc.after(sign * size))
		},
	}
}

func (s *search) morePools() []*lever {
	var levers []*lever
	for _, p := range s.pooled() {
		l := s.poolLever(p, +1, "more")
		l.largest = s.scaleOf(p.resource, p.total).roomAbove()
		l.eases = func(reason sched.Reason) bool {
			return reason == sched.Reason{Cause: sched.CauseResource, Subject: p.resource}
		}
		levers = append(levers, l)
	}
	return levers
}

func (s *search) smallerPools() []*lever {
	var levers []*lever
	for _, p := range s.pooled() {
		l, step := s.poolLever(p, -1, "fewer"), s.scaleOf(p.resource, p.total).step
		l.largest, l.unused = int(p.total/step), int((p.total-p.peak)/step)
		if l.largest > 0 {
			levers = append(levers, l)
		}
	}
	slices.SortStableFunc(levers, func(a, b *lever) int { return cmp.Compare(b.unused, a.unused) })
	return levers
}

func isLimit(name string) func(sched.Reason) bool {
	return func(reason sched.Reason) bool { return reason == sched.Reason{Cause: sched.CauseLimit, Subject: name} }
}

// higherLimits has a lever for each cap of each limit.
func (s *search) higherLimits() []*lever {
	var levers []*lever
	for i, limit := range s.files.base.Sched.Limits {
		name := cmp.Or(limit.Name, "limit"+strconv.Itoa(i+1))
		for _, most := range limit.Caps {
			sc := s.scaleOf(most.Name, most.Value.Amount)
			levers = append(levers, &lever{
				kind: limitKind, subject: name, resource: most.Name, largest: sc.roomAbove(), eases: isLimit(name), label: sc.label,
				describe: func(size int) string {
					return fmt.Sprintf("limit %s from %s to %s %s", name, sc.show(sc.from), sc.show(sc.after(size)), most.Name)
				},
				apply: func(doc *config.Document, size int) { s.files.setCap(&doc.Limits[i], most.Name, sc.after(size)) },
			})
		}
	}
	return levers
}

func (s *search) higherGroupLimits() []*lever {
	var levers []*lever
	for _, group := range slices.Sorted(maps.Keys(s.today.groupLimits)) {
		was := s.today.groupLimits[group]
		if was < 0 {
			continue
		}
		levers = append(levers, &lever{
			kind: limitKind, subject: group, largest: roomAbove(int64(was)), eases: isLimit(group), label: plus,
			describe: func(size int) string {
				return fmt.Sprintf("the limit of job group %s from %d to %d jobs", group, was, was+size)
			},
			apply: func(doc *config.Document, size int) {
				if doc.Simulation.JobGroupLimits == nil {
					doc.Simulation.JobGroupLimits = map[string]int{}
				}
				doc.Simulation.JobGroupLimits[group] = was + size
			},
		})
	}
	return levers
}

// request is something that a job may ask too much of.
type request struct {
	key, words string
	users      func(*config.CutRequestsEntry) *[]string
	eases      func(sched.Reason) bool
}

var (
	memoryRequest = &request{"memory", "memory requests", func(c *config.CutRequestsEntry) *[]string { return &c.Memory },
		func(r sched.Reason) bool { return r.Cause == sched.CauseLimit || r.Subject == "mem" }}
	slotsRequest = &request{"slots", "slot requests", func(c *config.CutRequestsEntry) *[]string { return &c.Slots },
		func(r sched.Reason) bool { return isContention(r) && r.Cause != sched.CauseResource }}
	runLimitRequest = &request{"run_limit", "run limits", func(c *config.CutRequestsEntry) *[]string { return &c.RunLimit }, isContention}
)

// cutRequests has a lever for each request. Its size is a number of users, those who ask most in vain first.
func (s *search) cutRequests() []*lever {
	var levers []*lever
	for _, r := range []*request{memoryRequest, slotsRequest, runLimitRequest} {
		excess := s.today.excess[r]
		if len(excess) == 0 {
			continue
		}
		users := slices.SortedFunc(maps.Keys(excess), func(a, b string) int { return cmp.Or(cmp.Compare(excess[b], excess[a]), cmp.Compare(a, b)) })
		first := func(size int) []string {
			if size == len(users) && size > namesShown || slices.Contains(users[:size], "") {
				return []string{"all"}
			}
			return users[:size]
		}
		levers = append(levers, &lever{
			kind: requestKind, subject: r.key, largest: len(users), eases: r.eases, general: r == runLimitRequest,
			label: func(size int) string { return textui.Count(size, "user") },
			describe: func(size int) string {
				if chosen := first(size); chosen[0] != "all" {
					return r.words + " of " + some("user", chosen) + " cut to use"
				}
				return "all " + r.words + " cut to use"
			},
			apply: func(doc *config.Document, size int) {
				list := r.users(&doc.Simulation.CutRequests)
				*list = append(*list, first(size)...)
			},
		})
	}
	return levers
}

// namesShown is the most users or hosts that a phrase names.
const namesShown = 3

// some is "user ann", "users ann, bob" or "7 users".
func some(noun string, names []string) string {
	switch {
	case len(names) > namesShown:
		return textui.Count(len(names), noun)
	case len(names) > 1:
		noun += "s"
	}
	return noun + " " + strings.Join(names, ", ")
}
