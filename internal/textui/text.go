// Package textui formats output for people: tables, colour, quantities, and users' text made harmless.
package textui

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
	"github.com/rivo/uniseg"
)

// Safe returns s as one line that cannot steer a terminal: control characters,
// direction overrides and bytes that are not UTF-8 become escapes such as \n and \x1b.
func Safe(s string) string {
	if utf8.ValidString(s) && !strings.ContainsFunc(s, steersTerminal) {
		return s
	}
	var b strings.Builder
	for len(s) > 0 {
		r, size := utf8.DecodeRuneInString(s)
		switch {
		case r == utf8.RuneError && size == 1:
			fmt.Fprintf(&b, `\x%02x`, s[0])
		case steersTerminal(r):
			b.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		default:
			b.WriteRune(r)
		}
		s = s[size:]
	}
	return b.String()
}

// SafeLines is Safe for text of several lines. It keeps line feeds and tabs.
func SafeLines(s string) string {
	lines := strings.Split(s, "\n")
	for i, line := range lines {
		cells := strings.Split(line, "\t")
		for j, cell := range cells {
			cells[j] = Safe(cell)
		}
		lines[i] = strings.Join(cells, "\t")
	}
	return strings.Join(lines, "\n")
}

func steersTerminal(r rune) bool {
	if r < utf8.RuneSelf {
		return r < ' ' || r == 0x7f
	}
	return unicode.IsControl(r) || unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

// CSVCell returns s so that a spreadsheet reads it as text and not as a formula. Quoting is left to encoding/csv.
func CSVCell(s string) string {
	if s != "" && strings.ContainsRune("=+-@\t\r", rune(s[0])) {
		return "'" + s
	}
	return s
}

// ShellQuote returns s as one word for sh, quoted only if it needs to be.
func ShellQuote(s string) string {
	special := func(r rune) bool {
		return r >= utf8.RuneSelf || !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_-+./:,@%", r)
	}
	if s != "" && !strings.ContainsFunc(s, special) {
		return s
	}
	return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'"
}

// Width is the number of terminal cells that s takes.
func Width(s string) int {
	for i := range len(s) {
		if s[i] >= utf8.RuneSelf {
			return uniseg.StringWidth(s)
		}
	}
	return len(s)
}

// Truncate shortens s to at most n characters, the last three of them dots.
func Truncate(s string, n int) string {
	if utf8.RuneCountInString(s) <= n {
		return s
	}
	return string([]rune(s)[:max(n-3, 0)]) + "..."
}

// Nearest returns the known word that word is most likely a slip for, or "" if none is close.
func Nearest(word string, known []string) string {
	const shortWord, longestWord = 3, 100
	if len(word) > longestWord {
		return ""
	}
	best, limit := "", len(word)/3+2
	if len(word) <= shortWord {
		limit = 2
	}
	for _, k := range known {
		d := edits(strings.ToLower(word), strings.ToLower(k))
		if d < limit && d < len(word) {
			best, limit = k, d
		}
	}
	return best
}

// edits counts the keystrokes that part two words. Two swapped neighbours count as one.
func edits(a, b string) int {
	for i := 1; i < len(a) && len(a) == len(b) && a != b; i++ {
		if a[:i-1]+a[i:i+1]+a[i-1:i]+a[i+1:] == b {
			return 1
		}
	}
	return levenshtein.ComputeDistance(a, b)
}

// DidYouMean returns a clause to end an error with, `; did you mean "jobs"?`, or "" if no known word is close.
func DidYouMean(word string, known []string) string {
	if near := Nearest(word, known); near != "" {
		return fmt.Sprintf("; did you mean %q?", near)
	}
	return ""
}
