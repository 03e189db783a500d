package lsf

import (
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/myxce/xce/internal/textui"
	"github.com/myxce/xce/wire"
)

// The controller gives a job's submission only to its owner and the admins.

// privateParts fetches submissions for a listing, once for all the elements of an array.
type privateParts struct {
	id         int64
	submission wire.Submission
	err        error
}

func (p *privateParts) of(c *call, job wire.Job) wire.Submission {
	if job.Command == "" || p.err != nil { // without its command, the job is someone else's
		return wire.Submission{}
	}
	if p.id != job.ID {
		p.id = job.ID
		p.submission, p.err = c.cluster.Submission(c.ctx, job.ID)
		if errors.Is(p.err, wire.ErrDenied) || errors.Is(p.err, wire.ErrNotFound) {
			p.err = nil
		}
	}
	return p.submission
}

// printEnvOrScript is bjobs -env and bjobs -script.
func (c *call) printEnvOrScript() error {
	if len(c.options) > 1 || len(c.args) != 1 {
		return usagef("-env and -script each take one job's id, and no other option")
	}
	job, err := c.oneJob()
	if err != nil {
		return err
	}
	asked, err := c.cluster.Submission(c.ctx, job.ID)
	if err != nil {
		c.complainAbout(job.Ref(), err)
		return failed
	}
	info, err := c.clusterInfo()
	if err != nil {
		return err
	}
	what, text := "script", asked.Script
	if c.options.has("env") {
		what, text = "environment", strings.Join(asked.Env, "\n")
	} else if asked.Command != "" {
		text = asked.Command
	}
	if text == "" && job.State.Ended() {
		return fmt.Errorf("the %s of job %d was empty, or is no longer kept", what, job.ID)
	}
	if text != "" && !strings.HasSuffix(text, "\n") {
		text += "\n"
	}
	// Users can save their own script byte for byte. An admin's terminal is safe from it even behind a pipe.
	if job.User != info.Caller || textui.IsTerminal(c.Stdout) {
		text = textui.SafeLines(text)
	}
	_, err = io.WriteString(c.out, text)
	return err
}
