package textui

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

var momentLayouts = []string{time.RFC3339, "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly, "2006-01", "2006"}

// ParseMoment reads the start of a year, month, day, minute or second in now's zone; an RFC 3339 time; a time of
// today; a while ago, such as 90m or 7d; "now"; or Unix seconds.
func ParseMoment(text string, now time.Time) (time.Time, error) {
	text = strings.TrimSpace(text)
	if text == "now" {
		return now, nil
	}
	for _, dated := range []string{strings.Replace(text, " ", "T", 1), now.Format(time.DateOnly) + "T" + text} {
		for _, layout := range momentLayouts {
			if t, err := time.ParseInLocation(layout, dated, now.Location()); err == nil {
				return t, nil
			}
		}
	}
	const earliestUnix = 1e8 * time.Second // a smaller number is a slip
	if since, err := time.ParseDuration(text + "s"); err == nil && since > earliestUnix && !strings.ContainsAny(text, "hm") {
		return time.Unix(0, 0).Add(since), nil
	}
	ago := strings.TrimPrefix(text, "-")
	if count, inDays := strings.CutSuffix(ago, "d"); inDays {
		if days, err := strconv.ParseUint(count, 10, 16); err == nil {
			return now.AddDate(0, 0, -int(days)), nil
		}
	}
	if d, err := time.ParseDuration(ago); err == nil && d > 0 && !strings.HasPrefix(ago, "+") {
		return now.Add(-d), nil
	}
	return time.Time{}, fmt.Errorf("%.40q is not a time such as 2026-03, 2026-03-09, 2026-03-09 14:30, or 7d or 90m for a while ago", text)
}
