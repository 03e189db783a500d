package lsf

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/myxce/xce/internal/cli/usercmd"
	"github.com/myxce/xce/internal/proto/submission"
	"github.com/myxce/xce/internal/proto/view"
	"github.com/myxce/xce/internal/textui"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

// jobRow is a job, with what its fields need besides.
type jobRow struct {
	wire.Job
	now time.Time
	// options is Job.Options, or else empty.
	options wire.Options
	// private is filled only if a field needs it, and only for the job's owner or an admin.
	private wire.Submission
}

func newJobRow(job wire.Job) *jobRow {
	row := &jobRow{Job: job, now: time.Now()}
	if job.Options != nil {
		row.options = *job.Options
	}
	return row
}

// These fields cost the controller more, so it is asked for what they need only when they are shown.
var (
	historyFields  = []string{"finish_time", "time_left", "%complete"}
	forecastFields = []string{"estimated_start_time"}
	privateFields  = []string{"pre_exec_command", "post_exec_command"}
)

var jobListing = listing[*jobRow]{
	noun: "JOBS", variable: "LSB_BJOBS_FORMAT",
	usual: "jobid user stat queue from_host exec_host job_name submit_time",
	fields: []field[*jobRow]{
		textField("JOBID id", 7, func(j *jobRow) string { return strconv.FormatInt(j.ID, 10) }),
		countField("JOBINDEX", 8, func(j *jobRow) int { return j.Index }),
		textField("STAT", 5, func(j *jobRow) string { return string(j.State) }),
		textField("USER", 7, func(j *jobRow) string { return j.User }),
		textField("USER_GROUP ugroup", 15, func(j *jobRow) string { return j.UserGroup }),
		textField("QUEUE", 10, func(j *jobRow) string { return j.Queue }),
		textField("JOB_NAME name", 10, func(j *jobRow) string { return jobName(j.Job) }).keepingEnd(),
		textField("JOB_DESCRIPTION description", 17, func(j *jobRow) string { return j.Description }),
		textField("PROJ_NAME proj project", 11, func(j *jobRow) string { return projectOf(j.Job) }),
		textField("APPLICATION app", 13, func(j *jobRow) string { return j.Labels.Application }),
		textField("JOB_GROUP group", 10, func(j *jobRow) string { return j.Labels.JobGroup }),
		textField("RSVID", 40, func(j *jobRow) string { return j.Reservation }),
		textField("JOB_PRIORITY priority", 12, func(j *jobRow) string { return positive(j.Priority) }),
		textField("DEPENDENCY", 15, func(j *jobRow) string { return j.Dependency }),
		textField("COMMAND cmd", 15, func(j *jobRow) string { return commandOf(j.Job) }),
		textField("PRE_EXEC_COMMAND pre_cmd", 16, func(j *jobRow) string { return j.private.PreExec }),
		textField("POST_EXEC_COMMAND post_cmd", 17, func(j *jobRow) string { return j.private.PostExec }),
		textField("INTERACTIVE", 11, func(j *jobRow) string { return yesOrNo(j.Interactive) }),
		textField("EXCLUSIVE", 13, func(j *jobRow) string { return yesOrNo(j.Exclusive) }),

		textField("PEND_REASON", 11, func(j *jobRow) string { return j.PendReason }),
		textField("PENDSTATE", 9, (*jobRow).pendState),
		textField("EXIT_CODE", 10, (*jobRow).exitCode),
		textField("EXIT_REASON", 50, func(j *jobRow) string { return usercmd.ExitReason(j.Job) }),

		textField("FROM_HOST", 11, func(j *jobRow) string { return j.SubmitHost }),
		textField("ASK_HOSTS", 30, func(j *jobRow) string { return strings.Join(j.AskedHosts, ":") }),
		textField("FIRST_HOST", 11, (*jobRow).firstHost),
		textField("EXEC_HOST", 11, (*jobRow).hosts),
		textField("ALLOC_SLOT", 20, (*jobRow).hosts),
		textField("NEXEC_HOST", 10, func(j *jobRow) string { return positive(len(j.Allocation.Hosts)) }),
		textField("SLOTS", 5, (*jobRow).slotsHeld),
		textField("NALLOC_SLOT", 10, (*jobRow).slotsHeld),
		countField("NREQ_SLOT", 12, func(j *jobRow) int { return max(j.Slots, 1) }).formerly("MIN_REQ_PROC"),
		countField("MIN_REQ_PROC", 12, func(j *jobRow) int { return max(j.Slots, 1) }),
		countField("MAX_REQ_PROC", 12, func(j *jobRow) int { return max(j.Slots, j.MaxSlots, 1) }),
		gpuField("GPU_NUM gnum", 10, gpuNumber),
		gpuField("GPU_MODE gmode", 20, gpuMode),
		gpuField("J_EXCLUSIVE j_excl", 15, gpuExclusive),
		textField("GPU_ALLOC galloc", 30, func(j *jobRow) string { return allocatedDevices(j.Job, gpuResource) }),
		textField("EFFECTIVE_RESREQ eresreq", 17, (*jobRow).requirement),
		textField("COMBINED_RESREQ cresreq", 20, (*jobRow).requirement),

		textField("SUBMIT_TIME", 15, func(j *jobRow) string { return shortTime(j.Submitted) }),
		textField("START_TIME", 15, func(j *jobRow) string { return shortTime(j.Started) }),
		textField("ESTIMATED_START_TIME estart_time", 20, (*jobRow).estimatedStart),
		textField("FINISH_TIME", 16, (*jobRow).polledFinishTime),
		textField("TIME_LEFT", 11, (*jobRow).timeLeft).withHMS((*jobRow).timeLeftHMS),
		textField("%COMPLETE", 11, (*jobRow).percentComplete),
		textField("SPECIFIED_START_TIME sstart_time", 20, func(j *jobRow) string { return shortTime(j.Begin) }),
		textField("SPECIFIED_TERMINATE_TIME sterminate_time", 24, func(j *jobRow) string { return shortTime(j.Deadline) }),
		durationField("ESTIMATED_RUN_TIME ertime", 20, positiveSeconds, func(j *jobRow) time.Duration { return j.options.RunEstimate }),
		textField("WARNING_ACTION warn_act", 15, func(j *jobRow) string { return textui.SignalName(j.options.WarningSignal) }),
		durationField("ACTION_WARNING_TIME warn_time", 19, minutes, func(j *jobRow) time.Duration { return j.options.WarningTime }),
		durationField("PEND_TIME", 11, inSeconds("%.0f"), func(j *jobRow) time.Duration { return waitOf(j.Job, j.now).Truncate(time.Second) }),
		durationField("RUN_TIME", 15, inSeconds("%.0f second(s)"), (*jobRow).wholeRunTime),
		durationField("CPU_USED", 10, inSeconds("%.1f second(s)"), func(j *jobRow) time.Duration { return j.CPUTime }),
		memoryField("MEM", func(j *jobRow) int64 { return j.Memory }),
		memoryField("MAX_MEM", func(j *jobRow) int64 { return j.PeakMemory }),

		durationField("RUNTIMELIMIT rtlimit", 12, minutes, func(j *jobRow) time.Duration { return j.RunLimit }),
		durationField("CPULIMIT", 10, minutes, func(j *jobRow) time.Duration { return j.CPULimit }),
		memoryField("MEMLIMIT", func(j *jobRow) int64 { return j.MemoryLimit }),
		limitField("SWAPLIMIT", func(j *jobRow) string { return j.options.SwapLimit }),
		limitField("FILELIMIT", func(j *jobRow) string { return j.options.FileLimit }),
		limitField("CORELIMIT", func(j *jobRow) string { return j.options.CoreLimit }),
		limitField("STACKLIMIT", func(j *jobRow) string { return j.options.StackLimit }),
		textField("PROCESSLIMIT", 12, func(j *jobRow) string { return positive(j.options.ProcessLimit) }),

		textField("INPUT_FILE", 10, func(j *jobRow) string { return j.Stdin }),
		textField("OUTPUT_FILE", 11, func(j *jobRow) string { return expandPattern(j.Stdout, j.Job) }),
		textField("ERROR_FILE", 10, func(j *jobRow) string { return expandPattern(j.Stderr, j.Job) }),
		textField("OUTPUT_DIR", 15, (*jobRow).outputDir),
		textField("SUB_CWD", 10, func(j *jobRow) string { return j.SubmitDir }),
		textField("EXEC_CWD", 10, func(j *jobRow) string { return expandPattern(j.Dir, j.Job) }),
	},
	unkept: `avg_mem swap pids nthreads hrusage ru_utime ru_stime idle_factor exception_status/except_stat energy gpfsio
		cpu_peak cpu_efficiency cpu_peak_efficiency average_cpu_efficiency cpu_peak_reached_duration mem_efficiency
		service_class/sla charged_saap/saap aps licproject esub exec_home host_file network_req immediate_orphan_term
		kill_reason suspend_reason resume_reason kill_issue_host suspend_issue_host resume_issue_host
		resize_notification_command/resize_cmd estimated_sim_start_time/esstart_time plan_start_time ependtime ipendtime
		plimit eplimit effective_plimit effective_eplimit plimit_remain eplimit_remain
		image ctxuser container_name k8s block longjobid
		forward_cluster/fwd_cluster forward_time/fwd_time srcjobid dstjobid source_cluster/srcluster`,
}

// durationField is empty under -hms wherever it is in its usual form.
func durationField(names string, width int, usual func(time.Duration) string, length func(*jobRow) time.Duration) field[*jobRow] {
	f := textField(names, width, func(j *jobRow) string { return usual(length(j)) })
	return f.withHMS(func(j *jobRow) string {
		if f.value(j) == "" {
			return ""
		}
		return hms(length(j))
	})
}

func memoryField(name string, bytes func(*jobRow) int64) field[*jobRow] {
	f := textField(name, 10, func(j *jobRow) string { return megabytes(bytes(j)) })
	f.bytes = bytes
	return f
}

// limitField is for a size of wire.Options, which has its unit or is "unlimited".
func limitField(name string, size func(*jobRow) string) field[*jobRow] {
	bytes := func(j *jobRow) int64 {
		n, _ := submission.ParseSize(size(j), "KB") // what is no size is shown as it stands
		return n
	}
	f := textField(name, 10, func(j *jobRow) string {
		if bytes(j) <= 0 {
			return size(j)
		}
		amount, unit := inUnit(bytes(j), "S")
		return amount + " " + unit + "bytes"
	})
	f.bytes = bytes
	return f
}

// pendState tells whether a job that waits would start if there were room for it.
func (j *jobRow) pendState() string {
	ineligible := []sched.Cause{sched.CauseBeginTime, sched.CauseDependency, sched.CauseQueueInactive, sched.CauseWindow, sched.CauseInvalid}
	switch {
	case j.State == wire.Held, j.State == wire.Pending && slices.Contains(ineligible, j.Reason.Cause):
		return "IPEND"
	case j.State == wire.Pending:
		return "EPEND"
	}
	return "NOTPEND"
}

// exitCode is empty for 0, which clients would take for success even in a job that was killed while it waited.
func (j *jobRow) exitCode() string {
	if j.State != wire.Exited {
		return ""
	}
	return positive(j.ExitCode)
}

func (j *jobRow) wholeRunTime() time.Duration {
	return usercmd.RunTime(j.Job, j.now).Truncate(time.Second)
}

func (j *jobRow) firstHost() string {
	if len(j.Allocation.Hosts) == 0 {
		return ""
	}
	return j.Allocation.Hosts[0].Host
}

func (j *jobRow) hosts() string { return strings.Join(usercmd.Placements(j.Job), ":") }

func (j *jobRow) slotsHeld() string {
	if len(j.Allocation.Hosts) == 0 {
		return ""
	}
	return strconv.Itoa(view.Slots(j.Job))
}

func (j *jobRow) requirement() string { return cmp.Or(j.EffectiveRequirement, j.Requirement) }

func (j *jobRow) outputDir() string {
	return strings.NewReplacer("%JG", j.Labels.JobGroup, "%J", strconv.FormatInt(j.ID, 10), "%I", strconv.Itoa(j.Index),
		"%U", j.User, "%P", projectOf(j.Job), "%G", j.UserGroup, "%H", cmp.Or(j.firstHost(), "%H")).Replace(j.options.OutputDir)
}
