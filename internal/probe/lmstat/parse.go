// Package lmstat reads the output of FlexLM's "lmstat -a", and matches its checkouts to jobs.
package lmstat

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/myxce/xce/internal/textui"
)

// The reasons for which a Status has no Feature. None quotes the output, which names people.
var (
	ErrUnreadable     = errors.New("the output of its command is not that of lmstat -a")
	ErrServerDown     = errors.New("the licence server is down")
	ErrDaemonDown     = errors.New("a vendor daemon of the licence server is down")
	ErrUnknownFeature = errors.New("the licence server does not know the feature")
	ErrNotServed      = errors.New("the licence server reports an error for the feature")
)

// Status is what one run of lmstat printed.
type Status struct {
	features map[string]*Feature
	// recognized means that some line was lmstat's.
	recognized             bool
	serverDown, daemonDown bool
}

// Feature is one kind of licence, summed over its versions and servers.
type Feature struct {
	// InUse includes the licences that the server keeps for some group or host.
	Issued, InUse int
	// Uncounted means that the server sets no limit.
	Uncounted bool
	Checkouts []Checkout
	// err is set if no server gave a count.
	err error
}

// Checkout is some licences in one program's hands.
type Checkout struct {
	// Words are the user, the host and the display. The first and last may have blanks, and the last may be missing.
	Words []string
	// Handle is the server's name for the checkout.
	Handle string
	Count  int
}

// Counts have at most nine digits, so that no sum of them overflows.
var (
	featureLine = regexp.MustCompile(`^Users of (\S+):\s*(.*)$`)
	totals      = regexp.MustCompile(`^\(Total of (\d{1,9}) licenses? issued;\s+Total of (\d{1,9}) (?:floating non-reserved )?licenses? in use\)`)
	// A request that is only queued has no start.
	checkoutLine = regexp.MustCompile(`^(.+?)\s+(?:\(v[^()\s]*\)\s+)?\(([^()\s]+ \d+)\), start (.*)$`)
	severalSeats = regexp.MustCompile(`, (\d{1,9}) licenses?\b`)
	serverUp     = regexp.MustCompile(`^\S+: license server UP\b`)
	serverFault  = regexp.MustCompile(`(?i)^(?:error getting status|lmgrd is not running)|cannot connect to license server|` +
		`cannot read data from license server|license server machine is down|cannot find server hostname`)
	daemonFault = regexp.MustCompile(`(?i)vendor daemon is down|^\S+: (?:DOWN\b|No socket connection)`)
)

// Parse reads any text, and passes over the lines that it does not know.
func Parse(output string) *Status {
	p := parser{Status: &Status{features: map[string]*Feature{}}, servers: map[string]bool{}, listed: map[string]bool{}}
	for line := range strings.FieldsFuncSeq(strings.TrimPrefix(output, "\ufeff"), func(r rune) bool { return r == '\n' || r == '\r' }) {
		p.read(strings.TrimSpace(line))
	}
	p.endServer()
	return p.Status
}

// parser goes through one part for each server, or triad of servers.
type parser struct {
	*Status
	servers map[string]bool
	// These are about the present part. A server is listed again if it serves several licence files.
	repeated, anyUp, anyDown bool
	listed                   map[string]bool
	feature                  *Feature
}

func (p *parser) read(line string) {
	if servers, begins := strings.CutPrefix(line, "License server status:"); begins {
		p.endServer()
		p.recognized, p.repeated, p.servers[servers] = true, p.servers[servers], true
		return
	}
	if p.repeated {
		return
	}
	if m := featureLine.FindStringSubmatch(line); m != nil {
		p.beginFeature(m[1], m[2])
		return
	}
	switch {
	case strings.Contains(line, "), start "):
		p.addCheckout(line)
	case strings.Contains(line, "RESERVATION"):
	case serverUp.MatchString(line):
		p.anyUp = true
	case daemonFault.MatchString(line):
		p.recognized, p.daemonDown = true, true
	case serverFault.MatchString(line):
		p.recognized, p.anyDown = true, true
	}
}

func (p *parser) endServer() {
	p.serverDown = p.serverDown || p.anyDown && !p.anyUp
	p.anyUp, p.anyDown, p.feature = false, false, nil
	clear(p.listed)
}

func (p *parser) beginFeature(name, rest string) {
	// A server may print the same licences twice.
	if p.listed[name+rest] {
		p.feature = nil
		return
	}
	p.listed[name+rest] = true
	f := p.features[name]
	if f == nil {
		f = &Feature{err: ErrUnreadable}
		p.features[name] = f
	}
	p.recognized, p.feature = true, f
	switch m := totals.FindStringSubmatch(rest); {
	case m != nil:
		f.Issued, f.InUse, f.err = f.Issued+number(m[1]), f.InUse+number(m[2]), nil
	case strings.HasPrefix(strings.ToLower(rest), "(uncounted"):
		f.Uncounted, f.err = true, nil
	case f.err == nil:
	case strings.Contains(rest, "No such feature"):
		f.err = ErrUnknownFeature
	case strings.Contains(rest, "Error") || strings.Contains(rest, "Cannot"):
		f.err = ErrNotServed
	}
}

func (p *parser) addCheckout(line string) {
	m := checkoutLine.FindStringSubmatch(line)
	if m == nil || p.feature == nil {
		return
	}
	c := Checkout{Words: strings.Fields(m[1]), Handle: m[2], Count: 1}
	if seats := severalSeats.FindStringSubmatch(m[3]); seats != nil {
		c.Count = number(seats[1])
	}
	if len(c.Words) >= 2 {
		p.feature.Checkouts = append(p.feature.Checkouts, c)
	}
}

func number(digits string) int {
	n, _ := strconv.Atoi(digits) // the patterns let only short numbers through
	return n
}

// Feature returns a feature, or an error that wraps one of this package's.
func (s *Status) Feature(name string) (*Feature, error) {
	f := s.features[name]
	switch {
	case f != nil && f.err == nil:
		return f, nil
	case !s.recognized || f != nil && errors.Is(f.err, ErrUnreadable):
		return nil, ErrUnreadable
	case s.serverDown:
		return nil, ErrServerDown
	case s.daemonDown:
		return nil, ErrDaemonDown
	case f != nil:
		return nil, fmt.Errorf("%w %s", f.err, name)
	case len(s.features) == 0:
		return nil, errors.New("the licence server lists no features: it may lack a quorum, or lmstat may lack -a")
	}
	return nil, fmt.Errorf("%w %s%s", ErrUnknownFeature, name, textui.DidYouMean(name, slices.Sorted(maps.Keys(s.features))))
}

var nameWord = regexp.MustCompile(`^\p{Lu}\p{Ll}+\.?$`)

// Holder returns the user and the host, for a person to read. Where there are blanks in a name, it is a guess.
func (c Checkout) Holder() (user, host string) {
	n := 1
	if len(c.Words) > 3 {
		for n < len(c.Words)-2 && nameWord.MatchString(c.Words[n-1]) && nameWord.MatchString(c.Words[n]) {
			n++
		}
		n = max(n, slices.IndexFunc(c.Words, func(word string) bool { return strings.HasPrefix(word, "/dev/") })-1)
	}
	return strings.Join(c.Words[:n], " "), c.Words[n]
}
