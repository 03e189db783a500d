package bsub

import (
	"strings"
	"unicode/utf8"
)

// scanner splits a script into lines, and a directive into words. It expands nothing.
type scanner struct {
	unread string
	line   string // what is left of the current line
	place  Place
	budget int // bytes that the current directive may still take
}

func (s *scanner) nextLine() bool {
	if s.unread == "" {
		return false
	}
	s.line, s.unread, _ = strings.Cut(s.unread, "\n")
	s.place.Line++
	return true
}

// words splits body, the rest of the current line, and the lines that continue it.
func (s *scanner) words(body string) ([]word, error) {
	var words []word
	s.line, s.budget = body, maxDirectiveBytes-len(body)
	for {
		s.line = strings.TrimLeftFunc(s.line, isBlank)
		switch {
		case s.budget < 0:
			return nil, s.place.errorf("the directive is too long: the limit is %d KB", maxDirectiveBytes>>10)
		case s.continueLine():
		case s.line == "" || s.line[0] == '#':
			return words, nil
		default:
			w, err := s.word()
			if err != nil {
				return nil, err
			}
			words = append(words, w)
		}
	}
}

// continueLine moves to the next line if only a backslash is left of this one.
func (s *scanner) continueLine() bool {
	if after, ok := strings.CutPrefix(s.line, `\`); !ok || strings.TrimFunc(after, isBlank) != "" {
		return false
	}
	if s.line = ""; !s.nextLine() {
		return true
	}
	s.budget -= len(s.line) + 1
	if comment, ok := strings.CutPrefix(strings.TrimLeftFunc(s.line, isBlank), "#"); ok {
		s.line = strings.TrimPrefix(comment, "BSUB")
	}
	return true
}

// word reads one word. Unquoted brackets keep their blanks and quotes, as in select[hname != 'n-1'].
func (s *scanner) word() (word, error) {
	var text strings.Builder
	start, inBrackets, afterQuote := s.place, false, false
	for s.line != "" {
		r, size := utf8.DecodeRuneInString(s.line)
		comment := r == '#' && (afterQuote || strings.HasPrefix(s.line, "# "))
		if !inBrackets && (isBlank(r) || comment) || r == '\\' && strings.TrimFunc(s.line[1:], isBlank) == "" {
			break
		}
		if afterQuote = !inBrackets && plainQuote(r) != 0; afterQuote {
			s.line = s.line[size:]
			if !s.quoted(&text, r) {
				return word{}, start.errorf("the quote %c is not closed", r)
			}
			continue
		}
		if r == '[' || r == ']' {
			inBrackets = r == '[' && strings.Contains(s.line, "]")
		}
		s.copyCharacter(&text, `"'\ []()#`)
	}
	return word{text.String(), start}, nil
}

// quoted copies text up to the quote that closes opening, and reports whether there is one.
func (s *scanner) quoted(text *strings.Builder, opening rune) bool {
	escapable := `"\`
	if plainQuote(opening) == '\'' {
		escapable = ""
	}
	for s.budget >= 0 {
		if s.continueLine() {
			continue
		}
		if s.line == "" {
			return false
		}
		// A typographic quote closes a plain one only for want of a better, since it may be part of the text.
		r, size := utf8.DecodeRuneInString(s.line)
		plain := opening == plainQuote(opening)
		if plainQuote(r) == plainQuote(opening) && (r == opening || !plain || !strings.ContainsRune(s.line, opening)) {
			s.line = s.line[size:]
			return true
		}
		s.copyCharacter(text, escapable)
	}
	return true
}

// copyCharacter moves one character to text. A backslash before one of escapable is dropped.
func (s *scanner) copyCharacter(text *strings.Builder, escapable string) {
	if len(s.line) > 1 && s.line[0] == '\\' && strings.IndexByte(escapable, s.line[1]) >= 0 {
		s.line = s.line[1:]
	}
	_, size := utf8.DecodeRuneInString(s.line)
	text.WriteString(s.line[:size])
	s.line = s.line[size:]
}

// plainQuote returns the ASCII quote that r stands for, or 0.
func plainQuote(r rune) rune {
	switch r {
	case '"', '\u201c', '\u201d', '\u201e':
		return '"'
	case '\'', '\u2018', '\u2019':
		return '\''
	}
	return 0
}

// plainPunctuation replaces typographic quotes, dashes and spaces, in a value where they can mean nothing else.
func plainPunctuation(value string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r < utf8.RuneSelf:
			return r
		case plainQuote(r) != 0:
			return plainQuote(r)
		case strings.ContainsRune(dashes, r):
			return '-'
		case isBlank(r):
			return ' '
		}
		return r
	}, value)
}
