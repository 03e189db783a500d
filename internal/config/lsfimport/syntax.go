package lsfimport

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/myxce/xce/internal/config"
	"github.com/myxce/xce/internal/textui"
)

// setting is a KEY = value line, or one cell of a table.
type setting struct {
	// name is as written, and key is name in upper case. value is empty for LSF's "-" and "()".
	name, key, value string
	file             string
	line             int
	used             bool
}

func (s *setting) String() string { return s.name + " = " + textui.Truncate(s.value, 60) }

// record is a keyed section, one row of a table, or the whole of lsf.conf.
type record struct {
	// section is the kind of file and the section's name in lower case, as in "lsb.hosts/host".
	section  string
	settings []*setting
}

// take marks as used, and returns, the last setting that has one of the keys. If there is none, its value is empty.
func (r *record) take(keys ...string) *setting {
	for _, s := range slices.Backward(r.settings) {
		if slices.Contains(keys, s.key) {
			s.used = true
			return s
		}
	}
	return &setting{}
}

// words splits a value into the names that it lists.
func (s *setting) words() []string {
	return strings.FieldsFunc(s.value, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(`()"`, r) })
}

func (s *setting) yes() bool { return strings.HasPrefix(strings.ToUpper(s.value), "Y") }

func (im *importer) section(name string) []*record {
	return slices.DeleteFunc(slices.Clone(im.records), func(r *record) bool { return r.section != name })
}

// parameter takes a setting from whichever of lsf.conf and lsb.params has it.
func (im *importer) parameter(keys ...string) *setting {
	var all record
	for _, r := range slices.Concat(im.section("lsf.conf"), im.section("lsb.params/parameters")) {
		all.settings = append(all.settings, r.settings...)
	}
	return all.take(keys...)
}

type line struct {
	file   string
	number int
	text   string
}

var (
	timeBranch = regexp.MustCompile(`(?i)^#\s*(el)?if\s+time\s*\(`)
	branchEnd  = regexp.MustCompile(`(?i)^#\s*(else|endif)\b`)
	keyedLine  = regexp.MustCompile(`^(?:export\s+)?([\w/.]+)\s*=\s*(.*)$`)
)

const onlyElse = "settings cannot depend on the time, so only #else is read"

// logicalLines drops comments and blank lines, joins continued lines, and follows includes.
func (im *importer) logicalLines(file string, data []byte) []line {
	outer := im.includes.open
	im.includes.open = append(outer, file)
	defer func() { im.includes.open = outer }()
	var lines []line
	var continued, conditional bool
	for i, raw := range config.Lines(data) {
		raw = strings.TrimSpace(strings.ToValidUTF8(raw, "?"))
		switch {
		case timeBranch.MatchString(raw):
			conditional = true
		case branchEnd.MatchString(raw):
			conditional = false
		case includeForm.MatchString(raw) && conditional:
			im.notef(file, i+1, "left out %s: %s", raw, onlyElse)
		case includeForm.MatchString(raw):
			lines = append(lines, im.include(line{file, i + 1, raw})...)
			continued = false
		}
		text, continues := strings.CutSuffix(stripComment(raw), `\`)
		switch {
		case text == "" && (raw != "" || !continued):
			continue
		case conditional:
			im.notef(file, i+1, "left out %s: %s", text, onlyElse)
		case continued && len(lines[len(lines)-1].text) < maxLineLength:
			lines[len(lines)-1].text += " " + strings.TrimSpace(text)
		default:
			lines = append(lines, line{file, i + 1, strings.TrimSpace(text)})
		}
		continued = continues && !conditional
	}
	return lines
}

// maxLineLength ends a run of continued lines.
const maxLineLength = 64 << 10

func stripComment(text string) string {
	quoted := false
	for i, r := range text {
		if r == '"' {
			quoted = !quoted
		} else if r == '#' && !quoted {
			return strings.TrimSpace(text[:i])
		}
	}
	return text
}

func (im *importer) parse(kind, file string, data []byte) {
	lines := im.logicalLines(file, data)
	if kind == "lsf.conf" {
		im.keyed(kind, lines)
		return
	}
	for len(lines) > 0 {
		begin := lines[0]
		lines = lines[1:]
		name, ok := marker(begin, "begin")
		if !ok {
			im.notef(begin.file, begin.number, "left out %s: it is outside Begin and End", begin.text)
			continue
		}
		body, rest, closed := cutSection(lines)
		if !closed {
			im.notef(begin.file, begin.number, "%s has no End", begin.text)
		}
		if lines = rest; len(body) > 0 && strings.Contains(body[0].text, "=") {
			im.keyed(kind+"/"+name, body)
		} else if len(body) > 0 {
			im.table(kind+"/"+name, body)
		}
	}
}

// marker returns the section's name if l is a "Begin NAME" or "End NAME" line, as word asks.
func marker(l line, word string) (string, bool) {
	words := strings.Fields(strings.ToLower(l.text))
	if len(words) != 2 || words[0] != word {
		return "", false
	}
	return words[1], true
}

func cutSection(lines []line) (body, rest []line, closed bool) {
	for i, l := range lines {
		if _, ok := marker(l, "end"); ok {
			return lines[:i], lines[i+1:], true
		}
		if _, ok := marker(l, "begin"); ok {
			return lines[:i], lines[i:], false
		}
	}
	return lines, nil, false
}

func (im *importer) keyed(section string, lines []line) {
	r := &record{section: section}
	earlier := map[string]*setting{}
	for _, l := range lines {
		m := keyedLine.FindStringSubmatch(l.text)
		if m == nil {
			im.notef(l.file, l.number, "left out %s: expected KEY = value", l.text)
			continue
		}
		s := newSetting(m[1], m[2], l.file, l.number)
		if old := earlier[s.key]; old != nil {
			old.used = true
			im.leaveOut(old, "it is set again below")
		}
		earlier[s.key] = s
		r.settings = append(r.settings, s)
	}
	im.records = append(im.records, r)
}

func (im *importer) table(section string, lines []line) {
	header := strings.Fields(lines[0].text)
	for _, l := range lines[1:] {
		row := cells(l.text)
		if last := len(header) - 1; len(row) > len(header) && strings.EqualFold(header[last], "DESCRIPTION") {
			row = append(row[:last], strings.Join(row[last:], " "))
		}
		if len(row) > len(header) {
			im.notef(l.file, l.number, "left out %s: it has %d columns, and the heading has %d", l.text, len(row), len(header))
			continue
		}
		r := &record{section: section}
		for i, cell := range row {
			if strings.HasPrefix(cell, "(") && strings.HasSuffix(cell, ")") {
				cell = cell[1 : len(cell)-1]
			}
			r.settings = append(r.settings, newSetting(header[i], cell, l.file, l.number))
		}
		im.records = append(im.records, r)
	}
}

// cells splits a row at the blanks that are outside parentheses and brackets.
func cells(text string) []string {
	depth := 0
	return strings.FieldsFunc(strings.Map(func(r rune) rune {
		switch {
		case r == '(' || r == '[':
			depth++
		case r == ')' || r == ']':
			depth--
		case depth <= 0 && unicode.IsSpace(r):
			return '\n'
		}
		return r
	}, text), func(r rune) bool { return r == '\n' })
}

func newSetting(name, value, file string, line int) *setting {
	value = strings.TrimSpace(value)
	if len(value) > 1 && value[0] == '"' && strings.IndexByte(value[1:], '"') == len(value)-2 {
		value = value[1 : len(value)-1]
	}
	if value == "-" || value == "()" {
		value = ""
	}
	value = strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || !unicode.IsPrint(r) {
			return ' '
		}
		return r
	}, value)
	return &setting{name: name, key: strings.ToUpper(name), value: strings.TrimSpace(value), file: file, line: line}
}
