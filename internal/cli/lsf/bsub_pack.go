package lsf

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/myxce/xce/internal/cli/bsub"
	"github.com/myxce/xce/internal/cli/usercmd"
	"github.com/myxce/xce/internal/proto/rpc"
	"github.com/myxce/xce/wire"
	"github.com/myxce/xce/wire/client"
)

// batchScriptBytes is the size of its scripts at which a batch takes no more lines.
const batchScriptBytes = 4 << 20

var errInterrupted = errors.New("interrupted: the lines without an answer are not submitted")

// packJob is a line of a pack, with its request or its fault.
type packJob struct {
	line    bsub.PackLine
	request bsub.Request
	err     error
}

// pack is one run of bsub -pack.
type pack struct {
	*call
	// interrupt ends with a signal. The lines that have been sent still get their answers.
	interrupt                 context.Context
	parsed, submitted, faults int
	warned                    map[string]bool
	// skips says whether the pack goes on after a bad line. It is nil before the first.
	skips *bool
}

func (c *call) submitPack(path string) error {
	lines, err := bsub.ReadPack(path)
	if err == nil {
		err = c.connect()
	}
	if err != nil {
		return notSubmitted(err)
	}
	interrupt, stop := signal.NotifyContext(c.ctx, syscall.SIGINT, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(interrupt, stop) // a second signal ends the command at once
	p := &pack{call: c, interrupt: interrupt, warned: map[string]bool{}}
	send := p.submit
	if isSet("BSUB_CHK_RESREQ") {
		send = p.check
	}
	for batch := range readAhead(interrupt, lines) {
		if err = send(batch); err != nil {
			break
		}
	}
	c.printf("%d lines parsed, %d jobs submitted, %d errors found.", p.parsed, p.submitted, p.faults)
	if err == nil && interrupt.Err() != nil {
		return errInterrupted
	}
	if err == nil && p.faults > 0 {
		return failed
	}
	return err
}

// readAhead reads the next batch of lines while the cluster takes the last. Only a batch's last line can be at fault.
func readAhead(ctx context.Context, lines iter.Seq[bsub.PackLine]) <-chan []packJob {
	batches := make(chan []packJob)
	go func() {
		defer close(batches)
		for batch := range inBatches(lines) {
			select {
			case batches <- batch:
			case <-ctx.Done():
				return
			}
		}
	}()
	return batches
}

func inBatches(lines iter.Seq[bsub.PackLine]) iter.Seq[[]packJob] {
	return func(yield func([]packJob) bool) {
		var batch []packJob
		size := 0
		for line := range lines {
			request, err := line.Read()
			if err == nil {
				err = request.Inherit()
			}
			batch = append(batch, packJob{line, request, err})
			size += len(request.Script)
			if err == nil && len(batch) < rpc.MaxPack && size < batchScriptBytes {
				continue
			}
			if !yield(batch) {
				return
			}
			batch, size = nil, 0
		}
		if len(batch) > 0 {
			yield(batch)
		}
	}
}

// submit answers each line of a batch. An error ends the pack.
func (p *pack) submit(batch []packJob) error {
	var jobs []wire.Submission
	for _, job := range batch {
		if job.err == nil {
			jobs = append(jobs, job.request.Submission)
		}
	}
	next := 0
	stored := func(receipts []wire.Receipt) error {
		for _, receipt := range receipts {
			p.accept(batch[next], receipt)
			next++
		}
		return p.flush()
	}
	for next < len(jobs) {
		err := p.cluster.SubmitInOrder(p.ctx, jobs[next:], stored)
		switch {
		case err == nil:
			continue
		case errors.Is(err, errInterrupted) || p.out.Flush() != nil:
			return err
		case errors.Is(err, client.ErrOutcomeUnknown):
			return p.doubt(batch[next], batch[len(jobs)-1], err)
		}
		if err := p.tryElsewhere(batch[next], err); err != nil {
			return err
		}
		next++
	}
	if last := batch[len(batch)-1]; last.err != nil {
		return p.reject(last, last.err)
	}
	return nil
}

// tryElsewhere answers a line that its first queue has refused.
func (p *pack) tryElsewhere(job packJob, refusal error) error {
	receipt, err := usercmd.AfterRefusal(p.ctx, p.cluster, job.request, refusal)
	switch {
	case errors.Is(err, client.ErrOutcomeUnknown):
		return p.doubt(job, job, err)
	case err != nil:
		return p.reject(job, err)
	}
	p.accept(job, receipt)
	return p.flush()
}

// check is submit under BSUB_CHK_RESREQ.
func (p *pack) check(batch []packJob) error {
	for _, job := range batch {
		err := job.err
		if err == nil {
			err = p.judgeRequirement(job.request)
		}
		if err == nil {
			p.parsed++
			p.printf("Line#%d %s", job.line.Line, validRequirement)
		} else if err := p.reject(job, err); err != nil {
			return err
		}
	}
	return p.flush()
}

func (p *pack) flush() error {
	if err := p.out.Flush(); err != nil || p.interrupt.Err() == nil {
		return err
	}
	return errInterrupted
}

// accept answers a line whose job is stored. A warning is given once, at the first line that draws it.
func (p *pack) accept(job packJob, receipt wire.Receipt) {
	p.parsed++
	p.submitted++
	p.announce(fmt.Sprintf("Line#%d ", job.line.Line), receipt, job.request.NamesQueue())
	for _, warning := range append(job.request.Warnings, receipt.Warnings...) {
		cited, bare := job.line.Cite(warning)
		if !p.warned[bare] {
			p.warned[bare] = true
			p.lateWarnings = append(p.lateWarnings, cited)
		}
	}
}

// reject answers a line that is not submitted, and returns an error if that ends the pack.
func (p *pack) reject(job packJob, cause error) error {
	p.parsed++
	p.faults++
	p.out.Flush()
	p.Complain(job.line.Locate(cause))
	p.complainf("Line#%d %s", job.line.Line, verdictOn(cause))
	if errors.Is(cause, wire.ErrUnavailable) {
		return failed
	}
	if !p.skipsErrors() {
		p.lateWarnings = append(p.lateWarnings, "no later line is submitted: with LSB_PACK_SKIP_ERROR=Y they would be")
		return failed
	}
	return p.flush()
}

// doubt ends a pack whose lines from first to last were sent, and got no answer.
func (p *pack) doubt(first, last packJob, cause error) error {
	p.faults++
	p.Complain(first.line.Locate(cause))
	p.complainf("The lines from %d to %d may or may not be submitted. No later line is.", first.line.Line, last.line.Line)
	return mayBeSubmitted
}

func (p *pack) skipsErrors() bool {
	if p.skips != nil {
		return *p.skips
	}
	if value := os.Getenv("LSB_PACK_SKIP_ERROR"); value != "" {
		p.skips = new(strings.EqualFold(value, "Y"))
	} else {
		info, _ := p.cluster.Cluster(p.ctx) // without an answer the pack stops
		p.skips = &info.PackSkipError
	}
	return *p.skips
}
