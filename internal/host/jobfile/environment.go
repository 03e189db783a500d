package jobfile

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

const defaultPath = "/usr/local/bin:/usr/bin:/bin"

// Setting is what the host has prepared for a job.
type Setting struct {
	Stdout, Stderr, HostFile, ScriptFile string
	// ClusterDir, if set, replaces XCE_DIR.
	ClusterDir string
	// Devices is the value of CUDA_VISIBLE_DEVICES, if ManagesDevices.
	Devices        string
	ManagesDevices bool
}

// Getenv returns a variable of the submitter's environment.
func (j Job) Getenv(name string) string {
	for _, entry := range slices.Backward(j.Env) {
		if named(entry, name) {
			return entry[len(name)+1:]
		}
	}
	return ""
}

func named(entry, name string) bool {
	return len(entry) > len(name) && entry[len(name)] == '=' && entry[:len(name)] == name
}

// Environment returns the submitter's environment with the job's own variables in place.
func (j Job) Environment(s Setting) []string {
	own := j.variables(s)
	others := own[slices.IndexFunc(own, func(v variable) bool { return !strings.HasPrefix(v.name, lsfPrefix) }):]
	env := make([]string, 0, len(j.Env)+len(own))
	for _, entry := range j.Env {
		rivals := others
		if strings.HasPrefix(entry, lsfPrefix) {
			rivals = own
		}
		replaced := slices.ContainsFunc(rivals, func(v variable) bool { return named(entry, v.name) })
		if !replaced && (j.LoginShell == "" || survivesLogin(entry)) {
			env = append(env, entry)
		}
	}
	for _, v := range own {
		if (v.value != "" || v.name == devicesVariable) && len(v.value) <= maxArgument {
			env = append(env, v.name+"="+v.value)
		}
	}
	return env
}

func survivesLogin(entry string) bool {
	return slices.ContainsFunc([]string{"LSF_", "LSB_", "XCE_", "TERM=", "TZ="}, func(prefix string) bool {
		return strings.HasPrefix(entry, prefix)
	})
}

const (
	devicesVariable = "CUDA_VISIBLE_DEVICES"
	taskVariable    = "LSF_PM_TASKID"
)

// variable replaces any of the same name. An empty value only removes it.
type variable struct{ name, value string }

// lsfPrefix starts the names of all of LSF's variables, and of few others.
const lsfPrefix = "LS"

// variables lists LSF's first.
func (j Job) variables(s Setting) []variable {
	ref := j.Attempt.Job
	var counts []string
	for _, p := range j.Allocation.Hosts {
		counts = append(counts, p.Host, strconv.Itoa(p.Slots))
	}
	slots := strconv.Itoa(j.Slots())
	own := []variable{
		{"LSB_JOBID", strconv.FormatInt(ref.ID, 10)},
		{"LSB_BATCH_JID", ref.String()},
		{"LSB_JOBINDEX", strconv.Itoa(ref.Index)},
		{"LSB_JOBINDEX_END", positive(j.Array.Last)},
		{"LSB_JOBINDEX_STEP", positive(j.Array.Step)},
		{"LSB_JOBNAME", j.fullName()},
		{"LSB_QUEUE", j.Queue},
		{"LSB_PROJECT_NAME", cmp.Or(j.Project, "default")},
		{"LSB_JOBGROUP", j.Labels.JobGroup},
		{"LSB_APPLICATION_NAME", j.Labels.Application},
		{"LSB_HOSTS", strings.TrimSpace(j.HostList(" "))},
		{"LSB_MCPU_HOSTS", strings.Join(counts, " ")},
		{"LSB_DJOB_NUMPROC", slots},
		{"LSB_MAX_NUM_PROCESSORS", slots},
		{"LSB_DJOB_HOSTFILE", s.HostFile},
		{taskVariable, j.taskID()},
		{"LSB_JOBFILENAME", s.ScriptFile},
		{"LSB_SUB_HOST", j.SubmitHost},
		{"LS_SUBCWD", j.SubmitDir},
		{"LS_EXECCWD", j.WorkDir},
		{"LSB_OUTPUTFILE", s.Stdout},
		{"LSB_ERRORFILE", s.Stderr},
		{"LSB_INTERACTIVE", map[bool]string{true: "Y"}[j.Interactive]},
		{"LSB_SUB_RES_REQ", j.Requirement},
		{"LSB_EFFECTIVE_RSRCREQ", j.EffectiveRequirement},
		{"LSB_EXEC_RUSAGE", j.reserved()},
		{"LSB_SUB_USER", j.User.Name},
		{"LSB_JOB_EXECUSER", j.User.Name},
		{"LSB_EXEC_CLUSTER", j.Cluster},
		{"LSB_DJOB_RANKFILE", s.HostFile},
		{"LSB_OUTDIR", j.OutputDir()},
		{"LSB_EXIT_REQUEUE", j.Extra().RequeueCodes},
		{"LSB_EXIT_PRE_ABORT", strconv.Itoa(AbortCode)},
		{"LSB_BIND_CPU_LIST", j.Named(CPUResource).Devices},
		{"LSB_JOBEXIT_STAT", ""},
		{PIDVariable, ""},
		{"XCE_HOST", j.Host},
		{"XCE_ATTEMPT", strconv.Itoa(j.Attempt.Number)},
		{"XCE_DIR", cmp.Or(s.ClusterDir, j.Getenv("XCE_DIR"))},
		{"PWD", j.WorkDir},
		{"HOME", j.Home},
		{"USER", cmp.Or(j.Getenv("USER"), j.User.Name)},
		{"LOGNAME", cmp.Or(j.Getenv("LOGNAME"), j.User.Name)},
	}
	if j.LoginShell != "" {
		own = append(own, variable{"SHELL", j.LoginShell})
	}
	if j.LoginShell != "" || j.Getenv("PATH") == "" {
		own = append(own, variable{"PATH", defaultPath + j.pathSuffix()})
	}
	if s.ManagesDevices {
		own = append(own, variable{devicesVariable, s.Devices})
	}
	return append(own, j.launcherVariables()...)
}

// AbortCode is the exit code with which a pre-exec command ends its job, which would otherwise wait again.
const AbortCode = 99

// reserved lists each resource that the job has reserved here or in a pool, with its amount, as in "mem 512 vcs 2".
func (j Job) reserved() string {
	var words []string
	for _, c := range j.Allocation.Charges {
		if c.Pool != "" || c.Host == j.Host && c.Resource != CPUResource {
			words = append(words, c.Resource, c.Amount.String())
		}
	}
	return strings.Join(words, " ")
}

// taskID is the number that a task's launcher has given it. A job has none, even if a task has submitted it.
func (j Job) taskID() string {
	if !j.Task {
		return ""
	}
	return cmp.Or(j.Getenv(taskVariable), "1")
}

// pathSuffix keeps blaunch and its kin within reach of a job that does not get its submitter's PATH.
func (j Job) pathSuffix() string {
	if dir := j.Getenv("LSF_BINDIR"); dir != "" {
		return ":" + dir
	}
	return ""
}

func positive(n int) string {
	if n <= 0 {
		return ""
	}
	return strconv.Itoa(n)
}

// fullName is the name with an element's index, as in "align[3]".
func (j Job) fullName() string {
	if index := j.Attempt.Job.Index; index != 0 {
		return j.Name + "[" + strconv.Itoa(index) + "]"
	}
	return j.Name
}

// Slots counts the slots of the whole allocation.
func (j Job) Slots() (n int) {
	for _, p := range j.Allocation.Hosts {
		n += p.Slots
	}
	return n
}

// HostList names the host of each slot, with end after each name.
func (j Job) HostList(end string) string {
	var list strings.Builder
	for _, p := range j.Allocation.Hosts {
		list.WriteString(strings.Repeat(p.Host+end, max(p.Slots, 0)))
	}
	return list.String()
}
