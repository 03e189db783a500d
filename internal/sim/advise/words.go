package advise

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/myxce/xce/internal/sim/report"
	"github.com/myxce/xce/internal/sim/waiting"
	"github.com/myxce/xce/internal/textui"
)

// causesShown is how many reasons for waiting are listed.
const causesShown = 5

func showSeconds(s float64) string {
	return textui.Duration(time.Duration(s * float64(time.Second)).Round(time.Millisecond))
}

func (t *trial) summary() string {
	var phrases []string
	for _, m := range t.moves {
		phrases = append(phrases, m.describe(m.size))
	}
	return strings.Join(phrases, " and ")
}

func (t *trial) kinds() string {
	var kinds []string
	for _, m := range t.moves {
		kinds = append(kinds, m.kind.String())
	}
	return strings.Join(kinds, "+")
}

// verdict says what a trial comes to.
func (f *Findings) verdict(t *trial) string {
	switch {
	case t.fault != nil:
		return "could not be tried: " + t.fault.Error()
	case t.stranded > 0:
		return "strands " + textui.Count(t.stranded, "job")
	case t.rescued > 0:
		return fmt.Sprintf("runs %s, and for the others %s", textui.Count(t.rescued, "stranded job"), f.describeSaving(t))
	}
	return f.describeSaving(t)
}

func (f *Findings) describeSaving(t *trial) string {
	share := f.today.shareOf(t.saved)
	switch {
	case t.saved == 0:
		return "saves nothing"
	case t.saved < 0 && f.today.waited == 0:
		return "adds waiting"
	case t.saved < 0:
		return "adds " + waiting.Percent(-share)
	case share >= waiting.WholeShare:
		return "saves it all"
	}
	return "saves " + waiting.Percent(share)
}

// notes are what a reader must know of today's figures.
func (f *Findings) notes() []string {
	var notes []string
	if f.today.stuck > 0 {
		notes = append(notes, textui.Count(f.today.stuck, "job")+" can never run today, and mean waits and savings leave them out; xce-sim run lists them")
	}
	if f.today.pinned > 0 && slices.ContainsFunc(f.futile, func(r remedy) bool { return r.moves[0].kind == hostsKind }) {
		notes = append(notes, "a new host is of no use to a job that names others with -m, as is true of "+textui.Count(f.today.pinned, "job"))
	}
	if f.differsFromRecorded() {
		notes = append(notes, "today is the recording's last configuration, from start to end, so its waits differ from the recorded ones")
	}
	if f.untried > 0 {
		notes = append(notes, fmt.Sprintf("the bound on simulations left %s untried", textui.Count(f.untried, "less likely change")))
	}
	if len(f.advice) > 0 {
		notes = append(notes, "the same jobs arrive at the same times in every simulation; real users would react to a change")
	}
	return notes
}

// allNotes adds those of today's simulation, which a page has of itself.
func (f *Findings) allNotes() []string {
	return append(f.subject.Departures(f.today.result), f.notes()...)
}

func (f *Findings) differsFromRecorded() bool {
	if f.subject.Baseline == nil || f.files.given.File != "" || f.files.base.Sched.Policy != f.files.own.Policy {
		return false
	}
	recorded := f.today.effectOf(f.subject.Baseline.Result)
	return math.Abs(recorded.saved) > worthwhile*f.today.waited
}

// Doubts are the reasons not to take the findings at their word.
func (f *Findings) Doubts() []string { return slices.Concat(f.warnings, f.subject.Doubts()) }

func (f *Findings) describeToday() string {
	r := f.today.result
	return fmt.Sprintf("%s, %s, policy %s; mean wait %s",
		textui.Count(r.Hosts, "host"), textui.Count(r.Slots, "slot"), r.Policy, showSeconds(f.today.meanAfter(0)))
}

func (f *Findings) adviceTable() report.Table {
	table := report.Table{Title: "Advice, best first", Header: []string{"#", "KIND", "REMEDY", "MEAN WAIT", "SAVED", "JOBS DELAYED"}, Labels: 3}
	for i, r := range f.advice {
		saved := waiting.Percent(f.today.shareOf(r.saved))
		if r.rescued > 0 {
			saved = textui.Count(r.rescued, "stranded job") + "; " + f.describeSaving(r.trial)
		}
		table.Rows = append(table.Rows, []string{
			strconv.Itoa(i + 1), r.kinds(), r.summary(), showSeconds(f.today.meanAfter(r.saved)), saved, strconv.Itoa(r.delayed),
		})
	}
	return table
}

func (f *Findings) futileTable() report.Table {
	table := report.Table{Title: "No help alone", Header: []string{"KIND", "TRIED", "RESULT", "THEN WAITS FOR"}, Labels: 4}
	for _, r := range f.futile {
		table.Rows = append(table.Rows, []string{r.kinds(), r.summary(), f.verdict(r.trial), r.causes.foremost()})
	}
	return table
}

func (c causes) foremost() string {
	if reasons := c.ranked(); len(reasons) > 0 {
		return reasons[0].String()
	}
	return "-"
}

// listings has the details and the lines of each remedy, and of each thing that could go.
func (f *Findings) listings() []report.Listing {
	var listings []report.Listing
	for i, r := range f.advice {
		title := fmt.Sprintf("%d. %s: %s", i+1, r.summary(), f.verdict(r.trial))
		notes := slices.Concat(f.describeParts(r), f.describeCurves(r), []string{describeLosers(r.effect)})
		listings = append(listings, report.Listing{Title: title, Notes: notes, Lines: f.files.newLines(r.file)})
	}
	for _, r := range f.spare {
		listing := report.Listing{Title: "Could go with no more waiting, if nothing else changes: " + r.summary(), Lines: f.files.newLines(r.file)}
		if r.delayed > 0 {
			listing.Notes = []string{describeLosers(r.effect)}
		}
		listings = append(listings, listing)
	}
	return listings
}

func (f *Findings) describeParts(r remedy) []string {
	var notes []string
	for _, t := range r.alone {
		notes = append(notes, fmt.Sprintf("Alone, %s %s.", t.summary(), f.verdict(t)))
	}
	return notes
}

// levelsOff reports whether a clearly larger size than the chosen one was tried, and saved no more to speak of.
func (r remedy) levelsOff(i int) bool {
	m := r.moves[i]
	return m.largest >= m.size+max(1, m.size/4)
}

func (f *Findings) describeCurves(r remedy) []string {
	var notes []string
	for i, curve := range r.curves {
		m := r.moves[i]
		if len(curve) < 2 && (m.largest == 1 || m.kind == requestKind) {
			continue
		}
		var points []string
		for _, t := range curve {
			points = append(points, m.label(t.moves[i].size)+" "+f.verdict(t))
		}
		notes = append(notes, fmt.Sprintf("By size (%s): %s. %s", m.name(), strings.Join(points, ", "), f.describeCurveEnd(r, i)))
	}
	return notes
}

func (f *Findings) describeCurveEnd(r remedy, i int) string {
	m := r.moves[i]
	switch {
	case r.levelsOff(i):
		return "More than " + m.label(m.size) + " stops helping."
	case m.kind == requestKind || f.today.shareOf(r.saved) >= waiting.WholeShare:
		return "No smaller size that was tried saves as much."
	}
	return m.label(m.largest) + " was the most tried, and more may save more."
}

func describeLosers(e effect) string {
	if e.delayed == 0 {
		return "No job waits longer."
	}
	text := fmt.Sprintf("It delays %s, by up to %s.", textui.Count(e.delayed, "job"), textui.Duration(e.worst))
	named := slices.Concat(nameLosers("user", e.users), nameLosers("queue", e.queues))
	if len(named) == 0 {
		return text + " No user or queue loses on the whole."
	}
	return text + " Mean waits rise for " + strings.Join(named, ", ") + "."
}

func nameLosers(noun string, losers []loser) []string {
	var names []string
	for _, l := range losers[:min(len(losers), losersShown)] {
		names = append(names, fmt.Sprintf("%s %s (+%s)", noun, l.name, showSeconds(l.mean())))
	}
	if more := len(losers) - len(names); more > 0 {
		names = append(names, textui.Count(more, "more "+noun))
	}
	return names
}

// howToTry says what the listed lines are.
func (f *Findings) howToTry() string {
	if name := f.files.given.File; name != "" {
		return "Each set of lines replaces the same keys in a copy of " + name + "."
	}
	return "Each set of lines is a whole file for xce-sim run --config, or compare."
}

// noAdvice says why there is none.
func (f *Findings) noAdvice() string {
	if f.today.waited == 0 && f.today.stuck == 0 {
		return "No job waits."
	}
	return "Nothing that was tried saves " + waiting.Percent(worthwhile) + " of the waiting."
}
