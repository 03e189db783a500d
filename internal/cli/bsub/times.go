package bsub

import (
	"cmp"
	"errors"
	"strconv"
	"strings"
	"time"
)

const maxLimit = 100 * 365 * 24 * time.Hour

// parseLimit reads [hours:]minutes, where minutes may have a fraction.
// A host or model after a slash is dropped, since limits are never scaled by speed.
func parseLimit(text string) (time.Duration, error) {
	text, _, _ = strings.Cut(strings.TrimSpace(text), "/")
	hoursText, minutesText, hasHours := strings.Cut(text, ":")
	if !hasHours {
		hoursText, minutesText = "", hoursText
	}
	if strings.Contains(minutesText, ":") {
		return 0, errors.New("expected [hours:]minutes, without seconds")
	}
	hours, hoursErr := strconv.ParseUint(cmp.Or(hoursText, "0"), 10, 64)
	minutes, minutesErr := strconv.ParseFloat(cmp.Or(minutesText, "0"), 64)
	if hoursErr != nil || minutesErr != nil || strings.Trim(minutesText, "0123456789.") != "" {
		return 0, errors.New("expected [hours:]minutes, such as 90 or 1:30")
	}
	total := float64(hours)*60 + minutes
	if total > maxLimit.Minutes() {
		return 0, errors.New("the limit may be at most 100 years")
	}
	limit := time.Duration(total * float64(time.Minute)).Round(time.Millisecond)
	if limit == 0 {
		return 0, errors.New("the limit must be more than zero")
	}
	return limit, nil
}

// ParseMoment reads [[[year:]month:]day:]hour:minute. Without a year it is the next such time, from this minute on.
func ParseMoment(text string, now time.Time) (time.Time, error) {
	const year, month, day, hour, minute = 0, 1, 2, 3, 4
	parts := strings.Split(strings.TrimSpace(text), ":")
	at := [...]int{now.Year(), int(now.Month()), now.Day(), 0, 0}
	firstGiven := len(at) - len(parts)
	if firstGiven < year || firstGiven > hour {
		return time.Time{}, errors.New("expected [[[year:]month:]day:]hour:minute")
	}
	for i, part := range parts {
		n, err := strconv.ParseUint(part, 10, 16)
		if err != nil {
			return time.Time{}, errors.New("expected [[[year:]month:]day:]hour:minute")
		}
		at[firstGiven+i] = int(n)
	}
	possible := at[hour] < 24 && at[minute] < 60 && at[month] >= 1 && at[month] <= 12 && (firstGiven > year || at[year] >= 1970 && at[year] <= 2200)
	const longestGap = 8 // years between two 29ths of February
	for tries := 0; possible && tries <= longestGap; tries++ {
		t := time.Date(at[year], time.Month(at[month]), at[day], at[hour], at[minute], 0, 0, now.Location())
		exists := firstGiven == hour || t.Day() == at[day]
		if exists && (firstGiven == year || !t.Before(now.Truncate(time.Minute))) {
			return t, nil
		}
		if possible = firstGiven > year; possible {
			at[firstGiven-1]++
		}
	}
	return time.Time{}, errors.New("there is no such time")
}
