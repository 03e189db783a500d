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
	m := newModel(pkg, false)
	return m, m.addRoots([]string{"Root"})
}

// evolve returns the schema after a run for each version of the Go types.
func evolve(t *testing.T, versions ...string) (text string) {
	for _, declarations := range versions {
		m, err := modelOf(t, declarations)
		if err != nil {
			t.Fatal(err)
		}
		s, err := parseSchema(text)
		if err != nil {
			t.Fatal(err)
		}
		for _, msg := range m.messages {
			if err := s.merge(msg); err != nil {
				t.Fatal(err)
			}
		}
		text = string(s.format("p"))
	}
	return text
}

func TestOrdinalsNeverMove(t *testing.T) {
	const latest = "type Root struct { CPUTime float64; Name string; Size string; IDs []int }"
	got := evolve(t, "type Root struct { Gone bool; Size int; Name string }", latest, latest)
	want := `struct Root {
  gone0 @0 :Bool;  # retired
  size1 @1 :Int64;  # retired
  name @2 :Data;
  cpuTime @3 :Float64;
  size @4 :Data;
  ids @5 :List(Int64);
}
`
	if !strings.HasSuffix(got, want) {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

func TestANewArmGoesLast(t *testing.T) {
	const first = "type Root interface{ is() }; type Z struct{}; func (Z) is() {}"
	got := evolve(t, first, first+"; type A struct{}; func (*A) is() {}")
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
