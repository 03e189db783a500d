package esub

import (
	"cmp"
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/myxce/xce/internal/proto/submission"
	"github.com/myxce/xce/resmgr"
	"github.com/myxce/xce/resmgr/resreq"
	"github.com/myxce/xce/wire"
)

// job is a submission, with what it takes to read its bare memory numbers.
type job struct {
	wire.Submission
	memoryUnit string
}

// parameter is a variable of the protocol. Its value is empty where the job has none.
type parameter struct {
	name string
	get  func(*job) string
	// set is nil for one that scripts can only read.
	set func(*job, string) error
	// bare marks a number or a Y, and implied what Nodes and GPUs may add to.
	bare, implied bool
}

var parameters = append([]parameter{
	{name: "LSB_SUB_JOB_NAME", get: fullName, set: setName},
	text("LSB_SUB_JOB_DESCRIPTION", func(j *job) *string { return &j.Description }),
	text("LSB_SUB3_JOB_DESCRIPTION", func(j *job) *string { return &j.Description }),
	text("LSB_SUB_QUEUE", func(j *job) *string { return &j.Queue }),
	text("LSB_SUB_PROJECT_NAME", func(j *job) *string { return &j.Project }),
	text("LSB_SUB_USER_GROUP", func(j *job) *string { return &j.UserGroup }),
	jobGroup("LSB_SUB_JOB_GROUP"),
	jobGroup("LSB_SUB2_JOB_GROUP"),
	text("LSB_SUB3_APP", func(j *job) *string { return &j.Labels.Application }),
	text("LSB_SUB2_USE_RSV", func(j *job) *string { return &j.Reservation }),
	{name: "LSB_SUB_ADDITIONAL", get: func(j *job) string { return j.Hooks }},

	{name: "LSB_SUB_COMMAND_LINE", get: commandLine, set: setCommandLine},
	{name: "LSB_SUB_COMMANDNAME", get: func(j *job) string { name, _, _ := strings.Cut(commandLine(j), " "); return name }},
	text("LSB_SUB_IN_FILE", func(j *job) *string { return &j.Stdin }),
	text("LSB_SUB_OUT_FILE", func(j *job) *string { return &j.Stdout }),
	text("LSB_SUB_ERR_FILE", func(j *job) *string { return &j.Stderr }),
	text("LSB_SUB3_CWD", func(j *job) *string { return &j.Dir }),
	text("LSB_SUB_LOGIN_SHELL", func(j *job) *string { return &j.LoginShell }),
	text("LSB_SUB_PRE_EXEC", func(j *job) *string { return &j.PreExec }),
	text("LSB_SUB3_POST_EXEC", func(j *job) *string { return &j.PostExec }),
	readOnly(flag("LSB_SUB_INTERACTIVE", func(j *job) *bool { return &j.Interactive })),
	readOnly(flag("LSB_SUB_PTY", func(j *job) *bool { return &j.Terminal })),

	implied(count("LSB_SUB_NUM_PROCESSORS", func(j *job) *int { return &j.Slots })),
	implied(widest(count("LSB_SUB_MAX_NUM_PROCESSORS", func(j *job) *int { return &j.MaxSlots }))),
	implied(flag("LSB_SUB_EXCLUSIVE", func(j *job) *bool { return &j.Exclusive })),
	{name: "LSB_SUB_RES_REQ", get: requirement, set: setRequirement, implied: true},
	{name: "LSB_SUB_MEM_USAGE", get: reservedMemory, set: reserveMemory, bare: true},
	{name: "LSB_SUB_HOSTS", get: func(j *job) string { return strings.Join(j.Hosts, " ") },
		set: func(j *job, v string) error { j.Hosts = strings.Fields(v); return nil }},
	text("LSB_SUB_DEPEND_COND", func(j *job) *string { return &j.Dependency }),
	count("LSB_SUB2_JOB_PRIORITY", func(j *job) *int { return &j.Priority }),
	flag("LSB_SUB_HOLD", func(j *job) *bool { return &j.Held }),
	flag("LSB_SUB_RERUNNABLE", func(j *job) *bool { return &j.Rerunnable }),

	moment("LSB_SUB_BEGIN_TIME", func(j *job) *time.Time { return &j.Begin }),
	moment("LSB_SUB_TERM_TIME", func(j *job) *time.Time { return &j.Deadline }),
	seconds("LSB_SUB_RLIMIT_RUN", func(j *job) *time.Duration { return &j.RunLimit }),
	seconds("LSB_SUB_RLIMIT_CPU", func(j *job) *time.Duration { return &j.CPULimit }),
	{name: "LSB_SUB_RLIMIT_RSS", get: memoryLimit, set: func(j *job, v string) error { j.MemoryLimit = v; return nil }, bare: true},
}, optionParameters()...)

func readOnly(p parameter) parameter { p.set = nil; return p }
func implied(p parameter) parameter  { p.implied = true; return p }

// widest shows the most slots also of a job that has named one number.
func widest(p parameter) parameter {
	p.get = func(j *job) string { return nonZero(int64(max(j.Slots, j.MaxSlots))) }
	return p
}

func text(name string, field func(*job) *string) parameter {
	return parameter{
		name: name, get: func(j *job) string { return *field(j) },
		set: func(j *job, v string) error { *field(j) = v; return nil },
	}
}

func flag(name string, field func(*job) *bool) parameter {
	get := func(j *job) string {
		if *field(j) {
			return "Y"
		}
		return ""
	}
	set := func(j *job, v string) error {
		v = strings.ToUpper(v)
		if !slices.Contains([]string{"Y", "N", ""}, v) {
			return errors.New("expected Y, N or " + reset)
		}
		*field(j) = v == "Y"
		return nil
	}
	return parameter{name: name, get: get, set: set, bare: true}
}

// number makes a parameter of a whole number, of which 0 is none.
func number(name string, get func(*job) int64, set func(*job, int64)) parameter {
	const most = 1 << 33 // as seconds, this still fits a time.Duration
	return parameter{name: name, bare: true, get: func(j *job) string { return nonZero(get(j)) }, set: func(j *job, v string) error {
		n, err := strconv.ParseInt(cmp.Or(strings.TrimSpace(v), "0"), 10, 64)
		if err != nil || n < 0 || n > most {
			return errors.New("expected a whole number or " + reset)
		}
		set(j, n)
		return nil
	}}
}

func nonZero(n int64) string {
	if n == 0 {
		return ""
	}
	return strconv.FormatInt(n, 10)
}

func count(name string, field func(*job) *int) parameter {
	return number(name, func(j *job) int64 { return int64(*field(j)) }, func(j *job, n int64) { *field(j) = int(n) })
}

func seconds(name string, field func(*job) *time.Duration) parameter {
	return number(name,
		func(j *job) int64 { return int64(math.Ceil(field(j).Seconds())) },
		func(j *job, n int64) { *field(j) = time.Duration(n) * time.Second })
}

func moment(name string, field func(*job) *time.Time) parameter {
	return number(name, func(j *job) int64 { return max(field(j).Unix(), 0) }, func(j *job, n int64) {
		*field(j) = time.Time{}
		if n > 0 {
			*field(j) = time.Unix(n, 0)
		}
	})
}

func fullName(j *job) string { return submission.FormatName(j.Name, j.Array, j.Throttle) }

func setName(j *job, v string) (err error) {
	j.Name, j.Array, j.Throttle, err = submission.ParseName(v)
	return err
}

// jobGroup shows the group that the job will count in, however its path is spelt.
func jobGroup(name string) parameter {
	p := text(name, func(j *job) *string { return &j.Labels.JobGroup })
	p.get = func(j *job) string {
		if j.Labels.JobGroup == "" {
			return ""
		}
		return submission.CleanGroup(j.Labels.JobGroup)
	}
	return p
}

// commands returns the lines of a command or a script, without those that are comments.
func commands(j *job) (lines []string) {
	for line := range strings.Lines(cmp.Or(j.Script, j.Command)) {
		if line = strings.TrimSpace(line); line != "" && line[0] != '#' {
			lines = append(lines, line)
		}
	}
	return lines
}

func commandLine(j *job) string { return strings.Join(commands(j), ";") }

// setCommandLine refuses to wrap a script, which would not mean the same with its lines joined.
func setCommandLine(j *job, v string) error {
	isScript := len(commands(j)) > 1 || strings.HasPrefix(strings.TrimSpace(j.Script), "#!")
	if isScript && strings.Contains(v, oneLine(commandLine(j))) {
		return errors.New("a job script cannot be wrapped as one line: use a job starter")
	}
	j.Command, j.Script = v, ""
	return nil
}

// requirement keeps the user's spelling, unless several requirements would read otherwise as one.
func requirement(j *job) string {
	joined := strings.Join(j.Requirements, " ")
	merged, err := resreq.ParseUnit(j.memoryUnit, j.Requirements...)
	if err != nil {
		return joined
	}
	if whole, err := resreq.ParseUnit(j.memoryUnit, joined); err == nil && whole.String() == merged.String() {
		return joined
	}
	return merged.String()
}

func setRequirement(j *job, v string) error {
	j.Requirements = nil
	if strings.TrimSpace(v) != "" {
		j.Requirements = []string{v}
	}
	return nil
}

// reservedMemory is the most that any alternative of rusage[] reserves.
func reservedMemory(j *job) string {
	r, err := resreq.ParseUnit(j.memoryUnit, j.Requirements...)
	if err != nil {
		return ""
	}
	var most resmgr.Amount
	for _, u := range r.Reserved() {
		if u.Resource == "mem" {
			most = max(most, u.Amount)
		}
	}
	return j.inMemoryUnit(most)
}

func reserveMemory(j *job, v string) error {
	v = cmp.Or(v, "0")
	if _, err := resreq.ParseMemory(v, j.memoryUnit); err != nil {
		return err
	}
	j.Requirements = append(slices.Clip(j.Requirements), "rusage[mem="+v+"]")
	return nil
}

func memoryLimit(j *job) string {
	mb, _ := resreq.ParseMemory(j.MemoryLimit, j.memoryUnit) // admission refuses a bad one
	return j.inMemoryUnit(mb)
}

// inMemoryUnit rounds up, since sh compares whole numbers.
func (j *job) inMemoryUnit(mb resmgr.Amount) string {
	perMB := map[string]float64{"KB": 1 << 10, "MB": 1, "GB": 1.0 / (1 << 10), "TB": 1.0 / (1 << 20)}
	const rounding = 0.06 // an Amount is within 0.05 KB of what was asked for
	units := mb.Float() * perMB[j.memoryUnit]
	if j.memoryUnit == "KB" {
		units -= rounding
	}
	return nonZero(int64(math.Ceil(units)))
}
