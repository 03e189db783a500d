package window

import (
	"fmt"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"pgregory.net/rapid"
)

var sunday = time.Date(2026, time.March, 1, 0, 0, 0, 0, time.FixedZone("", 5*3600+1800))

func TestOpen(t *testing.T) {
	for _, c := range []struct {
		text              string
		day, hour, minute int
		want              bool
	}{
		{"", 3, 3, 3, true},
		{"9-17", 2, 9, 0, true},
		{"9-17", 2, 17, 0, false},
		{"20:00-8:30", 0, 8, 29, true},
		{"20:00 - 8:30", 0, 8, 30, false},
		{"20:00-8:30", 6, 23, 59, true},
		{"0-24", 6, 23, 59, true},
		{"5:19:00-1:8:30", 0, 12, 0, true},
		{"5:19:00-1:8:30", 1, 8, 30, false},
		{"5:19:00-1:8:30", 5, 18, 59, false},
		{"1-2\t12:15-12:45\r\n", 4, 12, 30, true},
	} {
		w, err := Parse(c.text)
		at := sunday.Add(time.Duration(c.day*minutesPerDay+c.hour*60+c.minute) * time.Minute)
		if err != nil || w.Open(at) != c.want {
			t.Errorf("%q at %s: open = %v, %v", c.text, at.Format("Mon 15:04"), w.Open(at), err)
		}
	}
}

func TestImpossibleWindowsAreRefused(t *testing.T) {
	for text, want := range map[string]string{
		"9":                         "expected START-END",
		"25:00-8":                   "no time 25:00",
		"8:60-9":                    "no minute 60",
		"7:0:00-1:0:00":             "no day 7",
		"5:19:00-8:30":              "both ends",
		"8:30-8:30":                 "never opens",
		"24-0":                      "never opens",
		"1-2 noon-3":                `window "noon-3"`,
		"1:2:3:4-5":                 "is not hour",
		strings.Repeat("1-2 ", 300): "the limit is 1024",
	} {
		if _, err := Parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.20q: got %v, want %q", text, err, want)
		}
	}
}

func TestWindowFollowsTheWallClock(t *testing.T) {
	berlin, err := time.LoadLocation("Europe/Berlin")
	if err != nil {
		t.Fatal(err)
	}
	w, _ := Parse("0-6")
	for day, want := range map[time.Time]int{
		time.Date(2026, time.March, 29, 0, 0, 0, 0, berlin):   5,
		time.Date(2026, time.October, 25, 0, 0, 0, 0, berlin): 7,
	} {
		hours := 0
		for w.Open(day.Add(time.Duration(hours) * time.Hour)) {
			hours++
		}
		if hours != want {
			t.Errorf("on %s the window is open for %d hours, want %d", day.Format(time.DateOnly), hours, want)
		}
	}
}

func TestNextIsTheFirstChange(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var periods []string
		for range rapid.IntRange(1, 3).Draw(t, "periods") {
			from, to := rapid.IntRange(0, 7*24-1).Draw(t, "from"), rapid.IntRange(0, 7*24-1).Draw(t, "to")
			if rapid.Bool().Draw(t, "daily") {
				periods = append(periods, fmt.Sprintf("%d-%d:30", from%24, to%24))
			} else {
				periods = append(periods, fmt.Sprintf("%d:%d:00-%d:%d:30", from/24, from%24, to/24, to%24))
			}
		}
		w, err := Parse(strings.Join(periods, " "))
		if err != nil {
			t.Fatal(err)
		}
		now := sunday.Add(time.Duration(rapid.IntRange(0, minutesPerWeek*60).Draw(t, "second")) * time.Second)
		var want time.Time
		for at := now.Truncate(30 * time.Minute); want.IsZero() && at.Sub(now) < 8*24*time.Hour; at = at.Add(30 * time.Minute) {
			if w.Open(at) != w.Open(now) {
				want = at
			}
		}
		if got, changes := w.Next(now); !got.Equal(want) || changes == want.IsZero() {
			t.Fatalf("%q after %s: got %s, %v, want %s", w, now, got, changes, want)
		}
	})
}

func FuzzParse(f *testing.F) {
	f.Add("20:00-8:30 5:19:00-1:8:30")
	f.Add("6:24:00 - 0:0:01")
	f.Fuzz(func(t *testing.T, text string) {
		w, err := Parse(text)
		if err != nil {
			return
		}
		if again, err := Parse(w.String()); err != nil || again.String() != w.String() {
			t.Fatalf("%q prints as %q, which reads as %q, %v", text, w, again, err)
		}
		if next, changes := w.Next(sunday); changes && w.Open(next) == w.Open(sunday) {
			t.Fatalf("%q does not change at %s", w, next)
		}
	})
}
