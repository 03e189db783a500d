package bsub

import (
	"errors"
	"fmt"
	"io"
	"iter"
	"os"
	"slices"
	"strings"
)

// The limits on the file of -pack.
const (
	maxPackBytes     = 256 << 20
	maxPackLineBytes = 256 << 10 // with the lines that continue it
)

const packGoesAlone = "-pack goes alone, as in bsub -pack FILE: each job's options and command are a line of that file"

// notInPack are the options that LSF bars from a pack, besides -pack itself and those that no job may have.
var notInPack = []string{"-I", "-Ip", "-Is", "-IS", "-ISp", "-ISs", "-IX", "-XF", "-K", "-h", "-V"}

// PackFile returns the file that the arguments of bsub name with -pack, or nothing if they are those of one job.
func PackFile(args []string) (path string, err error) {
	if len(args) == 0 {
		return "", nil
	}
	if first, _ := optionText(args[0]); first != "-pack" {
		return "", nil
	}
	if len(args) != 2 || args[1] == "" {
		return "", errors.New(packGoesAlone)
	}
	return args[1], nil
}

// PackLine is one request of a pack: the arguments of a bsub command.
type PackLine struct {
	Place
	text string
}

// ReadPack returns the lines of a pack's file, less blank lines and comments.
func ReadPack(path string) (iter.Seq[PackLine], error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	raw, err := io.ReadAll(io.LimitReader(f, maxPackBytes+1))
	if err != nil {
		return nil, err
	}
	if len(raw) > maxPackBytes {
		return nil, fmt.Errorf("%s is too large for a pack: the limit is %d MB", path, maxPackBytes>>20)
	}
	text := unixText(raw)
	if before, _, found := strings.Cut(text, "\x00"); found {
		return nil, Place{File: path, Line: 1 + strings.Count(before, "\n")}.errorf("the file is not text: it holds a NUL byte")
	}
	return packLines(path, text), nil
}

func packLines(path, text string) iter.Seq[PackLine] {
	return func(yield func(PackLine) bool) {
		s := scanner{unread: text, place: Place{File: path, inPack: true}}
		for s.nextLine() {
			if first := strings.TrimLeftFunc(s.line, isBlank); first == "" || first[0] == '#' {
				continue
			}
			start := s.place
			if !yield(PackLine{Place: start, text: s.continuedLine()}) {
				return
			}
		}
	}
}

// continuedLine returns the current line, joined to the next for as long as it ends in a backslash. As in sh, one
// in a comment joins nothing, or the next job would become part of the comment.
func (s *scanner) continuedLine() string {
	var whole strings.Builder
	var comments commentFinder
	for {
		line := strings.TrimRightFunc(s.line, isBlank)
		backslashes := len(line) - len(strings.TrimRight(line, `\`))
		line = line[:len(line)-backslashes%2]
		whole.WriteString(line)
		if backslashes%2 == 0 || comments.finds(line) || !s.nextLine() {
			return whole.String()
		}
	}
}

// Read returns the line's request. Call Inherit before submitting it.
func (l PackLine) Read() (Request, error) {
	line, err := l.parse()
	if err != nil {
		return Request{}, err
	}
	r, err := line.Read(nil)
	if err != nil {
		return r, err
	}
	for _, s := range r.settings { // a script's directives may have added one
		if err := checkAllowedInPack(s.option.Name, s.place); err != nil {
			return r, err
		}
	}
	if line.Command[0] == "bsub" {
		r.Warnings = append(r.Warnings, "the job's command is bsub: a line of a pack leaves that word out")
	}
	return r, nil
}

func checkAllowedInPack(option string, place Place) error {
	if option == "-pack" || slices.Contains(notInPack, option) {
		return place.errorf("%s is not allowed in a pack", option)
	}
	return nil
}

// parse reads the options as those of a directive, and the rest as a line for sh.
func (l PackLine) parse() (line CommandLine, err error) {
	if len(l.text) > maxPackLineBytes {
		return line, l.errorf("the line is too long: the limit is %d KB", maxPackLineBytes>>10)
	}
	s := &scanner{line: l.text, place: l.Place, budget: maxPackLineBytes}
	for s.startsOption() {
		found, err := s.packOption()
		if err != nil {
			return line, err
		}
		if found == nil {
			break
		}
		line.settings = append(line.settings, found...)
	}
	written, err := shellWords(s.line)
	switch {
	case err != nil:
		return line, l.errorf("%w", err)
	case len(written) == 0:
		return line, l.errorf("the line has no command")
	case written[0][0] == '<':
		return line, l.errorf("a line cannot take its script from <: name the script as the command")
	case typographicQuote(written[0]) != 0:
		return line, l.errorf("the command %s %s", quote(written[0]), startsTypographically)
	}
	line.Command = append([]string{unquoteWhole(written[0])}, written[1:]...)
	line.keepsQuotes = true
	return line, nil
}

// startsOption skips blanks, and reports whether an option comes next.
func (s *scanner) startsOption() bool {
	s.line = strings.TrimLeftFunc(s.line, isBlank)
	_, isOption := optionText(s.line)
	return isOption
}

// packOption reads one option with its value. It returns nothing for the -- that ends the options.
func (s *scanner) packOption() ([]setting, error) {
	first, err := s.word()
	if err != nil || first.text == "--" {
		return nil, err
	}
	name, isOption := optionText(first.text)
	if !isOption {
		return nil, s.place.errorf("a dash stands alone")
	}
	if err := checkAllowedInPack(name, s.place); err != nil {
		return nil, err
	}
	words := []word{first}
	s.line = strings.TrimLeftFunc(s.line, isBlank)
	if o := lookup(name); o != nil && o.Value != "" && s.line != "" && s.line[0] != '#' {
		value, err := s.word()
		if err != nil {
			return nil, err
		}
		words = append(words, value)
	}
	found, _, err := takeOption(words)
	return found, err
}

// Locate makes an error name the line, if it does not already.
func (l PackLine) Locate(err error) error {
	if strings.HasPrefix(err.Error(), l.prefix()) {
		return err
	}
	return &Error{Place: l.Place, Err: err}
}

// Cite returns a warning with the line's place before it, and without.
func (l PackLine) Cite(warning string) (cited, bare string) {
	bare = strings.TrimPrefix(warning, l.prefix())
	return l.prefix() + bare, bare
}
