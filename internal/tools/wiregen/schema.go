package main

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strings"
)

// schema is a .capnp file as wiregen writes it.
type schema struct {
	id        string
	structs   []*declaration
	constants []member
}

// declaration is a struct in a schema. A member's ordinal is its position.
type declaration struct {
	name           string
	union, retired bool
	members        []member
}

// member is a field, an arm of a union, or a constant, which alone has a value.
type member struct {
	name, schemaType, value string
	retired                 bool
}

const retiredMark = "  # retired"

var (
	idLine       = regexp.MustCompile(`^(@0x\w+);`)
	structLine   = regexp.MustCompile(`^struct (\w+) \{(\s+# retired)?`)
	memberLine   = regexp.MustCompile(`^\s+(\w+) @(\d+) :([\w.()]+);(\s+# retired)?`)
	constantLine = regexp.MustCompile(`^const (\w+) :(\w+) = (.*);(\s+# retired)?`)
	importUse    = regexp.MustCompile(`(\w+)Schema\.`)
)

func sharedSchema(name string) string { return "/wire/schema/" + name + ".capnp" }

// updateSchema brings the schema at path up to date with m, and returns the layout of its structs.
func updateSchema(root, path string, m *model) (map[string]layout, error) {
	text, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	s, err := parseSchema(string(text))
	if err == nil {
		err = s.merge(m)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if err := os.WriteFile(path, s.format(m.source.Path()), 0o644); err != nil {
		return nil, err
	}
	return compile(root, path)
}

func parseSchema(text string) (*schema, error) {
	s, current := &schema{id: fmt.Sprintf("@%#x", rand.Uint64()|1<<63)}, &declaration{}
	for i, line := range strings.Split(text, "\n") {
		if match := idLine.FindStringSubmatch(line); match != nil {
			s.id = match[1]
		} else if match := structLine.FindStringSubmatch(line); match != nil {
			current = &declaration{name: match[1], retired: match[2] != ""}
			s.structs = append(s.structs, current)
		} else if match := memberLine.FindStringSubmatch(line); match != nil {
			if match[2] != fmt.Sprint(len(current.members)) {
				return nil, fmt.Errorf("line %d: ordinal @%s is out of order", i+1, match[2])
			}
			current.members = append(current.members, member{name: match[1], schemaType: match[3], retired: match[4] != ""})
		} else if match := constantLine.FindStringSubmatch(line); match != nil {
			s.constants = append(s.constants, member{match[1], match[2], match[3], match[4] != ""})
		} else if strings.TrimSpace(line) == "union {" {
			current.union = true
		}
	}
	return s, nil
}

func (s *schema) format(packagePath string) []byte {
	var body, out bytes.Buffer
	for _, d := range s.structs {
		d.format(&body)
	}
	if len(s.constants) > 0 {
		body.WriteByte('\n')
	}
	for _, c := range s.constants {
		fmt.Fprintf(&body, "const %s :%s = %s;%s\n", c.name, c.schemaType, c.value, mark(c.retired))
	}
	fmt.Fprintf(&out, "# Kept by wiregen from the Go types of %s. Ordinals never change.\n", strings.TrimPrefix(packagePath, module))
	fmt.Fprintf(&out, "%s;\n", s.id)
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
	fmt.Fprintf(out, "\nstruct %s {%s\n%s", d.name, mark(d.retired), open)
	for ordinal, m := range d.members {
		fmt.Fprintf(out, "%s%s @%d :%s;%s\n", indent, m.name, ordinal, m.schemaType, mark(m.retired))
	}
	out.WriteString(end)
}

func mark(retired bool) string {
	if retired {
		return retiredMark
	}
	return ""
}
