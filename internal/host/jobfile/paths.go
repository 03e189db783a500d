// Package jobfile works out the texts of a job: its paths, script, command line, environment and report.
// It opens nothing.
package jobfile

import (
	"cmp"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/myxce/xce/internal/proto/agentproto"
)

// Job is an attempt on one host.
type Job struct {
	*agentproto.Start
	Host, Cluster string
	// Task is true for a command of blaunch.
	Task bool
	// Home is the user's home directory, and WorkDir the one that the job runs in.
	Home, WorkDir string
	// Bash is the path of bash, if the job uses it and the host has it.
	Bash string
}

// Expand replaces %J, %I and a leading ~ in path.
func (j Job) Expand(path string) string {
	if strings.Contains(path, "%") {
		path = strings.ReplaceAll(path, "%J", strconv.FormatInt(j.Attempt.Job.ID, 10))
		path = strings.ReplaceAll(path, "%I", strconv.Itoa(j.Attempt.Job.Index))
	}
	if j.Home != "" && (path == "~" || strings.HasPrefix(path, "~/")) {
		return j.Home + path[1:]
	}
	return path
}

// AskedDir returns the directory that the job asks to run in.
func (j Job) AskedDir() string {
	inherited := cmp.Or(j.SubmitDir, j.Home, "/")
	if !j.NamesDir() {
		return inherited
	}
	return under(inherited, j.Expand(j.Dir))
}

// NamesDir reports whether the submitter chose the directory, and did not merely submit from it.
func (j Job) NamesDir() bool { return j.Dir != "" && j.Dir != j.SubmitDir }

// Path returns the whole path of one of the job's files.
func (j Job) Path(name string) string { return under(j.WorkDir, j.Expand(name)) }

// OutputDir returns the whole path of the job's output directory, or "" if it has none.
func (j Job) OutputDir() string {
	if dir := j.Extra().OutputDir; dir != "" {
		return under(cmp.Or(j.SubmitDir, j.WorkDir), j.Expand(dir))
	}
	return ""
}

// OutputPath is Path for an output. One that is named without a directory goes into any output directory.
func (j Job) OutputPath(name string) string {
	if dir := j.OutputDir(); dir != "" && !strings.Contains(name, "/") && name != "~" {
		return under(dir, j.Expand(name))
	}
	return j.Path(name)
}

// DefaultName returns the name of an output file that the submitter did not name, such as "xce-12_3.out".
func (j Job) DefaultName(extension string) string {
	if j.Attempt.Job.Index != 0 {
		return j.Expand("xce-%J_%I" + extension)
	}
	return j.Expand("xce-%J" + extension)
}

// under does not clean the path, as ".." after a symbolic link is for the kernel to follow.
func under(dir, path string) string {
	switch {
	case filepath.IsAbs(path):
		return path
	case path == ".":
		return dir
	}
	return strings.TrimSuffix(dir, "/") + "/" + strings.TrimPrefix(path, "./")
}
