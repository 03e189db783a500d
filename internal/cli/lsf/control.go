package lsf

import (
	"errors"
	"slices"
	"strings"

	"github.com/myxce/xce/internal/cli/usercmd"
	"github.com/myxce/xce/internal/textui"
	"github.com/myxce/xce/wire"
)

func killJobs(c *call) error {
	if c.options.has("l") {
		c.printf("%s", strings.Join(textui.SignalNames, " "))
		return nil
	}
	if c.options.has("C") {
		c.Warn("-C is ignored: a job keeps no reason for being killed")
	}
	if !c.options.has("s") {
		return c.control(wire.Action{Verb: wire.Kill, Force: c.options.has("r"), AsDone: c.options.has("d")})
	}
	if c.options.has("r", "d") {
		return usagef("-s cannot go with -r or -d")
	}
	number := textui.SignalNumber(c.options["s"])
	if number == 0 {
		return usagef("%s: Illegal signal value; bkill -l lists the names", c.options["s"])
	}
	return c.control(wire.Action{Verb: wire.Signal, Signal: number})
}

func stopJobs(c *call) error   { return c.control(wire.Action{Verb: wire.Stop}) }
func resumeJobs(c *call) error { return c.control(wire.Action{Verb: wire.Resume}) }

func requeueJobs(c *call) error {
	// Ended jobs run again only on request, so that one which has just finished does not run twice.
	var states []wire.State
	if c.options.has("a", "r") || !c.options.has("d", "e") {
		states = append(states, wire.Running, wire.Unknown, wire.UserSuspended, wire.SystemSuspended)
	}
	if c.options.has("a", "d") {
		states = append(states, wire.Done)
	}
	if c.options.has("a", "e") {
		states = append(states, wire.Exited)
	}
	action := wire.Action{Verb: wire.Requeue, Hold: c.options.has("H")}
	action.IfStarted, action.IfEnded = !slices.ContainsFunc(states, wire.State.Ended), !slices.Contains(states, wire.Running)
	return c.control(action, states...)
}

func moveToTop(c *call) error    { return c.move(wire.Top) }
func moveToBottom(c *call) error { return c.move(wire.Bottom) }

func (c *call) move(verb wire.Verb) error {
	if len(c.args) == 0 || c.args[0] == "0" {
		return usagef("expected a job's id")
	}
	if position := c.args[1:]; len(position) > 0 && !slices.Equal(position, []string{"1"}) {
		return usagef("a job can be moved only to position 1")
	}
	c.args = c.args[:1]
	return c.control(wire.Action{Verb: verb})
}

// control acts on the targets. A job that has just ended is no failure if another was reached,
// since clients cancel whole batches and cannot know which of them are left.
func (c *call) control(action wire.Action, states ...wire.State) error {
	jobs, err := c.targets(states...)
	if err != nil {
		return err
	}
	results, err := c.cluster.Control(c.ctx, action, wire.Filter{Jobs: jobs})
	reached, refused := false, false
	for _, result := range results {
		if result.Err == nil {
			reached = true
			c.printf("%s", usercmd.Acknowledgement(action.Verb, result.Job))
		} else {
			refused = refused || !errors.Is(result.Err, wire.ErrEnded)
			c.complainAbout(result.Job, result.Err)
		}
	}
	if err != nil {
		return err
	}
	if refused || !reached {
		return failed
	}
	return nil
}
