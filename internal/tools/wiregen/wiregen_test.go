package main

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"strings"
	"testing"
)

func modelOf(t *testing.T, declarations string) (*model, error) {
	files := token.NewFileSet()
	file, err := parser.ParseFile(files, "p.go", "package p\n"+declarations, 0)
	if err != nil {
		t.Fatal(err)
	}
	pkg, err := new(types.Config).Check("p", files, []*ast.File{file}, nil)
	if err != nil {
		t.Fatal(err)
	}
	m := newModel(pkg, flags{})
	return m, m.addRoots([]string{"Root"})
}

// regenerate returns the schema after a run on the Go declarations.
func regenerate(t *testing.T, text, declarations string) (string, error) {
	m, err := modelOf(t, declarations)
	if err != nil {
		t.Fatal(err)
	}
	s, err := parseSchema(text)
	if err != nil {
		t.Fatal(err)
	}
	err = s.merge(m)
	return string(s.format("p")), err
}

// evolve returns the schema after a run for each version of the Go types.
func evolve(t *testing.T, text string, versions ...string) string {
	for _, declarations := range versions {
		var err error
		if text, err = regenerate(t, text, declarations); err != nil {
			t.Fatal(err)
		}
	}
	return text
}

func TestOrdinalsAndTheIDNeverMove(t *testing.T) {
	const latest = "type Root struct { CPUTime float64; Name string; Size int; IDs []int }"
	got := evolve(t, "@0x8000000000000001;", "type Root struct { Size int; Name string }", latest, latest)
	want := `@0x8000000000000001;

struct Root {
  size @0 :Int64;
  name @1 :Data;
  cpuTime @2 :Float64;
  ids @3 :List(Int64);
}
`
	if !strings.HasSuffix(got, want) {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

const released = `
type Root struct { Size int; Phase phase; Verbs []verb; Command command }
type command interface{ is() }
type act struct{}
func (act) is() {}
type phase uint8
const ( waiting phase = iota; active )
type verb string
const kill verb = "kill"
`

func TestAChangeThatWouldMisreadOldDataIsRefused(t *testing.T) {
	schema := evolve(t, "", released)
	for _, c := range []struct{ from, to, want string }{
		{"act ", "do ", "Command.act is gone from the Go code"},
		{"Size", "Length", "Root.size is gone from the Go code"},
		{"Size int", "Size string", "Root.size changes from Int64 to Data"},
		{"command", "order", "struct Command has no Go type"},
		{"waiting phase = iota;", "held phase = iota; waiting;", "const phaseActive changes from UInt64 1 to UInt64 2"},
		{`"kill"`, `"end"`, `const verbKill changes from Text "kill" to Text "end"`},
		{"; active", "", "const phaseActive is gone from the Go code"},
	} {
		changed := strings.ReplaceAll(strings.ReplaceAll(released, "(act)", "(act )"), c.from, c.to)
		if _, err := regenerate(t, schema, changed); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q to %q: got %v, want %s", c.from, c.to, err, c.want)
		}
	}
}

func TestAChangeThatTheSchemaAsksForIsMade(t *testing.T) {
	schema := evolve(t, "", released)
	renamed := evolve(t, strings.Replace(schema, "size @0", "length @0", 1), strings.Replace(released, "Size", "Length", 1))
	if !strings.Contains(renamed, "length @0 :Int64;\n") {
		t.Errorf("after a rename:\n%s", renamed)
	}
	retired := evolve(t, strings.Replace(schema, ":Int64;", ":Int64; # retired", 1), strings.Replace(released, "Size int", "Count int", 1))
	if !strings.Contains(retired, "size @0 :Int64;  # retired\n") || !strings.Contains(retired, "count @4 :Int64;\n") {
		t.Errorf("after a retirement:\n%s", retired)
	}
	if _, err := regenerate(t, retired, released); err == nil || !strings.Contains(err.Error(), "Root.size is retired") {
		t.Errorf("a retired name came back: %v", err)
	}
}

func TestANewArmGoesLast(t *testing.T) {
	const first = "type Root interface{ is() }; type Z struct{}; func (Z) is() {}"
	got := evolve(t, "", first, first+"; type A struct{}; func (*A) is() {}")
	if want := "    unset @0 :Void;\n    z @1 :Z;\n    a @2 :A;\n"; !strings.Contains(got, want) {
		t.Errorf("got:\n%s", got)
	}
}

func TestWhatCannotBeCarriedIsNamed(t *testing.T) {
	for declarations, want := range map[string]string{
		"type Root struct{ In in }; type in struct{ M map[int]int }": "Root.In: in.M: cannot carry a map[int]int",
		"type Root struct{ Next *Root }":                             "Root.Next: p.Root holds itself",
		"type Root interface{ is() }":                                "no struct in its package implements p.Root",
		"type Other struct{}":                                        "package p has no type Root",
	} {
		if _, err := modelOf(t, declarations); err == nil || err.Error() != want {
			t.Errorf("%s: got %v, want %s", declarations, err, want)
		}
	}
}
