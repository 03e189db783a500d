package config

import (
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/myxce/xce/sched"
)

// This file brings "all", globs and exclusions to the lists that the scheduler takes name by name.

func isPattern(word string) bool { return strings.ContainsAny(word, "~*?[") }

// Matches reports whether a list of names, globs, "all" and exclusions holds a name. An empty list holds none.
func Matches(list []string, name string) bool {
	return len(list) > 0 && sched.Config{}.HostsMatch(list, name)
}

// queueNames spells out a list of queues. Patterns match only those that are eligible.
func (b *builder) queueNames(p place, list []string, eligible func(QueueEntry) bool) (names []string) {
	isQueue := func(name string) bool {
		return slices.ContainsFunc(b.doc.Queues, func(q QueueEntry) bool { return q.Name == name })
	}
	isName := func(word string) bool { return isQueue(word) || word != "all" && !isPattern(word) }
	for i, word := range list {
		if excluded, is := strings.CutPrefix(word, "~"); is && isName(excluded) && !isQueue(excluded) {
			b.errorf(p.item(i), "unknown queue %.60q", excluded)
		} else if isName(word) && !slices.Contains(list, "~"+word) {
			names = append(names, word)
		}
	}
	for _, q := range b.doc.Queues {
		if eligible(q) && !slices.Contains(list, q.Name) && Matches(list, q.Name) {
			names = append(names, q.Name)
		}
	}
	return names
}

// poolHosts lets "others" stand beside exclusions. It is then the same as "all", since a host draws on its first pool.
func poolHosts(list []string) []string {
	i := slices.Index(list, "others")
	if i < 0 || len(list) == 1 {
		return list
	}
	return slices.Replace(slices.Clone(list), i, i+1, "all")
}

// expandExitCodes spells out a list of exit codes that has "all" or exclusions. What is no code stays, to be reported.
func expandExitCodes(items []*yaml.Node) (expanded []*yaml.Node) {
	if !slices.ContainsFunc(items, func(n *yaml.Node) bool { return n.Value == "all" || strings.HasPrefix(n.Value, "~") }) {
		return items
	}
	var words []string
	for _, n := range items {
		code, err := strconv.ParseUint(strings.TrimPrefix(n.Value, "~"), 10, 8)
		switch {
		case n.Value == "all":
			words = append(words, "all")
		case err != nil:
			expanded = append(expanded, n)
		case strings.HasPrefix(n.Value, "~"):
			words = append(words, "~"+strconv.FormatUint(code, 10))
		default:
			words = append(words, strconv.FormatUint(code, 10))
		}
	}
	for code := 1; code <= 255; code++ {
		if text := strconv.Itoa(code); Matches(words, text) {
			expanded = append(expanded, &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!int", Value: text, Line: items[0].Line})
		}
	}
	return expanded
}
