package bsub

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// The limits on a script's directives.
const (
	maxDirectiveBytes = 64 << 10 // one directive, with the lines that continue it
	maxDirectives     = 1000
)

// directives is what a script's #BSUB lines say.
type directives struct {
	count    int
	settings []setting
	warnings []string
}

// readDirectives reads every #BSUB line of script, wherever it is.
func readDirectives(file, script string) (directives, error) {
	var d directives
	s := scanner{unread: script, place: Place{File: file}}
	for s.nextLine() {
		body, ok := directiveBody(s.line)
		if !ok {
			continue
		}
		if d.count++; d.count > maxDirectives {
			return d, s.place.errorf("too many #BSUB lines: the limit is %d", maxDirectives)
		}
		words, err := s.words(body)
		if err == nil {
			err = d.add(words)
		}
		if err != nil {
			return d, err
		}
	}
	return d, nil
}

// directiveBody returns what follows #BSUB on a line. Prose such as "# BSUB options follow" is no directive.
func directiveBody(line string) (string, bool) {
	comment, ok := strings.CutPrefix(strings.TrimLeftFunc(line, isBlank), "#")
	if !ok {
		return "", false
	}
	body, ok := strings.CutPrefix(strings.TrimLeftFunc(comment, isBlank), "BSUB")
	if !ok {
		return "", false
	}
	first, _ := utf8.DecodeRuneInString(body)
	text, isOption := optionText(strings.TrimLeftFunc(body, isBlank))
	if strings.HasPrefix(comment, "BSUB") {
		return body, isOption || isBlank(first)
	}
	return body, isOption && unicode.IsLetter(rune(text[1]))
}

// isBlank includes the no-break and zero-width spaces that come with text copied from the web.
func isBlank(r rune) bool { return unicode.IsSpace(r) || r == '\u200b' || r == '\ufeff' }

func (d *directives) add(words []word) error {
	if len(words) > 0 && lookup("-"+words[0].text) != nil {
		return words[0].place.errorf("%s lacks its dash: write -%s", quote(words[0].text), words[0].text)
	}
	for len(words) > 0 {
		if stray := leadingValues(words); len(stray) > 0 {
			d.warnings = append(d.warnings, fmt.Sprintf("%signoring %s, which belongs to no option; quote a value that has blanks",
				words[0].place.prefix(), quote(strings.Join(stray, " "))))
			words = words[len(stray):]
			continue
		}
		found, rest, err := takeOption(words)
		if err != nil {
			return err
		}
		last := &found[len(found)-1]
		if more := leadingValues(rest); len(more) > 0 && continuesValue(*last, more[0]) {
			last.value += " " + strings.Join(more, " ")
			rest = rest[len(more):]
		}
		d.settings, words = append(d.settings, found...), rest
	}
	return nil
}

// leadingValues returns the words before the first option. A rule of dashes is no option.
func leadingValues(words []word) []string {
	var values []string
	for _, w := range words {
		if _, isOption := optionText(w.text); isOption && strings.Trim(w.text, "-") != "" {
			break
		}
		values = append(values, w.text)
	}
	return values
}

// continuesValue reports whether next is plainly the rest of a value that lacks its quotes.
func continuesValue(s setting, next string) bool {
	startsOperator := strings.HasPrefix(next, "&&") || strings.HasPrefix(next, "||")
	switch s.option.Name {
	case "-R":
		return startsOperator || strings.Contains(next, "[")
	case "-w":
		return startsOperator || strings.HasSuffix(s.value, "&&") || strings.HasSuffix(s.value, "||")
	case "-n":
		return strings.HasSuffix(s.value, ",") || strings.HasPrefix(next, ",")
	case "-M":
		return len(next) <= 2 && strings.ContainsAny(next, "KMGTkmgt")
	case "-J":
		return strings.HasPrefix(next, "[")
	case "-m", "-Jd", "-E", "-Ep", "-env", "-W":
		return true
	}
	return false
}
