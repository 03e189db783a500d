package lsfimport

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/myxce/xce/internal/config"
)

func (im *importer) queues() {
	records := im.section("lsb.queues/queue")
	for i, r := range records {
		im.doc.Queues = append(im.doc.Queues, im.queue(r, fmt.Sprintf("queues/%d", i)))
	}
	for i, r := range records {
		im.preemption(i, r.take("PREEMPTION"))
	}
	im.defaultQueue(im.parameter("DEFAULT_QUEUE"))
}

func (im *importer) queue(r *record, path string) config.QueueEntry {
	take := func(key string, lsfKeys ...string) *setting { return im.from(r.take(lsfKeys...), "%s/%s", path, key) }
	im.from(r.take("QUEUE_NAME"), "%s", path)
	requirement := take("resreq", "RES_REQ")
	im.defineRequired(requirement)
	q := config.QueueEntry{
		Name:           take("name", "QUEUE_NAME").value,
		Description:    strings.Join(strings.Fields(r.take("DESCRIPTION").value), " "),
		Priority:       1,
		Users:          listOrAll(im.users(take("users", "USERS"))),
		Hosts:          listOrAll(im.hostList(take("hosts", "HOSTS"))),
		ResReq:         requirement.value,
		DispatchWindow: strings.Join(take("dispatch_window", "DISPATCH_WINDOW").words(), " "),
		RunWindow:      strings.Join(take("run_window", "RUN_WINDOW").words(), " "),
		Fairshare:      im.topShares(take("fairshare", "FAIRSHARE")),
		PreExec:        r.take("PRE_EXEC").value,
		PostExec:       r.take("POST_EXEC").value,
		Rerunnable:     r.take("RERUNNABLE").yes(),
		MaxJobSlots:    im.widestJob(take("max_job_slots", "PROCLIMIT", "TASKLIMIT")),
	}
	im.jobWarning(&q, take("warning_signal", "JOB_WARNING_ACTION"), take("warning_time", "JOB_ACTION_WARNING_TIME"))
	im.jobControls(&q, take("job_controls", "JOB_CONTROLS"))
	if priority, ok := im.integer(take("priority", "PRIORITY")); ok {
		q.Priority = priority
	}
	if nice, ok := im.integer(r.take("NICE")); ok {
		q.Nice = min(max(nice, -20), 19) // as the kernel would
	}
	if slices.Equal(q.Hosts, []string{"none"}) {
		q.Hosts, q.Inactive = nil, true
	}
	q.DefaultRunLimit, q.RunLimit = defaultAndMax(im, take("default_run_limit", "RUNLIMIT"), parseMinutes)
	q.DefaultCPULimit, q.CPULimit = defaultAndMax(im, take("default_cpu_limit", "CPULIMIT"), parseMinutes)
	q.DefaultMemoryLimit, q.MemoryLimit = defaultAndMax(im, take("memory_limit", "MEMLIMIT"), im.parseMemoryLimit)
	q.RequeueExitCodes, q.RequeueElsewhereExitCodes = im.requeueCodes(take("requeue_exit_codes", "REQUEUE_EXIT_VALUES"))
	q.Thresholds = im.thresholds(r, path)
	q.RusageLimits = im.usageRanges(take("rusage_limits", "RESRSV_LIMIT"))
	q.JobStarter = im.jobStarter(r.take("JOB_STARTER"))
	im.queueRules(&q, r, path)

	own := []string{q.Name}
	im.slotLimit(r.take("QJOB_LIMIT"), config.LimitEntry{Queues: own})
	im.slotLimit(r.take("UJOB_LIMIT"), config.LimitEntry{Queues: own, PerUser: true})
	im.slotLimit(r.take("HJOB_LIMIT"), config.LimitEntry{Queues: own, PerHost: true})
	return q
}

func (im *importer) defaultQueue(s *setting) {
	names := s.words()
	for _, name := range names {
		if i := slices.IndexFunc(im.doc.Queues, func(q config.QueueEntry) bool { return q.Name == name }); i >= 0 {
			im.doc.Queues[i].Default = true
			if len(names) > 1 {
				im.remark(s, "XCE has one default queue, which is now %s", name)
			}
			return
		}
	}
	if len(names) > 0 {
		im.leaveOut(s, "lsb.queues has no such queue")
	}
}

// defaultAndMax reads LSF's "[default] max".
func defaultAndMax[T any](im *importer, s *setting, parse func(string) (T, bool)) (byDefault, most T) {
	var values []T
	for _, word := range s.words() {
		word, _, scaled := strings.Cut(word, "/")
		if scaled {
			im.remark(s, "XCE does not scale limits by CPU speed")
		}
		value, ok := parse(word)
		if !ok || len(values) == 2 {
			im.leaveOut(s, "expected a maximum, or a default and a maximum")
			return byDefault, most
		}
		values = append(values, value)
	}
	values = append(make([]T, 2-len(values)), values...)
	return values[0], values[1]
}

var minutesForm = regexp.MustCompile(`^(?:(\d{1,5}):)?(\d{1,7}(?:\.\d*)?)$`)

func parseMinutes(text string) (config.Duration, bool) {
	m := minutesForm.FindStringSubmatch(text)
	if m == nil {
		return 0, false
	}
	d, err := time.ParseDuration(cmp.Or(m[1], "0") + "h" + m[2] + "m")
	return config.Duration(d), err == nil
}

// parseMemoryLimit spells the unit out, since LSF's default for limits is KB.
func (im *importer) parseMemoryLimit(text string) (string, bool) {
	if kindOf(text) == "number" {
		text += cmp.Or(im.doc.MemoryUnit, "KB")
	}
	return text, true
}

func (im *importer) widestJob(s *setting) int {
	words := s.words()
	if len(words) == 0 {
		return 0
	}
	most, err := strconv.Atoi(words[len(words)-1])
	if err != nil {
		im.leaveOut(s, "expected whole numbers")
	} else if slices.ContainsFunc(words[:len(words)-1], func(word string) bool { return word != "1" }) {
		im.remark(s, "left out the minimum and the default")
	}
	return most
}

var pairForm = regexp.MustCompile(`\[\s*([^\s,\[\]]+)\s*,\s*([^\s,\[\]]+)\s*\]`)

var excludeForm = regexp.MustCompile(`(?i)EXCLUDE\s*\(([^)]*)\)`)

func (im *importer) requeueCodes(s *setting) (anywhere, elsewhere []int) {
	for _, m := range excludeForm.FindAllStringSubmatch(s.value, -1) {
		elsewhere = append(elsewhere, im.exitCodes(s, m[1])...)
	}
	anywhere = im.exitCodes(s, excludeForm.ReplaceAllString(s.value, " "))
	return slices.DeleteFunc(anywhere, func(code int) bool { return slices.Contains(elsewhere, code) }), elsewhere
}

func (im *importer) exitCodes(s *setting, list string) (codes []int) {
	var chosen [256]bool
	for word := range strings.FieldsSeq(list) {
		number, excluded := strings.CutPrefix(word, "~")
		switch code, err := strconv.ParseUint(number, 10, 8); {
		case word == "all":
			for code := range chosen {
				chosen[code] = true
			}
		case err != nil || code == 0 && !excluded:
			im.remark(s, "left out %s: expected an exit code from 1 to 255", word)
		default:
			chosen[code] = !excluded
		}
	}
	for code := 1; code < len(chosen); code++ {
		if chosen[code] {
			codes = append(codes, code)
		}
	}
	return codes
}

var preemptionForm = regexp.MustCompile(`(PREEMPTIVE|PREEMPTABLE)\s*(?:\[([^\]]*)\])?`)

// preemption applies the PREEMPTION of one queue. Without a list, it concerns every lower or higher queue.
func (im *importer) preemption(own int, s *setting) {
	clauses := preemptionForm.FindAllStringSubmatch(s.value, -1)
	if len(clauses) == 0 && s.value != "" {
		im.leaveOut(s, "expected PREEMPTIVE or PREEMPTABLE")
	}
	for _, m := range clauses {
		var names []string
		for word := range strings.FieldsSeq(m[2]) {
			name, _, _ := strings.Cut(word, "+")
			names = append(names, name)
		}
		unmet := slices.Clone(names)
		for i, other := range im.doc.Queues {
			high, low := &im.doc.Queues[own], &im.doc.Queues[i]
			if m[1] == "PREEMPTABLE" {
				high, low = low, high
			}
			if high.Priority <= low.Priority || names != nil && !slices.Contains(names, other.Name) {
				continue
			}
			unmet = slices.DeleteFunc(unmet, func(name string) bool { return name == other.Name })
			if !slices.Contains(high.Preempts, low.Name) {
				high.Preempts = append(high.Preempts, low.Name)
			}
		}
		for _, name := range unmet {
			im.remark(s, "left out %s: it is unknown, or the preempting queue's priority is not the higher", name)
		}
	}
}
