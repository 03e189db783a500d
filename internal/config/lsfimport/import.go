// Package lsfimport turns an LSF or OpenLava configuration into an XCE one, and says what it left out.
package lsfimport

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/myxce/xce/internal/config"
)

const (
	maxFileSize = 4 << 20
	maxQueues   = 1000
)

// searchPatterns are the places of the files, below LSF_CONFDIR, LSB_CONFDIR or the installation.
var searchPatterns = []string{".", "configdir", "*/configdir", "lsbatch/*/configdir", "conf", "conf/lsbatch/*/configdir"}

// fileKinds are the files that are read, in the order of reading.
var fileKinds = []string{"lsf.conf", "lsf.shared", "lsf.cluster", "lsb.params", "lsb.hosts", "lsb.users", "lsb.queues", "lsb.applications", "lsb.resources"}

// Import reads the LSF files in dir. It returns an xce.yaml that passes every check,
// and a note, with file and line, for each setting that it left out or changed. The notes come under headings.
func Import(dir string) (yaml []byte, notes []string, err error) {
	if info, err := os.Stat(dir); err != nil {
		return nil, nil, err
	} else if !info.IsDir() {
		return nil, nil, fmt.Errorf("%s is a file: give the directory that holds lsf.conf or lsb.queues", dir)
	}
	return importFS(os.DirFS(dir), dir)
}

// importer holds one conversion. Each step takes the settings that it understands, and the rest are reported.
type importer struct {
	dir     string
	files   fs.FS
	records []*record
	notes   []note
	doc     config.Document
	// clusterFile is the name of the lsf.cluster.NAME that is read.
	clusterFile string
	// origins maps a path in doc, such as "queues/0/resreq", to what it was made from.
	origins map[string]*setting
	// resourceIndex finds a resource in doc by name.
	resourceIndex map[string]int
	// expanded counts the host names made from ranges.
	expanded int
	mentions []userName
	includes includes
}

func importFS(files fs.FS, dir string) ([]byte, []string, error) {
	im := &importer{dir: dir, files: files, origins: map[string]*setting{}, resourceIndex: map[string]int{}}
	if err := im.readAll(); err != nil {
		return nil, nil, err
	}
	im.cluster()
	im.esub()
	im.jobSettings()
	im.resources()
	im.groups()
	im.hosts()
	im.queues()
	im.fairShare()
	im.applications()
	im.userLimits()
	im.resourceLimits()
	im.reservationPolicies()
	im.preemptableResources()
	im.unixGroups()
	im.reportUnused()
	text, err := im.render()
	return text, im.sortedNotes(), err
}

func (im *importer) readAll() error {
	found, others := find(im.files)
	if len(found) == 0 {
		return fmt.Errorf("%s holds no LSF configuration: found none of lsf.conf, lsf.shared, lsf.cluster.* and lsb.*", im.dir)
	}
	im.clusterFile = path.Base(found["lsf.cluster"])
	for _, kind := range fileKinds {
		name, ok := found[kind]
		if !ok {
			im.weigh(harmless, "", 0, "there is no %s; XCE's defaults apply", strings.Replace(kind, "cluster", "cluster.*", 1))
			continue
		}
		data, err := readFile(im.files, name)
		if err != nil {
			return fmt.Errorf("read %s: %w", filepath.Join(im.dir, name), err)
		}
		im.parse(kind, name, data)
	}
	for _, name := range others {
		switch kind := kindOfFile(name); {
		case slices.Contains(im.includes.read, name):
		case found[kind] != "":
			im.notef(name, 0, "left out the whole file: %s is read instead", found[kind])
		default:
			im.noteUnreadFile(name, kind)
		}
	}
	if n := len(im.section("lsb.queues/queue")); n > maxQueues {
		return fmt.Errorf("%s has %d queues: the limit is %d", filepath.Join(im.dir, found["lsb.queues"]), n, maxQueues)
	}
	return nil
}

// find returns the path of each kind of file, and the other files that have names like LSF's.
func find(files fs.FS) (found map[string]string, others []string) {
	found = map[string]string{}
	for _, dir := range searchPatterns {
		names, _ := fs.Glob(files, path.Join(dir, "ls[bf].*")) // only a bad pattern is an error
		if i := slices.IndexFunc(names, func(name string) bool { return hasBatchDir(files, name) }); i > 0 {
			names[0], names[i] = names[i], names[0]
		}
		for _, name := range names {
			if kind := kindOfFile(name); slices.Contains(fileKinds, kind) && found[kind] == "" {
				found[kind] = name
			} else {
				others = append(others, name)
			}
		}
	}
	return found, others
}

func kindOfFile(name string) string {
	if strings.HasPrefix(path.Base(name), "lsf.cluster.") {
		return "lsf.cluster"
	}
	return path.Base(name)
}

// hasBatchDir tells the cluster's own lsf.cluster.NAME from backups and from those of other clusters.
func hasBatchDir(files fs.FS, name string) bool {
	dir, base := path.Split(name)
	cluster, ok := strings.CutPrefix(base, "lsf.cluster.")
	_, err := fs.Stat(files, path.Join(dir, "lsbatch", cluster))
	return ok && err == nil
}

func readFile(files fs.FS, name string) ([]byte, error) {
	if info, err := fs.Stat(files, name); err == nil && !info.Mode().IsRegular() {
		return nil, errors.New("it is not a regular file")
	}
	f, err := files.Open(name)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	data, err := io.ReadAll(io.LimitReader(f, maxFileSize+1))
	if len(data) > maxFileSize {
		return nil, fmt.Errorf("it is too large: the limit is %d MB", maxFileSize>>20)
	}
	return data, err
}
