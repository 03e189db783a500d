package workload

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"
)

// swfHeader holds the header comments that are read. Where files were joined, the first's machine and start count.
type swfHeader struct {
	procs, nodes       int64
	unixStart, offset  int64
	startDate, zoneKey string
}

func (h *swfHeader) read(line []byte) error {
	key, value, _ := bytes.Cut(line, []byte(":"))
	number, _, _ := bytes.Cut(value, []byte("(")) // the sizes of partitions may follow
	var word []byte
	if words := bytes.Fields(number); len(words) > 0 {
		word = words[0]
	}
	n, isNumber := parseWhole(word)
	switch string(bytes.TrimSpace(key)) {
	case "MaxProcs":
		if h.procs != 0 || n == -1 {
			return nil
		}
		if !isNumber || n < 1 || n > maxSlots {
			return fmt.Errorf("MaxProcs is %.40q, but must be a number from 1 to %d", word, maxSlots)
		}
		h.procs = n
	case "MaxNodes":
		if isNumber && 1 <= n && n <= maxSlots {
			h.nodes = cmp.Or(h.nodes, n)
		}
	case "UnixStartTime":
		if isNumber && n > 0 {
			h.unixStart = cmp.Or(h.unixStart, n)
		}
	case "StartTime":
		h.startDate = cmp.Or(h.startDate, string(value))
	case "TimeZoneString":
		h.zoneKey = cmp.Or(h.zoneKey, string(word))
	case "TimeZone":
		if isNumber && -14*3600 <= n && n <= 14*3600 {
			h.offset = n
		}
	}
	return nil
}

// size returns the number of processors. The format needs MaxProcs only where a node has several.
func (h *swfHeader) size() (int64, error) {
	if h.procs == 0 && h.nodes == 0 {
		return 0, errors.New(`no MaxProcs header comes before the first job, nor MaxNodes; add a line such as "; MaxProcs: 128"`)
	}
	return cmp.Or(h.procs, h.nodes), nil
}

// origin returns the moment that submit times count from, at the offset that the site then had.
func (h *swfHeader) origin(latestSubmit int64) time.Time {
	zone := h.zone()
	start := cmp.Or(h.unixStart, h.dateIn(zone))
	if start+latestSubmit > maxTime {
		start = 0 // The submit times are Unix times already.
	}
	_, offset := time.Unix(start, 0).In(zone).Zone()
	return time.Unix(start, 0).In(time.FixedZone("", offset))
}

// zone prefers TimeZone to its successor, whose meaning depends on the machine that reads it.
func (h *swfHeader) zone() *time.Location {
	if h.offset == 0 && h.zoneKey != "" && h.zoneKey != "Local" {
		if zone, err := time.LoadLocation(h.zoneKey); err == nil {
			return zone
		}
	}
	return time.FixedZone("", int(h.offset))
}

// dateIn reads StartTime, which is as date prints it, or returns 0. Its zone's abbreviation is ambiguous, and unused.
func (h *swfHeader) dateIn(zone *time.Location) int64 {
	words := strings.Fields(h.startDate)
	if len(words) < 5 {
		return 0
	}
	start, err := time.ParseInLocation("Mon Jan 2 15:04:05 2006", strings.Join(words[:4], " ")+" "+words[len(words)-1], zone)
	if err != nil {
		return 0
	}
	return max(start.Unix(), 0)
}
