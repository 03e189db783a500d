package textui

import (
	"fmt"
	"strconv"
	"strings"
	"time"
)

// Duration shows d in at most two units: "250ms", "4.2s", "3m05s", "2h10m", "3d04h".
func Duration(d time.Duration) string {
	const day = 24 * time.Hour
	switch {
	case d < 0:
		return "-" + Duration(max(-d, 0))
	case d == 0:
		return "0s"
	case d < time.Second:
		return strconv.FormatInt(d.Milliseconds(), 10) + "ms"
	case d < time.Minute:
		return oneDecimal(d.Truncate(100*time.Millisecond).Seconds()) + "s"
	case d < time.Hour:
		return fmt.Sprintf("%dm%02ds", d/time.Minute, d%time.Minute/time.Second)
	case d < day:
		return fmt.Sprintf("%dh%02dm", d/time.Hour, d%time.Hour/time.Minute)
	}
	return fmt.Sprintf("%dd%02dh", d/day, d%day/time.Hour)
}

// Bytes shows a size in steps of 1024: "512 B", "1.5 GB".
func Bytes(n int64) string {
	size, units := float64(n), []string{"B", "KB", "MB", "GB", "TB", "PB"}
	for size >= 1024 && len(units) > 1 {
		size, units = size/1024, units[1:]
	}
	return oneDecimal(size) + " " + units[0]
}

// Count returns "1 job" or "2 jobs", for a noun whose plural adds an s.
func Count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}

func oneDecimal(f float64) string {
	return strings.TrimSuffix(strconv.FormatFloat(f, 'f', 1, 64), ".0")
}
