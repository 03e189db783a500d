// Package lsfimport turns an LSF or OpenLava configuration into an XCE one, and says what it left out.
package lsfimport

import (
	"cmp"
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
	"github.com/myxce/xce/internal/textui"
)

const (
	maxFileSize = 4 << 20
	maxQueues   = 1000
)

// searchPatterns are the places of the files, below LSF_CONFDIR, LSB_CONFDIR or the installation.
var searchPatterns = []string{".", "configdir", "*/configdir", "lsbatch/*/configdir", "conf", "conf/lsbatch/*/configdir"}

// fileKinds are the files that are read, in the order of reading.
var fileKinds = []string{"lsf.conf", "lsf.shared", "lsf.cluster", "lsb.params", "lsb.hosts", "lsb.users", "lsb.queues", "lsb.resources"}

// Import reads the LSF files in dir. It returns an xce.yaml that passes every check,
// and a note, with file and line, for each setting that it left out or changed.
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
}

type note struct {
	file string
	line int
	text string
}

func importFS(files fs.FS, dir string) ([]byte, []string, error) {
	im := &importer{dir: dir, origins: map[string]*setting{}, resourceIndex: map[string]int{}}
	if err := im.readAll(files); err != nil {
		return nil, nil, err
	}
	im.cluster()
	im.resources()
	im.groups()
	im.hosts()
	im.queues()
	im.userLimits()
	im.resourceLimits()
	im.preemptableResources()
	im.reportUnused()
	text, err := im.render()
	return text, im.sortedNotes(), err
}

func (im *importer) readAll(files fs.FS) error {
	found := im.find(files)
	if len(found) == 0 {
		return fmt.Errorf("%s holds no LSF configuration: found none of lsf.conf, lsf.shared, lsf.cluster.* and lsb.*", im.dir)
	}
	im.clusterFile = path.Base(found["lsf.cluster"])
	for _, kind := range fileKinds {
		name, ok := found[kind]
		if !ok {
			im.notef("", 0, "there is no %s; XCE's defaults apply", strings.Replace(kind, "cluster", "cluster.*", 1))
			continue
		}
		data, err := readFile(files, name)
		if err != nil {
			return fmt.Errorf("read %s: %w", filepath.Join(im.dir, name), err)
		}
		im.parse(kind, name, data)
	}
	if n := len(im.section("lsb.queues/queue")); n > maxQueues {
		return fmt.Errorf("%s has %d queues: the limit is %d", filepath.Join(im.dir, found["lsb.queues"]), n, maxQueues)
	}
	return nil
}

// find returns the path of each kind of file, and notes the files that will not be read.
func (im *importer) find(files fs.FS) map[string]string {
	found := map[string]string{}
	for _, dir := range searchPatterns {
		names, _ := fs.Glob(files, path.Join(dir, "ls[bf].*")) // only a bad pattern is an error
		if i := slices.IndexFunc(names, func(name string) bool { return hasBatchDir(files, name) }); i > 0 {
			names[0], names[i] = names[i], names[0]
		}
		for _, name := range names {
			kind := path.Base(name)
			if strings.HasPrefix(kind, "lsf.cluster.") {
				kind = "lsf.cluster"
			}
			switch {
			case !slices.Contains(fileKinds, kind):
				im.notef(name, 0, "left out the whole file: XCE has nothing like it")
			case found[kind] != "":
				im.notef(name, 0, "left out the whole file: %s is read instead", found[kind])
			default:
				found[kind] = name
			}
		}
	}
	return found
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

func (im *importer) notef(file string, line int, format string, args ...any) {
	im.notes = append(im.notes, note{file, line, fmt.Sprintf(format, args...)})
}

// remark notes something about a setting that was imported.
func (im *importer) remark(s *setting, format string, args ...any) {
	im.notef(s.file, s.line, "%s: %s", s, fmt.Sprintf(format, args...))
}

func (im *importer) leaveOut(s *setting, why string) {
	im.notef(s.file, s.line, "left out %s: %s", s, why)
}

func (im *importer) reportUnused() {
	for _, r := range im.records {
		for _, s := range r.settings {
			if !s.used && s.value != "" {
				im.leaveOut(s, cmp.Or(reasons[s.key], "XCE has no such setting"))
			}
		}
	}
}

const (
	noPolling    = "XCE schedules on events, not at intervals"
	alwaysEasy   = "the policy easy reserves and backfills in every queue"
	useThreshold = "use thresholds"
)

// reasons says why a setting is left out, where there is more to say than that XCE lacks it.
var reasons = map[string]string{
	"MBD_SLEEP_TIME": noPolling, "SBD_SLEEP_TIME": noPolling, "JOB_ACCEPT_INTERVAL": noPolling,
	"JOB_SCHEDULING_INTERVAL": noPolling, "NEW_JOB_SCHED_DELAY": noPolling,
	"BACKFILL": alwaysEasy, "SLOT_RESERVE": alwaysEasy, "RESOURCE_RESERVE": alwaysEasy,
	"STOP_COND": useThreshold, "RESUME_COND": useThreshold,
	"ABS_RUNLIMIT":     "XCE never scales limits by CPU speed",
	"EXCLUSIVE":        "every queue accepts exclusive jobs",
	"INTERACTIVE":      "every queue accepts both batch and interactive jobs",
	"ADMINISTRATORS":   "admins are those of the whole cluster",
	"ARCHITECTURE":     "workers detect their own model",
	"RELEASE":          "a suspended job gives up only preemptable resources",
	"METHOD":           "write /job, /host or /task in rusage[]",
	"RESRSV_LIMIT":     "the queue's rusage[] is the most that a job may reserve of mem, swp and tmp, so raise or remove it",
	"GPU_REQ":          "put rusage[gpu=N] in the queue's resreq",
	"JOB_DEP_LAST_SUB": "a name in a dependency stands for all of the user's jobs of that name",
	"USER_SHARES":      "fair share has one level, set in each queue",
}

func (im *importer) sortedNotes() []string {
	slices.SortStableFunc(im.notes, func(a, b note) int { return cmp.Or(cmp.Compare(a.file, b.file), cmp.Compare(a.line, b.line)) })
	var lines []string
	for _, n := range im.notes {
		lines = append(lines, config.Error{File: filepath.Join(im.dir, n.file), Line: n.line, Message: textui.Truncate(n.text, 400)}.Error())
	}
	return slices.Compact(lines)
}
