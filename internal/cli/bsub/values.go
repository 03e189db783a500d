package bsub

import (
	"errors"
	"fmt"
	"strings"

	"github.com/myxce/xce/internal/proto/submission"
	"github.com/myxce/xce/resmgr/resreq"
)

func setInput(r *Request, v string) error       { r.Stdin = v; return nil }
func setInteractive(r *Request, _ string) error { r.Interactive = true; return nil }
func setTerminal(r *Request, _ string) error    { r.Interactive, r.Terminal = true, true; return nil }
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

func parseCount(text string) (int, error) { return submission.ParseCount(text) }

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

func setName(r *Request, v string) (err error) {
	if i := strings.IndexByte(v, '['); i >= 0 {
		v = v[:i] + plainPunctuation(v[i:])
	}
	r.Name, r.Array, r.Throttle, err = submission.ParseName(v)
	return err
}
