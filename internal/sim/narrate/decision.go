// Package narrate puts a replay into words, for xce-sim's commands and its debugger.
package narrate

import (
	"encoding/json"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/myxce/xce/internal/textui"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/simdriver"
)

// divergent is the source shown for a decision that only the replay's picker made.
const divergent simdriver.Source = "divergent"

const lineFormat = "%7s  %-23s  %s  %-9s  %-9s  %s"

// Line is one decision, with what is needed to show it and to filter it.
type Line struct {
	simdriver.Decision
	Round, Now int64
	// Status is that of the job after the round.
	Status sched.JobStatus
}

// Lines returns a step's decisions and then its divergences. The core is as that step left it.
func Lines(core *sched.Core, step simdriver.Step) []Line {
	lines := make([]Line, 0, len(step.Decisions)+len(step.Divergences))
	add := func(d simdriver.Decision) {
		status, _ := core.Job(d.Job)
		lines = append(lines, Line{Decision: d, Round: step.Round, Now: step.Input.Now, Status: status})
	}
	for _, d := range step.Decisions {
		add(d)
	}
	for _, d := range step.Divergences {
		add(simdriver.Decision{Decision: d, Source: divergent})
	}
	return lines
}

// Hosts returns the hosts that the decision gives the job, or else those that it holds.
func (l Line) Hosts() []string {
	placements := l.Allocation.Hosts
	if len(placements) == 0 && l.Kind != sched.Pend {
		placements = l.Status.Allocation.Hosts
	}
	hosts := make([]string, len(placements))
	for i, p := range placements {
		hosts[i] = p.Host
	}
	return hosts
}

// Heading names the columns of Text.
func Heading(p textui.Painter) string {
	return p.Paint(textui.Bold, fmt.Sprintf(lineFormat, "ROUND", "TIME", "DECISION", "JOB", "SOURCE", "DETAIL"))
}

var kindColors = map[sched.DecisionKind]textui.Color{
	sched.Dispatch: textui.Green, sched.Resume: textui.Green, sched.Pend: textui.Yellow, sched.Preempt: textui.Red, sched.Suspend: textui.Red,
}

// Text returns the decision as one line that is safe for a terminal.
func (l Line) Text(p textui.Painter) string {
	kind := p.Paint(kindColors[l.Kind], fmt.Sprintf("%-8s", textui.Safe(string(l.Kind))))
	text := fmt.Sprintf(lineFormat, strconv.FormatInt(l.Round, 10), Instant(l.Now), kind, l.jobs(), l.Source, textui.Safe(l.detail()))
	return strings.TrimRight(text, " ")
}

func (l Line) jobs() string {
	if len(l.Indices) == 0 {
		return l.Job.String()
	}
	return fmt.Sprintf("%d[%s]", l.Job.ID, Ranges(l.Indices))
}

func (l Line) detail() string {
	switch l.Kind {
	case sched.Dispatch:
		return l.Allocation.String()
	case sched.Preempt:
		how := "suspended"
		if l.Requeue {
			how = "requeued"
		}
		if l.By.ID == 0 {
			return how
		}
		return how + " for job " + l.By.String()
	case sched.Resume:
		return ""
	}
	return l.Reason.String()
}

// Ranges shows array indices as bsub takes them: "1-9:2,20".
func Ranges(ranges []sched.Range) string {
	parts := make([]string, len(ranges))
	for i, r := range ranges {
		switch {
		case r.First == r.Last:
			parts[i] = strconv.Itoa(r.First)
		case r.Step == 1:
			parts[i] = fmt.Sprintf("%d-%d", r.First, r.Last)
		default:
			parts[i] = fmt.Sprintf("%d-%d:%d", r.First, r.Last, r.Step)
		}
	}
	return strings.Join(parts, ",")
}

// WriteJSON writes the decision as one object on one line.
func (l Line) WriteJSON(w io.Writer) error {
	object := struct {
		Round   int64              `json:"round"`
		Time    time.Time          `json:"time"`
		Kind    sched.DecisionKind `json:"kind"`
		Job     int64              `json:"job"`
		Index   int                `json:"index"`
		Source  simdriver.Source   `json:"source"`
		User    string             `json:"user"`
		Queue   string             `json:"queue"`
		Hosts   []string           `json:"hosts"`
		Indices string             `json:"indices,omitempty"`
		Cause   sched.Cause        `json:"cause,omitempty"`
		Subject string             `json:"subject,omitempty"`
		Detail  string             `json:"detail"`
	}{
		l.Round, time.Unix(0, l.Now), l.Kind, l.Job.ID, l.Job.Index, l.Source, l.Status.Job.User, l.Status.Job.Queue,
		l.Hosts(), Ranges(l.Indices), l.Reason.Cause, l.Reason.Subject, l.detail(),
	}
	return json.NewEncoder(w).Encode(object)
}

// Instant shows Unix nanoseconds in local time, to the millisecond.
func Instant(nanoseconds int64) string {
	return time.Unix(0, nanoseconds).Format("2006-01-02 15:04:05.000")
}

// Say prints one line, with users' text made safe for a terminal.
func Say(w io.Writer, format string, args ...any) {
	fmt.Fprintln(w, textui.Safe(fmt.Sprintf(format, args...)))
}

// Warn prints each warning on a line.
func Warn(w io.Writer, warnings []string) {
	for _, warning := range warnings {
		Say(w, "warning: %s", warning)
	}
}
