package apiserver

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/myxce/xce/internal/textui"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

const maxParameterLength = 1024

var jobStates = []wire.State{
	wire.Pending, wire.Held, wire.Running, wire.SystemSuspended, wire.UserSuspended,
	wire.Unknown, wire.Zombie, wire.Done, wire.Exited,
}

// parameters reads a query string, and keeps the first fault.
type parameters struct {
	url.Values
	err error
}

// readParameters refuses an unknown name, since a misspelt filter would silently select everything.
func readParameters(r *http.Request, known ...string) *parameters {
	values, err := url.ParseQuery(r.URL.RawQuery)
	p := &parameters{Values: values}
	if err != nil {
		p.fail("malformed query: %v", err)
	}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		switch {
		case !slices.Contains(known, name):
			p.fail("unknown parameter %.40q%s", name, textui.DidYouMean(name, known))
		case len(values[name]) > 1 && name != "state":
			p.fail("%s is given twice", name)
		case len(values.Get(name)) > maxParameterLength:
			p.fail("%s is too long: the limit is %d bytes", name, maxParameterLength)
		}
	}
	return p
}

func (p *parameters) fail(format string, args ...any) {
	if p.err == nil {
		p.err = refuse(http.StatusBadRequest, format, args...)
	}
}

func (p *parameters) flag(name string) bool {
	if p.Get(name) == "" {
		return p.Has(name)
	}
	set, err := strconv.ParseBool(p.Get(name))
	if err != nil {
		p.fail("%s must be true or false", name)
	}
	return set
}

func (p *parameters) number(name string, byDefault, least, most int) int {
	if p.Get(name) == "" {
		return byDefault
	}
	n, err := strconv.Atoi(p.Get(name))
	if err != nil || n < least || n > most {
		p.fail("%s must be a number from %d to %d", name, least, most)
	}
	return n
}

func (p *parameters) choice(name, byDefault string, known []string) string {
	return p.check(name, cmp.Or(p.Get(name), byDefault), known)
}

// choices reads a list that is parted by commas.
func (p *parameters) choices(name string, known []string) (chosen []string) {
	for word := range strings.FieldsFuncSeq(p.Get(name), func(r rune) bool { return r == ',' }) {
		chosen = append(chosen, p.check(name, word, known))
	}
	return chosen
}

func (p *parameters) check(name, value string, known []string) string {
	if !slices.Contains(known, value) {
		p.fail("unknown %s %.40q: choose from %s", name, value, strings.Join(known, ", "))
	}
	return value
}

func (p *parameters) states() []wire.State {
	var states []wire.State
	for word := range strings.FieldsFuncSeq(strings.Join(p.Values["state"], ","), func(r rune) bool { return r == ',' }) {
		state := wire.State(strings.ToUpper(strings.TrimSpace(word)))
		if !slices.Contains(jobStates, state) {
			p.fail("unknown state %.40q: the states are %v", word, jobStates)
		}
		states = append(states, state)
	}
	return states
}

// jobRef reads "12" or "12[3]". Empty text is the zero JobRef.
func (p *parameters) jobRef(text string) (ref sched.JobRef) {
	_, _ = fmt.Sscanf(text, "%d[%d]", &ref.ID, &ref.Index) // whatever it misreads does not print as text again
	if text != "" && (ref.ID < 1 || ref.Index < 0 || ref.String() != text) {
		p.fail("%.40q is not a job id such as 12 or 12[3]", text)
	}
	return ref
}
