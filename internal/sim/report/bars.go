package report

import (
	"math"
	"slices"
	"time"

	"github.com/myxce/xce/internal/sim/waiting"
	"github.com/myxce/xce/internal/textui"
	"github.com/myxce/xce/simdriver"
)

const maxCauses = 12

// bar is one row of a bar chart.
type bar struct {
	Label, Gloss, Value string
	// Length is a percentage of the room, and so is that of the Pale part that follows.
	Length, Pale string
}

var (
	waitBounds = []time.Duration{
		time.Second, 10 * time.Second, time.Minute, 10 * time.Minute, time.Hour, 6 * time.Hour, day, 7 * day, simdriver.Unbounded,
	}
	waitLabels = []string{
		"under 1 s", "1 to 10 s", "10 s to 1 min", "1 to 10 min", "10 min to 1 h", "1 to 6 h", "6 to 24 h", "1 to 7 days", "over 7 days",
		"never run",
	}
)

func (l layout) waits() section {
	counts := make([][]int, len(l.runs))
	bins, most := 0, 0
	for i, run := range l.runs {
		counts[i] = make([]int, len(waitLabels))
		for k := range run.Jobs {
			bin, atBound := slices.BinarySearch(waitBounds, run.Jobs[k].Waited())
			if atBound {
				bin++
			}
			counts[i][bin]++
			bins, most = max(bins, bin+1), max(most, counts[i][bin])
		}
	}
	s := section{ID: "waits", Title: "Distribution of waits", Caption: "Jobs by the time from submission to first start."}
	for i, run := range l.runs {
		p := panel{Run: run.Name}
		for bin, count := range counts[i][:bins] {
			value := textui.Count(count, "job") + " · " + waiting.Percent(float64(count)/float64(len(run.Jobs)))
			p.Bars = append(p.Bars, bar{Label: waitLabels[bin], Value: value, Length: percent(float64(count) / float64(most))})
		}
		s.Panels = append(s.Panels, p)
	}
	return s
}

func (l layout) causes() section {
	s := section{ID: "causes", Title: "Waiting time by cause", Caption: "The time that jobs waited or were suspended, added up."}
	if slices.ContainsFunc(l.runs, func(run Run) bool { return run.Timeline.Causes.Sampled() }) {
		s.Caption += " In a run this long, the split is estimated from a sample of the rounds."
	}
	splits, most := make([]waiting.Split, len(l.runs)), 0.0
	for i, run := range l.runs {
		splits[i] = run.Timeline.Causes.Split()
		if len(splits[i]) > maxCauses {
			rest := waiting.Cause{Name: "other causes", Seconds: splits[i][maxCauses-1:].Seconds()}
			splits[i] = append(splits[i][:maxCauses-1], rest)
		}
		for _, cause := range splits[i] {
			most = max(most, cause.Seconds)
		}
	}
	for i, split := range splits {
		p := panel{Run: l.runs[i].Name}
		for _, cause := range split {
			p.Bars = append(p.Bars, causeBar(cause, split.Seconds(), most))
		}
		s.Panels = append(s.Panels, p)
	}
	return s
}

func causeBar(cause waiting.Cause, all, most float64) bar {
	b := bar{
		Label: cause.Name, Gloss: cause.Gloss(), Value: jobTime(cause.Seconds) + " · " + waiting.Percent(cause.Seconds/all),
		Length: percent(max(0, cause.Seconds-cause.Behind) / most),
	}
	if cause.Behind > 0 {
		b.Pale = percent(cause.Behind / most)
		if b.Gloss != "" {
			b.Gloss += "; "
		}
		b.Gloss += waiting.Percent(cause.Behind/cause.Seconds) + " of it (pale) behind a job that was blocked for this"
	}
	return b
}

// jobTime shows a sum of waits, which may be more than a Duration holds.
func jobTime(seconds float64) string {
	if days := seconds / day.Seconds(); days >= 100 {
		return number(math.Round(days)) + " days"
	}
	return textui.Duration(time.Duration(seconds * float64(time.Second)).Round(time.Millisecond))
}
