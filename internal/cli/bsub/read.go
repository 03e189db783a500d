package bsub

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/myxce/xce/internal/textui"
)

// CommandLine is the options and the command that a user typed.
type CommandLine struct {
	settings []setting
	// Command is empty if the script is to come on standard input.
	Command []string
	own     *flag.FlagSet
	// keepsQuotes means that no shell has read the arguments of Command, which are for the job's shell as they stand.
	keepsQuotes bool
}

// ParseArgs reads options up to the first other word, which starts the command.
// The flags of own, such as --json, may stand among the options.
func ParseArgs(args []string, own *flag.FlagSet) (CommandLine, error) {
	line := CommandLine{own: own}
	words := commandWords(args)
	for len(words) > 0 {
		text, isOption := optionText(words[0].text)
		if text == "--" {
			words, line.own = words[1:], nil
		}
		if text == "--" || !isOption {
			break
		}
		var found []setting
		var err error
		if f := ownFlag(own, text); f != nil {
			words, err = setOwnFlag(f, words)
		} else if hint := nearOwnFlag(own, text); hint != "" {
			err = Place{}.errorf("unknown flag %s%s", text, hint)
		} else if found, words, err = takeOption(words); err == nil {
			err = found[len(found)-1].dropTypographicQuotes()
		}
		if err != nil {
			return line, err
		}
		line.settings = append(line.settings, found...)
	}
	line.Command = args[len(args)-len(words):]
	if len(words) > 0 && typographicQuote(words[0].text) != 0 && !exists(words[0].text) {
		return line, Place{}.errorf("the command %s %s", quote(words[0].text), startsTypographically)
	}
	return line, nil
}

const startsTypographically = "starts with a typographic quote, which the shell does not know: type the quotes again"

// typographicQuote returns the ASCII quote for the typographic one that starts text, or 0.
func typographicQuote(text string) rune {
	if first, size := utf8.DecodeRuneInString(text); size > 1 {
		return plainQuote(first)
	}
	return 0
}

// dropTypographicQuotes does the shell's work on a pasted “value”. If the shell has split the value at a blank,
// its other words would be taken for the command, so that is an error.
func (s *setting) dropTypographicQuotes() error {
	kind := typographicQuote(s.value)
	if kind == 0 {
		return nil
	}
	inner := []rune(s.value)[1:]
	switch closing := slices.IndexFunc(inner, func(r rune) bool { return plainQuote(r) == kind }); closing {
	case -1:
		return s.place.errorf("%s %s %s", s.option.Name, quote(s.value), startsTypographically)
	case len(inner) - 1:
		s.value = string(inner[:closing])
	}
	return nil
}

// nearOwnFlag returns a clause that names the flag of own for which --name is a slip, or "".
func nearOwnFlag(own *flag.FlagSet, text string) string {
	name, long := strings.CutPrefix(text, "--")
	if name, _, _ = strings.Cut(name, "="); own == nil || !long || lookup("-"+name) != nil {
		return ""
	}
	var names []string
	own.VisitAll(func(f *flag.Flag) {
		if len(f.Name) > 1 {
			names = append(names, "--"+f.Name)
		}
	})
	return textui.DidYouMean("--"+name, names)
}

// ownFlag finds --name, or a one-letter -n, in own.
func ownFlag(own *flag.FlagSet, text string) *flag.Flag {
	name, long := strings.CutPrefix(text, "--")
	if own == nil || !long && (len(text) != 2 || text[0] != '-') {
		return nil
	}
	name, _, _ = strings.Cut(strings.TrimPrefix(name, "-"), "=")
	return own.Lookup(name)
}

func setOwnFlag(f *flag.Flag, words []word) (rest []word, err error) {
	_, value, hasValue := strings.Cut(words[0].text, "=")
	_, isSwitch := f.Value.(interface{ IsBoolFlag() bool })
	switch rest = words[1:]; {
	case hasValue:
	case isSwitch:
		value = "true"
	case len(rest) == 0:
		return nil, Place{}.errorf("--%s needs a value", f.Name)
	default:
		value, rest = rest[0].text, rest[1:]
	}
	if err := f.Value.Set(value); err != nil {
		return nil, Place{}.errorf("--%s %s: %w", f.Name, quote(value), err)
	}
	return rest, nil
}

// Read returns the request, with paths as they were written. Call Inherit before submitting it.
// Without a command the script is read from stdin, and a command that names a script brings that script's directives.
func (line CommandLine) Read(stdin io.Reader) (Request, error) {
	now := time.Now()
	typed, err := newRequest(withStandIns(line.settings), now) // so that a bad option is named before stdin is awaited
	if err != nil {
		return typed, err
	}
	if len(line.Command) == 0 {
		s, err := readScript("standard input", stdin)
		if err != nil {
			return typed, err
		}
		return line.spool(s, now)
	}
	here, err := os.Getwd()
	if err != nil {
		return typed, fmt.Errorf("finding the working directory: %w", err)
	}
	if dir := absolute(typed.Dir, here); exists(filepath.Join(dir, line.Command[0])) {
		here = dir
	}
	file, err := openScriptFile(line.Command[0], here)
	switch {
	case err != nil:
		return typed, err
	case file != nil:
		return line.runFile(file, now)
	}
	typed.Command = line.shellLine(line.Command[:1])
	if strings.Trim(typed.Command, " '") == "" {
		return typed, Place{}.errorf("the command is empty")
	}
	typed.warnOfLostArray(line.settings)
	if isMissingFile(line.Command[0], here) {
		typed.Warnings = append(typed.Warnings, fmt.Sprintf("there is no script or program %s on this host", quote(line.Command[0])))
	}
	return typed, nil
}

// shellLine returns the line for sh that gives the command's arguments to program.
func (line CommandLine) shellLine(program []string) string {
	args := line.Command[1:]
	if line.keepsQuotes {
		return strings.Join(append([]string{ShellLine(program)}, args...), " ")
	}
	return ShellLine(slices.Concat(program, args))
}

func (line CommandLine) withDirectives(d directives, now time.Time) (Request, error) {
	r, err := newRequest(withStandIns(override(slices.Clone(d.settings), line.settings)), now)
	r.Warnings = append(d.warnings, r.Warnings...)
	r.warnOfLostArray(slices.Concat(d.settings, line.settings))
	return r, err
}

// spool makes a request that carries the script's text, so that the file may change or go once it is submitted.
func (line CommandLine) spool(s script, now time.Time) (Request, error) {
	if strings.TrimSpace(s.text) == "" {
		return Request{}, errors.New("nothing to run: give a command, or a script that is not empty")
	}
	r, err := line.withDirectives(s.directives, now)
	r.Script = s.text
	return r, err
}

func (line CommandLine) runFile(file *scriptFile, now time.Time) (Request, error) {
	args := line.Command[1:]
	if file.isJobScript() && len(args) == 0 {
		r, err := line.spool(file.script, now)
		r.Name = cmp.Or(r.Name, filepath.Base(file.path))
		return r, err
	}
	misplaced := slices.IndexFunc(args, func(arg string) bool { return len(arg) > 2 && ownFlag(line.own, arg) != nil })
	if misplaced >= 0 && file.isJobScript() {
		return Request{}, Place{}.errorf("%s comes after the script: put it before, or put -- before the script to pass it on", args[misplaced])
	}
	r, err := line.withDirectives(file.directives, now)
	r.Command = line.shellLine(file.command())
	r.Name = cmp.Or(r.Name, strings.Join(line.Command, " "))
	return r, err
}

// ReadFile returns the request of the job script at path, ready to submit from this process.
func ReadFile(path string) (Request, error) {
	f, err := os.Open(path)
	if err != nil {
		return Request{}, err
	}
	defer f.Close()
	s, err := readScript(path, f)
	if err != nil {
		return Request{}, err
	}
	if strings.TrimSpace(s.text) == "" {
		return Request{}, fmt.Errorf("%s is empty", path)
	}
	r, err := CommandLine{}.spool(s, time.Now())
	if err != nil {
		return r, err
	}
	r.Name = cmp.Or(r.Name, filepath.Base(path))
	return r, r.Inherit()
}
