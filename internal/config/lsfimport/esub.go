package lsfimport

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/myxce/xce/internal/config"
)

// unknownEsubDir stands in for a folder that the import cannot find. Jobs are then refused, and none goes unchecked.
const unknownEsubDir = "/etc/xce/esub"

// esub turns the scripts on where the site has any, or names a mandatory one.
func (im *importer) esub() {
	method, place := im.from(im.parameter("LSB_ESUB_METHOD"), "esub/mandatory"), im.parameter("LSF_SERVERDIR")
	dir := cmp.Or(place.value, os.Getenv("LSF_SERVERDIR"), im.installedEsubDir()) // profile.lsf sets the variable
	scripts, unread := findScripts(dir)
	if method.value == "" && len(scripts) == 0 {
		if place.value != "" && unread != nil {
			im.leaveOut(place, "it cannot be read here, so if it holds esub scripts, name it as the dir of esub")
		}
		return
	}
	origin := place
	if method.value != "" {
		origin = method
	}
	if !filepath.IsAbs(dir) {
		dir = unknownEsubDir
		im.remark(origin, "LSF_SERVERDIR is not known, so put the scripts in %s or change the dir of esub", dir)
	}
	im.doc.Esub = config.EsubEntry{Dir: dir, Mandatory: strings.Fields(strings.ReplaceAll(method.value, ",", " "))}
	for _, name := range im.doc.Esub.Mandatory {
		if !slices.Contains(scripts, "esub."+name) {
			im.remark(origin, "%s has no esub.%s, and every job is refused until it does", dir, name)
		}
	}
	im.notef(origin.file, origin.line, "the esub scripts of %s will run on the controller, as nobody unless esub names a user, "+
		"and without the submitter's environment: see docs/esub.md for which need changing", dir)
}

// installedEsubDir looks for scripts where LSF's installer puts the folder, which is one for each kind of machine.
func (im *importer) installedEsubDir() string {
	top := im.parameter("LSF_TOP").value
	if top == "" {
		return ""
	}
	scripts, _ := filepath.Glob(filepath.Join(top, "*", "*", "etc", "esub*")) // a bad pattern finds none
	if len(scripts) == 0 {
		return ""
	}
	return filepath.Dir(scripts[len(scripts)-1])
}

func findScripts(dir string) (names []string, err error) {
	files, err := os.ReadDir(dir)
	for _, file := range files {
		if name := file.Name(); name == "esub" || strings.HasPrefix(name, "esub.") {
			names = append(names, name)
		}
	}
	return names, err
}
