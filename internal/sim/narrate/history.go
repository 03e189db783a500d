package narrate

import (
	"cmp"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/myxce/xce/internal/textui"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/simdriver"
)

// mostBlockers is how many jobs are listed under one cause.
const mostBlockers = 10

// Request prints two lines that say whose a job is and what it asks for.
func Request(w io.Writer, ref sched.JobRef, job sched.Job) {
	whose := "Job " + ref.String()
	if job.Name != "" {
		whose += " (" + job.Name + ")"
	}
	whose += fmt.Sprintf(" of user %s in queue %s", job.User, job.Queue)
	if job.Submitted != 0 {
		whose += ", submitted " + Instant(job.Submitted)
	}
	parts := []string{textui.Count(max(job.Slots, 1), "slot")}
	add := func(present bool, text string) {
		if present {
			parts = append(parts, text)
		}
	}
	add(job.MaxSlots > job.Slots, fmt.Sprintf("at most %d", job.MaxSlots))
	add(job.Requirement != "", job.Requirement)
	add(job.Application != "", "application profile "+job.Application)
	add(job.Exclusive, "exclusive")
	add(len(job.Hosts) > 0, "on "+strings.Join(job.Hosts, " "))
	add(job.RunLimit > 0, "run limit "+textui.Duration(job.RunLimit))
	add(job.Dependency != "", "after "+sched.ShowDependency(job.Dependency))
	add(len(job.Array) > 0, "in the array ["+Ranges(job.Array)+"]")
	Say(w, "%s", whose)
	Say(w, "It asks for %s", strings.Join(parts, ", "))
}

// History prints a job's changes of state, and its wait split by cause.
func History(w io.Writer, h simdriver.History) error {
	Request(w, h.Ref, h.Job)
	Say(w, "")
	events := textui.NewTable("ROUND", "TIME", "STATE", "DETAIL").AlignRight("ROUND").Color("STATE", textui.StateColor)
	for _, e := range h.Events {
		events.Row(strconv.FormatInt(e.Round, 10), Instant(e.Now), e.State, e.Detail)
	}
	if err := events.Write(w); err != nil {
		return err
	}
	Say(w, "")
	var total time.Duration
	for _, wait := range h.Waits {
		total += wait.Duration
	}
	Say(w, "%s", verdict(h, total))
	for _, wait := range h.Waits {
		writeWait(w, wait, total)
	}
	return nil
}

func verdict(h simdriver.History, total time.Duration) string {
	last := h.Events[len(h.Events)-1].State
	switch {
	case strings.HasSuffix(last, "SUSP") || last == "PEND":
		return fmt.Sprintf("It had waited %s, and still waited, when the recording ended at %s.", textui.Duration(total), Instant(h.Until))
	case total == 0:
		return "It did not wait."
	}
	return fmt.Sprintf("It waited %s in all.", textui.Duration(total))
}

func writeWait(w io.Writer, wait simdriver.Wait, total time.Duration) {
	cause, summary := wait.Reason.String(), wait.Summary
	switch {
	case wait.Reason.Cause == simdriver.CauseUnrecorded:
		summary = "before the recording began, in a gap, or while the scheduler was down"
	case wait.Holdup.Behind:
		cause = wait.Holdup.String() + ", behind a blocked job"
	case len(wait.Holdup.Hindrances) > 1:
		cause = wait.Holdup.String() + " together"
	}
	if wait.Suspended {
		cause = "suspended, " + cause
	}
	const indent = "                "
	Say(w, "%8s  %3.0f%%  %s", textui.Duration(wait.Duration), 100*wait.Duration.Seconds()/total.Seconds(), cause)
	if summary != "" {
		Say(w, "%s%s", indent, summary)
	}
	for _, b := range wait.Blockers[:min(len(wait.Blockers), mostBlockers)] {
		Say(w, "%sjob %s of %s held %s for %s of that time", indent, b.Job, b.User, cmp.Or(b.Holds, "it"), textui.Duration(b.Duration))
	}
	if more := len(wait.Blockers) - mostBlockers; more > 0 {
		Say(w, "%sand %s", indent, textui.Count(more, "more job"))
	}
}
