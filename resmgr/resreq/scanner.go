package resreq

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// SyntaxError is a fault in the text of a requirement.
type SyntaxError struct {
	Text string
	// Column counts characters from 1.
	Column  int
	Message string
}

// Error returns one line, which quotes a long text only around the fault.
func (e *SyntaxError) Error() string {
	const reach = 80
	runes := []rune(e.Text)
	from, to := min(max(e.Column-reach, 0), len(runes)), min(max(e.Column+reach, 0), len(runes))
	excerpt := string(runes[from:to])
	if from > 0 {
		excerpt = "..." + excerpt
	}
	if to < len(runes) {
		excerpt += "..."
	}
	return fmt.Sprintf("requirement %q, column %d: %s", excerpt, e.Column, e.Message)
}

// scanner reads one text. It keeps the first error and then reports the end of the text,
// so the parser's loops stop without a check at each step.
type scanner struct {
	text string
	pos  int
	err  error
	// inBraces means that text is cut short at a closing brace.
	inBraces bool
}

func (s *scanner) failAt(pos int, format string, args ...any) {
	if s.err == nil {
		s.err = &SyntaxError{s.text, utf8.RuneCountInString(s.text[:pos]) + 1, fmt.Sprintf(format, args...)}
	}
	s.pos = len(s.text)
}

// start skips blanks and returns the position of the next token.
func (s *scanner) start() int {
	s.pos = len(s.text) - len(strings.TrimLeftFunc(s.text[s.pos:], unicode.IsSpace))
	return s.pos
}

func (s *scanner) rest() string { return s.text[s.start():] }

func (s *scanner) at(symbol string) bool { return strings.HasPrefix(s.rest(), symbol) }

func (s *scanner) accept(symbol string) bool {
	found := s.at(symbol)
	if found {
		s.pos += len(symbol)
	}
	return found
}

func (s *scanner) expect(symbol string) {
	if !s.accept(symbol) {
		s.expected(fmt.Sprintf("%q", symbol))
	}
}

func (s *scanner) expected(what string) {
	rest := s.rest()
	r, _ := utf8.DecodeRuneInString(rest)
	switch {
	case rest == "" && s.inBraces:
		s.failAt(s.pos, `expected %s, not "}"`, what)
	case rest == "":
		s.failAt(s.pos, "expected %s, but the text ends", what)
	case strings.ContainsRune("‘’“”", r):
		s.failAt(s.pos, "%c is a typographic quote: use ' or \"", r)
	case strings.ContainsRune("‐‑–—−", r):
		s.failAt(s.pos, "%c is a typographic dash: use -", r)
	case r == '{':
		s.failAt(s.pos, "a brace cannot open here: write 2*{...} + 4*{...}, or {...} || {...}")
	case (r == '&' || r == '|') && !strings.HasPrefix(rest[1:], string(r)):
		s.failAt(s.pos, "%c is not an operator: did you mean %[1]c%[1]c?", r)
	case isWordRune(r):
		s.failAt(s.pos, "expected %s, not %q", what, s.peekWord())
	default:
		s.failAt(s.pos, "expected %s, not %q", what, string(r))
	}
}

func (s *scanner) peekWhile(belongs func(rune) bool) string {
	rest := s.rest()
	return rest[:len(rest)-len(strings.TrimLeftFunc(rest, belongs))]
}

func (s *scanner) peekWord() string { return s.peekWhile(isWordRune) }

func (s *scanner) word(what string) string {
	word := s.peekWord()
	if word == "" {
		s.expected(what)
	}
	s.pos += len(word)
	return word
}

func (s *scanner) name() string {
	if !isName(s.peekWord()) {
		s.expected("a resource name")
	}
	return s.word("a resource name")
}

func (s *scanner) atQuote() bool { return s.at("'") || s.at(`"`) }

func (s *scanner) quoted() string {
	start := s.start()
	text, _, closed := strings.Cut(s.text[start+1:], s.text[start:start+1])
	switch {
	case !closed:
		s.failAt(start, "this quote is never closed")
	case strings.ContainsFunc(text, unicode.IsControl) || !utf8.ValidString(text):
		s.failAt(start, "a string must be UTF-8 without control characters")
	default:
		s.pos += len(text) + 2
	}
	return text
}

// atSection reports whether a word and an opening bracket come next.
func (s *scanner) atSection() bool {
	word := s.peekWord()
	return word != "" && strings.HasPrefix(strings.TrimLeftFunc(s.rest()[len(word):], unicode.IsSpace), "[")
}

func isWordRune(r rune) bool {
	return r == '_' || r == '.' || '0' <= r && r <= '9' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z'
}

func isName(word string) bool {
	return word != "" && !startsWithDigit(word) && !strings.ContainsFunc(word, func(r rune) bool {
		return r == '.' || !isWordRune(r)
	})
}

func startsWithDigit(word string) bool {
	word = strings.TrimPrefix(word, ".")
	return word != "" && '0' <= word[0] && word[0] <= '9'
}
