package sched

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/myxce/xce/resmgr"
	"github.com/myxce/xce/resmgr/resreq"
	"github.com/myxce/xce/resmgr/window"
)

type queue struct {
	Queue
	// missing marks a stand-in for a queue that jobs name and the configuration lacks.
	missing                   bool
	users                     *nameSet
	hosts                     hostChoice
	requirement               *resreq.Requirement
	usageRanges               []UsageRange
	dispatchWindow, runWindow *watchedWindow
	thresholds                []threshold
	victims                   []*queue
	victimSet                 *victimSet

	// tierPriority is the Priority, unless SharesFirst raises it.
	tierPriority int
	// root is that of the queue's tree of fair share, or else plainRoot, whose one lane is the queue's own.
	root, plainRoot *holder
	lanes           []*lane
	laneByHolder    map[*holder]*lane

	pending, running, suspended                int
	pendingSlots, runningSlots, suspendedSlots int
}

func (s *settings) newQueue(spec Queue) *queue {
	root := &holder{weights: newWeights(s.config.FactorsOf(spec.Name))}
	return &queue{Queue: spec, tierPriority: spec.Priority, root: root, plainRoot: root, laneByHolder: map[*holder]*lane{}}
}

func (q *queue) hasFairShare() bool { return q.root != q.plainRoot }

func (q *queue) dispatches() bool {
	return !q.Inactive && q.dispatchWindow.isOpen() && q.runWindow.isOpen()
}

// tier is the queues of one priority.
type tier struct {
	priority int
	queues   []*queue
	// roots has those of its queues, each once.
	roots []*holder
	// mayPreempt is true if a queue of this tier or a lower one preempts.
	mayPreempt bool
	resuming   *resumeLine
}

type threshold struct {
	resmgr.Threshold
	index resmgr.Index
}

func (r *resources) bindThresholds(list []resmgr.Threshold) (bound []threshold, err error) {
	for _, t := range list {
		i, known := r.catalog.Lookup(t.Resource)
		switch {
		case !known:
			err = fmt.Errorf("threshold on %w %q", resmgr.ErrUnknown, t.Resource)
		case r.definitions[i].Kind != resmgr.KindNumber || r.definitions[i].Shared:
			err = fmt.Errorf("threshold on %q, which is not a number that each host has", t.Resource)
		default:
			bound = append(bound, threshold{t, i})
		}
	}
	return bound, err
}

func (k *compiler) compileQueues() {
	k.queueByName = map[string]*queue{}
	hasDefault := false
	for i, spec := range k.config.Queues {
		k.at("Queues", i, "queue", spec.Name)
		k.checkName(spec.Name, k.queueByName[spec.Name] != nil)
		if spec.Default && hasDefault {
			k.failf("Default", "another queue is already the default")
		}
		hasDefault = hasDefault || spec.Default
		q := k.compileQueue(spec)
		k.queues, k.queueByName[spec.Name] = append(k.queues, q), q
	}
	for i, q := range k.queues {
		k.at("Queues", i, "queue", q.Name)
		k.compilePreemption(q)
	}
	for i, q := range k.queues {
		k.at("Queues", i, "queue", q.Name)
		k.compileTree(q)
	}
	k.tiers = tiersOf(k.queues)
}

func (k *compiler) compileQueue(spec Queue) *queue {
	q := k.newQueue(spec)
	q.users = k.names("Users", k.userGroups, spec.Users)
	var err error
	q.hosts, err = compileHostChoice(k.hostGroups, spec.Hosts)
	k.check("Hosts", err)
	q.requirement = k.compileRequirement(spec.Requirement)
	k.compileUsageRanges(q)
	_, err = window.Parse(spec.DispatchWindow)
	k.check("DispatchWindow", err)
	_, err = window.Parse(spec.RunWindow)
	k.check("RunWindow", err)
	q.thresholds, err = k.bindThresholds(spec.Thresholds)
	k.check("Thresholds", err)
	k.checkRunLimits(spec.DefaultRunLimit, spec.MaxRunLimit)
	return q
}

func (k *compiler) compileRequirement(text string) *resreq.Requirement {
	requirement, err := resreq.Parse(text)
	if err == nil {
		requirement = requirement.WithGPUNames(k.catalog)
		_, err = requirement.Bind(k.catalog)
	}
	k.check("Requirement", err)
	return requirement
}

func (k *compiler) checkRunLimits(byDefault, most time.Duration) {
	if most > 0 && byDefault > most {
		k.failf("DefaultRunLimit", "the default run limit %s is above the maximum %s", byDefault, most)
	}
}

func (k *compiler) compilePreemption(q *queue) {
	for _, name := range q.Preempts {
		victim := k.queueByName[name]
		if victim == nil {
			k.failf("Preempts", "it preempts the unknown queue %q", name)
		} else if circle := k.preemptionPath(victim, q, map[*queue]bool{}); circle != nil {
			k.failf("Preempts", "a circle of preemption: %s > %s", q.Name, strings.Join(circle, " > "))
		} else if victim.Priority >= q.Priority {
			k.failf("Preempts", "it needs a higher priority than queue %q (%d) to preempt it", name, victim.Priority)
		} else {
			q.victims = append(q.victims, victim)
		}
	}
}

// preemptionPath returns a chain of queues, each preempting the next, or nil.
func (k *compiler) preemptionPath(from, to *queue, visited map[*queue]bool) []string {
	if from == to {
		return []string{to.Name}
	}
	if from == nil || visited[from] {
		return nil
	}
	visited[from] = true
	for _, name := range from.Preempts {
		if rest := k.preemptionPath(k.queueByName[name], to, visited); rest != nil {
			return append([]string{from.Name}, rest...)
		}
	}
	return nil
}

func tiersOf(queues []*queue) []*tier {
	var tiers []*tier
	byPriority := func(a, b *queue) int { return cmp.Compare(b.tierPriority, a.tierPriority) }
	for _, q := range slices.SortedStableFunc(slices.Values(queues), byPriority) {
		if len(tiers) == 0 || tiers[len(tiers)-1].priority != q.tierPriority {
			tiers = append(tiers, &tier{priority: q.tierPriority})
		}
		last := tiers[len(tiers)-1]
		last.queues, last.roots = append(last.queues, q), append(last.roots, q.plainRoot)
		if !slices.Contains(last.roots, q.root) {
			last.roots = append(last.roots, q.root)
		}
		for _, t := range tiers {
			t.mayPreempt = t.mayPreempt || len(q.victims) > 0
		}
	}
	return tiers
}

func (s *settings) defaultQueue() *queue {
	return s.queues[max(0, slices.IndexFunc(s.queues, func(q *queue) bool { return q.Default }))]
}

var errNoQueue = errors.New("no such queue")

// queueNamed returns the queue, or a stand-in whose jobs wait until the configuration has it again.
func (s *settings) queueNamed(name string) *queue {
	q := s.queueByName[name]
	if q == nil {
		q = s.newQueue(Queue{Name: name})
		q.missing = true
		s.queueByName[name] = q
	}
	return q
}

func (s QueueState) applyTo(c *Core) {
	q := c.queueNamed(s.Queue)
	if q.missing {
		c.warn("skipped the state of the unknown queue %q", s.Queue)
		return
	}
	q.Closed, q.Inactive = s.Closed, s.Inactive
	c.queueStates[s.Queue] = s
}
