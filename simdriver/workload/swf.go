package workload

import (
	"bytes"
	"errors"
	"fmt"
	"time"
)

// The SWF fields that are read, numbered from 1 as the format does.
const (
	swfID        = 1
	swfSubmit    = 2
	swfRun       = 4
	swfAllocated = 5
	swfRequested = 8
	swfLimit     = 9
	swfUser      = 12
	swfQueue     = 15
)

// noBreakSpace separates the fields of a trace that was pasted from a web page.
const noBreakSpace = "\u00a0"

var swfNumbers = [...]struct {
	field int
	name  string
}{
	{swfID, "job number"},
	{swfSubmit, "submit time"},
	{swfRun, "run time"},
	{swfAllocated, "allocated processors"},
	{swfRequested, "requested processors"},
	{swfLimit, "requested time"},
}

type swfReader struct {
	trace       *Trace
	procs       int64
	start, zone int64
	latest      int64
	names       names
	fields      [swfQueue + 1][]byte
}

func readSWF(text *lines, trace *Trace) error {
	r := swfReader{trace: trace, names: names{"-1": ""}}
	var fault error
	for fault == nil {
		line, more := text.next()
		if !more {
			break
		}
		switch {
		case len(line) == 0 || line[0] == '#':
		case line[0] == ';':
			fault = r.header(line[1:])
		default:
			fault = r.record(line)
		}
	}
	if r.start+r.latest > maxTime {
		r.start = 0 // The submit times are Unix times already.
	}
	trace.Origin = time.Unix(r.start, 0).In(time.FixedZone("", int(r.zone)))
	trace.Hosts = []Host{{Name: "host", Slots: int(r.procs)}}
	return text.finish(fault)
}

func (r *swfReader) header(line []byte) error {
	key, value, _ := bytes.Cut(line, []byte(":"))
	var word []byte
	if words := bytes.Fields(value); len(words) > 0 {
		word = words[0]
	}
	n, isNumber := parseWhole(word)
	switch string(bytes.TrimSpace(key)) {
	case "MaxProcs":
		if r.procs != 0 {
			return nil
		}
		if !isNumber || n < 1 || n > maxSlots {
			return fmt.Errorf("MaxProcs is %.40q, but must be a number from 1 to %d", word, maxSlots)
		}
		r.procs = n
	case "UnixStartTime":
		if isNumber && n > 0 && r.start == 0 {
			r.start = n
		}
	case "TimeZone":
		if isNumber && -14*3600 <= n && n <= 14*3600 {
			r.zone = n
		}
	}
	return nil
}

func (r *swfReader) record(line []byte) error {
	if bytes.Contains(line, []byte(noBreakSpace)) {
		line = bytes.ReplaceAll(line, []byte(noBreakSpace), []byte(" "))
	}
	if count := r.split(line); count < swfLimit {
		return tooFewFields(line, count)
	}
	var n [swfLimit + 1]int64
	for _, number := range swfNumbers {
		text := r.fields[number.field]
		value, ok := parseWhole(text)
		if !ok {
			return fmt.Errorf("field %d (%s) is %.40q, not a whole number", number.field, number.name, text)
		}
		n[number.field] = value
	}
	if r.procs == 0 {
		return errors.New(`no MaxProcs header comes before the first job; add a line such as "; MaxProcs: 128"`)
	}
	return r.add(n[swfID], n[swfSubmit], n[swfRun], positiveOr(n[swfRequested], n[swfAllocated]), n[swfLimit])
}

// add applies the limits on times last, since logs hold absurd values in records that are dropped or cut short.
func (r *swfReader) add(id, submit, run, width, limit int64) error {
	limit = min(positiveOr(limit, run), maxTime)
	switch {
	case submit < 0:
		r.trace.Dropped["no submit time"]++
	case run <= 0:
		r.trace.Dropped["no run time"]++
	case width <= 0:
		r.trace.Dropped["no processors"]++
	case width > r.procs:
		r.trace.Dropped["wider than the machine"]++
	case submit > maxTime:
		return fmt.Errorf("field %d (submit time) is %d; the limit is %d", swfSubmit, submit, maxTime)
	case min(run, limit) > maxRun:
		return fmt.Errorf("field %d (run time) is %d; the limit is %d", swfRun, run, maxRun)
	default:
		r.latest = max(r.latest, submit)
		r.trace.add(Job{
			ID: id, Slots: int(width),
			User: r.label(swfUser), Queue: r.label(swfQueue),
			Submit: seconds(submit), Run: seconds(min(run, limit)), Limit: seconds(limit),
		})
	}
	return nil
}

// label returns a field that stands for a name, or "" if it is -1 or absent.
func (r *swfReader) label(field int) string {
	text := r.fields[field]
	if _, whole := parseWhole(text); whole {
		text, _, _ = bytes.Cut(text, []byte("."))
	}
	return r.names.intern(text)
}

// split fills r.fields from 1 and returns how many it found. It is bytes.Fields without the allocation.
func (r *swfReader) split(line []byte) (count int) {
	clear(r.fields[:])
	for i := 0; i < len(line) && count+1 < len(r.fields); {
		start := i
		for i < len(line) && !isBlank(line[i]) {
			i++
		}
		count++
		r.fields[count] = line[start:i]
		for i < len(line) && isBlank(line[i]) {
			i++
		}
	}
	return count
}

func isBlank(c byte) bool { return c == ' ' || '\t' <= c && c <= '\r' }

func tooFewFields(line []byte, count int) error {
	if bytes.Count(line, []byte(","))+bytes.Count(line, []byte(";")) >= swfLimit-1 {
		return errors.New("the fields are separated by commas or semicolons, but SWF separates them by blanks")
	}
	return fmt.Errorf("%.40q has %d of the 18 fields of a job, and is not a comment that starts with \";\"", line, count)
}

func positiveOr(n, otherwise int64) int64 {
	if n > 0 {
		return n
	}
	return otherwise
}
