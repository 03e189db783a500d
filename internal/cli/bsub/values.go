package bsub

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/myxce/xce/resmgr/resreq"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

func setInput(r *Request, v string) error       { r.Stdin = v; return nil }
func setInteractive(r *Request, _ string) error { r.Interactive = true; return nil }
func setTerminal(r *Request, _ string) error    { r.Interactive, r.Terminal = true, true; return nil }
func leaveReportOut(r *Request, _ string) error { r.NoReport = true; return nil }
func setDependency(r *Request, v string) error  { r.Dependency = plainPunctuation(v); return nil }

func setHosts(r *Request, v string) error {
	if strings.Contains(v, "!") {
		r.Warnings = append(r.Warnings, "ignoring the ! of -m: the job may start on any of its hosts")
	}
	r.Hosts = strings.Fields(strings.ReplaceAll(plainPunctuation(v), "!", ""))
	return nil
}

func setQueues(r *Request, v string) error {
	if queues := strings.Fields(plainPunctuation(v)); len(queues) > 0 {
		r.Queue, r.OtherQueues = queues[0], queues[1:]
	}
	return nil
}

func setNodes(r *Request, v string) (err error) {
	r.Nodes, err = parseCount(v)
	return err
}

func setSlots(r *Request, v string) (err error) {
	least, most, ranged := strings.Cut(v, ",")
	if r.Slots, err = parseCount(least); err != nil || !ranged {
		return err
	}
	if r.MaxSlots, err = parseCount(most); err == nil && r.MaxSlots < r.Slots {
		return errors.New("the maximum is less than the minimum")
	}
	return err
}

const maxCount = 1<<31 - 1

func parseCount(text string) (int, error) {
	n, err := strconv.Atoi(strings.TrimSpace(text))
	if err != nil || n < 1 || n > maxCount {
		return 0, fmt.Errorf("expected a whole number from 1 to %d", maxCount)
	}
	return n, nil
}

func setMemoryLimit(r *Request, v string) error {
	r.MemoryLimit = strings.TrimSuffix(strings.Join(strings.Fields(v), ""), "!") // every limit is a hard one
	if size, err := resreq.ParseMemory(r.MemoryLimit, "MB"); err != nil || size < 0 {
		return errors.New("expected a size such as 512, 512MB or 4GB")
	}
	return nil
}

func addRequirement(r *Request, v string) error {
	if v = strings.TrimSpace(plainPunctuation(v)); v == "" {
		return nil
	}
	const maxRequirements = 64
	if len(r.Requirements) == maxRequirements {
		return fmt.Errorf("too many requirements: the limit is %d", maxRequirements)
	}
	r.Requirements = append(r.Requirements, v)
	_, err := resreq.Parse(r.Requirements...)
	return err
}

// setGPUs reads "-" or settings such as "num=2/task:mode=shared". Each device belongs to one job, whatever the mode.
func setGPUs(r *Request, v string) error {
	count, scope := "1", "host"
	var unused []string
	for item := range strings.SplitSeq(plainPunctuation(v), ":") {
		key, value, isSetting := strings.Cut(item, "=")
		switch key, value = strings.TrimSpace(key), strings.TrimSpace(value); {
		case !isSetting && (key == "-" || key == ""):
		case !isSetting:
			return errors.New(`expected "-" or settings such as num=2:mode=shared`)
		case key == "num":
			count, scope, _ = strings.Cut(value, "/")
		case key != "j_exclusive" || value != "yes":
			unused = append(unused, key)
		}
	}
	n, err := strconv.ParseUint(count, 10, 31)
	if err != nil || scope != "" && scope != "host" && scope != "task" {
		return errors.New("expected num=N, num=N/host or num=N/task")
	}
	r.GPUs = wire.GPUs{Count: int(n), PerSlot: scope == "task"}
	if len(unused) > 0 {
		r.Warnings = append(r.Warnings, "of -gpu only num is used: ignoring "+strings.Join(unused, ", "))
	}
	return nil
}

// setName reads "name" or "name[1-100:2,200]%10".
func setName(r *Request, v string) (err error) {
	name, rest, isArray := strings.Cut(v, "[")
	if r.Name = name; !isArray {
		return nil
	}
	r.Name = strings.TrimSpace(name)
	list, rest, closed := strings.Cut(rest, "]")
	if !closed {
		return errors.New("the array's [ is not closed")
	}
	if r.Array, err = ParseRanges(plainPunctuation(list)); err != nil {
		return err
	}
	if rest = strings.TrimSpace(rest); rest == "" {
		return nil
	}
	limit, throttled := strings.CutPrefix(rest, "%")
	if r.Throttle, err = parseCount(limit); err != nil || !throttled {
		return errors.New("only %N, the most elements that run at once, may follow the array's ]")
	}
	return nil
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
	r.First, errs[0] = parseCount(first)
	r.Last, errs[1] = parseCount(last)
	r.Step, errs[2] = parseCount(step)
	if errors.Join(errs[:]...) != nil || stepped && !spans {
		return r, fmt.Errorf("bad array index %s: expected FIRST[-LAST[:STEP]], each a whole number from 1", quote(item))
	}
	if r.Last < r.First {
		return r, fmt.Errorf("the array range %s runs backwards", quote(item))
	}
	return r, nil
}
