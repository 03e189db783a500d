package sched

import (
	"fmt"
	"path"
	"slices"
	"strings"
)

const maxGroupDepth = 32

// nameSet is a compiled list of hosts or users. Nil holds every name.
type nameSet struct {
	all      bool
	names    map[string]bool
	globs    []string
	groups   []*nameSet
	excluded *nameSet
}

// setOf takes each name as it is.
func setOf(names []string) *nameSet {
	set := &nameSet{names: make(map[string]bool, len(names))}
	for _, name := range names {
		set.names[name] = true
	}
	return set
}

func (s *nameSet) has(name string) bool {
	if s == nil {
		return true
	}
	if s.excluded != nil && s.excluded.has(name) {
		return false
	}
	if s.all || s.names[name] {
		return true
	}
	for _, glob := range s.globs {
		if matched, _ := path.Match(glob, name); matched {
			return true
		}
	}
	return slices.ContainsFunc(s.groups, func(g *nameSet) bool { return g.has(name) })
}

// includes reports whether s is a group, or has it among its groups at any depth.
func (s *nameSet) includes(group *nameSet) bool {
	return s == group || slices.ContainsFunc(s.groups, func(g *nameSet) bool { return g.includes(group) })
}

func isGlob(word string) bool { return strings.ContainsAny(word, "*?[") }

// groupTable compiles lists that may name its groups.
type groupTable struct {
	members  map[string][]string
	compiled map[string]*nameSet
}

func newGroupTable(groups []Group) groupTable {
	t := groupTable{members: map[string][]string{}, compiled: map[string]*nameSet{}}
	for _, g := range groups {
		if g.isAbsent() {
			continue
		}
		t.members[g.Name] = g.Members
		if g.Unix {
			t.compiled[g.Name] = setOf(g.Members)
		}
	}
	return t
}

func (g Group) isAbsent() bool { return g.Unix && len(g.Members) == 0 }

func (t groupTable) has(name string) bool {
	_, ok := t.members[name]
	return ok
}

func (t groupTable) compile(list []string) (*nameSet, error) {
	if len(list) == 0 {
		return nil, nil
	}
	return t.compileWithin(list, nil)
}

// compileWithin compiles list, which is reached through the groups in trail.
func (t groupTable) compileWithin(list, trail []string) (*nameSet, error) {
	set := &nameSet{}
	var excluded []string
	for _, word := range list {
		switch {
		case strings.HasPrefix(word, "~"):
			excluded = append(excluded, strings.TrimLeft(word, "~"))
		case word == "all":
			set.all = true
		case t.has(word):
			group, err := t.group(word, trail)
			if err != nil {
				return set, err
			}
			set.groups = append(set.groups, group)
		case isGlob(word):
			if _, err := path.Match(word, ""); err != nil {
				return set, fmt.Errorf("%q is not a valid pattern", word)
			}
			set.globs = append(set.globs, word)
		default:
			if set.names == nil {
				set.names = map[string]bool{}
			}
			set.names[word] = true
		}
	}
	if len(excluded) == 0 {
		return set, nil
	}
	set.all = set.all || len(excluded) == len(list)
	var err error
	set.excluded, err = t.compileWithin(excluded, trail)
	return set, err
}

func (t groupTable) group(name string, trail []string) (*nameSet, error) {
	if set := t.compiled[name]; set != nil {
		return set, nil
	}
	if slices.Contains(trail, name) {
		return nil, fmt.Errorf("groups contain each other: %s > %s", strings.Join(trail, " > "), name)
	}
	if len(trail) == maxGroupDepth {
		return nil, fmt.Errorf("group %q is nested more than %d deep", name, maxGroupDepth)
	}
	set, err := t.compileWithin(t.members[name], append(slices.Clip(trail), name))
	if err != nil {
		return nil, err
	}
	t.compiled[name] = set
	return set, nil
}

// HostsMatch reports whether a list of hosts, read with this configuration's groups, holds host.
func (cfg Config) HostsMatch(list []string, host string) bool {
	return listHas(cfg.HostGroups, list, host)
}

// UsersMatch reports whether a list of users, read with this configuration's groups, holds user.
func (cfg Config) UsersMatch(list []string, user string) bool {
	return listHas(cfg.UserGroups, list, user)
}

// HasQueue reports whether the limit's Queues hold a queue.
func (l Limit) HasQueue(queue string) bool { return listHas(nil, l.Queues, queue) }

// HasProject reports whether the limit's Projects hold a project.
func (l Limit) HasProject(project string) bool {
	set, err := l.compileProjects()
	return err == nil && set.has(project)
}

func (l Limit) compileProjects() (*nameSet, error) {
	if l.ProjectPatterns || len(l.Projects) == 0 {
		return groupTable{}.compile(l.Projects)
	}
	set := setOf(l.Projects)
	set.all = set.names["all"]
	return set, nil
}

func listHas(groups []Group, list []string, name string) bool {
	set, err := newGroupTable(groups).compile(list)
	return err == nil && set.has(name)
}
