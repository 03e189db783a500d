package whatif

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/myxce/xce/internal/sim/report"
	"github.com/myxce/xce/internal/textui"
	"github.com/myxce/xce/simdriver"
)

// namesShown is how many users, queues or reasons a sentence names.
const namesShown = 5

// side is an outcome, and what starts each sentence about it.
type side struct {
	prefix string
	*Outcome
}

// findingsOf says of each side what never ran, what jobs waited for, and which waited longest.
func findingsOf(sides ...side) []report.Finding {
	never := report.Finding{Question: "Never ran"}
	waited, longest := report.Finding{Question: "Waited for"}, report.Finding{Question: "Longest wait"}
	for _, s := range sides {
		for _, phrase := range s.notRun() {
			never.Answers, never.Bad = append(never.Answers, s.prefix+phrase+"."), true
		}
		split := s.charts.Causes.Split()
		answer := s.prefix + split.Describe(causesShown) + "."
		if overlaps := split.DescribeOverlaps(causesShown); overlaps != "" {
			answer += " Overlaps included: " + overlaps + "."
		}
		waited.Answers = append(waited.Answers, answer)
		if waits := s.charts.longest; len(waits) > 0 {
			longest.Answers = append(longest.Answers, fmt.Sprintf("%s%s, by %s. Cause: %s.",
				s.prefix, textui.Duration(waits[0].Waited()), nameJob(waits[0].JobResult), s.charts.causesOf(waits[0])))
		}
	}
	if !never.Bad {
		never.Answers = []string{"None."}
	}
	return slices.DeleteFunc([]report.Finding{never, waited, longest}, func(f report.Finding) bool { return len(f.Answers) == 0 })
}

func nameJob(job *simdriver.JobResult) string {
	text := "job " + job.Job.String()
	if job.Name != "" {
		text += " (" + textui.Truncate(job.Name, 30) + ")"
	}
	if job.User != "" {
		text += " of user " + job.User
	}
	return text
}

// some lists the first names, and counts the others.
func some(names []string, noun string) string {
	if more := len(names) - namesShown; more > 0 {
		return strings.Join(names[:namesShown], ", ") + " and " + textui.Count(more, "more "+noun)
	}
	return strings.Join(names, ", ")
}

// notRun has a phrase for each kind of job that did not run.
func (o *Outcome) notRun() (phrases []string) {
	if n := o.headline.NeverRun; n > 0 {
		phrases = append(phrases, textui.Count(n, "job")+" can never run, "+o.describeStranded())
	}
	if n := o.headline.StillWaiting; n > 0 {
		phrases = append(phrases, textui.Count(n, "job")+" still waited when the recording ended: "+o.nameJobs(isWaiting))
	}
	if n := o.headline.KilledWaiting; n > 0 {
		phrases = append(phrases, textui.Count(n, "job")+" killed while waiting: "+o.nameJobs(isKilled))
	}
	return phrases
}

func (o *Outcome) nameJobs(is func(*simdriver.JobResult) bool) string {
	var names []string
	for i := range o.Jobs {
		if is(&o.Jobs[i]) {
			names = append(names, nameJob(&o.Jobs[i]))
		}
	}
	return some(names, "job")
}

// describeStranded names their users, and gives the commonest reason.
func (o *Outcome) describeStranded() string {
	users, reasons := map[string]int{}, map[string]int{}
	for i := range o.Jobs {
		if job := &o.Jobs[i]; job.Waited() == simdriver.Unbounded {
			users[job.User]++
			reasons[job.Stuck]++
		}
	}
	mostFirst := func(counts map[string]int) []string {
		return heaviestFirst(slices.Collect(maps.Keys(counts)), func(name string) float64 { return float64(counts[name]) })
	}
	names := mostFirst(users)
	for i, user := range names {
		names[i] = fmt.Sprintf("user %s (%d)", user, users[user])
	}
	reason := mostFirst(reasons)[0]
	return fmt.Sprintf("of %s. For %d of them, %s", some(names, "user"), reasons[reason], reason)
}

// result sums up one outcome of a workload that begins at start.
func (o *Outcome) result(start time.Time) report.Finding {
	finding, ran := report.Finding{Question: "Result"}, o.Stats()
	if ran.Jobs == 0 {
		finding.Answers = []string{"No job ran."}
	} else {
		finding.Answers = []string{fmt.Sprintf("%s ran, after a mean wait of %s. 95%% of them started within %s.",
			textui.Count(ran.Jobs, "job"), showSeconds(ran.MeanWait.Seconds()), showSeconds(ran.P95Wait.Seconds()))}
	}
	if h := o.headline; h.NeverRun == 0 && h.StillWaiting+h.KilledWaiting > 0 {
		finding.Answers = append(finding.Answers, fmt.Sprintf("The figures below also count the %s that did not run, which makes the mean wait %s.",
			textui.Count(h.StillWaiting+h.KilledWaiting, "job"), showSeconds(h.MeanWait.Seconds())))
	}
	if jobs, at := o.charts.PeakWaiting(); jobs > 0 {
		finding.Answers = append(finding.Answers, fmt.Sprintf("The most that waited at once was %d, at %s.", jobs, moment(at, start)))
	}
	return finding
}

// findings says what changed from A to B, what came of it, and who loses.
func (c Comparison) findings(nameA, nameB string) []report.Finding {
	changed := "none of the settings that the scheduler goes by"
	if changes := c.changes(); len(changes) > 0 {
		changed = strings.Join(changes, "; ")
	}
	gain, lose := c.movers()
	return []report.Finding{
		{Question: "What changed", Answers: []string{fmt.Sprintf("Between %s and %s: %s.", nameA, nameB, changed)}},
		{Question: "Result", Answers: []string{fmt.Sprintf("%s Jobs that wait less: %d; longer: %d.", c.describeMeans(), len(gain), len(lose))}},
		c.whoLoses(lose),
	}
}

// describeMeans counts the same jobs on both sides.
func (c Comparison) describeMeans() string {
	all := c.shifts(func(*simdriver.JobResult) string { return "" })
	if len(all) == 0 || all[0].jobs == 0 {
		return "No job can run under both."
	}
	subject := "The mean wait"
	if all[0].jobs < len(c.A.Jobs) {
		subject += " of the " + textui.Count(all[0].jobs, "job") + " that neither strands"
	}
	a, b := showSeconds(all[0].meanA()), showSeconds(all[0].meanB())
	switch {
	case a == b:
		return fmt.Sprintf("%s stays at %s.", subject, a)
	case all[0].added() < 0:
		return fmt.Sprintf("%s falls from %s to %s.", subject, a, b)
	}
	return fmt.Sprintf("%s rises from %s to %s.", subject, a, b)
}

func (c Comparison) whoLoses(jobs []mover) report.Finding {
	finding := report.Finding{Question: "Who loses"}
	name := func(noun string, shifts []shift) {
		var names []string
		for _, s := range shifts[:countLosers(shifts)] {
			names = append(names, fmt.Sprintf("%s %s (%s)", noun, s.name, s.describeLoss()))
		}
		if len(names) > 0 {
			finding.Answers, finding.Bad = append(finding.Answers, sentences([]string{some(names, noun)})...), true
		}
	}
	name("user", c.shifts(userOf))
	name("queue", c.shifts(queueOf))
	switch {
	case !finding.Bad && len(jobs) == 0:
		finding.Answers = []string{"Nobody: no job waits longer."}
	case !finding.Bad:
		finding.Answers = []string{"No user or queue, on the whole."}
	}
	if len(jobs) > 0 {
		worst := jobs[0]
		finding.Answers = append(finding.Answers, fmt.Sprintf("Of single jobs, %s loses most: it waits %s in place of %s.",
			nameJob(worst.job), textui.Duration(worst.waitB), textui.Duration(worst.waitA)))
	}
	return finding
}
