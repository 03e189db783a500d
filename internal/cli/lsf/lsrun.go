package lsf

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/myxce/xce/internal/cli/bsub"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

// runRemotely is lsrun. LSF's goes around the scheduler; this one is a job, so that limits and accounts hold.
func runRemotely(c *call) (err error) {
	if c.options, c.args, err = parseOptions("P S v m: R:", c.args, false); err != nil {
		return err
	}
	if len(c.args) == 0 {
		return usagef("expected a command")
	}
	if job, host := c.heldHost(); host != "" {
		dir, err := os.Getwd()
		if err != nil {
			return err
		}
		return c.runTasks(wire.Task{Job: job.Ref(), Command: bsub.ShellLine(c.args), Env: os.Environ(), Dir: dir}, []string{host})
	}
	request, err := c.interactiveRequest()
	if err != nil {
		return err
	}
	if err := c.connect(); err != nil {
		return err
	}
	c.QuietStart = !c.options.has("v")
	ctx, cancel := context.WithCancel(c.ctx)
	var explaining sync.WaitGroup
	defer explaining.Wait()
	defer cancel()
	return c.Submit(ctx, c.cluster, request, func(r wire.Receipt) error {
		explaining.Go(func() { c.explainWait(ctx, sched.JobRef{ID: r.ID}) })
		return nil
	})
}

// explainWait says once why the job has not started, since users of LSF's lsrun expect no wait.
func (c *call) explainWait(ctx context.Context, ref sched.JobRef) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(time.Second):
		}
		job, err := c.cluster.Job(ctx, ref)
		if err != nil || job.State != wire.Pending {
			return
		}
		if cause := job.Reason.Cause; cause != "" && cause != sched.CauseUnexamined {
			c.Warn(fmt.Sprintf("the command waits as job %s: %s", ref, job.PendReason))
			return
		}
	}
}

// heldHost returns a host of -m, or else this one, if the calling job holds it. A new job might wait for the caller's slots.
func (c *call) heldHost() (wire.Job, string) {
	if c.options.has("P", "S", "R") {
		return wire.Job{}, ""
	}
	job, _ := c.ownJob() // outside a job, nothing is held
	for host := range strings.FieldsSeq(cmp.Or(c.options["m"], os.Getenv("XCE_HOST"))) {
		if holds(job, host) && !job.State.Ended() {
			return job, host
		}
	}
	return job, ""
}

func (c *call) interactiveRequest() (bsub.Request, error) {
	args := []string{"-I"}
	if c.options.has("S") {
		args = []string{"-Is"}
	} else if c.options.has("P") {
		args = []string{"-Ip"}
	}
	for _, option := range []string{"m", "R"} {
		if c.options.has(option) {
			args = append(args, "-"+option, c.options[option])
		}
	}
	// The command is put in afterwards, so that a script's #BSUB lines are not read.
	line, err := bsub.ParseArgs(append(args, "true"), nil)
	if err != nil {
		return bsub.Request{}, err
	}
	request, err := c.ReadRequest(line)
	request.Command = bsub.ShellLine(c.args)
	return request, err
}
