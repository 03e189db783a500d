package workload

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"strconv"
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
	swfStatus    = 11
	swfUser      = 12
	swfQueue     = 15
)

// noBreakSpace separates the fields of a trace that was pasted from a web page.
const noBreakSpace = "\u00a0"

// The values of the status field that mark one stretch of a job that was swapped out.
const (
	statusContinued  = 2
	statusLastFailed = 4
)

// swfRecord is a line, or the lines of one job's stretches. Times are in seconds.
type swfRecord struct {
	id, width, status  int64
	submit, run, limit float64
}

func (r *swfRecord) isStretch() bool {
	return statusContinued <= r.status && r.status <= statusLastFailed
}

type swfReader struct {
	trace  *Trace
	header swfHeader
	// procs is settled at the first job.
	procs  int64
	latest float64
	names  names
	// line is the latest, and fields has the bounds of its fields, from 1.
	line   []byte
	fields [swfQueue + 1]struct{ from, to int }
	// last is the latest job, and lastKept says that it is the last of the trace's.
	last     swfRecord
	lastKept bool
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
			fault = r.header.read(line[1:])
		default:
			fault = r.record(line)
		}
	}
	trace.Origin = r.header.origin(int64(r.latest))
	trace.Hosts = []Host{{Name: "host", Slots: int(r.procs)}}
	return text.finish(fault)
}

func (r *swfReader) record(line []byte) error {
	record, err := r.parse(line)
	if err != nil {
		return err
	}
	if r.procs == 0 {
		if r.procs, err = r.header.size(); err != nil {
			return err
		}
	} else if record.isStretch() && record.id == r.last.id {
		return r.addStretch(record)
	}
	r.last, r.lastKept = record, false
	return r.add(record)
}

func (r *swfReader) parse(line []byte) (record swfRecord, err error) {
	if bytes.IndexByte(line, noBreakSpace[0]) >= 0 {
		line = bytes.ReplaceAll(line, []byte(noBreakSpace), []byte(" "))
	}
	if count := r.split(line); count < swfLimit {
		return record, tooFewFields(line, count)
	}
	whole := func(field int, name string) int64 {
		n, ok := parseWhole(r.field(field))
		if !ok && err == nil {
			err = fmt.Errorf("field %d (%s) is %.40q, not a whole number", field, name, r.field(field))
		}
		return n
	}
	seconds := func(field int, name string) float64 {
		n, ok := parseSeconds(r.field(field))
		if !ok && err == nil {
			err = fmt.Errorf("field %d (%s) is %.40q, not a number of seconds", field, name, r.field(field))
		}
		return n
	}
	record.id = whole(swfID, "job number")
	record.submit, record.run = seconds(swfSubmit, "submit time"), seconds(swfRun, "run time")
	allocated := whole(swfAllocated, "allocated processors")
	record.width = positiveOr(whole(swfRequested, "requested processors"), allocated)
	record.limit = seconds(swfLimit, "requested time")
	record.status, _ = parseWhole(r.field(swfStatus)) // it may be absent
	return record, err
}

// add applies the limits on times last, since logs hold absurd values in records that are dropped or cut short.
func (r *swfReader) add(record swfRecord) error {
	switch {
	case record.submit < 0:
		r.trace.Dropped["no submit time"]++
	case record.run < shortestRun:
		r.trace.Dropped["no run time"]++
	case record.width <= 0:
		r.trace.Dropped["no processors"]++
	case record.width > r.procs:
		r.trace.Dropped["wider than the machine"]++
	case record.submit > maxTime:
		return fmt.Errorf("field %d (submit time) is %.0f; the limit is %d", swfSubmit, record.submit, maxTime)
	default:
		job := Job{ID: record.id, Slots: int(record.width), User: r.label(swfUser), Queue: r.label(swfQueue), Submit: duration(record.submit)}
		if err := record.setTimes(&job); err != nil {
			return err
		}
		r.trace.add(job)
		r.latest, r.lastKept = max(r.latest, record.submit), true
	}
	return nil
}

// addStretch lengthens the latest job, unless that had a line that sums its stretches up.
func (r *swfReader) addStretch(stretch swfRecord) error {
	if !r.last.isStretch() || !r.lastKept {
		r.trace.Dropped["a stretch of a job that is counted already"]++
		return nil
	}
	r.last.run += max(stretch.run, 0)
	return r.last.setTimes(&r.trace.Jobs[len(r.trace.Jobs)-1])
}

func (r *swfRecord) setTimes(job *Job) error {
	limit := min(max(positiveOr(r.limit, r.run), shortestRun), maxTime)
	if min(r.run, limit) > maxRun {
		return fmt.Errorf("field %d (run time) is %.0f; the limit is %d", swfRun, r.run, maxRun)
	}
	job.Run, job.Limit = duration(min(r.run, limit)), duration(limit)
	return nil
}

// shortestRun is the precision of times, in seconds. A float64 has no more at maxTime.
const shortestRun = 1e-6

func duration(seconds float64) time.Duration {
	return time.Duration(math.Round(seconds*1e6)) * time.Microsecond
}

// parseSeconds reads a decimal number, which may have a fraction or an exponent.
func parseSeconds(text []byte) (float64, bool) {
	if n, whole := parseWhole(text); whole {
		return float64(n), true
	}
	n, err := strconv.ParseFloat(string(text), 64)
	return n, err == nil && len(bytes.Trim(text, "0123456789.eE+-")) == 0
}

// label returns a field that stands for a name, or "" if it is -1 or absent.
func (r *swfReader) label(field int) string {
	text := r.field(field)
	if _, whole := parseWhole(text); whole {
		text, _, _ = bytes.Cut(text, []byte("."))
	}
	return r.names.intern(text)
}

// split returns how many fields it found. It is bytes.Fields without the allocation.
func (r *swfReader) split(line []byte) (count int) {
	r.line = line
	clear(r.fields[:])
	for i := 0; i < len(line) && count+1 < len(r.fields); {
		count++
		r.fields[count].from = i
		for i < len(line) && !isBlank[line[i]] {
			i++
		}
		r.fields[count].to = i
		for i < len(line) && isBlank[line[i]] {
			i++
		}
	}
	return count
}

func (r *swfReader) field(n int) []byte { return r.line[r.fields[n].from:r.fields[n].to] }

var isBlank = [256]bool{' ': true, '\t': true, '\n': true, '\v': true, '\f': true, '\r': true}

func tooFewFields(line []byte, count int) error {
	if bytes.Count(line, []byte(","))+bytes.Count(line, []byte(";")) >= swfLimit-1 {
		return errors.New("the fields are separated by commas or semicolons, but SWF separates them by blanks")
	}
	return fmt.Errorf("%.40q has %d of the 18 fields of a job, and is not a comment that starts with \";\"", line, count)
}

func positiveOr[T int64 | float64](n, otherwise T) T {
	if n > 0 {
		return n
	}
	return otherwise
}
