package compat

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"testing"

	"capnproto.org/go/capnp/v3"
	compiled "capnproto.org/go/capnp/v3/std/capnp/schema"
)

// schemas read messages as a release's schemas describe them, with none of today's codecs.
type schemas struct {
	t *testing.T
	// byID and byName hold the structs. A name is such as "store.Request".
	byID   map[uint64]compiled.Node
	byName map[string]compiled.Node
	// set holds the members, such as "store.Request.key", that were not zero in some message.
	set map[string]bool
}

func (f fixtures) schemas() *schemas {
	s := &schemas{f.t, map[uint64]compiled.Node{}, map[string]compiled.Node{}, map[string]bool{}}
	message := sure(capnp.Unmarshal(f.read("schemas")))
	message.ResetReadLimit(1 << 40)
	nodes := sure(sure(compiled.ReadRootCodeGeneratorRequest(message)).Nodes())
	for i := range nodes.Len() {
		if node := nodes.At(i); node.Which() == compiled.Node_Which_structNode {
			s.byID[node.Id()], s.byName[nameOf(node)] = node, node
		}
	}
	return s
}

// sure is for the many steps of reading a message, which fail only if it is malformed.
func sure[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func nameOf(node compiled.Node) string {
	return strings.Replace(path.Base(sure(node.DisplayName())), ".capnp:", ".", 1)
}

func members(node compiled.Node) (fields []compiled.Field) {
	list := sure(node.StructNode().Fields())
	for i := range list.Len() {
		if field := list.At(i); sure(field.Slot().Type()).Which() != compiled.Type_Which_void {
			fields = append(fields, field)
		}
	}
	return fields
}

// read describes a message whose root is the named struct. Data is the Scalar as it is.
func (s *schemas) read(root string, message []byte) Tree {
	return s.readStruct(s.byName[root], sure(sure(capnp.Unmarshal(message)).Root()).Struct())
}

func (s *schemas) readStruct(node compiled.Node, data capnp.Struct) Tree {
	tree := Tree{Fields: map[string]Tree{}}
	for _, field := range members(node) {
		name, tag := sure(field.Name()), field.DiscriminantValue()
		isArm := tag != compiled.Field_noDiscriminant
		if isArm && tag != data.Uint16(capnp.DataOffset(2*node.StructNode().DiscriminantOffset())) {
			continue
		}
		if isArm {
			tree.Arm = name
		}
		tree.Fields[name] = s.readField(field, data)
		if !isZero(tree.Fields[name]) {
			s.set[nameOf(node)+"."+name] = true
		}
	}
	return tree
}

func (s *schemas) readField(field compiled.Field, data capnp.Struct) (tree Tree) {
	offset := field.Slot().Offset()
	switch kind := sure(field.Slot().Type()); kind.Which() {
	case compiled.Type_Which_bool:
		return Describe(data.Bit(capnp.BitOffset(offset)))
	case compiled.Type_Which_int64, compiled.Type_Which_uint64:
		return Describe(int64(data.Uint64(capnp.DataOffset(8 * offset))))
	default:
		return s.readPointer(kind, sure(data.Ptr(uint16(offset))))
	}
}

func (s *schemas) readPointer(kind compiled.Type, pointer capnp.Ptr) (tree Tree) {
	switch {
	case !pointer.IsValid():
	case kind.Which() == compiled.Type_Which_data:
		tree.Scalar = string(pointer.Data())
	case kind.Which() == compiled.Type_Which_structType:
		return s.readStruct(s.byID[kind.StructType().TypeId()], pointer.Struct())
	case kind.Which() == compiled.Type_Which_list:
		for i := range pointer.List().Len() {
			tree.Items = append(tree.Items, s.readItem(sure(kind.List().ElementType()), pointer.List(), i))
		}
	default:
		s.t.Fatalf("cannot read a member of type %s", kind.Which())
	}
	return tree
}

func (s *schemas) readItem(kind compiled.Type, list capnp.List, i int) Tree {
	switch kind.Which() {
	case compiled.Type_Which_structType:
		return s.readStruct(s.byID[kind.StructType().TypeId()], list.Struct(i))
	case compiled.Type_Which_int64, compiled.Type_Which_uint64:
		return Describe(capnp.Int64List(list).At(i))
	default:
		return s.readPointer(kind, sure(capnp.PointerList(list).At(i)))
	}
}

func isZero(tree Tree) bool {
	for _, field := range tree.Fields {
		if !isZero(field) {
			return false
		}
	}
	return tree.Scalar == "" && len(tree.Items) == 0
}

// unset lists the members that the roots can hold, and that no message read so far has set.
func (s *schemas) unset(roots ...string) []string {
	found := map[string]bool{}
	for _, root := range roots {
		for _, field := range members(s.byName[root]) {
			if name := fmt.Sprint(root, ".", sure(field.Name())); !s.set[name] {
				found[name] = true
			}
			kind := sure(field.Slot().Type())
			if kind.Which() == compiled.Type_Which_list {
				kind = sure(kind.List().ElementType())
			}
			if kind.Which() == compiled.Type_Which_structType {
				for _, name := range s.unset(nameOf(s.byID[kind.StructType().TypeId()])) {
					found[name] = true
				}
			}
		}
	}
	return slices.Sorted(maps.Keys(found))
}
