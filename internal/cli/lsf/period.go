package lsf

import (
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
		return p, usagef("-%s %q: expected FROM,TO in order, each empty, [year/]month/day[/hour:minute], or .-N for N days ago",
			option, c.options[option])
	}
	return p, nil
}

// parsePeriod reads "FROM,TO", which takes in the whole of TO's day or minute. One time alone is both.
func parsePeriod(text string, now time.Time) (period, bool) {
	first, last, both := strings.Cut(text, ",")
	if !both {
		last = first
	}
	start, startOK := parseMoment(strings.TrimSpace(first), now)
	end, endOK := parseMoment(strings.TrimSpace(last), now)
	return period{start.from, end.until}, startOK && endOK && (start.from.Before(end.until) || last == "")
}

// parseMoment returns the day, minute or instant that text names. Empty text is all of the past.
func parseMoment(text string, now time.Time) (period, bool) {
	switch text {
	case "":
		return period{until: now}, true
	case ".":
		return period{now, now}, true
	}
	if count, relative := strings.CutPrefix(text, ".-"); relative {
		days, err := strconv.ParseUint(count, 10, 16)
		then := now.AddDate(0, 0, -int(days))
		return period{then, then}, err == nil
	}
	for _, dated := range []string{text, now.Format("2006/") + text} {
		if day, err := time.ParseInLocation("2006/1/2", dated, now.Location()); err == nil {
			return period{day, day.AddDate(0, 0, 1)}, true
		}
		if minute, err := time.ParseInLocation("2006/1/2/15:4", dated, now.Location()); err == nil {
			return period{minute, minute.Add(time.Minute)}, true
		}
	}
	return period{}, false
}
