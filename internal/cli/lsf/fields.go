package lsf

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/myxce/xce/internal/cli/usercmd"
	"github.com/myxce/xce/internal/proto/view"
	"github.com/myxce/xce/internal/textui"
	"github.com/myxce/xce/wire"
)

// jobField is a field of bjobs -o. Its value is "" where the job has none.
type jobField struct {
	name, alias string
	usualWidth  int
	value       func(*wire.Job) string
}

var jobFields = []jobField{
	{"jobid", "id", 7, func(j *wire.Job) string { return strconv.FormatInt(j.ID, 10) }},
	{"jobindex", "", 8, func(j *wire.Job) string { return strconv.Itoa(j.Index) }},
	{"stat", "", 5, func(j *wire.Job) string { return string(j.State) }},
	{"user", "", 7, func(j *wire.Job) string { return j.User }},
	{"user_group", "ugroup", 15, func(j *wire.Job) string { return j.UserGroup }},
	{"queue", "", 10, func(j *wire.Job) string { return j.Queue }},
	{"job_name", "name", 10, func(j *wire.Job) string { return jobName(*j) }},
	{"application", "app", 13, func(j *wire.Job) string { return j.Labels.Application }},
	{"job_description", "description", 17, func(j *wire.Job) string { return j.Description }},
	{"proj_name", "project", 11, func(j *wire.Job) string { return projectOf(*j) }},
	{"job_group", "group", 10, func(j *wire.Job) string { return j.Labels.JobGroup }},
	{"job_priority", "priority", 12, func(j *wire.Job) string { return positive(j.Priority) }},
	{"dependency", "", 15, func(j *wire.Job) string { return j.Dependency }},
	{"command", "cmd", 15, func(j *wire.Job) string { return commandOf(*j) }},
	{"pend_reason", "", 11, func(j *wire.Job) string { return j.PendReason }},
	{"exit_code", "", 10, exitCodeOf},
	{"exit_reason", "", 50, func(j *wire.Job) string { return usercmd.ExitReason(*j) }},
	{"from_host", "", 11, func(j *wire.Job) string { return j.SubmitHost }},
	{"first_host", "", 11, firstHostOf},
	{"exec_host", "", 11, func(j *wire.Job) string { return strings.Join(usercmd.Placements(*j), ":") }},
	{"alloc_slot", "", 20, func(j *wire.Job) string { return strings.Join(usercmd.Placements(*j), ":") }},
	{"nexec_host", "", 10, func(j *wire.Job) string { return positive(len(j.Allocation.Hosts)) }},
	{"slots", "", 5, slotsHeldBy},
	{"nalloc_slot", "", 10, slotsHeldBy},
	{"min_req_proc", "nreq_slot", 12, func(j *wire.Job) string { return strconv.Itoa(max(j.Slots, 1)) }},
	{"max_req_proc", "", 12, func(j *wire.Job) string { return strconv.Itoa(max(j.Slots, j.MaxSlots, 1)) }},
	{"effective_resreq", "eresreq", 17, effectiveRequirement},
	{"combined_resreq", "cresreq", 20, effectiveRequirement},
	{"submit_time", "", 15, func(j *wire.Job) string { return shortTime(j.Submitted) }},
	{"start_time", "", 15, func(j *wire.Job) string { return shortTime(j.Started) }},
	{estimatedStartField, "estart_time", 20, estimatedStartOf},
	{"finish_time", "", 16, func(j *wire.Job) string { return shortTime(j.Ended) }},
	{"specified_start_time", "sstart_time", 20, func(j *wire.Job) string { return shortTime(j.Begin) }},
	{"specified_terminate_time", "sterminate_time", 24, func(j *wire.Job) string { return shortTime(j.Deadline) }},
	{"pend_time", "", 11, func(j *wire.Job) string { return strconv.Itoa(seconds(waitOf(*j, time.Now()))) }},
	{"run_time", "", 15, func(j *wire.Job) string { return fmt.Sprintf("%d second(s)", seconds(usercmd.RunTime(*j, time.Now()))) }},
	{"cpu_used", "", 10, func(j *wire.Job) string { return fmt.Sprintf("%.1f second(s)", j.CPUTime.Seconds()) }},
	{"time_left", "", 11, timeLeftOf},
	{"runtimelimit", "rtlimit", 12, func(j *wire.Job) string { return minutes(j.RunLimit) }},
	{"cpulimit", "", 10, func(j *wire.Job) string { return minutes(j.CPULimit) }},
	{"mem", "", 10, func(j *wire.Job) string { return megabytes(j.Memory) }},
	{"max_mem", "", 10, func(j *wire.Job) string { return megabytes(j.PeakMemory) }},
	{"memlimit", "", 10, func(j *wire.Job) string { return megabytes(j.MemoryLimit) }},
	{"input_file", "", 10, func(j *wire.Job) string { return j.Stdin }},
	{"output_file", "", 11, func(j *wire.Job) string { return expandPattern(j.Stdout, *j) }},
	{"error_file", "", 10, func(j *wire.Job) string { return expandPattern(j.Stderr, *j) }},
	{"sub_cwd", "", 10, func(j *wire.Job) string { return j.SubmitDir }},
	{"exec_cwd", "", 10, func(j *wire.Job) string { return expandPattern(j.Dir, *j) }},
}

// untrackedFields are LSF's, and common in a site's $LSB_BJOBS_FORMAT, so they are shown empty and do not fail it.
var untrackedFields = []string{"avg_mem", "swap", "pids", "nthreads", "service_class"}

func findJobField(name string) (jobField, error) {
	if name = strings.ToLower(name); slices.Contains(untrackedFields, name) {
		return jobField{name: name, usualWidth: max(len(name), 10), value: func(*wire.Job) string { return "" }}, nil
	}
	var names []string
	for _, f := range jobFields {
		if name != "" && (name == f.name || name == f.alias) {
			return f, nil
		}
		names = append(names, f.name)
	}
	hint := cmp.Or(textui.DidYouMean(name, names), "; the fields are "+strings.Join(names, " "))
	return jobField{}, fmt.Errorf("<%s> is not a valid field name%s", name, hint)
}

// estimatedStartField is the one field for which the controller must make a forecast.
const estimatedStartField = "estimated_start_time"

func estimatedStartOf(j *wire.Job) string {
	if j.Forecast == nil {
		return ""
	}
	return shortTime(j.Forecast.Likely)
}

// exitCodeOf is empty for 0, which clients would take for success even in a job that was killed while it waited.
func exitCodeOf(j *wire.Job) string {
	if j.State != wire.Exited {
		return ""
	}
	return positive(j.ExitCode)
}

func firstHostOf(j *wire.Job) string {
	if len(j.Allocation.Hosts) == 0 {
		return ""
	}
	return j.Allocation.Hosts[0].Host
}

func slotsHeldBy(j *wire.Job) string {
	if len(j.Allocation.Hosts) == 0 {
		return ""
	}
	return strconv.Itoa(view.Slots(*j))
}

func timeLeftOf(j *wire.Job) string {
	if j.RunLimit == 0 || j.State != wire.Running {
		return ""
	}
	left := max(j.RunLimit-usercmd.RunTime(*j, time.Now()), 0)
	return fmt.Sprintf("%d:%02d L", left/time.Hour, left%time.Hour/time.Minute)
}

// waitOf is the time from submission to the start, or to the end of a job that never started, or to now.
func waitOf(j wire.Job, now time.Time) time.Duration {
	return cmp.Or(j.Started, j.Ended, now).Sub(j.Submitted)
}

func projectOf(j wire.Job) string { return cmp.Or(j.Project, "default") }

// commandOf puts a script on one line, as LSF does.
func commandOf(j wire.Job) string {
	return strings.ReplaceAll(strings.TrimSpace(j.Command), "\n", ";")
}

func expandPattern(path string, j wire.Job) string {
	return strings.NewReplacer("%J", strconv.FormatInt(j.ID, 10), "%I", strconv.Itoa(j.Index)).Replace(path)
}

func seconds(d time.Duration) int { return int(d / time.Second) }

func positive(n int) string {
	if n <= 0 {
		return ""
	}
	return strconv.Itoa(n)
}

func minutes(d time.Duration) string {
	if d == 0 {
		return ""
	}
	return fmt.Sprintf("%.1f", d.Minutes())
}

func megabytes(bytes int64) string {
	if bytes == 0 {
		return ""
	}
	return fmt.Sprintf("%d Mbytes", wholeMegabytes(bytes))
}

func wholeMegabytes(bytes int64) int64 { return (bytes + 1<<20 - 1) >> 20 }
