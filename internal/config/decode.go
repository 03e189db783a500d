package config

import (
	"encoding"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/agnivade/levenshtein"
	"go.yaml.in/yaml/v3"

	"github.com/myxce/xce/internal/textui"
)

// Aliases let a small file expand without end, so what is decoded has limits of its own.
const (
	maxValues     = 1_000_000
	maxMergeDepth = 16
)

// decoder fills a Document from YAML nodes. Unlike the library's, it goes on after a fault,
// suggests keys, and notes each value's line for the checks that follow.
type decoder struct {
	*report
	values, bytes int
}

func decode(r *report, root *yaml.Node, doc *Document) {
	r.lines[top] = root.Line
	d := decoder{report: r}
	d.value(top, root, reflect.ValueOf(doc).Elem())
}

// visit follows an alias, and reports whether decoding may go on.
func (d *decoder) visit(n *yaml.Node) (*yaml.Node, bool) {
	if n.Kind == yaml.AliasNode {
		n = n.Alias
	}
	d.values++
	d.bytes += len(n.Value)
	if d.values > maxValues || d.bytes > 4*MaxSize {
		d.fatalf(n.Line, "the file expands too far: the limits are %d values and %d MB", maxValues, 4*MaxSize>>20)
	}
	return n, !d.fatal
}

func (d *decoder) value(p place, n *yaml.Node, target reflect.Value) {
	n, ok := d.visit(n)
	if !ok || isNull(n) {
		return
	}
	if target.Kind() == reflect.Pointer {
		target.Set(reflect.New(target.Type().Elem()))
		target = target.Elem()
	}
	switch kind := target.Kind(); {
	case kind == reflect.Slice:
		d.list(p, n, target)
	case kind != reflect.Struct && kind != reflect.Map:
		d.scalar(p, n, target)
	case n.Kind != yaml.MappingNode:
		d.reject(p, "expected keys with values, as in {key: value}, not %s", describe(n))
	case kind == reflect.Struct:
		d.fields(p, n, target)
	default:
		d.table(p, n, target)
	}
}

func (d *decoder) list(p place, n *yaml.Node, target reflect.Value) {
	items := n.Content
	switch {
	case n.Kind == yaml.ScalarNode && target.Type().Elem().Kind() != reflect.Struct:
		for word := range strings.FieldsFuncSeq(n.Value, func(r rune) bool { return r == ',' || unicode.IsSpace(r) }) {
			items = append(items, &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: word, Line: n.Line})
		}
	case n.Kind != yaml.SequenceNode:
		d.reject(p, "expected a list, with - before each item, not %s", describe(n))
		return
	}
	if target.Type() == reflect.TypeFor[[]int]() { // the only lists of numbers
		items = expandExitCodes(items)
	}
	for i, item := range items {
		if d.fatal {
			return
		}
		d.lines[p.item(i)] = item.Line
		if isNull(item) {
			d.reject(p.item(i), "this item is empty")
		}
		target.Set(reflect.Append(target, reflect.Zero(target.Type().Elem())))
		d.value(p.item(i), item, target.Index(i))
	}
}

func (d *decoder) fields(p place, n *yaml.Node, target reflect.Value) {
	keys := keysOf(target.Type())
	for _, entry := range d.entries(n, 0) {
		at := p.key(entry.key)
		d.lines[at] = entry.line
		if i := slices.Index(keys, entry.key); i >= 0 {
			d.value(at, entry.value, target.Field(i))
			continue
		}
		d.unknownKey(at, entry, keys)
	}
}

func (d *decoder) unknownKey(p place, e entry, keys []string) {
	if d.fatal {
		return
	}
	key := textui.Truncate(e.key, 60)
	near := textui.Nearest(key, keys)
	if near == "" {
		near = slices.MinFunc(keys, func(a, b string) int { return distance(key, a) - distance(key, b) })
		d.add(e.line, p, fmt.Sprintf("unknown key %q; the nearest is %q, and the keys here are %s", key, near, strings.Join(keys, ", ")))
		return
	}
	d.add(e.line, p, fmt.Sprintf("unknown key %q; did you mean %q?", key, near))
	if meant := p.parent().key(near); d.lines[meant] == 0 {
		d.unread = append(d.unread, meant)
	}
}

// distance is least for a key that holds the other, as kill_grace holds grace.
func distance(a, b string) int {
	if strings.Contains(a, b) || strings.Contains(b, a) {
		return 0
	}
	return levenshtein.ComputeDistance(a, b)
}

func keysOf(t reflect.Type) []string {
	keys := make([]string, t.NumField())
	for i := range keys {
		keys[i], _, _ = strings.Cut(t.Field(i).Tag.Get("yaml"), ",")
	}
	return keys
}

func (d *decoder) table(p place, n *yaml.Node, target reflect.Value) {
	target.Set(reflect.MakeMap(target.Type()))
	for _, entry := range d.entries(n, 0) {
		d.lines[p.key(entry.key)] = entry.line
		value := reflect.New(target.Type().Elem()).Elem()
		d.value(p.key(entry.key), entry.value, value)
		target.SetMapIndex(reflect.ValueOf(entry.key), value)
	}
}

type entry struct {
	key   string
	line  int
	value *yaml.Node
}

// entries lists a mapping's own keys, and then those that << merges in and it does not replace.
func (d *decoder) entries(n *yaml.Node, depth int) []entry {
	var own, merged []entry
	seen := map[string]int{}
	for pair := range slices.Chunk(n.Content, 2) {
		key, ok := d.visit(pair[0])
		line := pair[0].Line
		switch {
		case !ok:
			return nil
		case key.Kind != yaml.ScalarNode:
			d.add(line, top, "a key must be a word, not "+describe(key))
		case key.ShortTag() == "!!merge":
			merged = append(merged, d.merge(pair[1], depth+1)...)
		case seen[key.Value] > 0:
			d.add(line, top, fmt.Sprintf("the key %.60q is given twice, first on line %d", key.Value, seen[key.Value]))
		default:
			seen[key.Value] = line
			own = append(own, entry{key.Value, line, pair[1]})
		}
	}
	for _, e := range merged {
		if seen[e.key] == 0 {
			seen[e.key] = e.line
			own = append(own, e)
		}
	}
	return own
}

func (d *decoder) merge(n *yaml.Node, depth int) (merged []entry) {
	n, ok := d.visit(n)
	switch {
	case !ok:
	case depth > maxMergeDepth:
		d.fatalf(n.Line, "merges nest too deeply: the limit is %d", maxMergeDepth)
	case n.Kind == yaml.MappingNode:
		return d.entries(n, depth)
	case n.Kind == yaml.SequenceNode:
		for _, item := range n.Content {
			merged = append(merged, d.merge(item, depth+1)...)
		}
	default:
		d.add(n.Line, top, "<< merges keys with values, not "+describe(n))
	}
	return merged
}

func (d *decoder) scalar(p place, n *yaml.Node, target reflect.Value) {
	if n.Kind != yaml.ScalarNode {
		d.reject(p, "expected one value, not %s; if it is text, put it in quotes", describe(n))
	} else if n.Style == 0 && strings.IndexAny(n.Value, "‘’“”") == 0 {
		d.reject(p, "%.60s is in typographic quotes: use ' or \"", n.Value)
	} else if err := setScalar(target, strings.TrimSpace(n.Value)); err != nil {
		d.reject(p, "%v", err)
	}
}

func setScalar(target reflect.Value, text string) error {
	switch t := target.Addr().Interface().(type) {
	case encoding.TextUnmarshaler:
		return t.UnmarshalText([]byte(text))
	case *bool:
		var err error
		*t, err = parseBool(text)
		return err
	case *int:
		n, err := strconv.ParseInt(strings.ReplaceAll(text, "_", ""), 10, 32)
		if errors.Is(err, strconv.ErrRange) {
			return fmt.Errorf("%.40s is too large", text)
		} else if err != nil {
			return fmt.Errorf("expected a whole number, not %.40q", text)
		}
		*t = int(n)
	case *string:
		*t = text
	}
	return nil
}

func parseBool(text string) (bool, error) {
	switch strings.ToLower(text) {
	case "true", "yes", "on":
		return true, nil
	case "false", "no", "off":
		return false, nil
	}
	return false, fmt.Errorf("expected true or false, not %.40q", text)
}

func describe(n *yaml.Node) string {
	switch n.Kind {
	case yaml.SequenceNode:
		return "a list"
	case yaml.MappingNode:
		return "keys with values"
	}
	return fmt.Sprintf("%.40q", n.Value)
}
