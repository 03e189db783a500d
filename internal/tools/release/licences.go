package main

import (
	"context"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
)

var licenceName = regexp.MustCompile(`(?i)^(licen[cs]e|copying|notice)`)

// licences returns the licence files of each module in the binaries, which must travel with them.
func licences(ctx context.Context, arch, prefix string) ([]tree, error) {
	const format = `{{with .Module}}{{if not .Main}}{{.Path}}@{{.Version}} {{.Dir}}{{end}}{{end}}`
	listed, err := goTool(ctx, arch, "list", "-deps", "-f", format, "./cmd/...")
	if err != nil {
		return nil, err
	}
	dirs := map[string]string{}
	for line := range strings.Lines(listed) {
		if module, dir, ok := strings.Cut(strings.TrimSpace(line), " "); ok {
			dirs[module] = dir
		}
	}
	var trees []tree
	for _, module := range slices.Sorted(maps.Keys(dirs)) {
		files := os.DirFS(dirs[module])
		names, err := fs.Glob(files, "*")
		if err != nil {
			return nil, err
		}
		names = slices.DeleteFunc(names, func(name string) bool { return !licenceName.MatchString(name) })
		if len(names) == 0 {
			return nil, fmt.Errorf("%s has no licence file in %s", module, dirs[module])
		}
		trees = append(trees, tree{files, names, path.Join(prefix, module)})
	}
	return trees, nil
}
