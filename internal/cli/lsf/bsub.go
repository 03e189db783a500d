package lsf

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/myxce/xce/internal/cli/bsub"
	"github.com/myxce/xce/internal/cli/cliutil"
	"github.com/myxce/xce/internal/cli/usercmd"
	"github.com/myxce/xce/resmgr/resreq"
	"github.com/myxce/xce/wire"
	"github.com/myxce/xce/wire/client"
)

func submitJob(c *call) error {
	c.QuietStart, c.QuietEnd = isSet("BSUB_QUIET"), isSet("BSUB_QUIET2")
	switch path, err := bsub.PackFile(c.args); {
	case err != nil:
		return notSubmitted(err)
	case path != "":
		return c.submitPack(path)
	}
	line, err := bsub.ParseArgs(c.args, nil)
	if err == nil && isSet("BSUB_CHK_RESREQ") {
		return c.checkRequirement(line)
	}
	var request bsub.Request
	if err == nil {
		request, err = c.ReadRequest(line)
	}
	if err == nil {
		err = c.connect()
	}
	if err != nil {
		return notSubmitted(err)
	}
	submitted := false
	err = c.Submit(c.ctx, c.cluster, request, func(r wire.Receipt) error {
		submitted = true
		c.announce("", r, request.NamesQueue())
		return c.out.Flush()
	})
	switch {
	case errors.Is(err, client.ErrOutcomeUnknown), submitted && errors.Is(err, wire.ErrUnavailable):
		c.Complain(err)
		return mayBeSubmitted
	case err != nil && !submitted:
		return notSubmitted(err)
	}
	return err
}

func (c *call) announce(prefix string, r wire.Receipt, namesQueue bool) {
	queue, say := "default queue", c.printf
	if namesQueue {
		queue = "queue"
	}
	if isSet("BSUB_STDERR") {
		say = c.complainf
	}
	if !c.QuietStart {
		say("%sJob <%d> is submitted to %s <%s>.", prefix, r.ID, queue, r.Queue)
	}
}

// checkRequirement has the cluster judge the command line's -R, and submits nothing.
func (c *call) checkRequirement(line bsub.CommandLine) error {
	line.Command = []string{"true"}
	request, err := c.ReadRequest(line)
	if err == nil {
		err = c.connect()
	}
	if err == nil {
		err = c.judgeRequirement(request)
	}
	if err != nil {
		return notSubmitted(err)
	}
	c.printf(validRequirement)
	return nil
}

const validRequirement = "Resource requirement string is valid."

func (c *call) judgeRequirement(r bsub.Request) error {
	_, err := c.cluster.Check(c.ctx, wire.Submission{Command: "true", Queue: r.Queue, Requirements: r.Requirements})
	return err
}

// mayBeSubmitted is not LSF's 255, on which clients submit the job again.
const mayBeSubmitted = cliutil.Exit(cliutil.ExitFailure)

func notSubmitted(err error) error { return fmt.Errorf("%w\n%s", err, verdictOn(err)) }

// verdictOn returns LSF's words for the cause of a refusal, by which clients know not to try again.
func verdictOn(err error) string {
	verdict := "Job not submitted."
	for _, cause := range []string{"Request aborted by esub", "No such queue", "No such application profile", "Too many processors requested", "Error in rusage section"} {
		if strings.Contains(err.Error(), strings.ToLower(cause)) {
			verdict = cause + ". " + verdict
		}
	}
	if fault, ok := errors.AsType[*resreq.SyntaxError](err); ok {
		before := head(fault.Text, fault.Column-1)
		if strings.LastIndex(before, "rusage") > strings.LastIndex(before, "]") {
			verdict = "Error in rusage section. " + verdict
		}
	}
	return verdict
}

func modifyJob(c *call) error {
	if len(c.args) < 2 {
		return usagef("expected options, and then a job's id")
	}
	last := len(c.args) - 1
	refs, err := usercmd.ParseRefs(c.args[last:])
	if err != nil {
		return usageError{err}
	}
	if refs[0].Index != 0 {
		return usagef("an array is changed as a whole: give its id without an index")
	}
	change, warnings, err := bsub.ParseModification(c.args[:last])
	if err != nil {
		return err
	}
	if c.Warn(warnings...); len(change.Fields) == 0 {
		return nil
	}
	if err := c.connect(); err != nil {
		return err
	}
	job := refs[0]
	if warnings, err = c.cluster.Modify(c.ctx, job.ID, change); err != nil {
		c.complainAbout(job, err)
		return failed
	}
	c.printf("Parameters of job <%s> are being changed", job)
	c.Warn(warnings...)
	return nil
}

func switchJobs(c *call) error {
	if len(c.args) == 0 {
		return usagef("expected the queue to move to")
	}
	queue := c.args[0]
	c.args = c.args[1:]
	jobs, err := c.targets()
	if err != nil {
		return err
	}
	ids := make([]int64, len(jobs))
	for i, job := range jobs {
		if job.Index != 0 {
			return usagef("an array is switched as a whole: give its id without an index")
		}
		ids[i] = job.ID
	}
	results, warnings, err := c.cluster.ModifyAll(c.ctx, ids, wire.Modification{Fields: []string{"Queue"}, To: wire.Submission{Queue: queue}})
	var outcome error
	for _, result := range results {
		if result.Err != nil {
			c.complainAbout(result.Job, result.Err)
			outcome = failed
			continue
		}
		c.printf("Job <%s> is switched to queue <%s>", result.Job, queue)
	}
	c.Warn(warnings...)
	return cmp.Or(err, outcome)
}
