package main

import (
	"go/constant"
	"go/types"
	"slices"
	"strconv"
	"strings"
)

// noteEnum remembers the type of a scalar field, if it is one whose constants this run must pin.
func (m *model) noteEnum(t types.Type) {
	named, ok := types.Unalias(t).(*types.Named)
	if !ok {
		return
	}
	if pkg := named.Obj().Pkg(); pkg == m.source || strings.HasPrefix(pkg.Path(), module) && !isShared(pkg) {
		m.enums[named] = true
	}
}

// constants lists the values of the enums that the messages hold. Those of a public package are all pinned in its
// own schema, whoever stores them.
func (m *model) constants() (pinned []member) {
	for _, pkg := range m.packages() {
		for _, name := range pkg.Scope().Names() {
			c, ok := pkg.Scope().Lookup(name).(*types.Const)
			if !ok {
				continue
			}
			named, ok := types.Unalias(c.Type()).(*types.Named)
			if ok && (m.enums[named] || isShared(pkg) && named.Obj().Pkg() == pkg && named.Obj().Exported() && c.Exported()) {
				pinned = append(pinned, pin(named, c))
			}
		}
	}
	slices.SortFunc(pinned, func(a, b member) int { return strings.Compare(a.name, b.name) })
	return pinned
}

// packages lists the source and the packages of its enums, in order of path.
func (m *model) packages() []*types.Package {
	all := []*types.Package{m.source}
	for enum := range m.enums {
		all = append(all, enum.Obj().Pkg())
	}
	slices.SortFunc(all, func(a, b *types.Package) int { return strings.Compare(a.Path(), b.Path()) })
	return slices.Compact(all)
}

// pin names a constant after its type and itself, as in phaseWaiting.
func pin(enum *types.Named, c *types.Const) member {
	f, _ := scalar(enum)
	name := lowerCamel(enum.Obj().Name()) + strings.TrimPrefix(upperFirst(c.Name()), upperFirst(enum.Obj().Name()))
	if c.Val().Kind() == constant.String {
		return member{name: name, schemaType: "Text", value: strconv.Quote(constant.StringVal(c.Val()))}
	}
	return member{name: name, schemaType: f.schemaType, value: c.Val().ExactString()}
}
