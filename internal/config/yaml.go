package config

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"sort"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"go.yaml.in/yaml/v3"
	textunicode "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

var yamlErrorForm = regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)$`)

var lsfSection = regexp.MustCompile(`^Begin\s+\w+$`)

// bareSection matches a requirement that is not in quotes, such as "resreq: select[".
var bareSection = regexp.MustCompile(`resreq:\s*\w+\[`)

// maxSearchedLines keeps the search for a syntax error quick.
const maxSearchedLines = 20_000

// parseYAML returns the root of the one document in source, or nil if there is none to decode.
func parseYAML(r *report, source []byte) *yaml.Node {
	lines := readLines(r, source)
	if r.fatal {
		return nil
	}
	if i := slices.IndexFunc(lines, lsfSection.MatchString); i >= 0 {
		r.fatalf(i+1, "this looks like a file of LSF's: convert its folder with xce-controller import-lsf")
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
		lines[i] = strings.ReplaceAll(line, "\u00a0", " ") // as pasted from a web page
	}
	return lines
}

func reportSyntax(r *report, lines []string, err error) {
	line, problem := splitYAMLError(err)
	line = min(line, len(lines))
	// The parser names the start of the construct that failed, or no line at all.
	// The cause is on the first line after that with which the file fails in the same way.
	if below := len(lines) - line; len(lines) < maxSearchedLines {
		line += sort.Search(below, func(n int) bool {
			_, earlier := splitYAMLError(yaml.Unmarshal([]byte(strings.Join(lines[:line+n], "\n")), new(yaml.Node)))
			return earlier == problem
		})
	}
	switch text := lines[line-1]; {
	case strings.HasPrefix(strings.TrimLeft(text, " "), "\t"):
		r.fatalf(line, "this line is indented with a tab: YAML needs spaces")
	case strings.HasPrefix(text, "```"):
		r.fatalf(line, "this line is a Markdown fence: remove it")
	case strings.Contains(problem, "anchor") || strings.Contains(problem, "alphabetic"):
		r.fatalf(line, "invalid YAML: %s; put a glob that starts with * in quotes", problem)
	case strings.Contains(problem, "expected ','") && bareSection.MatchString(text):
		r.fatalf(line, "invalid YAML: %s; inside { }, put a requirement in quotes", problem)
	case strings.Contains(problem, "'-' indicator") || strings.Contains(problem, "expected key") && strings.HasPrefix(text, " "):
		r.fatalf(line, "invalid YAML: %s; check the indentation of this line", problem)
	default:
		r.fatalf(line, "invalid YAML: %s", problem)
	}
}

func splitYAMLError(err error) (line int, problem string) {
	m := yamlErrorForm.FindStringSubmatch(fmt.Sprint(err))
	line, _ = strconv.Atoi(m[1]) // it may be absent
	return max(line, 1), m[2]
}

func isNull(n *yaml.Node) bool { return n.Kind == yaml.ScalarNode && n.ShortTag() == "!!null" }
