package lsfimport

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
)

// The limits of #INCLUDE. The last two are for the whole import.
const (
	maxIncludeDepth = 10
	maxIncludes     = 1000
	maxIncludedSize = 16 << 20
)

// includeForm takes lower case only with a quoted path, since "#include more hosts here" is a comment.
var includeForm = regexp.MustCompile(`^#(?:(?i:INCLUDE)\s*"([^"]*)"|INCLUDE\s+(\S+))`)

// includes is what an import has read through #INCLUDE.
type includes struct {
	// open holds the files that are being read, outermost first.
	open []string
	read []string
	size int
}

// include returns the lines of the file that a directive names. A relative path starts at the including file.
func (im *importer) include(at line) []line {
	m := includeForm.FindStringSubmatch(at.text)
	name := cmp.Or(m[1], m[2])
	if !path.IsAbs(name) {
		name = path.Join(path.Dir(at.file), name)
	}
	name = im.shortName(name)
	data, err := im.readIncluded(name)
	if err != nil {
		im.notef(at.file, at.number, "left out %s: %v", at.text, err)
		return nil
	}
	return im.logicalLines(name, data)
}

func (im *importer) readIncluded(name string) ([]byte, error) {
	switch in := &im.includes; {
	case slices.Contains(in.open, name):
		return nil, errors.New("that file would include itself")
	case len(in.open) > maxIncludeDepth:
		return nil, fmt.Errorf("includes may nest %d deep", maxIncludeDepth)
	case len(in.read) >= maxIncludes || in.size > maxIncludedSize:
		return nil, fmt.Errorf("an import follows at most %d includes, of %d MB together", maxIncludes, maxIncludedSize>>20)
	}
	files, within := im.files, name
	if !fs.ValidPath(name) {
		whole := im.pathOf(name)
		files, within = os.DirFS(filepath.Dir(whole)), filepath.Base(whole)
	}
	data, err := readFile(files, within)
	if err == nil {
		im.includes.read = append(im.includes.read, name)
		im.includes.size += len(data)
	}
	return data, err
}

// shortName gives a file within the imported directory one name, however it is reached.
func (im *importer) shortName(name string) string {
	name = path.Clean(name)
	dir, err := filepath.Abs(im.dir)
	if err != nil {
		return name
	}
	if relative, err := filepath.Rel(dir, name); err == nil && fs.ValidPath(relative) {
		return relative
	}
	return name
}

// pathOf returns the path by which the user knows a file.
func (im *importer) pathOf(name string) string {
	if path.IsAbs(name) {
		return name
	}
	return filepath.Join(im.dir, name)
}
