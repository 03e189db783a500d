package submission

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/myxce/xce/sched"
)

// ParseName reads "name" or "name[1-100:2,200]%10".
func ParseName(text string) (name string, array []sched.Range, throttle int, err error) {
	name, rest, isArray := strings.Cut(text, "[")
	if !isArray {
		return name, nil, 0, nil
	}
	name = strings.TrimSpace(name)
	list, rest, closed := strings.Cut(rest, "]")
	if !closed {
		return name, nil, 0, errors.New("the array's [ is not closed")
	}
	array, err = ParseRanges(list)
	rest = strings.TrimSpace(rest)
	if err != nil || rest == "" {
		return name, array, 0, err
	}
	limit, throttled := strings.CutPrefix(rest, "%")
	if throttle, err = ParseCount(limit); err != nil || !throttled {
		return name, nil, 0, errors.New("only %N, the most elements that run at once, may follow the array's ]")
	}
	return name, array, throttle, nil
}

// FormatName is the inverse of ParseName.
func FormatName(name string, array []sched.Range, throttle int) string {
	if len(array) == 0 {
		return name
	}
	items := make([]string, len(array))
	for i, r := range array {
		items[i] = strconv.Itoa(r.First)
		if r.Last != r.First {
			items[i] += "-" + strconv.Itoa(r.Last)
		}
		if r.Last != r.First && r.Step > 1 {
			items[i] += ":" + strconv.Itoa(r.Step)
		}
	}
	name += "[" + strings.Join(items, ",") + "]"
	if throttle > 0 {
		name += "%" + strconv.Itoa(throttle)
	}
	return name
}

// ParseRanges reads array indices such as "1-100:2,200".
func ParseRanges(list string) ([]sched.Range, error) {
	var ranges []sched.Range
	size := 0
	for item := range strings.SplitSeq(list, ",") {
		r, err := parseRange(item)
		if err != nil {
			return nil, err
		}
		if size += (r.Last-r.First)/r.Step + 1; size > sched.MaxArraySize {
			return nil, fmt.Errorf("the array is too large: the limit is %d elements", sched.MaxArraySize)
		}
		ranges = append(ranges, r)
	}
	return ranges, nil
}

func parseRange(item string) (sched.Range, error) {
	span, step, stepped := strings.Cut(item, ":")
	first, last, spans := strings.Cut(span, "-")
	if !spans {
		last = first
	}
	if !stepped {
		step = "1"
	}
	var r sched.Range
	var errs [3]error
	r.First, errs[0] = ParseCount(first)
	r.Last, errs[1] = ParseCount(last)
	r.Step, errs[2] = ParseCount(step)
	if errors.Join(errs[:]...) != nil || stepped && !spans {
		return r, fmt.Errorf("bad array index %.80q: expected FIRST[-LAST[:STEP]], each a whole number from 1", item)
	}
	if r.Last < r.First {
		return r, fmt.Errorf("the array range %.80q runs backwards", item)
	}
	return r, nil
}

const maxCount = 1<<31 - 1

// ParseCount reads a whole number from 1.
func ParseCount(text string) (int, error) {
	n, err := strconv.Atoi(strings.TrimSpace(text))
	if err != nil || n < 1 || n > maxCount {
		return 0, fmt.Errorf("expected a whole number from 1 to %d", maxCount)
	}
	return n, nil
}
