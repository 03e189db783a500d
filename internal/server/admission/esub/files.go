package esub

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/myxce/xce/internal/proto/submission"
	"github.com/myxce/xce/wire"
)

// reset is the value that takes an option away.
const reset = "SUB_RESET"

// entry is a line of the protocol's files.
type entry struct {
	name, value string
	// bare means that the value has no quotes.
	bare bool
}

type entries []entry

func (es entries) value(name string) string {
	if i := slices.IndexFunc(es, func(e entry) bool { return e.name == name }); i >= 0 {
		return es[i].value
	}
	return ""
}

// These cover all that sh acts on between double quotes.
var (
	escaper   = strings.NewReplacer(`\`, `\\`, `"`, `\"`, `$`, `\$`, "`", "\\`")
	unescaper = strings.NewReplacer(`\\`, `\`, `\"`, `"`, `\$`, `$`, "\\`", "`")
)

// text is safe for sh to source, and has one line for each entry, for the scripts that read it by lines.
func (es entries) text() string {
	var text strings.Builder
	for _, e := range es {
		if e.bare {
			fmt.Fprintf(&text, "%s=%s\n", e.name, e.value)
		} else {
			fmt.Fprintf(&text, "%s=\"%s\"\n", e.name, escaper.Replace(e.value))
		}
	}
	return text.String()
}

// lineEnds are all that some language's reader takes for the end of a line.
var lineEnds = strings.NewReplacer("\n", " ", "\r", " ", "\v", " ", "\f", " ", "\x1c", " ", "\x1d", " ", "\x1e", " ", "\u0085", " ", "\u2028", " ", "\u2029", " ")

func oneLine(text string) string { return lineEnds.Replace(text) }

// show returns the parameter file of a request. What -nnodes and -gpu imply is spelt out, so that no check misses it.
func show(r *Request, memoryUnit string) (shown entries) {
	j := &job{Submission: expanded(r.Job), memoryUnit: memoryUnit}
	for _, p := range parameters {
		if value := p.get(j); value != "" {
			shown = append(shown, entry{p.name, oneLine(value), p.bare})
		}
	}
	if r.JobID != 0 {
		shown = append(shown, entry{"LSB_SUB_MODIFY", "Y", true})
	}
	return shown
}

// expanded leaves a bad requirement as it is, for a script to mend or for admission to refuse.
func expanded(s wire.Submission) wire.Submission {
	s, _ = submission.Expand(s)
	return s
}

var entryForm = regexp.MustCompile(`^(?:export\s+)?([A-Za-z_]\w*)\s*=\s*(.*)$`)

// parse reads a file that a script has written. No shell ever does.
func parse(text string) (es entries, err error) {
	for i, line := range strings.Split(text, "\n") {
		line = strings.TrimSpace(line)
		if line == "" || line[0] == '#' {
			continue
		}
		m := entryForm.FindStringSubmatch(line)
		if m == nil {
			return nil, fmt.Errorf("line %d is not NAME=value: %.60q", i+1, line)
		}
		switch value, last := m[2], len(m[2])-1; {
		case last > 0 && value[0] == '"' && value[last] == '"':
			es = append(es, entry{name: m[1], value: unescaper.Replace(value[1:last])})
		case last > 0 && value[0] == '\'' && value[last] == '\'':
			es = append(es, entry{name: m[1], value: value[1:last]})
		case strings.HasPrefix(value, `"`):
			return nil, fmt.Errorf("line %d does not end with its value's closing quote: %.60q", i+1, line)
		default:
			es = append(es, entry{name: m[1], value: value, bare: true})
		}
	}
	return es, nil
}

// modify makes the changes of a modify file, and returns the names in it that XCE does not act on.
func modify(s *wire.Submission, shown entries, text, memoryUnit string) (ignored []string, err error) {
	changes, err := parse(text)
	if err != nil {
		return nil, err
	}
	j := &job{Submission: *s, memoryUnit: memoryUnit}
	for i, change := range changes {
		if change.value == reset && (change.bare || shown.value(change.name) != reset) {
			change.value = ""
		}
		// A value that is written back as it was shown may have lost its line ends.
		overridden := slices.ContainsFunc(changes[i+1:], func(later entry) bool { return later.name == change.name })
		if overridden || change.value == shown.value(change.name) {
			continue
		}
		k := slices.IndexFunc(parameters, func(p parameter) bool { return p.name == change.name })
		if k < 0 || parameters[k].set == nil {
			ignored = append(ignored, change.name)
			continue
		}
		if parameters[k].implied {
			j.Submission = expanded(j.Submission)
		}
		if err := parameters[k].set(j, change.value); err != nil {
			return nil, fmt.Errorf("%s=%.60q: %w", change.name, change.value, err)
		}
	}
	*s = j.Submission
	return ignored, nil
}

// modifyEnv returns env with the changes of a file.
func modifyEnv(env []string, text string) ([]string, error) {
	changes, err := parse(text)
	if err != nil || len(changes) == 0 {
		return env, err
	}
	env = slices.Clone(env) // requests share theirs
	for _, change := range changes {
		env = slices.DeleteFunc(env, func(variable string) bool { return strings.HasPrefix(variable, change.name+"=") })
		if change.value != reset {
			env = append(env, change.name+"="+change.value)
		}
	}
	return env, nil
}
