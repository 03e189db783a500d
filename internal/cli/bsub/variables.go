package bsub

import (
	"cmp"
	"os"
	"os/user"
	"slices"
	"strings"
)

// standIns are LSF's variables that give an option its value where neither the command line nor the script does.
var standIns = []struct{ variable, option string }{
	{"LSB_DEFAULTQUEUE", "-q"},
	{"LSB_DEFAULTPROJECT", "-P"},
	{"LSB_DEFAULT_JOBGROUP", "-g"},
	{"LSB_DEFAULT_USERGROUP", "-G"},
	{"LSB_JOB_CWD", "-cwd"},
}

// withStandIns adds the settings that this process's variables give.
func withStandIns(settings []setting) []setting {
	valueOf := func(name string) (value string, given bool) {
		for _, s := range slices.Backward(settings) {
			if s.option.Name == name {
				return s.value, true
			}
		}
		return "", false
	}
	for _, in := range standIns {
		value := strings.TrimSpace(os.Getenv(in.variable))
		if _, given := valueOf(in.option); given || value == "" {
			continue
		}
		if in.option == "-g" {
			project, _ := valueOf("-P")
			value = expandJobGroup(value, project)
		}
		settings = append(slices.Clip(settings), setting{lookup(in.option), value, Place{Variable: in.variable}})
	}
	return settings
}

// expandJobGroup replaces %p with the project and %u with the user.
func expandJobGroup(group, project string) string {
	group = strings.ReplaceAll(group, "%p", cmp.Or(project, "default"))
	if !strings.Contains(group, "%u") {
		return group
	}
	name := os.Getenv("USER")
	if me, err := user.Current(); err == nil {
		name = me.Username
	}
	return strings.ReplaceAll(group, "%u", name)
}

// NamesQueue reports whether the user has chosen the queue for this job, and not left it to a default.
func (r *Request) NamesQueue() bool {
	return r.Queue != "" && !slices.ContainsFunc(r.settings, func(s setting) bool { return s.option.Name == "-q" && s.place.Variable != "" })
}

// heedReportVariable follows the job's own LSB_JOB_REPORT_MAIL=N, which asks for no report anywhere.
func (r *Request) heedReportVariable() {
	if !slices.Contains(r.Env, "LSB_JOB_REPORT_MAIL=N") && !slices.Contains(r.Env, "LSB_JOB_REPORT_MAIL=n") {
		return
	}
	r.NoReport = true
	if r.Options != nil {
		o := r.options()
		o.MailAtEnd, o.MailAtExit = false, false
	}
}
