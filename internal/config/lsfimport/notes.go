package lsfimport

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/myxce/xce/internal/config"
	"github.com/myxce/xce/internal/textui"
)

// weight says how much a note matters. A note weighs the most unless it is known to weigh less.
type weight int

const (
	changesPolicy weight = iota
	unjudged
	harmless
)

var headings = map[weight]string{
	changesPolicy: "These change who runs where, or how:",
	unjudged:      "These parameters of the cluster are unknown to XCE, so judge them yourself:",
	harmless:      "These are harmless:",
}

type note struct {
	weight weight
	file   string
	line   int
	text   string
}

func (im *importer) notef(file string, line int, format string, args ...any) {
	im.weigh(changesPolicy, file, line, format, args...)
}

func (im *importer) weigh(w weight, file string, line int, format string, args ...any) {
	im.notes = append(im.notes, note{w, file, line, fmt.Sprintf(format, args...)})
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
				why := cmp.Or(reasons[s.key], harmlessReasons[s.key], "XCE has no such setting")
				im.weigh(weightOf(r.section, s.key), s.file, s.line, "left out %s: %s", s, why)
			}
		}
	}
}

var (
	// plumbingKey matches the settings of LSF's own installation, daemons, logs and displays.
	plumbingKey = regexp.MustCompile(`^(EGO|MQTT|XLSF|DAEMON|LSF_EGO|LSF_MQ|LSF_PIM|LSF_LOG|LSF_DEBUG|LSB_DEBUG|LSB_TIME|LSF_TIME|LSB_BJOBS|LSB_QUERY|LSB_MAIL|ACCT_ARCHIVE)|` +
		`(DIR|_PORT|_TIMEOUT)$|^LSF_(TOP|VERSION|MISC|INDEP|MACHDEP|LINK_PATH|DEFAULT_INSTALL|ENABLE_EGO|AUTH|RSH|MASTER_LIST|SERVER_HOSTS|LICENSE_FILE|ENTITLEMENT_FILE)$`)
	// policyKey matches the parameters of a cluster that speak of scheduling.
	policyKey = regexp.MustCompile(`PREEMPT|FAIRSHARE|FACTOR|PRIORITY|LIMIT|ENFORCE|DEFAULT_|MAX_(PEND|JOB_ARRAY)|RESERV|SLOT|GPU|SLA|ESUB|_RC_`)
)

func weightOf(section, key string) weight {
	ofCluster := section == "lsf.conf" || strings.HasSuffix(section, "/parameters")
	switch {
	case harmlessReasons[key] != "", ofCluster && reasons[key] == "" && plumbingKey.MatchString(key):
		return harmless
	case ofCluster && reasons[key] == "" && !policyKey.MatchString(key):
		return unjudged
	}
	return changesPolicy
}

const (
	noPolling    = "XCE schedules on events, not at intervals"
	noTuning     = "it tunes LSF's own daemons"
	alwaysEasy   = "the policy easy reserves and backfills in every queue"
	useThreshold = "use thresholds"
	noCheckpoint = "XCE does not checkpoint jobs"
	oneCluster   = "XCE does not send jobs between clusters"
)

// harmlessReasons says why a setting is left out that has no bearing on jobs.
var harmlessReasons = map[string]string{
	"MBD_SLEEP_TIME": noPolling, "SBD_SLEEP_TIME": noPolling, "JOB_SCHEDULING_INTERVAL": noPolling, "NEW_JOB_SCHED_DELAY": noPolling,
	"MAX_CONCURRENT_QUERY": noTuning, "MAX_JOB_NUM": noTuning, "NEWJOB_REFRESH": noTuning, "JOB_ARRAY_EVENTS_COMBINE": noTuning,
	"MAX_SBD_FAIL": noTuning, "MBD_REFRESH_TIME": noTuning, "LSB_MODE": noTuning, "LSB_MAX_PACK_JOBS": noTuning,
	"JOB_ACCEPT_INTERVAL": noPolling,
	"LSB_MAILTO":          "XCE sends mail only through a command that LSB_MAILPROG, or the key mail, names",
	"ABS_RUNLIMIT":        "XCE never scales limits by CPU speed",
	"ARCHITECTURE":        "workers detect their own model",
	"DESCRIPTION":         "XCE keeps no description of this",
}

// reasons says why any other setting is left out, where there is more to say than that XCE lacks it.
var reasons = map[string]string{
	"BACKFILL": alwaysEasy, "SLOT_RESERVE": alwaysEasy, "RESOURCE_RESERVE": alwaysEasy,
	"STOP_COND": useThreshold, "RESUME_COND": useThreshold,
	"CHKPNT": noCheckpoint, "CHKPNT_DIR": noCheckpoint, "MIG": noCheckpoint,
	"SNDJOBS_TO": oneCluster, "RCVJOBS_FROM": oneCluster,

	"DEFAULT_JOB_OUTDIR":   "output goes to the job's directory, unless it has -outdir",
	"LSF_TMPDIR":           "jobs keep the TMPDIR that they were submitted with",
	"JOB_POSTPROC_TIMEOUT": "post-exec commands have 10 minutes together",

	"EXCLUSIVE": "every queue accepts exclusive jobs",

	"RELEASE": "a suspended job gives up only preemptable resources",
	"METHOD":  "write /job, /host or /task in rusage[]",
	"GPU_REQ": "put rusage[gpu=N] and gpu[gmodel=M:mode=shared] in the queue's resreq",

	"FAIRSHARE_QUEUES": "the queue has no FAIRSHARE", "ENABLE_HIST_RUN_TIME": "of an ended job, only the CPU time counts in fair share",
}

// noteUnreadFile reports a file of a kind that XCE lacks.
func (im *importer) noteUnreadFile(name, kind string) {
	switch kind {
	case "lsb.serviceclasses":
		im.notef(name, 0, "left out the whole file: XCE has no guarantees or service classes")
	case "lsb.modules", "lsb.events", "lsb.acct", "lsf.task", "lsf.entitlement", "lsf.sudoers":
		im.weigh(harmless, name, 0, "left out the whole file: XCE has nothing like it")
	default:
		im.notef(name, 0, "left out the whole file: XCE has nothing like it")
	}
}

// sortedNotes returns the notes by weight, with a heading before those of each.
func (im *importer) sortedNotes() []string {
	slices.SortStableFunc(im.notes, func(a, b note) int {
		return cmp.Or(cmp.Compare(a.weight, b.weight), cmp.Compare(a.file, b.file), cmp.Compare(a.line, b.line))
	})
	var lines []string
	for i, n := range im.notes {
		if i == 0 || n.weight != im.notes[i-1].weight {
			lines = append(lines, headings[n.weight])
		}
		lines = append(lines, config.Error{File: im.pathOf(n.file), Line: n.line, Message: textui.Truncate(n.text, 400)}.Error())
	}
	return slices.Compact(lines)
}
