package lsfimport

import (
	"context"
	"maps"
	"slices"
	"strings"

	"github.com/myxce/xce/internal/config/unixgroup"
)

// lookUp asks this machine about names. Tests replace it.
var lookUp = unixgroup.Look

// userName is a name in a list of users. As in LSF, it may be that of a Unix group.
type userName struct {
	in   *setting
	name string
	// asGroup means that it is written as only a group can be.
	asGroup bool
}

func (im *importer) users(s *setting) []string {
	users := s.words()
	for i, word := range users {
		users[i] = im.mention(s, word)
	}
	return users
}

// mention notes a word of a list of users, and returns it without the slash that marks a group.
func (im *importer) mention(s *setting, word string) string {
	plain := strings.ReplaceAll(word, "/", "")
	name := strings.TrimSuffix(strings.TrimLeft(plain, "~"), "@")
	if !slices.Contains([]string{"", "all", "default", "others"}, name) && !strings.ContainsAny(name, "~*?[@:") {
		im.mentions = append(im.mentions, userName{in: s, name: name, asGroup: plain != word || strings.HasSuffix(plain, "@")})
	}
	return plain
}

// identify says what the names stand for that have been mentioned and that lsb.users does not define.
// Where this machine cannot be asked, it knows none of them.
func (im *importer) identify() unixgroup.Answer {
	im.mentions = slices.DeleteFunc(im.mentions, func(m userName) bool { return im.doc.UserGroups[m.name] != nil })
	names := map[string]bool{}
	for _, m := range im.mentions {
		names[m.name] = true
	}
	answer, _ := lookUp(context.Background(), slices.Sorted(maps.Keys(names)))
	return answer
}

// unixGroups lists each name that is not known to be a user's. For the controller too a user's name wins, so that is safe.
func (im *importer) unixGroups() {
	const (
		isGroup   = "the Unix groups here are now under unix_groups: %s"
		isUnknown = "each of these is no user or group on this machine, so it is under unix_groups, for the controller to tell: %s"
		isUser    = "each of these is taken for the user of that name, and not for a Unix group: %s"
	)
	type finding struct {
		in   *setting
		text string
	}
	answer, listed := im.identify(), map[string]bool{}
	var findings []finding
	names := map[finding][]string{}
	for _, m := range im.mentions {
		f := finding{m.in, isUnknown}
		if _, found := answer.Groups[m.name]; found {
			f.text = isGroup
		} else if answer.Users[m.name] && m.asGroup {
			f.text = isUser
		} else if answer.Users[m.name] {
			continue
		}
		if names[f] == nil {
			findings = append(findings, f)
		}
		names[f], listed[m.name] = append(names[f], m.name), true
	}
	for _, f := range findings {
		im.remark(f.in, f.text, strings.Join(slices.Compact(names[f]), " "))
	}
	im.doc.UnixGroups = slices.Sorted(maps.Keys(listed))
}
