package sched_test

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/myxce/xce/sched"
)

// refBraces makes a job compound, or gives it a second alternative, or both.
type refBraces struct {
	submitted int64
	// The first alternative has a first term of headSlots, if that is not 0, and then what the job itself asks for.
	headSlots, headMem   int
	headLarge, restLarge bool
	// A second alternative takes any hosts and no memory. It is tried once delay minutes are over.
	second, ripe bool
	delay        int
}

func (w *world) refBraces(j refJob, now int64) refBraces {
	b := refBraces{submitted: now, headSlots: w.between(0, j.slots-1), restLarge: w.oneIn(2), second: w.oneIn(2)}
	if b.headSlots > 0 {
		b.headMem, b.headLarge = pick(w, 0, 60), w.oneIn(3)
	}
	b.second = b.second || b.headSlots == 0
	if b.second {
		b.delay = pick(w, 0, 2, 5)
	}
	return b
}

func (b *refBraces) endDelay(now int64) {
	b.ripe = b.second && now >= b.submitted+int64(b.delay)*int64(time.Minute)
}

// alternatives returns the terms of each that is tried, as simple jobs.
func (j refJob) alternatives() [][]refJob {
	b := j.braces
	j.braces = refBraces{}
	head, rest, second := j, j, j
	head.slots, head.mem, head.large, head.oneHost, head.spread = b.headSlots, b.headMem, b.headLarge, false, false
	rest.slots, rest.large = j.slots-b.headSlots, b.restLarge
	second.mem, second.oneHost = 0, false
	all := [][]refJob{{head, rest}}
	if b.headSlots == 0 {
		all[0] = all[0][1:]
	}
	if b.ripe {
		all = append(all, []refJob{second})
	}
	return all
}

func (j refJob) bracesText() string {
	j.braces.ripe = j.braces.second
	var alternatives []string
	for _, terms := range j.alternatives() {
		var texts []string
		for _, term := range terms {
			text := strings.Replace(term.spec().Requirement, fmt.Sprintf(",vcs=%d", j.licences), "", 1)
			if term.large {
				text += " select[maxmem>150]"
			}
			texts = append(texts, fmt.Sprintf("%d*{%s}", term.slots, text))
		}
		alternatives = append(alternatives, strings.Join(texts, " + "))
	}
	if j.braces.second {
		alternatives[1] += fmt.Sprint("@", j.braces.delay)
	}
	return strings.Join(alternatives, " || ") + fmt.Sprintf(" rusage[vcs=%d]", j.licences)
}

// seatBraces returns the first alternative that is allowed. It tries every way to seat a compound one, best first.
func (r *reference) seatBraces(run refRun, runs []refRun, at int64, allowed func(refRun) bool) (found refRun, ok bool) {
	var seat func(run refRun, terms []refJob, hosts []string, need int) bool
	seat = func(run refRun, terms []refJob, hosts []string, need int) bool {
		switch {
		case need == 0 && len(terms) == 1:
			found = run
			return true
		case need == 0:
			return seat(run, terms[1:], r.ranked(terms[1]), terms[1].slots)
		}
		term := terms[0]
		for i, host := range hosts {
			for take := min(need, r.capacity(term, append(slices.Clip(runs), run), host, at)); take > 0 && (!term.oneHost || take == need); take-- {
				if wider := run.with(host, take, term.mem); allowed(wider) && seat(wider, terms, hosts[i+1:], need-take) {
					return true
				}
			}
		}
		return false
	}
	for _, terms := range run.alternatives() {
		if len(terms) == 1 {
			found, ok = r.seatSimple(run, terms[0], runs, at, allowed)
		} else {
			ok = seat(run, terms, r.ranked(terms[0]), terms[0].slots)
		}
		if ok {
			break
		}
	}
	return found, ok
}

// placements has one entry for each host.
func (run refRun) placements() (all []sched.Placement) {
	for _, seat := range run.seats {
		if i := slices.IndexFunc(all, func(p sched.Placement) bool { return p.Host == seat.Host }); i >= 0 {
			all[i].Slots += seat.Slots
		} else {
			all = append(all, seat)
		}
	}
	return all
}

// braces draws a requirement in braces for a job of at least so many slots, in which simple has a part.
func (w *world) braces(slots int, simple string) string {
	term := func() string {
		return "{" + pick(w, "", "select[big]", "select[!big] order[-mem]", "select[mem>50]", "same[rack]") + " " +
			pick(w, "", "", "span[hosts=1]", "span[ptile=2]", "span[block=2]", "span[ptile='!']") + " " +
			pick(w, "", "", "rusage[vcs=1]", "rusage[mem=40/task]", "rusage[mem=60:duration=2,gpu=1]", "rusage[mti=1]") + "}"
	}
	sum := func() (text string) {
		for left := slots; left > 0 && (text == "" || w.oneIn(3)); {
			count := w.between(1, max(1, left-1))
			text, left = fmt.Sprintf("%s%d*%s + ", text, count, term()), left-count
		}
		return text + term()
	}
	switch w.between(0, 4) {
	case 0:
		return sum()
	case 1:
		return "{" + sum() + "} " + simple
	case 2:
		return term() + " || {" + simple + "}" + pick(w, "", "@2")
	}
	return sum() + " || {" + simple + "}" + pick(w, "", "@9") + " || " + sum() + pick(w, "", "@1")
}
