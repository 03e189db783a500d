// Wiregen derives a Cap'n Proto schema and its codecs from Go types. Run it by go generate:
//
//	//go:generate go run github.com/myxce/xce/internal/tools/wiregen Request Reply
//
// For the named types of the current package, and all that they hold, it updates PACKAGE.capnp and writes
// codec_gen.go, which declares requestCodec and replyCodec (see codec.Type), and a test of them.
// With -export the variables are RequestCodec and ReplyCodec. It needs the capnp compiler.
//
// A field may be an integer, float64, bool, string, time.Time, struct or union; a slice of those or a pointer
// to one; or a slice or array of bytes. A union is an interface, and its arms are the structs of its package
// that implement it. The tag `wire:"-"` leaves a field out. Types may not hold themselves.
//
// The schema only grows. It pins its own id, each struct, field and arm, and the values of the constants of each
// field's type. Wiregen fails if one of those leaves the Go code or changes there, unless the schema asks for that:
// to rename one and keep its data, rename it in the schema too, and to drop one, end its line with "# retired".
//
// The types of XCE's public packages are generated once, under internal/proto/codec, by -from PACKAGE.
// Without names, that covers every exported type that can be carried.
package main

import (
	"errors"
	"flag"
	"fmt"
	"go/types"
	"os"
	"path/filepath"

	"golang.org/x/tools/go/packages"
)

const (
	module      = "github.com/myxce/xce/"
	runtimePath = module + "internal/proto/codec"
)

// isShared reports whether a package's codecs live under internal/proto/codec, for all to use.
func isShared(pkg *types.Package) bool {
	switch pkg.Path() {
	case module + "resmgr", module + "sched", module + "workermgr", module + "wire":
		return true
	}
	return false
}

// flags say how the codecs of the named types are declared.
type flags struct{ export, strict bool }

func main() {
	from := flag.String("from", "", "the public `package` whose shared codecs to write, such as sched")
	export := flag.Bool("export", false, "export the codecs of the named types")
	strict := flag.Bool("strict", false, "make their codecs refuse a value in an unknown field")
	flag.Parse()
	if err := run(".", *from, flags{*export, *strict}, flag.Args()); err != nil {
		fmt.Fprintln(os.Stderr, "wiregen:", err)
		os.Exit(1)
	}
}

func run(dir, from string, flags flags, names []string) error {
	pattern := "."
	if from != "" {
		pattern = module + from
	}
	// Type errors are expected: the package may use codecs that do not exist yet.
	mode := packages.NeedName | packages.NeedTypes | packages.NeedSyntax | packages.NeedImports | packages.NeedModule
	loaded, err := packages.Load(&packages.Config{Dir: dir, Mode: mode}, pattern)
	if err != nil {
		return err
	}
	if len(loaded) != 1 || loaded[0].Module == nil {
		return fmt.Errorf("no package matches %s", pattern)
	}
	source, root := loaded[0].Types, loaded[0].Module.Dir
	m := newModel(source, flags)
	if err := m.addRoots(names); err != nil {
		return err
	}
	schemaPath := filepath.Join(dir, source.Name()+".capnp")
	if isShared(source) {
		schemaPath = filepath.Join(root, sharedSchema(source.Name()))
	}
	layouts, err := updateSchema(root, schemaPath, m)
	if err != nil {
		return err
	}
	return errors.Join(
		m.codecs(layouts).write(filepath.Join(dir, "codec_gen.go")),
		m.tests().write(filepath.Join(dir, "codec_gen_test.go")),
	)
}
