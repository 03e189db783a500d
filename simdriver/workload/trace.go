package workload

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"
)

// Limits on a trace. They keep every simulated time within an int64 of nanoseconds.
const (
	maxRecordBytes = 16 << 20
	maxSlots       = 100_000_000
	maxTime        = 4_000_000_000 // seconds: a submit time or a run limit
	maxRun         = 1_000_000_000 // seconds
)

// ErrFormat is wrapped by the error for a file that is neither SWF nor lsb.acct.
var ErrFormat = errors.New("not an SWF trace or an lsb.acct file")

// Format is the kind of file that a Trace came from.
type Format string

// The formats.
const (
	SWF     Format = "swf"
	LSBAcct Format = "lsb.acct"
)

// Trace is a log of jobs, and what it says of the machine that ran them.
type Trace struct {
	Format Format
	// Origin is the moment that the jobs' times count from. Its zone is the site's, if the file gives it.
	Origin time.Time
	// Hosts is one host of MaxProcs, or else MaxNodes, slots for SWF. For lsb.acct it is each host that ran a job, by name,
	// with the most slots that it had in use at once.
	Hosts []Host
	// Jobs are in order of submission.
	Jobs []Job
	// Dropped counts the records that were left out, by cause.
	Dropped map[string]int
}

// Host is a machine of the traced cluster.
type Host struct {
	Name  string
	Slots int
}

// Job is one record of a trace.
type Job struct {
	// ID and Index, which is 0 outside arrays, are the trace's own. They may repeat.
	ID    int64
	Index int
	// User and Queue are empty if they are unknown.
	User, Queue string
	Slots       int
	// Submit counts from the trace's Origin. Limit is 0 for a job without a run limit.
	Submit, Run, Limit time.Duration
	// Detail is nil for SWF.
	Detail *Detail
}

// Detail is what only lsb.acct tells of a job.
type Detail struct {
	Name, Project string
	// Requirement and Dependency are as the user wrote them.
	Requirement, Dependency string
	// Hosts are those that the job asked for.
	Hosts []string
	// Begin, the earliest start, Start and End count from the trace's Origin.
	// Start is 0 for a job that was killed while it waited.
	Begin, Start, End time.Duration
	CPUTime           time.Duration
	Done              bool
	ExitCode          int
	// PeakMemory is in bytes, or 0 if it is not known.
	PeakMemory int64
}

// Read reads a trace of either format. A trace without one usable job is an error.
func Read(r io.Reader) (*Trace, error) {
	text, err := decode(r)
	if err != nil {
		return nil, err
	}
	format, err := detect(text)
	if err != nil {
		return nil, err
	}
	trace := &Trace{Format: format, Origin: time.Unix(0, 0).UTC(), Dropped: map[string]int{}}
	if format == SWF {
		err = readSWF(newLines(text), trace)
	} else {
		err = readAcct(newLines(text), trace)
	}
	if err != nil {
		return nil, err
	}
	if len(trace.Jobs) == 0 {
		return nil, trace.noJobsError()
	}
	trace.sortJobs()
	return trace, nil
}

// add doubles the room for jobs when it runs out, which leaves far less garbage than append's smaller steps.
func (t *Trace) add(job Job) {
	if len(t.Jobs) == cap(t.Jobs) {
		grown := make([]Job, len(t.Jobs), 2*len(t.Jobs)+1)
		// A copy during a collection reads each new page before it writes it, which faults twice.
		for i := range grown {
			grown[i].ID = t.Jobs[i].ID
		}
		copy(grown, t.Jobs)
		t.Jobs = grown
	}
	t.Jobs = append(t.Jobs, job)
}

// sortJobs keeps file order for the ties of SWF. lsb.acct is in order of finish, so there the id decides.
func (t *Trace) sortJobs() {
	order := func(a, b Job) int { return cmp.Compare(a.Submit, b.Submit) }
	if t.Format == LSBAcct {
		order = func(a, b Job) int {
			return cmp.Or(cmp.Compare(a.Submit, b.Submit), cmp.Compare(a.ID, b.ID), cmp.Compare(a.Index, b.Index))
		}
	}
	if !slices.IsSortedFunc(t.Jobs, order) {
		slices.SortStableFunc(t.Jobs, order)
	}
}

func (t *Trace) noJobsError() error {
	if len(t.Dropped) == 0 {
		return errors.New("the trace has no jobs")
	}
	var causes []string
	for cause, n := range t.Dropped {
		causes = append(causes, fmt.Sprintf("%s: %d", cause, n))
	}
	slices.Sort(causes)
	return fmt.Errorf("the trace has no usable jobs; every record was dropped (%s)", strings.Join(causes, ", "))
}

// names shares one string among all records that spell the same name.
type names map[string]string

func (n names) intern(text []byte) string {
	name, seen := n[string(text)]
	if !seen {
		name = string(text)
		n[name] = name
	}
	return name
}

func seconds(n int64) time.Duration { return time.Duration(n) * time.Second }
