package submission

import (
	"fmt"
	"path"
	"strings"
	"unicode"
)

// The verbs of a request about a job group.
const (
	AddGroup    = "add"
	LimitGroup  = "limit"
	DeleteGroup = "delete"
)

// The limits of a job group that is added. A job may name a longer path, which counts toward the groups above it.
const (
	maxGroupPath  = 512
	maxGroupDepth = 32
)

// CleanGroup returns the path of the job group that a job names, such as "/a/b" for "a//b/". It is "/" for none.
func CleanGroup(group string) string {
	if !strings.HasPrefix(group, "/") {
		group = "/" + group
	}
	return path.Clean(group)
}

// InGroup reports whether the job group with one clean path is another, or lies below it.
func InGroup(group, outer string) bool {
	rest, below := strings.CutPrefix(group, outer)
	return below && (rest == "" || rest[0] == '/' || outer == "/")
}

// GroupsOnPath lists the job group with a clean path and those above it, from the top, as deep as a group can be.
func GroupsOnPath(group string) (groups []string) {
	for end := 2; end <= len(group) && len(groups) < maxGroupDepth; end++ {
		if end == len(group) || group[end] == '/' {
			groups = append(groups, group[:end])
		}
	}
	return groups
}

// CheckGroup refuses a path under which no job group can be added.
func CheckGroup(group string) error {
	switch {
	case len(group) > maxGroupPath || strings.Count(group, "/") > maxGroupDepth:
		return fmt.Errorf("a job group's path may have %d bytes and %d levels", maxGroupPath, maxGroupDepth)
	case group == "/" || group != CleanGroup(group) || strings.ContainsFunc(group, func(r rune) bool { return r == ' ' || !unicode.IsPrint(r) }):
		return fmt.Errorf("%q is not the path of a job group: give one such as /chip/regress, without blanks or a last /", group)
	}
	return nil
}
