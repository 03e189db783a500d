// Package unixgroup asks the operating system about users and groups. It runs getent, since a static program reads
// only the files in /etc, and so misses what LDAP or NIS has.
package unixgroup

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"time"
)

const (
	timeout      = 20 * time.Second
	namesPerCall = 500
	// exitNotFound is getent's exit code if it lacks some of the names.
	exitNotFound = 2
)

// Answer says what some names stand for. A name that is both a user's and a group's is only among the Users.
type Answer struct {
	Users map[string]bool
	// Groups has each group's members, sorted.
	Groups map[string][]string
}

// Look finds out what the names stand for. A group's members are the users that it lists, and those whose primary
// group it is, as far as the system will list its users.
func Look(ctx context.Context, names []string) (Answer, error) {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	answer := Answer{Users: map[string]bool{}, Groups: map[string][]string{}}
	users, err := entriesOf(ctx, "passwd", names)
	if err != nil {
		return answer, err
	}
	for _, user := range users {
		answer.Users[user.name] = true
	}
	groups, err := entriesOf(ctx, "group", slices.DeleteFunc(slices.Clone(names), func(name string) bool { return answer.Users[name] }))
	if err != nil || len(groups) == 0 {
		return answer, err
	}
	everyone, err := getent(ctx, "passwd")
	if err != nil {
		return answer, err
	}
	byPrimaryGroup := map[string][]string{}
	for _, user := range everyone {
		byPrimaryGroup[user.fourth] = append(byPrimaryGroup[user.fourth], user.name)
	}
	for _, group := range groups {
		members := slices.Concat(strings.FieldsFunc(group.fourth, func(r rune) bool { return r == ',' }), byPrimaryGroup[group.id])
		slices.Sort(members)
		answer.Groups[group.name] = slices.Compact(members)
	}
	return answer, nil
}

// entry is a line of getent's. Its fourth field is a user's primary group, or a group's members.
type entry struct{ name, id, fourth string }

// entriesOf leaves out what was found under another name, as by its number, and asks for nothing that looks like an option.
func entriesOf(ctx context.Context, database string, names []string) (found []entry, err error) {
	names = slices.DeleteFunc(slices.Clone(names), func(name string) bool { return strings.HasPrefix(name, "-") })
	for batch := range slices.Chunk(names, namesPerCall) {
		entries, err := getent(ctx, append([]string{database}, batch...)...)
		if err != nil {
			return nil, err
		}
		found = append(found, slices.DeleteFunc(entries, func(e entry) bool { return !slices.Contains(batch, e.name) })...)
	}
	return found, nil
}

func getent(ctx context.Context, args ...string) (entries []entry, err error) {
	cmd := exec.CommandContext(ctx, "getent", args...)
	cmd.WaitDelay = time.Second
	out, err := cmd.Output()
	if ctx.Err() != nil {
		return nil, fmt.Errorf("getent gave no answer: %w", ctx.Err())
	}
	if exit, exited := errors.AsType[*exec.ExitError](err); err != nil && (!exited || exit.ExitCode() != exitNotFound) {
		return nil, fmt.Errorf("getent: %w", err)
	}
	for line := range strings.Lines(string(out)) {
		if fields := strings.Split(strings.TrimSpace(line), ":"); len(fields) >= 4 {
			entries = append(entries, entry{fields[0], fields[2], fields[3]})
		}
	}
	return entries, nil
}
