package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"

	"capnproto.org/go/capnp/v3"
	compiled "capnproto.org/go/capnp/v3/std/capnp/schema"
)

// layout is where the compiler puts a struct's fields.
type layout struct {
	words, pointers uint16
	spareBit        int
	// places maps a field to its word, bit or pointer, and an arm to its tag.
	places map[string]int
}

func compile(root, path string) (map[string]layout, error) {
	cmd := exec.Command("capnp", "compile", "--output=-", "--import-path="+root, path)
	cmd.Stderr = os.Stderr
	output, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("capnp compile %s: %w", path, err)
	}
	msg, err := capnp.Unmarshal(output)
	if err != nil {
		return nil, err
	}
	request, err := compiled.ReadRootCodeGeneratorRequest(msg)
	if err != nil {
		return nil, err
	}
	nodes, nodesErr := request.Nodes()
	files, filesErr := request.RequestedFiles()
	if err := errors.Join(nodesErr, filesErr); err != nil {
		return nil, err
	}
	layouts := map[string]layout{}
	for i := range nodes.Len() {
		if node := nodes.At(i); node.ScopeId() == files.At(0).Id() && node.Which() == compiled.Node_Which_structNode {
			name, err := node.DisplayName()
			if err != nil {
				return nil, err
			}
			if layouts[name[node.DisplayNamePrefixLength():]], err = layoutOf(node.StructNode()); err != nil {
				return nil, err
			}
		}
	}
	return layouts, nil
}

func layoutOf(node compiled.Node_structNode) (layout, error) {
	l := layout{words: node.DataWordCount(), pointers: node.PointerCount(), places: map[string]int{}}
	fields, err := node.Fields()
	for i := 0; err == nil && i < fields.Len(); i++ {
		f := fields.At(i)
		var name string
		name, err = f.Name()
		l.places[name] = int(f.Slot().Offset())
		if node.DiscriminantCount() > 0 {
			l.places[name] = int(f.DiscriminantValue())
		}
		// Every other field takes a whole word, so Bools fill theirs in order.
		if kind, _ := f.Slot().Type(); kind.Which() == compiled.Type_Which_bool {
			l.spareBit = l.places[name] + 1
		}
	}
	if l.spareBit%64 == 0 {
		l.spareBit = 0
	}
	return l, err
}
