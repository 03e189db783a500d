package main

import (
	"errors"
	"fmt"
	"go/types"
	"reflect"
	"slices"
	"strings"
	"unicode"
)

// model holds the messages that one run covers.
type model struct {
	source *types.Package
	flags
	roots []*message
	// messages holds all that the roots reach, each after those it holds.
	messages []*message
	// known maps a type to its message, or to nil while that is being built.
	known map[*types.Named]*message
	enums map[*types.Named]bool
}

// message is a struct or a union.
type message struct {
	goType *types.Named
	// name is the struct's name in its schema.
	name string
	// home is the shared schema that declares it, or empty if this run does.
	home   string
	fields []field
}

func (m *message) isUnion() bool { return types.IsInterface(m.goType) }

// field is a field of a struct or an arm of a union.
type field struct {
	goName, schemaType string
	// carrier is the function of package codec that carries the field.
	carrier string
	// held is the message that the field holds, and helper the carrier of the list behind a Maybe.
	held   *message
	helper string
}

func newModel(source *types.Package, flags flags) *model {
	return &model{source: source, flags: flags, known: map[*types.Named]*message{}, enums: map[*types.Named]bool{}}
}

func (m *model) addRoots(names []string) error {
	everything := len(names) == 0
	if everything && !isShared(m.source) {
		return errors.New("name at least one type")
	} else if everything {
		names = m.source.Scope().Names()
	}
	for _, name := range names {
		root, err := m.root(name)
		if err == nil {
			m.roots = append(m.roots, root)
		} else if !everything {
			return err
		}
	}
	return nil
}

func (m *model) root(name string) (*message, error) {
	object, ok := m.source.Scope().Lookup(name).(*types.TypeName)
	if !ok {
		return nil, fmt.Errorf("package %s has no type %s", m.source.Name(), name)
	}
	return m.message(object.Type())
}

func (m *model) visible(object types.Object) bool {
	return object.Exported() || object.Pkg() == m.source && !isShared(m.source)
}

func (m *model) message(t types.Type) (*message, error) {
	named, ok := types.Unalias(t).(*types.Named)
	if !ok || named.Obj().Pkg() == nil || !m.visible(named.Obj()) || named.TypeParams().Len() > 0 {
		return nil, fmt.Errorf("cannot carry a %s", t)
	}
	if known, seen := m.known[named]; seen && known == nil {
		return nil, fmt.Errorf("%s holds itself", t)
	} else if seen {
		return known, nil
	}
	m.known[named] = nil
	msg := m.declare(named)
	if err := m.addFields(msg); err != nil {
		delete(m.known, named)
		return nil, err
	}
	m.known[named] = msg
	m.messages = append(m.messages, msg)
	return msg, nil
}

func (m *model) declare(named *types.Named) *message {
	msg := &message{goType: named, name: upperFirst(named.Obj().Name())}
	switch pkg := named.Obj().Pkg(); {
	case pkg == m.source:
	case isShared(pkg) || named.String() == "time.Time":
		msg.home = pkg.Name()
	default:
		msg.name = upperFirst(pkg.Name()) + msg.name
	}
	if slices.Contains([]string{"Bool", "Data", "List", "Void"}, msg.name) {
		msg.name += "Struct" // or it would hide the built-in type
	}
	return msg
}

func (m *model) addFields(msg *message) error {
	if msg.home == "time" {
		return nil
	}
	switch t := msg.goType.Underlying().(type) {
	case *types.Interface:
		return m.addArms(msg, t)
	case *types.Struct:
		for i := range t.NumFields() {
			if reflect.StructTag(t.Tag(i)).Get("wire") == "-" {
				continue
			}
			f, err := m.field(t.Field(i).Type())
			f.goName = t.Field(i).Name()
			if err == nil && !m.visible(t.Field(i)) {
				err = errors.New("is not exported")
			}
			if err != nil {
				return fmt.Errorf("%s.%s: %w", msg.goType.Obj().Name(), f.goName, err)
			}
			msg.fields = append(msg.fields, f)
		}
		return nil
	}
	return fmt.Errorf("cannot carry a %s", msg.goType)
}

func (m *model) addArms(msg *message, union *types.Interface) error {
	scope := msg.goType.Obj().Pkg().Scope()
	for _, name := range scope.Names() {
		object, ok := scope.Lookup(name).(*types.TypeName)
		if !ok || object.IsAlias() || types.IsInterface(object.Type()) || !m.visible(object) {
			continue
		}
		carrier := "Arm"
		if !declaresMethods(object.Type(), union) {
			carrier = "PointerArm"
			if !declaresMethods(types.NewPointer(object.Type()), union) {
				continue
			}
		}
		arm, err := m.holder(carrier, object.Type(), "%s")
		if err != nil {
			return fmt.Errorf("arm of %s: %w", msg.name, err)
		}
		arm.goName = name
		msg.fields = append(msg.fields, arm)
	}
	if len(msg.fields) == 0 {
		return fmt.Errorf("no struct in its package implements %s", msg.goType)
	}
	return nil
}

// declaresMethods is types.Implements, but false for a type with errors, which implements everything.
func declaresMethods(t types.Type, union *types.Interface) bool {
	return union.NumMethods() > 0 && types.Implements(t, union) &&
		types.NewMethodSet(t).Lookup(union.Method(0).Pkg(), union.Method(0).Name()) != nil
}

func (m *model) field(t types.Type) (field, error) {
	if f, ok := scalar(t); ok {
		m.noteEnum(t)
		return f, nil
	}
	switch t := t.Underlying().(type) {
	case *types.Array:
		if types.Identical(t.Elem(), types.Typ[types.Byte]) {
			return field{carrier: "Array", schemaType: "Data"}, nil
		}
	case *types.Slice:
		if types.Identical(t.Elem(), types.Typ[types.Byte]) {
			return field{carrier: "Bytes", schemaType: "Data"}, nil
		}
		if f, ok := scalar(t.Elem()); ok && f.carrier != "Float" {
			m.noteEnum(t.Elem())
			return field{carrier: f.carrier + "s", schemaType: "List(" + f.schemaType + ")"}, nil
		}
		return m.holder("List", t.Elem(), "List(%s)")
	case *types.Pointer:
		if f, ok := scalar(t.Elem()); ok && f.carrier != "Float" {
			m.noteEnum(t.Elem())
			return field{carrier: "Maybe", helper: f.carrier + "s", schemaType: "List(" + f.schemaType + ")"}, nil
		}
		return m.holder("Optional", t.Elem(), "%s")
	}
	if types.Comparable(t) && !types.IsInterface(t) {
		return m.holder("Sparse", t, "%s")
	}
	return m.holder("Nested", t, "%s")
}

// holder returns a field that holds the message of t. The format turns that message's name into the field's type.
func (m *model) holder(carrier string, t types.Type, format string) (field, error) {
	held, err := m.message(t)
	if err != nil {
		return field{}, err
	}
	name := held.name
	if held.home != "" {
		name = upperFirst(held.home) + "Schema." + name
	}
	return field{carrier: carrier, held: held, schemaType: fmt.Sprintf(format, name)}, nil
}

func scalar(t types.Type) (field, bool) {
	basic, ok := t.Underlying().(*types.Basic)
	switch {
	case !ok:
	case basic.Info()&types.IsUnsigned != 0:
		return field{carrier: "Int", schemaType: "UInt64"}, true
	case basic.Info()&types.IsInteger != 0:
		return field{carrier: "Int", schemaType: "Int64"}, true
	case basic.Kind() == types.Float64:
		return field{carrier: "Float", schemaType: "Float64"}, true
	case basic.Kind() == types.Bool:
		return field{carrier: "Bool", schemaType: "Bool"}, true
	case basic.Kind() == types.String:
		return field{carrier: "String", schemaType: "Data"}, true
	}
	return field{}, false
}

func upperFirst(name string) string { return strings.ToUpper(name[:1]) + name[1:] }

// lowerCamel turns ID into id, IDs into ids and CPUTime into cpuTime.
func lowerCamel(name string) string {
	n := strings.IndexFunc(name, unicode.IsLower)
	switch {
	case n < 0 || name[n:] == "s":
		n = len(name)
	case n > 1:
		n--
	}
	return strings.ToLower(name[:n]) + name[n:]
}
