package xcecmd

import (
	"testing"
	"time"
)

func TestTimesOfADrain(t *testing.T) {
	now := time.Date(2030, 1, 10, 12, 0, 0, 0, time.Local)
	for text, want := range map[string]string{
		"now": "2030-01-10 12:00:00", "+90m": "2030-01-10 13:30:00", "2d1h": "2030-01-12 13:00:00",
		"18:00": "2030-01-10 18:00:00", "8:00": "2030-01-11 08:00:00", "12:00:30": "2030-01-10 12:00:30", "1:12:8:00": "2030-01-12 08:00:00",
		"2030-01-12 08:00": "2030-01-12 08:00:00", "2030-02-01": "2030-02-01 00:00:00",
		"2029-01-01": "", "-1h": "", "25:00": "", "tuesday": "", "99999999999d": "",
	} {
		at, err := parseFutureTime(text, now)
		if (err != nil) != (want == "") || err == nil && at.Format(time.DateTime) != want {
			t.Errorf("%q is %v, %v; want %q", text, at, err, want)
		}
	}
}
