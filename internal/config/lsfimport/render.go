package lsfimport

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/myxce/xce/internal/config"
)

const (
	heading    = "# Imported from LSF. After editing, run: xce-controller check --config FILE\n"
	maxRepairs = 50
	// flowWidth is the most text that goes into one {key: value} line.
	flowWidth = 90
)

// output is the document as a tree, from which whatever the configuration's own checks refuse is cut.
type output struct {
	*importer
	root    *yaml.Node
	origins map[*yaml.Node]*setting
}

// render returns the text of the file, once that passes the checks.
func (im *importer) render() ([]byte, error) {
	out := output{importer: im, root: &yaml.Node{}, origins: map[*yaml.Node]*setting{}}
	if err := out.root.Encode(im.doc); err != nil {
		return nil, err
	}
	for path, s := range im.origins {
		steps := strings.Split(path, "/")
		if trail := out.trail(steps); len(trail) > len(steps) {
			out.origins[trail[len(steps)]] = s
		}
	}
	for repairs := 0; ; repairs++ {
		text, err := out.text()
		if err != nil {
			return nil, err
		}
		var faults config.Errors
		if _, err = config.Parse("xce.yaml", text); err == nil {
			return text, nil
		}
		if !errors.As(err, &faults) || repairs == maxRepairs || !out.repair(faults) {
			return nil, fmt.Errorf("the result does not pass the checks: %w", err)
		}
	}
}

// trail returns the root and the nodes along a path, as far as they exist.
func (out *output) trail(path []string) []*yaml.Node {
	trail := []*yaml.Node{out.root}
	for _, step := range path {
		next := child(trail[len(trail)-1], step)
		if next == nil {
			break
		}
		trail = append(trail, next)
	}
	return trail
}

func child(parent *yaml.Node, step string) *yaml.Node {
	if parent.Kind == yaml.SequenceNode {
		if i, err := strconv.Atoi(step); err == nil && i >= 0 && i < len(parent.Content) {
			return parent.Content[i]
		}
		return nil
	}
	for pair := range slices.Chunk(parent.Content, 2) {
		if pair[0].Value == step {
			return pair[1]
		}
	}
	return nil
}

// repair reports whether it changed anything.
func (out *output) repair(faults config.Errors) bool {
	// Every path is followed before any cut, which would shift the positions in lists.
	var changes []func()
	for _, fault := range faults {
		trail := out.trail(fault.Path)
		if len(trail) < 2 {
			continue
		}
		origin := out.origin(trail)
		if fault.Undeclared != "" {
			changes = append(changes, func() { out.declare(origin, fault) })
			continue
		}
		what := origin.String()
		if whole := len(fault.Path) > 2 && len(trail) > 2 && needsWholeEntry(fault.Path); whole {
			trail, what = trail[:3], "this whole entry"
		} else if out.origins[trail[len(trail)-1]] == nil {
			what = "part of " + what
		}
		out.notef(origin.file, origin.line, "left out %s: %s", what, fault.Message)
		changes = append(changes, func() { cut(trail[len(trail)-2], trail[len(trail)-1]) })
	}
	for _, change := range changes {
		change()
	}
	return len(changes) > 0
}

// needsWholeEntry reports whether an entry would be meaningless, or would reach too far, without the key at path.
func needsWholeEntry(path []string) bool {
	return path[0] == "limits" || path[0] == "reservation_policies" || path[2] == "name" || path[2] == "match" || path[0] == "resources" && path[2] == "type"
}

func (out *output) origin(trail []*yaml.Node) *setting {
	for _, node := range slices.Backward(trail) {
		if s := out.origins[node]; s != nil {
			return s
		}
	}
	return &setting{name: "a host", value: "its row"}
}

func cut(parent, node *yaml.Node) {
	if i := slices.Index(parent.Content, node); i >= 0 && parent.Kind == yaml.MappingNode {
		parent.Content = slices.Delete(parent.Content, i-1, i+1)
	} else if i >= 0 {
		parent.Content = slices.Delete(parent.Content, i, i+1)
	}
}

// declare lists a name in a group of its own. Cutting it from its list could open a queue to everyone.
func (out *output) declare(origin *setting, fault config.Error) {
	noun := "user"
	if slices.Contains(fault.Path, "hosts") {
		noun = "host"
	}
	out.remark(origin, "%s is not a %s group, so it is taken for a %[2]s", fault.Undeclared, noun)
	list := ensureChild(ensureChild(out.root, noun+"_groups", yaml.MappingNode), "undeclared_"+noun+"s", yaml.SequenceNode)
	if !slices.ContainsFunc(list.Content, func(n *yaml.Node) bool { return n.Value == fault.Undeclared }) {
		list.Content = append(list.Content, scalar(fault.Undeclared))
	}
}

func ensureChild(parent *yaml.Node, key string, kind yaml.Kind) *yaml.Node {
	if child(parent, key) == nil {
		parent.Content = append(parent.Content, scalar(key), &yaml.Node{Kind: kind})
	}
	return child(parent, key)
}

func scalar(text string) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: text}
}

// text writes each top-level key in turn, with a blank line before each section.
func (out *output) text() ([]byte, error) {
	text := bytes.NewBufferString(heading)
	for pair := range slices.Chunk(out.root.Content, 2) {
		if tidy(pair[1], 0, flowDepth(pair[0].Value)); pair[1].Kind != yaml.ScalarNode && pair[1].Style != yaml.FlowStyle {
			text.WriteByte('\n')
		}
		encoder := yaml.NewEncoder(text)
		encoder.SetIndent(2)
		if err := errors.Join(encoder.Encode(&yaml.Node{Kind: yaml.MappingNode, Content: pair}), encoder.Close()); err != nil {
			return nil, err
		}
	}
	return text.Bytes(), nil
}

// flowDepth keeps a line for each key of a queue, since queues are what people edit most.
func flowDepth(section string) int {
	if section == "queues" || section == "applications" {
		return 2
	}
	return 1
}

var plainValue = regexp.MustCompile(`^(true|\d+(\.\d+)?)$`)

// tidy puts short entries on one line and takes the quotes off numbers. It returns the width of n's text.
func tidy(n *yaml.Node, depth, flowFrom int) int {
	width, onlyScalars := len(n.Value)+2, true
	for _, c := range n.Content {
		width += tidy(c, depth+1, flowFrom)
		onlyScalars = onlyScalars && c.Kind == yaml.ScalarNode
	}
	switch {
	case plainValue.MatchString(n.Value):
		n.Tag, n.Style = "", 0
	case n.Kind == yaml.SequenceNode && onlyScalars, n.Kind == yaml.MappingNode && depth >= flowFrom && width <= flowWidth:
		n.Style = yaml.FlowStyle
	}
	return width
}
