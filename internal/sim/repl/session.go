// Package repl is the debugger of xce-sim: a command language over simdriver.Replay.
package repl

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/myxce/xce/internal/sim/narrate"
	"github.com/myxce/xce/internal/textui"
	"github.com/myxce/xce/simdriver"
)

var errQuit = errors.New("quit")

// Session is one use of the debugger on one recording.
type Session struct {
	path        string
	opts        simdriver.Options
	replay      *simdriver.Replay
	streams     Streams
	out, errOut io.Writer
	painter     textui.Painter
	// opening is the step that loaded the first checkpoint.
	opening     simdriver.Step
	breakpoints []breakpoint
	made        int
}

// Streams are where a Session writes.
type Streams struct {
	// Out takes results, and Err errors and warnings.
	Out, Err io.Writer
	// Progress hears of each round replayed, and Interrupt is called before each write, so that a bar can make way.
	Progress  func(done, total int)
	Interrupt func()
}

type interrupting struct {
	io.Writer
	interrupt func()
}

func (w interrupting) Write(p []byte) (int, error) {
	w.interrupt()
	return w.Writer.Write(p)
}

// Open loads a recording's first checkpoint.
func Open(path string, streams Streams) (*Session, error) {
	opts := simdriver.Options{Progress: streams.Progress}
	replay, err := simdriver.OpenReplay(path, opts)
	if err != nil {
		return nil, err
	}
	opening, err := replay.Next()
	if err != nil {
		replay.Close()
		return nil, err
	}
	return &Session{
		path: path, opts: opts, replay: replay, opening: opening, streams: streams, painter: textui.NewPainter(streams.Out),
		out: interrupting{streams.Out, streams.Interrupt}, errOut: interrupting{streams.Err, streams.Interrupt},
	}, nil
}

// Close releases the recording.
func (s *Session) Close() error { return s.replay.Close() }

func (s *Session) say(format string, args ...any) { narrate.Say(s.out, format, args...) }

// greet shows the extent of the recording, and the jobs in its first checkpoint unless they are more than most.
func (s *Session) greet(most int) {
	start, end := s.replay.RoundRange()
	s.say("The recording has rounds %d to %d. Type help for the commands.", min(start+1, end), end)
	step := s.opening
	if len(step.Decisions) > most {
		s.say("Its first checkpoint has %d jobs; xce-sim replay lists them.", len(step.Decisions))
		step.Decisions = nil
	}
	narrate.Warn(s.errOut, step.Warnings)
	s.show(step, narrate.Lines(s.replay.Core(), step))
}

// command is one form of input: its words, then its arguments.
type command struct {
	name, arguments, help string
	// least and most bound the number of arguments.
	least, most int
	run         func(s *Session, ctx context.Context, args []string) error
	// candidates completes the first argument.
	candidates func(s *Session) []string
}

func commands() []command {
	return []command{
		{"step", "[N]", "replay the next round, or N rounds", 0, 1, (*Session).step, nil},
		{"next", "[N]", "step, but pass over rounds that only bring load reports", 0, 1, (*Session).next, nil},
		{"back", "[N]", "go back one round, or N rounds", 0, 1, (*Session).back, nil},
		{"continue", "", "run to the next breakpoint; with none set, show the rest as next would", 0, 0, (*Session).resume, nil},
		{"goto round", "N", "go to the state after round N", 1, 1, (*Session).gotoRound, nil},
		{"goto time", "T", "go to a time: 14:30, 2026-03-09 14:30:05, or +90m from the start", 1, 2, (*Session).gotoTime, nil},
		{"goto start", "", "go to the first checkpoint", 0, 0, (*Session).gotoStart, nil},
		{"goto end", "", "go to the last round", 0, 0, (*Session).gotoEnd, nil},
		{"break job", "ID", "stop after each round with a decision about a job", 1, 1, (*Session).breakJob, (*Session).jobIDs},
		{"break kind", "KIND", "stop after each DISPATCH, PEND, PREEMPT, SUSPEND or RESUME", 1, 1, (*Session).breakKind, kinds},
		{"break host", "NAME", "stop after each decision on a host, and each change of its state", 1, 1, (*Session).breakHost, (*Session).hostNames},
		{"delete", "[N]", "remove breakpoint N, or all of them", 0, 1, (*Session).deleteBreakpoint, nil},
		{"info breaks", "", "list the breakpoints", 0, 0, (*Session).infoBreaks, nil},
		{"info worker", "[NAME]", "show totals and use of all hosts, or one host and its jobs", 0, 1, (*Session).infoWorker, (*Session).hostNames},
		{"info job", "ID", "show a job's request, state and charges", 1, 1, (*Session).infoJob, (*Session).jobIDs},
		{"info jobs", "", "list the jobs that run or wait", 0, 0, (*Session).infoJobs, nil},
		{"info shared", "", "show the pools of shared resources, and who holds them", 0, 0, (*Session).infoShared, nil},
		{"info queue", "[NAME]", "show the queues", 0, 1, (*Session).infoQueue, (*Session).queueNames},
		{"info limits", "", "show the use of each limit", 0, 0, (*Session).infoLimits, nil},
		{"info round", "", "show the present position", 0, 0, (*Session).infoRound, nil},
		{"why", "ID", "explain why a job waits now", 1, 1, (*Session).why, (*Session).jobIDs},
		{"history", "ID", "split a job's whole wait by cause, over all the recording", 1, 1, (*Session).history, (*Session).jobIDs},
		{"help", "[COMMAND]", "list the commands", 0, 2, (*Session).help, firstWords},
		{"quit", "", "leave", 0, 0, func(*Session, context.Context, []string) error { return errQuit }, nil},
	}
}

func (c command) usage() string { return strings.TrimSpace(c.name + " " + c.arguments) }

// aliases are other spellings of a command's words.
var aliases = map[string]string{
	"s": "step", "n": "next", "c": "continue", "b": "break", "i": "info", "q": "quit", "exit": "quit", "?": "help", "h": "help",
	"info host": "info worker", "info hosts": "info worker", "info workers": "info worker", "info queues": "info queue",
	"info limit": "info limits", "info pools": "info shared", "info break": "info breaks", "info breakpoints": "info breaks",
}

// execute runs one line. It prints any error, and returns it too.
func (s *Session) execute(ctx context.Context, line string) error {
	words := strings.Fields(line)
	if comment := slices.IndexFunc(words, func(word string) bool { return word[0] == '#' }); comment >= 0 {
		words = words[:comment]
	}
	if len(words) == 0 {
		return nil
	}
	c, args, err := lookUp(words)
	if err == nil && (len(args) < c.least || len(args) > c.most) {
		err = fmt.Errorf("usage: %s", c.usage())
	}
	if err == nil {
		err = c.run(s, ctx, args)
	}
	switch {
	case errors.Is(err, context.Canceled):
		narrate.Say(s.errOut, "interrupted at round %d", s.replay.Round())
	case err != nil && !errors.Is(err, errQuit):
		narrate.Say(s.errOut, "error: %v", err)
	}
	return err
}

// lookUp returns the command that words start with, and the rest of them.
func lookUp(words []string) (command, []string, error) {
	name := ""
	for i, word := range words {
		known := nextWords(name)
		parent := name
		name = strings.TrimSpace(name + " " + strings.ToLower(word))
		if aliases[name] != "" {
			name = aliases[name]
		}
		if at := slices.IndexFunc(commands(), func(c command) bool { return c.name == name }); at >= 0 {
			return commands()[at], words[i+1:], nil
		}
		if len(nextWords(name)) == 0 {
			return command{}, nil, unknownCommand(parent, word, known)
		}
	}
	return command{}, nil, fmt.Errorf("%s takes one of: %s", name, strings.Join(nextWords(name), ", "))
}

func unknownCommand(parent, word string, known []string) error {
	typed := strings.TrimSpace(parent + " " + textui.Truncate(word, 40))
	switch nearest := likelyWord(parent, strings.ToLower(word), known); {
	case nearest != "":
		return fmt.Errorf("unknown command %q; did you mean %q?", typed, strings.TrimSpace(parent+" "+nearest))
	case parent != "":
		return fmt.Errorf("unknown command %q: %s takes one of: %s", typed, parent, strings.Join(known, ", "))
	}
	return fmt.Errorf("unknown command %q: type help for the commands", typed)
}

// likelyWord guesses what a word after parent was meant as: an argument without the word before it, the start
// of a known word, or a slip.
func likelyWord(parent, word string, known []string) string {
	_, notJob := narrate.ParseJob(word)
	switch {
	case parent == "goto" && notJob == nil:
		return "round " + word
	case parent == "goto" && strings.ContainsAny(word, ":+"):
		return "time " + word
	case parent != "" && notJob == nil:
		return "job " + word
	}
	if i := slices.IndexFunc(known, func(k string) bool { return strings.HasPrefix(k, word) }); i >= 0 {
		return known[i]
	}
	return textui.Nearest(word, known)
}

// nextWords returns the words that may follow the start of a command's name.
func nextWords(start string) (words []string) {
	for _, c := range commands() {
		if rest, ok := strings.CutPrefix(c.name, start+" "); ok || start == "" {
			word, _, _ := strings.Cut(rest, " ")
			words = append(words, word)
		}
	}
	return slices.Compact(words)
}

func firstWords(*Session) []string { return nextWords("") }

func kinds(*Session) []string { return narrate.Kinds }

func (s *Session) help(_ context.Context, args []string) error {
	topic := strings.ToLower(strings.Join(args, " "))
	topic = cmp.Or(aliases[topic], topic)
	matching := slices.DeleteFunc(commands(), func(c command) bool { return !strings.HasPrefix(c.name, topic) })
	if len(matching) == 0 {
		c, _, err := lookUp(args)
		if err != nil {
			return err
		}
		matching = []command{c}
	}
	for _, c := range matching {
		s.say("%-20s%s", c.usage(), c.help)
	}
	return nil
}

// complete returns the lines that a partial line may become.
func (s *Session) complete(line string) (lines []string) {
	cut := strings.LastIndexByte(line, ' ') + 1
	before, partial := strings.Fields(line[:cut]), strings.ToLower(line[cut:])
	candidates := nextWords(strings.Join(before, " "))
	if c, args, err := lookUp(before); err == nil && len(args) == 0 && c.candidates != nil {
		candidates = c.candidates(s)
	}
	for _, candidate := range candidates {
		if strings.HasPrefix(strings.ToLower(candidate), partial) {
			lines = append(lines, line[:cut]+textui.Safe(candidate)+" ")
		}
	}
	return lines
}
