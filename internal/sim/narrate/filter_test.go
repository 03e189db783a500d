package narrate

import (
	"testing"
	"time"
)

func TestParseTime(t *testing.T) {
	at := func(day, hour, minute int) time.Time { return time.Date(2026, 3, day, hour, minute, 0, 0, time.Local) }
	start, end := at(9, 22, 0).Add(time.Second), at(10, 6, 0)
	for text, want := range map[string]time.Time{
		"23:30":                   at(9, 23, 30),
		"22:00":                   at(9, 22, 0),
		"21:00":                   at(9, 21, 0),
		"02:15:00":                at(10, 2, 15),
		"07:00":                   at(10, 7, 0),
		"2026-03-10":              at(10, 0, 0),
		"2026-03-10 01:05:00.250": at(10, 1, 5).Add(250 * time.Millisecond),
		"2026-03-10T01:05:00Z":    time.Date(2026, 3, 10, 1, 5, 0, 0, time.UTC),
		"+90m":                    start.Add(90 * time.Minute),
		"1773100000.5":            time.Unix(1773100000, 5e8),
	} {
		if got, err := ParseTime(text, start, end); err != nil || !got.Equal(want) {
			t.Errorf("%s: got %v, %v; want %v", text, got, err, want)
		}
	}
	for _, text := range []string{"", "noon", "25:00", "-5m", "12"} {
		if got, err := ParseTime(text, start, end); err == nil {
			t.Errorf("%q: got %v, want an error", text, got)
		}
	}
}
