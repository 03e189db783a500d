package compat

import (
	"slices"
	"strings"
	"testing"

	"golang.org/x/exp/apidiff"
	"golang.org/x/tools/go/packages"

	"github.com/myxce/xce/internal/test/clustertest"
)

const module = "github.com/myxce/xce"

func TestGoAPIOnlyGrows(t *testing.T) {
	forEachRelease(t, func(t *testing.T, release clustertest.Release) {
		released := publicAPI(t, release.Source(t))
		for _, change := range apidiff.ModuleChanges(released, publicAPI(t, clustertest.Root(t))).Changes {
			if !change.Compatible {
				t.Errorf("incompatible: %s", change.Message)
			}
		}
	})
}

// publicAPI loads the packages that another module can import.
func publicAPI(t *testing.T, dir string) *apidiff.Module {
	t.Helper()
	var paths []string
	for _, p := range load(t, dir, packages.NeedName, "./...") {
		if p.Name != "main" && !slices.Contains(strings.Split(p.PkgPath, "/"), "internal") {
			paths = append(paths, p.PkgPath)
		}
	}
	api := &apidiff.Module{Path: module}
	for _, p := range load(t, dir, packages.NeedName|packages.NeedTypes, paths...) {
		api.Packages = append(api.Packages, p.Types)
	}
	return api
}

func load(t *testing.T, dir string, mode packages.LoadMode, patterns ...string) []*packages.Package {
	t.Helper()
	loaded, err := packages.Load(&packages.Config{Dir: dir, Mode: mode}, patterns...)
	must(t, err)
	if len(loaded) == 0 || packages.PrintErrors(loaded) > 0 {
		t.Fatalf("cannot load %v in %s", patterns, dir)
	}
	return loaded
}
