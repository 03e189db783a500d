package bsub

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// shellWords splits a line for sh at its blanks, and drops a comment. The words keep their quotes.
// From a word with a substitution on, the line stays in one piece, since only sh can tell where that ends.
func shellWords(line string) (words []string, err error) {
	for {
		line = strings.TrimLeftFunc(line, isBlank)
		if line == "" || line[0] == '#' {
			return words, nil
		}
		n, err := shellWordLength(line)
		if err != nil {
			return nil, err
		}
		words, line = append(words, line[:n]), line[n:]
	}
}

func shellWordLength(line string) (int, error) {
	var open byte
	for i := 0; i < len(line); i++ {
		switch c := line[i]; {
		case c == open:
			open = 0
		case open == '\'':
		case c == '\\':
			i++
		case startsSubstitution(line[i:]):
			return len(line), nil
		case open != 0:
		case c == '\'' || c == '"':
			open = c
		case startsBlank(line[i:]):
			return i, nil
		}
	}
	if open != 0 {
		return 0, fmt.Errorf("the quote %c is not closed", open)
	}
	return len(line), nil
}

// commentFinder reads a line for sh piece by piece.
type commentFinder struct {
	open   rune
	inWord bool
	// lost means that quotes may nest from here on.
	lost bool
}

// finds reports whether a comment begins in the next piece.
func (f *commentFinder) finds(piece string) bool {
	escaped := false
	for i, c := range piece {
		switch {
		case escaped:
			escaped = false
			continue
		case c == f.open:
			f.open = 0
		case f.open == '\'':
		case c == '\\':
			escaped = true
		case f.open == '"':
			f.lost = f.lost || startsSubstitution(piece[i:])
		case c == '\'' || c == '"':
			f.open = c
		case c == '#' && !f.inWord:
			return !f.lost
		}
		f.inWord = !isBlank(c)
	}
	return false
}

func startsSubstitution(text string) bool { return text[0] == '`' || strings.HasPrefix(text, "$(") }

func startsBlank(text string) bool {
	first, _ := utf8.DecodeRuneInString(text)
	return isBlank(first)
}

// unquoteWhole returns the text of a word that is all in one pair of quotes, and any other word as it is.
func unquoteWhole(word string) string {
	opening := word[0]
	if opening != '\'' && opening != '"' {
		return word
	}
	var text strings.Builder
	for i := 1; i < len(word); i++ {
		switch {
		case word[i] == opening && i == len(word)-1:
			return text.String()
		case word[i] == opening:
			return word
		case opening == '"' && word[i] == '\\' && i+1 < len(word) && strings.IndexByte("\"\\$`", word[i+1]) >= 0:
			i++
		}
		text.WriteByte(word[i])
	}
	return word
}
