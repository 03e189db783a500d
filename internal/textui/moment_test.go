package textui

import (
	"testing"
	"time"
)

func TestParseMoment(t *testing.T) {
	now := time.Date(2026, time.March, 9, 14, 30, 0, 0, time.FixedZone("", 3600))
	for text, want := range map[string]string{
		"2025": "2025-01-01 00:00:00", "2026-02": "2026-02-01 00:00:00", "2026-02-03": "2026-02-03 00:00:00",
		"2026-02-03 04:05": "2026-02-03 04:05:00", "2026-02-03T04:05:06.5Z": "2026-02-03 05:05:06", "09:15": "2026-03-09 09:15:00",
		"now": "2026-03-09 14:30:00", "7d": "2026-03-02 14:30:00", "-1h30m": "2026-03-09 13:00:00", "1770000000": "2026-02-02 03:40:00",
		"": "", "soon": "", "90": "", "+1h": "", "2026-13": "", "2026-02-30": "", "1e9d": "",
	} {
		got := ""
		if moment, err := ParseMoment(text, now); err == nil {
			got = moment.In(now.Location()).Format(time.DateTime)
		}
		if got != want {
			t.Errorf("%q is read as %q, want %q", text, got, want)
		}
	}
}
