package resreq

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

// Affinity is the CPUs that affinity[] binds a job to. The zero Affinity binds it to none.
type Affinity struct {
	// Count is the number of hardware threads for each slot or, with Cores, of whole cores.
	Count int
	Cores bool
}

// Affinity reads affinity[core(n)] and affinity[thread(n)], either of which "*m" multiplies.
func (r *Requirement) Affinity() Affinity {
	a, _ := readAffinity(r.affinity)
	return a
}

// readAffinity also returns the settings that have no effect. It refuses nothing, as jobs are stored with any text here.
func readAffinity(section string) (a Affinity, ignored []string) {
	if section == "" {
		return a, nil
	}
	body := strings.TrimSuffix(strings.TrimPrefix(section, "affinity["), "]")
	items := strings.Split(strings.Join(strings.Fields(body), ""), ":")
	for i, item := range items {
		if units, settings := readUnits(item); units.Count > 0 {
			a, ignored = units, slices.Concat(items[:i], settings, items[i+1:])
			break
		}
	}
	boundTo := "cpubind=thread"
	if a.Cores {
		boundTo = "cpubind=core"
	}
	return a, slices.DeleteFunc(ignored, func(item string) bool { return item == "" || item == "distribute=pack" || item == boundTo })
}

// readUnits reads "core", "thread(2)" or "core(2,same=socket)*4".
func readUnits(item string) (a Affinity, settings []string) {
	item, times, _ := strings.Cut(item, "*")
	unit, arguments, _ := strings.Cut(item, "(")
	count, setting, _ := strings.Cut(strings.TrimSuffix(arguments, ")"), ",")
	n, countErr := strconv.ParseUint(cmp.Or(count, "1"), 10, 15)
	m, timesErr := strconv.ParseUint(cmp.Or(times, "1"), 10, 15)
	if unit != "core" && unit != "thread" || countErr != nil || timesErr != nil {
		return a, nil
	}
	return Affinity{Count: int(n * m), Cores: unit == "core"}, []string{setting}
}

// Warnings says what was accepted but has no effect: the sections of [Requirement.Ignored], and parts of affinity[].
func (r *Requirement) Warnings() (warnings []string) {
	for _, section := range r.Ignored() {
		warnings = append(warnings, section+"[] is ignored")
	}
	for _, part := range r.Parts() {
		if _, ignored := readAffinity(part.affinity); len(ignored) > 0 {
			warnings = appendMissing(warnings, "of affinity[], ignoring "+strings.Join(ignored, " and "))
		}
	}
	return warnings
}
