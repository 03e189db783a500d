package main

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"

	"capnproto.org/go/capnp/v3"
	compiled "capnproto.org/go/capnp/v3/std/capnp/schema"
)

// schema is a .capnp file as wiregen writes it.
type schema struct{ structs []*declaration }

// declaration is a struct in a schema. A member's ordinal is its position.
type declaration struct {
	name    string
	union   bool
	members []member
}

type member struct {
	name, schemaType string
	retired          bool
}

var (
	structLine = regexp.MustCompile(`^struct (\w+) \{`)
	memberLine = regexp.MustCompile(`^\s+(\w+) @(\d+) :([\w.()]+);(\s+# retired)?`)
	importUse  = regexp.MustCompile(`(\w+)Schema\.`)
)

func sharedSchema(name string) string { return "/wire/schema/" + name + ".capnp" }

// updateSchema brings the schema at path up to date with m, and returns the layout of its structs.
func updateSchema(root, path string, m *model) (map[string]layout, error) {
	text, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	s, err := parseSchema(string(text))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	for _, msg := range m.messages {
		if msg.home != "" {
			continue
		}
		if err := s.merge(msg); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
	}
	if err := os.WriteFile(path, s.format(m.source.Path()), 0o644); err != nil {
		return nil, err
	}
	return compile(root, path)
}

func parseSchema(text string) (*schema, error) {
	s, current := &schema{}, &declaration{}
	for i, line := range strings.Split(text, "\n") {
		if match := structLine.FindStringSubmatch(line); match != nil {
			current = &declaration{name: match[1]}
			s.structs = append(s.structs, current)
		} else if match := memberLine.FindStringSubmatch(line); match != nil {
			if match[2] != fmt.Sprint(len(current.members)) {
				return nil, fmt.Errorf("line %d: ordinal @%s is out of order", i+1, match[2])
			}
			current.members = append(current.members, member{match[1], match[3], match[4] != ""})
		} else if strings.TrimSpace(line) == "union {" {
			current.union = true
		}
	}
	return s, nil
}

// merge appends the fields that the schema lacks, and retires those that msg has lost.
func (s *schema) merge(msg *message) error {
	i := slices.IndexFunc(s.structs, func(d *declaration) bool { return d.name == msg.name })
	if i < 0 {
		i = len(s.structs)
		s.structs = append(s.structs, &declaration{name: msg.name, union: msg.isUnion()})
	}
	d := s.structs[i]
	if d.union != msg.isUnion() {
		return fmt.Errorf("%s cannot change between struct and union: give the new type a new name", msg.name)
	}
	var wanted []member
	if d.union {
		wanted = append(wanted, member{name: "unset", schemaType: "Void"})
	}
	for _, f := range msg.fields {
		wanted = append(wanted, member{name: lowerCamel(f.goName), schemaType: f.schemaType})
	}
	for ordinal, old := range d.members {
		if !old.retired && !slices.Contains(wanted, old) {
			d.members[ordinal] = member{fmt.Sprint(old.name, ordinal), old.schemaType, true}
		}
	}
	for _, w := range wanted {
		if !slices.Contains(d.members, w) {
			d.members = append(d.members, w)
		}
	}
	return nil
}

func (s *schema) format(packagePath string) []byte {
	var body, out bytes.Buffer
	for _, d := range s.structs {
		d.format(&body)
	}
	sum := sha256.Sum256([]byte(packagePath))
	fmt.Fprintf(&out, "# Kept by wiregen from the Go types of %s. Ordinals never change.\n", strings.TrimPrefix(packagePath, module))
	fmt.Fprintf(&out, "@%#x;\n", binary.BigEndian.Uint64(sum[:])|1<<63)
	var imports []string
	for _, use := range importUse.FindAllStringSubmatch(body.String(), -1) {
		imports = append(imports, fmt.Sprintf("using %sSchema = import %q;\n", use[1], sharedSchema(strings.ToLower(use[1]))))
	}
	slices.Sort(imports)
	out.WriteString(strings.Join(slices.Compact(imports), ""))
	return append(out.Bytes(), body.Bytes()...)
}

func (d *declaration) format(out *bytes.Buffer) {
	open, indent, end := "", "  ", "}\n"
	if d.union {
		open, indent, end = "  union {\n", "    ", "  }\n}\n"
	}
	fmt.Fprintf(out, "\nstruct %s {\n%s", d.name, open)
	for ordinal, m := range d.members {
		fmt.Fprintf(out, "%s%s @%d :%s;", indent, m.name, ordinal, m.schemaType)
		if m.retired {
			out.WriteString("  # retired")
		}
		out.WriteByte('\n')
	}
	out.WriteString(end)
}

// layout is where the compiler puts a struct's fields.
type layout struct {
	words, pointers uint16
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
	l := layout{node.DataWordCount(), node.PointerCount(), map[string]int{}}
	fields, err := node.Fields()
	for i := 0; err == nil && i < fields.Len(); i++ {
		f := fields.At(i)
		var name string
		name, err = f.Name()
		l.places[name] = int(f.Slot().Offset())
		if node.DiscriminantCount() > 0 {
			l.places[name] = int(f.DiscriminantValue())
		}
	}
	return l, err
}
