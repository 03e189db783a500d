package advise

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/myxce/xce/internal/config"
	"github.com/myxce/xce/internal/config/scenario"
	"github.com/myxce/xce/internal/textui"
	"github.com/myxce/xce/resmgr"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/workermgr"
)

// hostKind is hosts that are alike, the least used first.
type hostKind []*hostUse

// model is the host that new ones copy.
func (k hostKind) model() *hostUse {
	return slices.MinFunc(k, func(a, b *hostUse) int { return cmp.Compare(a.Name, b.Name) })
}

// use is the time for which the mean slot was held.
func (k hostKind) use() float64 {
	held := 0.0
	for _, host := range k {
		held += host.held
	}
	return held / float64(len(k)*k[0].Slots)
}

// hostKinds sorts the workload's hosts into kinds, the busiest first.
func (s *search) hostKinds() []hostKind {
	var lists [][]string
	scenario.EditHostLists(*s.today.config, func(list []string) []string {
		if len(list) > 0 {
			lists = append(lists, list)
		}
		return list
	})
	var kinds []hostKind
	places := map[string]int{}
	for _, own := range s.subject.Hosts() {
		host := s.today.hosts[own.Name]
		if host == nil || host.Slots <= 0 {
			continue
		}
		key := traits(host.Host, lists)
		if _, known := places[key]; !known {
			places[key], kinds = len(kinds), append(kinds, nil)
		}
		kinds[places[key]] = append(kinds[places[key]], host)
	}
	for _, k := range kinds {
		slices.SortFunc(k, func(a, b *hostUse) int { return cmp.Or(cmp.Compare(a.held, b.held), cmp.Compare(b.Name, a.Name)) })
	}
	slices.SortStableFunc(kinds, func(a, b hostKind) int { return cmp.Compare(b.use(), a.use()) })
	return kinds
}

// traits is equal for hosts of one kind. It overlooks disks and swap, and memory below a GB, in which like machines differ.
func traits(host sched.Host, lists [][]string) string {
	words := []string{fmt.Sprint(host.Slots, host.DispatchWindow, host.Thresholds)}
	for _, entry := range host.Values {
		switch entry.Name {
		case "maxtmp", "maxswap", "ndisks":
		case "maxmem":
			words = append(words, fmt.Sprint("maxmem=", int64((entry.Value.Amount/resmgr.One+512)/1024)))
		default:
			words = append(words, fmt.Sprint(entry.Name, "=", entry.Value))
		}
	}
	for i, list := range lists {
		if scenario.Mentions(list, host.Name) {
			words = append(words, strconv.Itoa(i))
		}
	}
	slices.Sort(words)
	return strings.Join(words, "\n")
}

// isOnePool reports whether the cluster is an SWF trace's one host, which stands for a machine of any size.
func (s *search) isOnePool() bool { return s.subject.Format() == "swf" && len(s.subject.Hosts()) == 1 }

// newName returns a name that no host starts with, so that it stays free with a number after it.
func (s *search) newName(model string) string {
	name := model + "-new"
	if workermgr.CheckName(name+"-x-x-1000000") != nil {
		name = "new"
	}
	for s.today.hasHostFrom(name) {
		name += "-x"
	}
	return name
}

func (t *today) hasHostFrom(prefix string) bool {
	for name := range t.hosts {
		if strings.HasPrefix(name, prefix) {
			return true
		}
	}
	return false
}

// isShortOfHosts leaves out what a pool is to blame for.
func (s *search) isShortOfHosts(reason sched.Reason) bool {
	switch reason.Cause {
	case sched.CauseSlots, sched.CauseReserved, sched.CauseHosts, sched.CauseNever:
		return true
	case sched.CauseResource:
		return len(poolsOf(*s.today.config, reason.Subject)) == 0
	case sched.CauseLimit:
		return slices.ContainsFunc(s.today.config.Limits, func(limit sched.Limit) bool { return limit.PerHost })
	}
	return false
}

// moreHosts at most doubles each kind, or adds four.
func (s *search) moreHosts() []*lever {
	var levers []*lever
	for _, k := range s.hostKinds() {
		model := k.model()
		entry := config.AddedHostEntry{Name: s.newName(model.Name), Like: model.Name, Twin: true}
		l := &lever{kind: hostsKind, subject: model.Name, largest: max(4, len(k)), eases: s.isShortOfHosts, label: plus}
		l.describe = func(size int) string {
			return fmt.Sprintf("%s like %s (%d to %d)", textui.Count(size, "more host"), model.Name, len(k), len(k)+size)
		}
		if s.isOnePool() {
			l.largest = min(max(4, model.Slots), workermgr.MaxSlots)
			l.describe = func(size int) string {
				return fmt.Sprintf("%s (%d to %d)", textui.Count(size, "more slot"), model.Slots, model.Slots+size)
			}
		}
		l.apply = func(doc *config.Document, size int) {
			added := entry
			if s.isOnePool() {
				added.CPUs = size
			} else if size > 1 {
				added.Count = &size
			}
			doc.Simulation.AddHosts = append(doc.Simulation.AddHosts, added)
		}
		levers = append(levers, l)
	}
	return levers
}

// fewerHosts has a lever for each kind, the idlest first, that takes its least used hosts away.
func (s *search) fewerHosts() []*lever {
	var levers []*lever
	for _, k := range slices.Backward(s.hostKinds()) {
		if s.isOnePool() {
			levers = append(levers, s.fewerSlots(k.model()))
			continue
		}
		var names []string
		l := &lever{kind: hostsKind, subject: k.model().Name, largest: min(len(k), len(s.today.hosts)-1)}
		for _, host := range k {
			names = append(names, host.Name)
			if host.held == 0 {
				l.unused++
			}
		}
		first := func(size int) []string { return slices.Sorted(slices.Values(names[:size])) }
		l.describe = func(size int) string {
			if size <= namesShown {
				return some("host", first(size))
			}
			return fmt.Sprintf("%d of the %d hosts like %s", size, len(k), l.subject)
		}
		l.apply = func(doc *config.Document, size int) {
			doc.Simulation.RemoveHosts = append(doc.Simulation.RemoveHosts, first(size)...)
		}
		levers = append(levers, l)
	}
	return slices.DeleteFunc(levers, func(l *lever) bool { return l.largest < 1 })
}

// fewerSlots puts a smaller host in the place of a trace's only one.
func (s *search) fewerSlots(host *hostUse) *lever {
	return &lever{
		kind: hostsKind, subject: host.Name, largest: host.Slots - 1,
		describe: func(size int) string {
			return fmt.Sprintf("%s (%d to %d)", textui.Count(size, "slot"), host.Slots, host.Slots-size)
		},
		apply: func(doc *config.Document, size int) {
			smaller := config.AddedHostEntry{Name: s.newName(host.Name), Like: host.Name, Twin: true, CPUs: host.Slots - size}
			doc.Simulation.RemoveHosts = append(doc.Simulation.RemoveHosts, host.Name)
			doc.Simulation.AddHosts = append(doc.Simulation.AddHosts, smaller)
		},
	}
}
