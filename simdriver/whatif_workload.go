package simdriver

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strconv"
	"time"

	"github.com/myxce/xce/resmgr"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/simdriver/workload"
	"github.com/myxce/xce/wire/recording"
)

// simMaxHosts bounds Spread.
const simMaxHosts = 1_000_000

// Workload is a history of jobs and of their cluster, ready for any number of simulations, also at once.
type Workload struct {
	// Exactly one of these is set.
	trace  *workload.Trace
	events []simEvent

	origin time.Time
	start  int64
	size   int
	hosts  []sched.Host
	// config is in force at the start, and lastConfig at the end.
	config, lastConfig sched.Config
	// arrays holds each array's indices, and recalled the jobs whose ends a later change refers to.
	arrays   map[int64][]int
	recalled map[int64]bool
	// earlier holds the ends that came before a recording began.
	earlier map[int64]simEndings
	// dependencies holds the translated dependencies of a trace's jobs, by position.
	dependencies map[int]traceDependency
	typical      typicalRuns
	warnings     []string

	// The rest is of a recording. actual is what really happened, up to its end.
	end    int64
	actual *Result
	jobs   map[int64]*recordedJob
	// unfinished holds the rows of the jobs that had not ended by then.
	unfinished []int
	// reasons holds the first reason for which each job waited, and strategies the names of those in force.
	reasons         map[int64]sched.Reason
	strategies      []string
	gaps, evictions int
	// startDelays has the median time that the hosts of each elastic pool took to join.
	startDelays map[string]time.Duration
	pools       map[poolKey]*reportedPool
}

// OpenWorkload reads a recording (a folder or one segment), an SWF trace or an lsb.acct file.
func OpenWorkload(ctx context.Context, path string) (*Workload, error) {
	if isStream(path) {
		return openTrace(ctx, path) // A look for a recording's header would use up the start of a pipe.
	}
	w, err := OpenExcerpt(ctx, path, Excerpt{})
	if !errors.Is(err, recording.ErrNotRecording) || isFolder(path) {
		return w, err
	}
	return openTrace(ctx, path)
}

func isStream(path string) bool {
	info, err := os.Stat(path)
	return err == nil && !info.IsDir() && !info.Mode().IsRegular()
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func openTrace(ctx context.Context, path string) (*Workload, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	defer context.AfterFunc(ctx, func() { file.Close() })() // Closing the file stops a long read.
	trace, err := workload.Read(file)
	switch {
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case errors.Is(err, workload.ErrFormat):
		return nil, fmt.Errorf("%s: not a recording, and %w", path, err)
	case err != nil:
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return NewWorkload(trace), nil
}

// NewWorkload makes a workload of a trace, which must not change afterwards.
func NewWorkload(trace *workload.Trace) *Workload {
	w := &Workload{trace: trace, origin: trace.Origin, size: len(trace.Jobs)}
	if w.origin.IsZero() {
		w.origin = time.Unix(0, 0).UTC()
	}
	w.start = w.origin.UnixNano()
	if len(trace.Jobs) > 0 {
		w.start += int64(trace.Jobs[0].Submit)
	}
	for _, host := range trace.Hosts {
		w.hosts = append(w.hosts, traceHost(host.Name, host.Slots))
	}
	if trace.Format == workload.LSBAcct {
		w.studyDetails()
	}
	return w
}

func traceHost(name string, slots int) sched.Host {
	return sched.Host{Name: name, Slots: slots, Values: []resmgr.NameValue{{Name: "maxcpus", Value: resmgr.Int(int64(slots))}}}
}

// Spread returns a trace's workload with its slots shared as evenly as they go among n hosts, named from host1.
func (w *Workload) Spread(n int) (*Workload, error) {
	if w.trace == nil {
		return nil, errors.New("a recording has hosts of its own: add or remove hosts in a configuration")
	}
	slots := 0
	for _, host := range w.hosts {
		slots += host.Slots
	}
	if n < 1 || n > min(slots, simMaxHosts) {
		return nil, fmt.Errorf("the trace's %d processors can be spread over 1 to %d hosts", slots, min(slots, simMaxHosts))
	}
	spread := *w
	spread.hosts = make([]sched.Host, n)
	for i := range n {
		spread.hosts[i] = traceHost("host"+strconv.Itoa(i+1), (slots+n-1-i)/n)
	}
	return &spread, nil
}

// WithoutRunLimits returns a trace's workload as if no job had asked for a run limit. The jobs run as long as they did.
func (w *Workload) WithoutRunLimits() (*Workload, error) {
	if w.trace == nil {
		return nil, errors.New("the jobs of a recording keep their run limits: only those of a trace can be taken away")
	}
	unlimited, trace := *w, *w.trace
	trace.Jobs = slices.Clone(trace.Jobs)
	for i := range trace.Jobs {
		trace.Jobs[i].Limit = 0
	}
	unlimited.trace = &trace
	return &unlimited, nil
}

// Format is "recording", "swf" or "lsb.acct".
func (w *Workload) Format() string {
	if w.trace == nil {
		return "recording"
	}
	return string(w.trace.Format)
}

// Len is the number of jobs, counting each element of an array.
func (w *Workload) Len() int { return w.size }

// TimeRange returns the times at which a recording starts and ends. For a trace both are zero.
func (w *Workload) TimeRange() (start, end time.Time) {
	if w.trace != nil {
		return start, end
	}
	return time.Unix(0, w.start), time.Unix(0, w.end)
}

// Start is when a recording starts, or when a trace's first job arrives, in the trace's own zone.
func (w *Workload) Start() time.Time {
	if w.trace != nil {
		return time.Unix(0, w.start).In(w.origin.Location())
	}
	return time.Unix(0, w.start)
}

// Config is the last configuration of a recording. A trace has the zero Config. Do not alter its slices.
func (w *Workload) Config() sched.Config { return w.lastConfig }

// Hosts lists the workload's hosts, each as it was last described.
func (w *Workload) Hosts() []sched.Host { return slices.Clone(w.hosts) }

// Dropped counts the records of a trace that were left out, by cause.
func (w *Workload) Dropped() map[string]int {
	dropped := map[string]int{}
	if w.trace != nil {
		maps.Copy(dropped, w.trace.Dropped)
	}
	return dropped
}

// Warnings names what is missing from a recording, such as a gap or a torn end.
func (w *Workload) Warnings() []string { return slices.Clone(w.warnings) }

// offset turns a time of the core's into one of the result's.
func (w *Workload) offset(at int64) time.Duration { return time.Duration(at - w.origin.UnixNano()) }

// typicalRuns holds the median observed run time of each queue and, under "", of all.
type typicalRuns map[string]time.Duration

// observedRuns gathers the run times that typicalRuns is made from.
type observedRuns map[string][]time.Duration

func (o observedRuns) add(queue string, run time.Duration) {
	o[""] = append(o[""], run)
	if queue != "" {
		o[queue] = append(o[queue], run)
	}
}

func (o observedRuns) typical() typicalRuns {
	typical := typicalRuns{}
	for queue, runs := range o {
		slices.Sort(runs)
		typical[queue] = median(runs)
	}
	return typical
}

// assume gives the run time of a job that was never seen to end by itself: what it was seen to run, and then
// the median of its queue, within its run limit.
func (t typicalRuns) assume(queue string, seen, limit time.Duration) time.Duration {
	more, known := t[queue]
	if !known {
		more, known = t[""]
	}
	if !known {
		more = time.Hour
	}
	if limit > 0 {
		return max(seen, min(seen+more, limit))
	}
	return seen + more
}
