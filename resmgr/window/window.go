package window

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// maxLength is the most bytes that the text of a window may have.
const maxLength = 1024

const (
	minutesPerDay  = 24 * 60
	minutesPerWeek = 7 * minutesPerDay
)

// Window is a set of times that repeats each week. The zero Window is always open.
type Window struct {
	text string
	// closedAtStart is the state at Sunday 0:00, and flips lists the minutes of the week at which it changes.
	closedAtStart bool
	flips         []int
}

// Parse reads a window. Blank text is always open.
func Parse(text string) (Window, error) {
	if len(text) > maxLength {
		return Window{}, fmt.Errorf("the window has %d bytes: the limit is %d", len(text), maxLength)
	}
	tidy := strings.Join(strings.Fields(text), " ")
	tidy = strings.NewReplacer(" - ", "-", " -", "-", "- ", "-").Replace(tidy)
	if tidy == "" {
		return Window{}, nil
	}
	var open [minutesPerWeek]bool
	for period := range strings.SplitSeq(tidy, " ") {
		if err := mark(&open, period); err != nil {
			return Window{}, fmt.Errorf("window %q: %w", period, err)
		}
	}
	w := Window{text: tidy, closedAtStart: !open[0]}
	for minute := 1; minute <= minutesPerWeek; minute++ {
		if open[minute%minutesPerWeek] != open[minute-1] {
			w.flips = append(w.flips, minute)
		}
	}
	return w, nil
}

func mark(open *[minutesPerWeek]bool, period string) error {
	from, to, found := strings.Cut(period, "-")
	if !found {
		return errors.New("expected START-END, such as 20:00-8:30")
	}
	start, cycle, err := parseTime(from)
	if err != nil {
		return err
	}
	end, endCycle, err := parseTime(to)
	switch {
	case err != nil:
		return err
	case cycle != endCycle:
		return errors.New("both ends must name a day, or neither")
	case start == end || start-end == cycle:
		return errors.New("it ends when it starts, so it never opens")
	case end < start:
		end += cycle
	}
	for base := 0; base < minutesPerWeek; base += cycle {
		for minute := start; minute < end; minute++ {
			open[(base+minute)%minutesPerWeek] = true
		}
	}
	return nil
}

// parseTime returns a minute and the length of the cycle, a day or a week, that it counts in.
func parseTime(text string) (minute, cycle int, err error) {
	var numbers []int
	for part := range strings.SplitSeq(text, ":") {
		n, err := strconv.ParseUint(part, 10, 16)
		if err != nil || len(numbers) == 3 {
			return 0, 0, fmt.Errorf("%q is not hour, hour:minute or day:hour:minute", text)
		}
		numbers = append(numbers, int(n))
	}
	day, cycle := 0, minutesPerDay
	if len(numbers) == 3 {
		day, cycle, numbers = numbers[0], minutesPerWeek, numbers[1:]
	}
	numbers = append(numbers, 0)
	hour, minute := numbers[0], numbers[1]
	switch {
	case day > 6:
		return 0, 0, fmt.Errorf("there is no day %d: days run from 0 (Sunday) to 6", day)
	case minute > 59:
		return 0, 0, fmt.Errorf("there is no minute %d", minute)
	case hour*60+minute > minutesPerDay:
		return 0, 0, fmt.Errorf("there is no time %d:%02d", hour, minute)
	}
	return day*minutesPerDay + hour*60 + minute, cycle, nil
}

// Open reports whether t, by its own wall clock, lies in the window.
func (w Window) Open(t time.Time) bool {
	if len(w.flips) == 0 {
		return true
	}
	passed, _ := slices.BinarySearch(w.flips, minuteOfWeek(t)+1)
	return w.closedAtStart == (passed%2 == 1)
}

// Next returns the first opening or closing after t, at t's present zone offset.
// It reports false for a window that never changes.
func (w Window) Next(t time.Time) (time.Time, bool) {
	if len(w.flips) == 0 {
		return time.Time{}, false
	}
	now := minuteOfWeek(t)
	next := w.flips[0] + minutesPerWeek
	if passed, _ := slices.BinarySearch(w.flips, now+1); passed < len(w.flips) {
		next = w.flips[passed]
	}
	intoMinute := time.Duration(t.Second())*time.Second + time.Duration(t.Nanosecond())
	return t.Add(time.Duration(next-now)*time.Minute - intoMinute), true
}

// String returns the window as it was written, with tidy spacing.
func (w Window) String() string { return w.text }

func minuteOfWeek(t time.Time) int {
	hour, minute, _ := t.Clock()
	return int(t.Weekday())*minutesPerDay + hour*60 + minute
}
