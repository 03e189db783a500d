package config

import (
	"errors"
	"io"
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
	textunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

var yamlErrorForm = regexp.MustCompile(`(?s)^yaml: (?:line (\d+): )?(.*)$`)

// parseYAML returns the root of the one document in source, or nil if there is none to decode.
func parseYAML(r *report, source []byte) *yaml.Node {
	lines := readLines(r, source)
	if r.fatal {
		return nil
	}
	var root *yaml.Node
	for decoder := yaml.NewDecoder(strings.NewReader(strings.Join(lines, "\n"))); ; {
		var document yaml.Node
		switch err := decoder.Decode(&document); {
		case errors.Is(err, io.EOF):
			return root
		case err != nil:
			reportSyntax(r, lines, err)
			return nil
		case isNull(document.Content[0]):
		case root != nil:
			r.fatalf(document.Line, "a second YAML document starts here: remove the ---")
			return nil
		default:
			root = document.Content[0]
		}
	}
}

// Lines splits a text file, whichever byte-order mark and line ends an editor gave it.
func Lines(source []byte) []string {
	text, _, err := transform.String(textunicode.BOMOverride(transform.Nop), string(source))
	if err != nil {
		text = string(source)
	}
	return strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.TrimSuffix(text, "\x1a")), "\n")
}

// readLines returns the lines of source without trailing blanks, unless it is too large or not text.
func readLines(r *report, source []byte) []string {
	if len(source) > MaxSize {
		r.fatalf(0, "the file is too large: the limit is %d MB", MaxSize>>20)
		return nil
	}
	lines := Lines(source)
	for i, line := range lines {
		line = strings.TrimRightFunc(line, unicode.IsSpace)
		if !utf8.ValidString(line) || strings.ContainsFunc(line, func(c rune) bool { return c != '\t' && unicode.IsControl(c) }) {
			r.fatalf(i+1, "this is not plain text: save the file as UTF-8, without control characters")
			return nil
		}
		lines[i] = line
	}
	return lines
}

func reportSyntax(r *report, lines []string, err error) {
	line, problem := 1, err.Error()
	if m := yamlErrorForm.FindStringSubmatch(problem); m != nil {
		line, _ = strconv.Atoi(m[1])
		line, problem = max(line, 1), m[2]
	}
	if anchor, found := strings.CutPrefix(problem, "unknown anchor '"); found {
		anchor, _, _ = strings.Cut(anchor, "'")
		for line < len(lines) && !strings.Contains(lines[line-1], "*"+anchor) {
			line++
		}
		problem += "; put a glob that starts with * in quotes"
	}
	// The parser names the start of the construct that failed, which may be above the cause.
	for i := line - 1; i < len(lines); i++ {
		indent := lines[i][:len(lines[i])-len(strings.TrimLeft(lines[i], " \t"))]
		switch {
		case strings.Contains(lines[i], "\u00a0"):
			r.fatalf(i+1, "this line has a no-break space: replace it with a plain one")
		case strings.Contains(indent, "\t") && (i <= line || strings.Contains(problem, "tab")):
			r.fatalf(i+1, "this line is indented with a tab: YAML needs spaces")
		}
	}
	r.fatalf(line, "invalid YAML at or just after this line: %s", problem)
}

func isNull(n *yaml.Node) bool { return n.Kind == yaml.ScalarNode && n.ShortTag() == "!!null" }
