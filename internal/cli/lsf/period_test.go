package lsf

import (
	"testing"
	"time"
)

func TestParsePeriod(t *testing.T) {
	now := time.Date(2025, time.March, 10, 12, 0, 0, 0, time.UTC)
	for text, want := range map[string]string{
		"2024/12/1,2024/12/31": "2024-12-01 00:00 2025-01-01 00:00",
		"2/1/8:30, 02/01/9:00": "2025-02-01 08:30 2025-02-01 09:01",
		"3/9":                  "2025-03-09 00:00 2025-03-10 00:00",
		".-7,":                 "2025-03-03 12:00 2025-03-10 12:00",
		",.-1":                 "0001-01-01 00:00 2025-03-09 12:00",
		"1,8":                  "2025-03-01 00:00 2025-03-09 00:00",
		"/6":                   "2025-03-06 00:00 2025-03-07 00:00",
		"2/":                   "2025-02-01 00:00 2025-03-01 00:00",
		"2024/11/,2/":          "2024-11-01 00:00 2025-03-01 00:00",
		"/9:":                  "2025-03-10 09:00 2025-03-10 10:00",
		"4/8:30,11:15":         "2025-03-04 08:30 2025-03-10 11:16",
		".-2/,.-1/2:30":        "2025-01-10 12:00 2025-03-09 09:30",
		".-/2:,":               "2025-03-10 10:00 2025-03-10 12:00",
		"13/":                  "",
		"3/9,3/1":              "",
		"2/30,":                "",
		".-x,.":                "",
	} {
		const layout = "2006-01-02 15:04"
		p, ok := parsePeriod(text, now)
		if got := p.from.Format(layout) + " " + p.until.Format(layout); ok != (want != "") || ok && got != want {
			t.Errorf("%s: got %s, %v; want %q", text, got, ok, want)
		}
	}
}

func TestARangeOfTimesOfDayMayHaveBegun(t *testing.T) {
	at := func(day, hour int) time.Time { return time.Date(2026, 3, day, hour, 0, 0, 0, time.UTC) }
	for _, c := range []struct{ now, begin, end, wantBegin, wantEnd time.Time }{
		{at(1, 17), at(2, 8), at(1, 23), at(1, 17), at(1, 23)},
		{at(1, 7), at(1, 23), at(1, 8), at(1, 23), at(2, 8)},
		{at(1, 7), at(1, 8), at(1, 23), at(1, 8), at(1, 23)},
	} {
		if begin, end := dailyRange(c.begin, c.end, c.now); !begin.Equal(c.wantBegin) || !end.Equal(c.wantEnd) {
			t.Errorf("at %v the range is from %v to %v", c.now, begin, end)
		}
	}
}
