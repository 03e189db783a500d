package sched

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	maxDependency = 64 << 10
	// maxResolvedDependency allows for names that stand for many jobs.
	maxResolvedDependency = 1 << 20
	maxDependencyDepth    = 64
)

type clauseOp uint8

const (
	opTerm clauseOp = iota
	opNot
	opAnd
	opOr
)

type clause struct {
	op       clauseOp
	operands []*clause
	term     *term
}

// term is one test of one job, such as exit(12[3], >1), or of each job of a set.
type term struct {
	question
	// name is set until it is resolved to an id. Beside a set, it is only for show.
	name    string
	id, set int64
	paired  bool
	offset  int
}

// ResolveDependency checks a condition in LSF's -w language and rewrites it for Job.Dependency. lookup gives the
// ids of the jobs that have a name, or whose names start with it if it ends in "*"; all of them must then pass.
// ids lists each job that the result names, and the caller should see that they exist.
//
// The text may have 64 KiB and nest 64 deep, and the result 1 MiB. Errors name the column.
func ResolveDependency(text string, lookup func(name string) ([]int64, error)) (resolved string, ids []int64, err error) {
	return RewriteDependency(text, func(name string, set int64) (JobSet, error) {
		if set != 0 || lookup == nil {
			return JobSet{ID: set}, nil
		}
		jobs, err := lookup(name)
		return JobSet{Jobs: jobs}, err
	})
}

// RewriteDependency is ResolveDependency for names that may stand for any number of jobs. If lookup returns a JobSet
// with an ID, the result refers to that set, as in done("prep*"[set 7]), and ids leaves out its jobs. Otherwise the
// result lists the Jobs. Where text refers to a set already, lookup is given its ID, and elsewhere 0.
func RewriteDependency(text string, lookup func(name string, set int64) (JobSet, error)) (resolved string, ids []int64, err error) {
	if strings.TrimSpace(text) == "" {
		return "", nil, nil
	}
	root, err := parseTypedDependency(text, lookup)
	if err != nil {
		return "", nil, err
	}
	var out strings.Builder
	root.print(&out, opOr)
	if out.Len() > maxResolvedDependency {
		return "", nil, errTooManyJobs
	}
	root.eachTerm(func(t *term) {
		if t.set == 0 {
			ids = append(ids, t.id)
		}
	})
	slices.Sort(ids)
	return out.String(), slices.Compact(ids), nil
}

// setReference cannot match within a name, which ends at the first bracket.
var setReference = regexp.MustCompile(`\[set \d+\]`)

// ShowDependency returns a resolved dependency as its user should see it, with only the name of each JobSet.
func ShowDependency(resolved string) string {
	if !strings.Contains(resolved, "[set ") {
		return resolved
	}
	return setReference.ReplaceAllLiteralString(resolved, "")
}

// parseTypedDependency also takes a condition in quotes that no shell has removed, unless they enclose a job's name.
func parseTypedDependency(text string, lookup func(string, int64) (JobSet, error)) (*clause, error) {
	root, err := (&dependencyParser{text: text, lookup: lookup}).parse(maxDependency)
	text = strings.TrimSpace(text)
	if last := len(text) - 1; err == nil || last < 2 || text[0] != text[last] || text[0] != '"' && text[0] != '\'' {
		return root, err
	}
	inner := text[1 : len(text)-1]
	root, innerErr := (&dependencyParser{text: inner, lookup: lookup}).parse(maxDependency)
	if innerErr == nil || strings.Contains(inner, "(") {
		return root, innerErr
	}
	return nil, err
}

var errTooManyJobs = fmt.Errorf("the dependency names too many jobs: the limit is %d bytes once names are ids", maxResolvedDependency)

func parseDependency(text string, limit int) (*clause, error) {
	return (&dependencyParser{text: text}).parse(limit)
}

func (cl *clause) eachTerm(visit func(*term)) {
	if cl.op == opTerm {
		visit(cl.term)
	}
	for _, operand := range cl.operands {
		operand.eachTerm(visit)
	}
}

func (cl *clause) print(out *strings.Builder, within clauseOp) {
	switch cl.op {
	case opTerm:
		out.WriteString(cl.term.String())
		return
	case opNot:
		out.WriteByte('!')
		cl.operands[0].print(out, opNot)
		return
	}
	if cl.op > within {
		out.WriteByte('(')
		defer out.WriteByte(')')
	}
	for i, operand := range cl.operands {
		if i > 0 {
			out.WriteString(map[clauseOp]string{opAnd: " && ", opOr: " || "}[cl.op])
		}
		operand.print(out, cl.op)
	}
}

func (t *term) String() string {
	text := t.test.name + "(" + t.subject()
	if t.index > 0 {
		text += "[" + strconv.Itoa(t.index) + "]"
	}
	if t.paired {
		text += "[*]"
	}
	switch t.compare {
	case "":
	case "*":
		text += ", *"
	default:
		text += ", " + t.compare + strconv.Itoa(t.number)
	}
	return text + ")"
}

func (t *term) subject() string {
	if t.set == 0 {
		return strconv.FormatInt(t.id, 10)
	}
	quote := `"`
	if strings.Contains(t.name, quote) {
		quote = "'"
	}
	return quote + t.name + quote + "[set " + strconv.FormatInt(t.set, 10) + "]"
}

type dependencyParser struct {
	text         string
	lookup       func(name string, set int64) (JobSet, error)
	at           int
	depth, terms int
	err          error
}

func (p *dependencyParser) parse(limit int) (*clause, error) {
	if len(p.text) > limit {
		return nil, fmt.Errorf("the dependency has %d bytes: the limit is %d", len(p.text), limit)
	}
	root := p.list(opOr)
	p.skipSpace()
	if p.at < len(p.text) {
		p.failAt(p.at, "expected && or ||")
	}
	return root, p.err
}

// failAt keeps the first error, and skips to the end so that parsing unwinds.
func (p *dependencyParser) failAt(offset int, format string, args ...any) {
	if p.err == nil {
		const shown = 200
		p.err = fmt.Errorf("dependency %.*q, column %d: %w",
			shown, p.text, utf8.RuneCountInString(p.text[:offset])+1, fmt.Errorf(format, args...))
	}
	p.at = len(p.text)
}

func (p *dependencyParser) skipSpace() {
	p.at = len(p.text) - len(strings.TrimLeftFunc(p.text[p.at:], unicode.IsSpace))
}

func (p *dependencyParser) accept(token string) bool {
	p.skipSpace()
	found := strings.HasPrefix(p.text[p.at:], token)
	if found {
		p.at += len(token)
	}
	return found
}

func (p *dependencyParser) expect(token string) {
	if !p.accept(token) {
		p.failAt(p.at, "expected %s", token)
	}
}

func (p *dependencyParser) list(op clauseOp) *clause {
	operand, separator := p.unary, "&&"
	if op == opOr {
		operand, separator = func() *clause { return p.list(opAnd) }, "||"
	}
	operands := []*clause{operand()}
	for p.accept(separator) {
		operands = append(operands, operand())
	}
	if len(operands) == 1 {
		return operands[0]
	}
	return &clause{op: op, operands: operands}
}

func (p *dependencyParser) unary() *clause {
	p.depth++
	defer func() { p.depth-- }()
	// Resolving a name may add one level.
	if p.depth > maxDependencyDepth+1 || p.depth > maxDependencyDepth && p.lookup != nil {
		p.failAt(p.at, "nested more than %d deep", maxDependencyDepth)
		return nil
	}
	switch {
	case p.accept("!"):
		return &clause{op: opNot, operands: []*clause{p.unary()}}
	case p.accept("("):
		inner := p.list(opOr)
		p.expect(")")
		return inner
	}
	return p.resolve(p.term())
}

func (p *dependencyParser) word() string {
	p.skipSpace()
	rest := p.text[p.at:]
	end := strings.IndexFunc(rest, func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune("()[],&|!<>='\"", r) })
	if end < 0 {
		end = len(rest)
	}
	p.at += end
	return rest[:end]
}

func (p *dependencyParser) term() term {
	p.skipSpace()
	start, t := p.at, term{question: question{test: &dependencyTests[0]}}
	name := p.word()
	if !p.accept("(") {
		p.at = start
		p.job(&t)
		return t
	}
	i := slices.IndexFunc(dependencyTests, func(test dependencyTest) bool { return test.name == name })
	if i < 0 {
		p.failAt(start, "unknown test %q: use done, ended, exit, started or a count such as numdone", name)
		return t
	}
	t.test = &dependencyTests[i]
	p.job(&t)
	if t.test.counts != nil {
		p.expect(",")
		if p.accept("*") {
			t.compare = "*"
		} else {
			p.comparison(&t)
		}
	} else if name == "exit" && p.accept(",") {
		p.comparison(&t)
	}
	p.expect(")")
	return t
}

func (p *dependencyParser) comparison(t *term) {
	t.compare = "=="
	for _, op := range []string{"==", "!=", "<=", ">=", "<", ">"} {
		if p.accept(op) {
			t.compare = op
			break
		}
	}
	t.number = p.number(0)
}

func (p *dependencyParser) number(least int) int {
	p.skipSpace()
	start := p.at
	n, err := strconv.ParseInt(p.word(), 10, 32)
	if err != nil || int(n) < least {
		p.failAt(start, "expected a whole number, %d or more", least)
	}
	return int(n)
}

// job reads an id or a name, and an index, which may be inside the name's quotes or after them.
func (p *dependencyParser) job(t *term) {
	p.skipSpace()
	t.offset = p.at
	var quote string
	if p.accept("'") || p.accept(`"`) {
		quote = p.text[p.at-1 : p.at]
		length := strings.IndexAny(p.text[p.at:], quote+"[")
		if length < 0 {
			p.failAt(t.offset, "the quote is not closed")
			return
		}
		t.name, p.at = p.text[p.at:p.at+length], p.at+length
		p.index(t)
		p.expect(quote)
		p.set(t)
	} else {
		t.name = p.word()
	}
	if t.name == "" {
		p.failAt(t.offset, "expected a job id or name")
	}
	if id, err := strconv.ParseInt(t.name, 10, 64); err == nil && quote == "" {
		t.name, t.id = "", id
	}
	p.index(t)
}

func (p *dependencyParser) set(t *term) {
	if !p.accept("[set ") {
		return
	}
	start := p.at
	id, err := strconv.ParseInt(p.word(), 10, 64)
	if err != nil || id < 1 {
		p.failAt(start, "expected the id of a job set")
	}
	t.set = id
	p.expect("]")
}

func (p *dependencyParser) index(t *term) {
	if !p.accept("[") {
		return
	}
	t.index, t.paired = 0, p.accept("*")
	if !t.paired {
		t.index = p.number(1)
	}
	p.expect("]")
}

// resolve turns a term on a name into one on a set, or into one for each job of that name.
func (p *dependencyParser) resolve(t term) *clause {
	if t.name == "" || p.err != nil {
		return &clause{term: &t}
	}
	found := JobSet{ID: t.set}
	var err error
	if p.lookup != nil {
		found, err = p.lookup(t.name, t.set)
	}
	t.set = found.ID
	if t.set != 0 && err == nil {
		return &clause{term: &t}
	}
	ids := found.Jobs
	const shortestTerm = len("done(1) && ")
	p.terms += len(ids)
	switch {
	case err != nil:
		p.failAt(t.offset, "%w", err)
	case len(ids) == 0:
		p.failAt(t.offset, "no job is named %q", t.name)
	case p.terms > maxResolvedDependency/shortestTerm:
		p.failAt(t.offset, "%w", errTooManyJobs)
	}
	all := &clause{op: opAnd}
	for _, id := range ids {
		one := t
		one.name, one.id = "", id
		all.operands = append(all.operands, &clause{term: &one})
	}
	if len(ids) == 1 {
		return all.operands[0]
	}
	return all
}
