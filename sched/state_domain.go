package sched

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/myxce/xce/resmgr/resreq"
)

// hostChoice is a list of hosts in which "name+2" is preferred and "others" allows the rest.
type hostChoice struct {
	allowed *nameSet
	// levels is empty if nothing is preferred.
	levels []preference
	others int
}

type preference struct {
	hosts *nameSet
	level int
}

// splitPreference parts "name+2" or "name+".
func splitPreference(word string) (name string, level int, err error) {
	name, digits, preferred := strings.Cut(word, "+")
	if !preferred {
		return name, 0, nil
	}
	if digits == "" {
		return name, 1, nil
	}
	level, err = strconv.Atoi(digits)
	if err != nil || level < 0 {
		return name, 0, fmt.Errorf("bad preference in %q: write %s+2", word, name)
	}
	return name, level, nil
}

func compileHostChoice(groups groupTable, list []string) (choice hostChoice, err error) {
	var names []string
	prefers := false
	for _, word := range list {
		name, level, err := splitPreference(word)
		if err != nil {
			return choice, err
		}
		prefers = prefers || level > 0
		if name == "others" {
			names, choice.others = append(names, "all"), level
			continue
		}
		names = append(names, name)
		if strings.HasPrefix(name, "~") {
			continue
		}
		set, err := groups.compile([]string{name})
		if err != nil {
			return choice, err
		}
		choice.levels = append(choice.levels, preference{set, level})
	}
	if !prefers {
		choice.levels = nil
	} else if len(choice.levels) == 0 {
		choice.others = 0
	}
	choice.allowed, err = groups.compile(names)
	return choice, err
}

func (c *hostChoice) level(name string) int {
	level := -1
	for _, p := range c.levels {
		if p.level > level && p.hosts.has(name) {
			level = p.level
		}
	}
	if level < 0 {
		return c.others
	}
	return level
}

// domain is the hosts that suit a job by what they are, whatever their load.
type domain struct {
	members bitset
	// outdated holds the hosts that would be members if their workers were upgraded.
	outdated bitset
	version  uint64

	key        string
	queue      *queue
	asked      hostChoice
	avoid      []string
	conditions []resreq.Condition
	minLevel   int
	// barred names the elastic pools that are for other users.
	barred []string
	// request is set if the strategy has a Filter.
	request *Job
	// parts is set in a union of domains.
	parts []*domain
}

func (c *Core) domainOf(s *shape, spec *Job, static []resreq.Condition) (*domain, error) {
	parts := []string{s.key.queue, s.key.hosts, s.key.avoid, strconv.Itoa(s.key.minLevel)}
	if c.strategy.Filter != nil {
		parts = append(parts, fmt.Sprintf("%#v", s.key))
	}
	barred := c.poolsBarredTo(spec.User)
	if barred != nil {
		parts = append(parts, fmt.Sprintf("barred %q", barred))
	}
	for _, term := range static {
		parts = append(parts, term.String())
	}
	key := strings.Join(parts, "\x01")
	if d := c.domains[key]; d != nil {
		return d, nil
	}
	asked, err := compileHostChoice(c.hostGroups, spec.Hosts)
	if err != nil {
		return nil, err
	}
	d := &domain{key: key, queue: s.queue, asked: asked, avoid: spec.AvoidHosts, conditions: static, barred: barred}
	d.minLevel = max(spec.MinLevel, s.queue.MinLevel)
	if c.strategy.Filter != nil {
		request := s.request(spec)
		d.request = &request
	}
	c.domains[key] = d
	return d, nil
}

// update must come before a read of members.
func (d *domain) update(c *Core) {
	if d.version == c.hostVersion {
		return
	}
	for _, part := range d.parts {
		part.update(c)
	}
	for _, h := range c.hosts {
		if h.version <= d.version {
			continue
		}
		kind := outsideDomain
		if !h.removed || h.isProspect() {
			kind = d.exclusion(c, h).kind
		}
		d.members.put(h.id, kind == noObstacle)
		if kind == outdatedWorker || d.outdated.has(h.id) {
			d.outdated.put(h.id, kind == outdatedWorker)
		}
	}
	d.version = c.hostVersion
}

func (d *domain) exclusion(c *Core, h *host) obstacle {
	if d.parts != nil {
		return d.exclusionFromParts(c, h)
	}
	if !d.queue.hosts.allowed.has(h.name) {
		return obstacle{kind: outsideQueue}
	}
	if !d.asked.allowed.has(h.name) {
		return obstacle{kind: notAsked}
	}
	if d.barred != nil && h.isInPoolAmong(d.barred) {
		return obstacle{kind: forOtherUsers}
	}
	for i, term := range d.conditions {
		if !term.Holds(c.valuesOf(h, &h.trial, present)) {
			return obstacle{kind: staticCondition, item: i}
		}
	}
	if d.request != nil && !c.strategy.Filter(*d.request, c.describeHost(h)) {
		return obstacle{kind: filteredOut}
	}
	if slices.Contains(d.avoid, h.name) {
		return obstacle{kind: avoided}
	}
	if h.spec.Level < d.minLevel {
		return obstacle{kind: outdatedWorker}
	}
	return obstacle{}
}
