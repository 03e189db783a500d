package repl

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"os/signal"
	"slices"
	"strings"

	"github.com/peterh/liner"

	"github.com/myxce/xce/wire/recording"
)

// ErrDamaged means that a script ran into damage in the recording, which has been reported.
var ErrDamaged = errors.New("the recording is damaged")

func (s *Session) prompt() string { return fmt.Sprintf("(round %d) ", s.replay.Round()) }

// RunScript runs each line of a script, and echoes it after a prompt, so that the output reads as a transcript.
// A mistaken command is reported and the script goes on.
func (s *Session) RunScript(ctx context.Context, script io.Reader) (result error) {
	s.greet(math.MaxInt)
	lines := bufio.NewScanner(script)
	for lines.Scan() && ctx.Err() == nil {
		line := strings.TrimSpace(strings.TrimPrefix(lines.Text(), "\ufeff"))
		if line == "" || line[0] == '#' {
			continue
		}
		s.say("%s%s", s.prompt(), strings.Join(strings.Fields(line), " "))
		err := s.execute(ctx, line)
		if errors.Is(err, errQuit) {
			break
		}
		if _, damaged := errors.AsType[*recording.DamageError](err); damaged {
			result = ErrDamaged
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return fmt.Errorf("a line of the script is longer than the limit of %d bytes", bufio.MaxScanTokenSize)
	}
	return errors.Join(result, lines.Err(), ctx.Err())
}

// RunTerminal reads commands from the terminal, with editing and completion. Ctrl-C stops a command, and
// an empty line repeats step, next, back or continue. Lines are remembered in historyFile, if it can be written.
func (s *Session) RunTerminal(ctx context.Context, historyFile string) error {
	const screenful = 40
	s.greet(screenful)
	terminal := liner.NewLiner()
	defer terminal.Close()
	terminal.SetCtrlCAborts(true)
	terminal.SetTabCompletionStyle(liner.TabPrints)
	terminal.SetCompleter(s.complete)
	useHistory(historyFile, os.O_RDONLY, func(f *os.File) (int, error) { return terminal.ReadHistory(f) })
	defer useHistory(historyFile, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, func(f *os.File) (int, error) { return terminal.WriteHistory(f) })
	for repeat := ""; ; {
		line, err := terminal.Prompt(s.prompt())
		switch {
		case errors.Is(err, liner.ErrPromptAborted):
			continue
		case errors.Is(err, io.EOF):
			s.say("")
			return nil
		case err != nil:
			return err
		case strings.TrimSpace(line) == "":
			line = repeat
		default:
			terminal.AppendHistory(line)
			repeat = repeatable(line)
		}
		commandCtx, stop := signal.NotifyContext(ctx, os.Interrupt)
		err = s.execute(commandCtx, line)
		stop()
		if errors.Is(err, errQuit) {
			return nil
		}
	}
}

// repeatable returns line if it moves by a distance, and otherwise "".
func repeatable(line string) string {
	if c, _, _ := lookUp(strings.Fields(line)); slices.Contains([]string{"step", "next", "back", "continue"}, c.name) {
		return line
	}
	return ""
}

// useHistory ignores errors, because the debugger works as well without its history.
func useHistory(path string, flags int, use func(*os.File) (int, error)) {
	if f, err := os.OpenFile(path, flags, 0o600); err == nil {
		_, _ = use(f)
		f.Close()
	}
}
