package config

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// Duration is a length of time, written as 90s, 1h30m, 7d, or as hours and minutes, 1:30.
type Duration time.Duration

const maxDuration = 10 * 365 * 24 * time.Hour

var (
	clockForm = regexp.MustCompile(`^(\d+):([0-5]\d)$`)
	daysForm  = regexp.MustCompile(`^(\d{1,4})d(.*)$`)
)

// UnmarshalText reads a duration.
func (d *Duration) UnmarshalText(text []byte) error {
	rest := clockForm.ReplaceAllString(strings.ReplaceAll(string(text), " ", ""), "${1}h${2}m")
	var days int
	if m := daysForm.FindStringSubmatch(rest); m != nil {
		days, _ = strconv.Atoi(m[1])
		rest = "0s" + m[2]
	}
	length, err := time.ParseDuration(rest)
	total := length + time.Duration(days)*24*time.Hour
	switch {
	case err != nil || length < 0:
		return fmt.Errorf("expected a length of time with its unit, such as 30s, 1h30m or 7d, not %.40q", text)
	case max(length, total) > maxDuration:
		return fmt.Errorf("%.40s is too long: the limit is 10 years", text)
	}
	*d = Duration(total)
	return nil
}

// MarshalText writes a duration without the parts that are zero at its end.
func (d Duration) MarshalText() ([]byte, error) {
	text := strings.Replace(time.Duration(d).String(), "m0s", "m", 1)
	return []byte(strings.Replace(text, "h0m", "h", 1)), nil
}
