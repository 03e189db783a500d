package workload

import (
	"bytes"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// acctFields reads the fields of one record in order. After a fault it returns zeros and keeps the error.
type acctFields struct {
	rest  []byte
	taken int
	err   error
}

// raw returns the next field, with its quotes if it has them.
func (f *acctFields) raw(what string) []byte {
	f.rest = bytes.TrimLeft(f.rest, " \t")
	if f.err == nil && len(f.rest) == 0 {
		f.err = fmt.Errorf("the record is cut short: it ends after %d fields, before %s", f.taken, what)
	}
	if f.err != nil {
		return nil
	}
	end, quoted := 0, false
	for ; end < len(f.rest) && (quoted || f.rest[end] != ' ' && f.rest[end] != '\t'); end++ {
		quoted = quoted != (f.rest[end] == '"')
	}
	field := f.rest[:end]
	f.rest = f.rest[end:]
	f.taken++
	return field
}

func (f *acctFields) skip(n int) {
	for ; n > 0 && f.err == nil; n-- {
		f.raw("its end")
	}
}

func (f *acctFields) text(what string) []byte {
	field := f.raw(what)
	if len(field) < 2 || field[0] != '"' {
		return field
	}
	field = field[1 : len(field)-1]
	if bytes.IndexByte(field, '"') >= 0 {
		return bytes.ReplaceAll(field, []byte(`""`), []byte(`"`))
	}
	return field
}

func (f *acctFields) number(what string, most int64) int64 {
	field := f.raw(what)
	n, ok := parseWhole(field)
	switch {
	case f.err != nil:
	case !ok:
		f.err = fmt.Errorf("field %d (%s) is %.40q, not a whole number", f.taken, what, field)
	case n > most:
		f.err = fmt.Errorf("field %d (%s) is %d; the limit is %d", f.taken, what, n, most)
	default:
		return n
	}
	return 0
}

func (f *acctFields) count(what string) int {
	return int(max(0, f.number("number of "+what, maxRecordBytes)))
}

// time reads seconds, and gives 0 for LSF's -1.
func (f *acctFields) time(what string) time.Duration { return seconds(max(0, f.number(what, maxTime))) }

func (f *acctFields) cpuTime() time.Duration {
	field := string(f.raw("CPU time"))
	s, err := strconv.ParseFloat(field, 64)
	if f.err == nil && (err != nil || strings.ContainsAny(field, "nN")) {
		f.err = fmt.Errorf("field %d (CPU time) is %.40q, not a number", f.taken, field)
	}
	if f.err != nil {
		return 0
	}
	return time.Duration(min(max(0, s), maxTime) * float64(time.Second))
}

// hasPostExec spots volclava's layout, which has a seventh string where LSF's has the number of asked hosts.
func (f *acctFields) hasPostExec() bool {
	ahead := *f
	ahead.skip(6)
	return bytes.HasPrefix(ahead.raw(""), []byte(`"`))
}
