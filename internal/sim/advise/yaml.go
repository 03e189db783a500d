package advise

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/myxce/xce/internal/config"
)

var plainNumber = regexp.MustCompile(`^\d+(\.\d+)?$`)

// render returns the text of each top-level key. Those in keep are written even if they are empty, because a file
// that leaves a key out gets the workload's.
func render(doc config.Document, keep []string) ([]string, error) {
	var root yaml.Node
	if err := root.Encode(doc); err != nil {
		return nil, err
	}
	var sections, written []string
	for pair := range slices.Chunk(root.Content, 2) {
		tidy(pair[1], false)
		var b strings.Builder
		encoder := yaml.NewEncoder(&b)
		encoder.SetIndent(2)
		if err := errors.Join(encoder.Encode(&yaml.Node{Kind: yaml.MappingNode, Content: pair}), encoder.Close()); err != nil {
			return nil, err
		}
		sections, written = append(sections, b.String()), append(written, pair[0].Value)
	}
	for _, key := range keep {
		if !slices.Contains(written, key) {
			sections = append(sections, key+":\n")
		}
	}
	return sections, nil
}

// tidy puts each item of a list, and each list of words, on one line, and takes the quotes off numbers.
func tidy(n *yaml.Node, isItem bool) {
	isScalar := func(n *yaml.Node) bool { return n.Kind == yaml.ScalarNode }
	switch {
	case isScalar(n):
		if plainNumber.MatchString(n.Value) && !isItem {
			n.Tag, n.Style = "", 0
		}
	case isItem, n.Kind == yaml.SequenceNode && slices.ContainsFunc(n.Content, isScalar):
		n.Style = yaml.FlowStyle
	}
	for _, child := range n.Content {
		tidy(child, n.Kind == yaml.SequenceNode)
	}
}
