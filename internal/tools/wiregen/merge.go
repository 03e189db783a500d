package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

const advice = `data that was stored or sent under the schema would be misread. If the change is meant, say so in the schema:
give the name its new spelling there, or end its line with "` + retiredMark + `" to drop its data`

// merge adds to the schema what is new in m. Any other difference is an error.
func (s *schema) merge(m *model) error {
	var faults []string
	declared := map[string]bool{}
	for _, msg := range m.messages {
		if msg.home == "" {
			declared[msg.name] = true
			faults = append(faults, s.mergeMessage(msg)...)
		}
	}
	for _, d := range s.structs {
		if !declared[d.name] && !d.retired {
			faults = append(faults, fmt.Sprintf("struct %s has no Go type", d.name))
		}
	}
	var constantFaults []string
	s.constants, constantFaults = mergeMembers("const ", s.constants, m.constants())
	faults = append(faults, constantFaults...)
	if len(faults) > 0 {
		return errors.New("\n  " + strings.Join(faults, "\n  ") + "\n" + advice)
	}
	return nil
}

func (s *schema) mergeMessage(msg *message) (faults []string) {
	i := slices.IndexFunc(s.structs, func(d *declaration) bool { return d.name == msg.name })
	if i < 0 {
		i = len(s.structs)
		s.structs = append(s.structs, &declaration{name: msg.name, union: msg.isUnion()})
	}
	d := s.structs[i]
	switch {
	case d.retired:
		return []string{fmt.Sprintf("struct %s is retired, so its name cannot be used again", msg.name)}
	case d.union != msg.isUnion():
		return []string{fmt.Sprintf("%s cannot change between struct and union", msg.name)}
	}
	var wanted []member
	if d.union {
		wanted = append(wanted, member{name: "unset", schemaType: "Void"})
	}
	for _, f := range msg.fields {
		wanted = append(wanted, member{name: lowerCamel(f.goName), schemaType: f.schemaType})
	}
	d.members, faults = mergeMembers(msg.name+".", d.members, wanted)
	return faults
}

// mergeMembers appends the wanted members that old lacks. Messages put prefix before a member's name.
func mergeMembers(prefix string, old, wanted []member) (merged []member, faults []string) {
	for _, o := range old {
		i := slices.IndexFunc(wanted, func(w member) bool { return w.name == o.name })
		switch {
		case i < 0 && !o.retired:
			faults = append(faults, prefix+o.name+" is gone from the Go code")
		case i >= 0 && o.retired:
			faults = append(faults, prefix+o.name+" is retired, so its name cannot be used again")
		case i >= 0 && wanted[i] != o:
			faults = append(faults, fmt.Sprintf("%s%s changes from %s to %s", prefix, o.name, o.meaning(), wanted[i].meaning()))
		}
	}
	merged = old
	for _, w := range wanted {
		if !slices.ContainsFunc(old, func(o member) bool { return o.name == w.name }) {
			merged = append(merged, w)
		}
	}
	return merged, faults
}

func (m member) meaning() string { return strings.TrimSpace(m.schemaType + " " + m.value) }
