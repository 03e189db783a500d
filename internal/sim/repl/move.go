package repl

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/myxce/xce/internal/sim/narrate"
	"github.com/myxce/xce/internal/textui"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/simdriver"
)

func parseCount(args []string) (int64, error) {
	if len(args) == 0 {
		return 1, nil
	}
	n, err := strconv.ParseInt(args[0], 10, 64)
	if err != nil || n < 1 {
		return 0, fmt.Errorf("%q is not a positive whole number", args[0])
	}
	return n, nil
}

func (s *Session) show(step simdriver.Step, lines []narrate.Line) {
	fmt.Fprintln(s.out, s.painter.Paint(textui.Bold, textui.Safe(narrate.Summary(s.replay.Core(), step))))
	for _, warning := range step.Outcome.Warnings {
		s.say("  the scheduler warned: %s", warning)
	}
	for _, line := range lines {
		fmt.Fprintln(s.out, line.Text(s.painter))
	}
}

// forward takes steps until stop is true or the recording ends.
func (s *Session) forward(ctx context.Context, stop func(simdriver.Step, []narrate.Line) bool) error {
	for ctx.Err() == nil {
		step, err := s.replay.Next()
		narrate.Warn(s.errOut, step.Warnings)
		if errors.Is(err, io.EOF) {
			s.say("The recording ends here, after round %d.", s.replay.Round())
			return nil
		}
		if err != nil || stop(step, narrate.Lines(s.replay.Core(), step)) {
			return err
		}
	}
	return ctx.Err()
}

func (s *Session) step(ctx context.Context, args []string) error {
	n, err := parseCount(args)
	if err != nil {
		return err
	}
	return s.stepRounds(ctx, n, false)
}

func (s *Session) next(ctx context.Context, args []string) error {
	n, err := parseCount(args)
	if err != nil {
		return err
	}
	return s.stepRounds(ctx, n, true)
}

// isIdle reports whether a step is a round in which nothing happened but load reports.
func isIdle(step simdriver.Step, lines []narrate.Line) bool {
	return !step.Checkpoint && len(lines) == 0 && !slices.ContainsFunc(step.Input.Changes, func(change sched.Change) bool {
		_, isLoad := change.(sched.Load)
		return !isLoad
	})
}

func (s *Session) stepRounds(ctx context.Context, n int64, skipIdle bool) error {
	return s.forward(ctx, func(step simdriver.Step, lines []narrate.Line) bool {
		if skipIdle && isIdle(step, lines) {
			return false
		}
		s.show(step, lines)
		if !step.Checkpoint {
			n--
		}
		return n == 0
	})
}

func (s *Session) resume(ctx context.Context, _ []string) error {
	if len(s.breakpoints) == 0 {
		return s.stepRounds(ctx, math.MaxInt64, true)
	}
	return s.forward(ctx, func(step simdriver.Step, lines []narrate.Line) bool {
		i := slices.IndexFunc(s.breakpoints, func(b breakpoint) bool { return b.hit(step, lines) })
		if i >= 0 {
			s.say("Breakpoint %d: %s", s.breakpoints[i].number, s.breakpoints[i].label)
			s.show(step, lines)
		}
		return i >= 0
	})
}

func (s *Session) back(ctx context.Context, args []string) error {
	n, err := parseCount(args)
	if err != nil {
		return err
	}
	start, _ := s.replay.RoundRange()
	return s.moveTo(ctx, max(s.replay.Round()-n, start))
}

func (s *Session) gotoRound(ctx context.Context, args []string) error {
	start, end := s.replay.RoundRange()
	round, err := strconv.ParseInt(args[0], 10, 64)
	end = max(end, s.replay.Round())
	if err != nil || round < start || round > end {
		return fmt.Errorf("there is no round %s: the recording has rounds %d to %d", args[0], min(start+1, end), end)
	}
	return s.moveTo(ctx, round)
}

func (s *Session) gotoStart(ctx context.Context, _ []string) error {
	start, _ := s.replay.RoundRange()
	return s.moveTo(ctx, start)
}

func (s *Session) gotoEnd(ctx context.Context, _ []string) error {
	_, end := s.replay.RoundRange()
	return s.moveTo(ctx, max(end, s.replay.Round()))
}

func (s *Session) moveTo(ctx context.Context, round int64) error {
	if err := s.replay.GotoRound(ctx, round); err != nil {
		return err
	}
	if s.replay.Round() != round {
		s.say("Round %d is in a gap in the recording.", round)
	}
	return s.infoRound(ctx, nil)
}

func (s *Session) gotoTime(ctx context.Context, args []string) error {
	first, last := s.replay.TimeRange()
	t, err := narrate.ParseTime(strings.Trim(strings.Join(args, " "), `"'`), first, last)
	if err != nil {
		return err
	}
	if err := s.replay.GotoTime(ctx, narrate.EndOfMillisecond(t)); err != nil {
		return err
	}
	if t.Before(first.Truncate(time.Millisecond)) || t.After(last) {
		s.say("The recording runs only from %s to %s.", narrate.Instant(first.UnixNano()), narrate.Instant(last.UnixNano()))
	}
	return s.infoRound(ctx, nil)
}

func (s *Session) infoRound(context.Context, []string) error {
	start, end := s.replay.RoundRange()
	place := fmt.Sprintf("After round %d of %d", s.replay.Round(), max(end, s.replay.Round()))
	if s.replay.Round() == start {
		place = "At the start"
	}
	s.say("%s, at %s; %s", place, narrate.Instant(s.replay.Core().Now()), narrate.Census(s.replay.Core()))
	return nil
}

type breakpoint struct {
	number int
	label  string
	filter narrate.Filter
}

func (b breakpoint) hit(step simdriver.Step, lines []narrate.Line) bool {
	return slices.ContainsFunc(lines, b.filter.Matches) || slices.ContainsFunc(step.Input.Changes, func(change sched.Change) bool {
		host, ok := change.(sched.Host)
		return ok && slices.Contains(b.filter.Hosts, host.Name)
	})
}

func (s *Session) addBreakpoint(label string, filter narrate.Filter) {
	s.made++
	s.breakpoints = append(s.breakpoints, breakpoint{s.made, label, filter})
	s.say("Breakpoint %d is set: %s", s.made, label)
}

func (s *Session) breakJob(_ context.Context, args []string) error {
	job, err := narrate.ParseJob(args[0])
	if err == nil {
		s.addBreakpoint("job "+job.String(), narrate.Filter{Jobs: []sched.JobRef{job}})
	}
	return err
}

func (s *Session) breakKind(_ context.Context, args []string) error {
	kind, err := narrate.ParseKind(args[0])
	if err == nil {
		s.addBreakpoint("kind "+string(kind), narrate.Filter{Kinds: []sched.DecisionKind{kind}})
	}
	return err
}

func (s *Session) breakHost(_ context.Context, args []string) error {
	if names := s.hostNames(); len(names) > 0 && !slices.Contains(names, args[0]) && !strings.ContainsAny(args[0], "*?[") {
		narrate.Say(s.errOut, "warning: there is no host %q so far%s", args[0], textui.DidYouMean(args[0], names))
	}
	s.addBreakpoint("host "+args[0], narrate.Filter{Hosts: args})
	return nil
}

func (s *Session) deleteBreakpoint(_ context.Context, args []string) error {
	before := len(s.breakpoints)
	s.breakpoints = slices.DeleteFunc(s.breakpoints, func(b breakpoint) bool { return len(args) == 0 || args[0] == strconv.Itoa(b.number) })
	if len(args) > 0 && len(s.breakpoints) == before {
		return fmt.Errorf("there is no breakpoint %s", args[0])
	}
	s.say("Removed %s.", textui.Count(before-len(s.breakpoints), "breakpoint"))
	return nil
}

func (s *Session) infoBreaks(context.Context, []string) error {
	table := textui.NewTable("N", "BREAKPOINT")
	for _, b := range s.breakpoints {
		table.Row(strconv.Itoa(b.number), b.label)
	}
	return s.write(table, "There are no breakpoints.")
}
