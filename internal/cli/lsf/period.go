package lsf

import (
	"regexp"
	"strconv"
	"strings"
	"time"
)

// period is the time from from, up to but without until. The zero period is no limit at all.
type period struct{ from, until time.Time }

func (p period) holds(t time.Time) bool {
	return p.until.IsZero() || !t.IsZero() && !t.Before(p.from) && t.Before(p.until)
}

// period reads the option of that name, if it was given.
func (c *call) period(option string) (period, error) {
	if !c.options.has(option) {
		return period{}, nil
	}
	p, ok := parsePeriod(c.options[option], time.Now())
	if !ok {
		return p, usagef("-%s %q: expected FROM,TO in order, each empty, [[year/]month/]day[/hour:minute], month/, or .-N for N days ago",
			option, c.options[option])
	}
	return p, nil
}

// parsePeriod reads "FROM,TO", which takes in the whole of TO's month, day, hour or minute. One time alone is both.
func parsePeriod(text string, now time.Time) (period, bool) {
	first, last, both := strings.Cut(text, ",")
	if !both {
		last = first
	}
	start, startOK := parseMoment(strings.TrimSpace(first), now)
	end, endOK := parseMoment(strings.TrimSpace(last), now)
	return period{start.from, end.until}, startOK && endOK && (start.from.Before(end.until) || last == "")
}

// parseMoment returns the month, day, hour, minute or instant that text names. Empty text is all of the past.
func parseMoment(text string, now time.Time) (period, bool) {
	switch text {
	case "":
		return period{until: now}, true
	case ".":
		return period{now, now}, true
	}
	if ago, relative := strings.CutPrefix(text, ".-"); relative {
		then, ok := parseAgo(ago, now)
		return period{then, then}, ok
	}
	// What is left out at the start is as it is now.
	for _, start := range []string{"", now.Format("2006/"), now.Format("2006/1/"), now.Format("2006/1/2/")} {
		for _, form := range momentForms {
			if from, err := time.ParseInLocation(form.layout, start+strings.TrimPrefix(text, "/"), now.Location()); err == nil {
				return period{from, from.AddDate(0, form.months, form.days).Add(form.length)}, true
			}
		}
	}
	return period{}, false
}

var momentForms = []struct {
	layout       string
	months, days int
	length       time.Duration
}{
	{layout: "2006/1/", months: 1},
	{layout: "2006/1/2", days: 1},
	{layout: "2006/1/2/15:", length: time.Hour},
	{layout: "2006/1/2/15:4", length: time.Minute},
}

var agoPattern = regexp.MustCompile(`^(?:(\d{1,4})/|(\d{1,5})|(\d{0,5})/(\d{1,5}):(\d{0,5}))$`)

// parseAgo goes back from now by "months/", "days" or "[days]/hours:[minutes]".
func parseAgo(text string, now time.Time) (time.Time, bool) {
	match := agoPattern.FindStringSubmatch(text)
	if match == nil {
		return time.Time{}, false
	}
	count := func(digits string) int {
		n, _ := strconv.Atoi(digits) // 0 for a part that is left out
		return n
	}
	months, days, hours, minutes := count(match[1]), count(match[2]+match[3]), count(match[4]), count(match[5])
	return now.AddDate(0, -months, -days).Add(-time.Duration(60*hours+minutes) * time.Minute), true
}
