package compat

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"
)

// Tree describes a value field by field, without its Go types. A zero scalar and nil are the zero Tree.
type Tree struct {
	Scalar string `json:",omitempty"`
	// Arm names the type that a union holds. It is in lower case, as are the keys of Fields.
	Arm    string          `json:",omitempty"`
	Fields map[string]Tree `json:",omitempty"`
	Items  []Tree          `json:",omitempty"`
}

// Describe returns the Tree of a value of a type that a codec can carry.
func Describe[T any](value T) Tree { return describe(reflect.ValueOf(value)) }

func describe(v reflect.Value) (tree Tree) {
	switch kind := v.Kind(); {
	case kind == reflect.Struct && v.Type() != reflect.TypeFor[time.Time]():
		tree.Fields = map[string]Tree{}
		for field, value := range v.Fields() {
			if field.Tag.Get("wire") != "-" {
				tree.Fields[strings.ToLower(field.Name)] = describe(value)
			}
		}
	case v.IsZero():
	case kind == reflect.Pointer:
		return describe(v.Elem())
	case kind == reflect.Interface:
		tree = describe(v.Elem())
		tree.Arm = strings.ToLower(reflect.Indirect(v.Elem()).Type().Name())
	case (kind == reflect.Slice || kind == reflect.Array) && v.Type().Elem().Kind() != reflect.Uint8:
		for _, item := range v.Seq2() {
			tree.Items = append(tree.Items, describe(item))
		}
	default:
		tree.Scalar = scalar(v)
	}
	return tree
}

// scalar avoids String methods, whose wording may change.
func scalar(v reflect.Value) string {
	switch kind := v.Kind(); {
	case kind == reflect.Struct:
		return v.Interface().(time.Time).UTC().Format(time.RFC3339Nano)
	case kind == reflect.String:
		return fmt.Sprintf("%q", v.String())
	case v.CanInt():
		return fmt.Sprint(v.Int())
	case v.CanUint():
		return fmt.Sprint(v.Uint())
	case kind == reflect.Slice, kind == reflect.Array:
		return fmt.Sprintf("%x", v)
	}
	return fmt.Sprint(v)
}

// Differences lists each value of a release's tree that today's lacks or has otherwise. Today's may have more
// fields. A field or an arm may have a new name, but not one that the release gave to another.
func Differences(released, today Tree) []string {
	c := comparison{arms: map[string]bool{}}
	c.noteArms(released)
	return c.compare("", released, today)
}

type comparison struct {
	// arms holds the names of the release's arms.
	arms map[string]bool
}

func (c comparison) noteArms(tree Tree) {
	c.arms[tree.Arm] = true
	for _, child := range slices.AppendSeq(slices.Clone(tree.Items), maps.Values(tree.Fields)) {
		c.noteArms(child)
	}
}

func (c comparison) compare(path string, released, today Tree) (differences []string) {
	switch {
	case released.Scalar != today.Scalar:
		return []string{fmt.Sprintf("%s was %s, and is %s", path, orZero(released.Scalar), orZero(today.Scalar))}
	case released.Arm != today.Arm && c.arms[today.Arm]:
		return []string{fmt.Sprintf("%s was the arm %s, and is %s", path, orZero(released.Arm), orZero(today.Arm))}
	case len(released.Items) != len(today.Items):
		return []string{fmt.Sprintf("%s had %d items, and has %d", path, len(released.Items), len(today.Items))}
	}
	for i, item := range released.Items {
		differences = append(differences, c.compare(fmt.Sprintf("%s[%d]", path, i), item, today.Items[i])...)
	}
	for _, name := range slices.Sorted(maps.Keys(released.Fields)) {
		if field, kept := today.Fields[name]; kept {
			differences = append(differences, c.compare(path+"."+name, released.Fields[name], field)...)
		} else if !c.renamed(name, released, today) {
			differences = append(differences, path+"."+name+" is gone, and no new field has its value")
		}
	}
	return differences
}

// renamed reports whether a field that the release lacked holds the value of one that it had.
func (c comparison) renamed(name string, released, today Tree) bool {
	for newName, field := range today.Fields {
		if _, old := released.Fields[newName]; !old && len(c.compare("", released.Fields[name], field)) == 0 {
			return true
		}
	}
	return false
}

func orZero(text string) string {
	if text == "" {
		return "zero"
	}
	return text
}
