package state

import (
	"encoding/binary"
	"strings"
)

// An envPatch spells one environment in pieces of another, its base. Both are variables joined by NULs.
// The empty patch stands for the base itself.
//
// Each step is a length and that many new bytes, and then a length and an offset of bytes to take from the base.
// The numbers are uvarints.
type envPatch string

// pieces passes on the environment in order, and reports whether the patch is one for a base of that length.
func (p envPatch) pieces(base string, use func(string)) bool {
	if p == "" {
		use(base)
	}
	for rest := string(p); rest != ""; {
		var added string
		var length, offset int
		added, rest = cutText(rest)
		length, rest = cutNumber(rest)
		offset, rest = cutNumber(rest)
		if length < 0 || offset < 0 || offset > len(base)-length {
			return false
		}
		use(added)
		use(base[offset : offset+length])
	}
	return true
}

func (p envPatch) fits(base string) bool { return p.pieces(base, func(string) {}) }

func (p envPatch) apply(base string) string {
	if p == "" {
		return base
	}
	var env strings.Builder
	env.Grow(len(base) + len(p))
	p.pieces(base, func(piece string) { env.WriteString(piece) })
	return env.String()
}

const (
	// minTaken is the shortest piece of the base that is worth a step.
	minTaken = 4
	// The search for variables that are new or have moved may read the base this many times, and spareSearch bytes
	// more. Past that they count as new, so that the work stays in proportion to the size.
	searchRounds = 16
	spareSearch  = 1 << 20
)

// A patcher writes the steps of a patch.
type patcher struct {
	base  string
	steps []byte
	// added, and then base[from:to], make the step that is still open.
	added    []byte
	from, to int
	// next is where the base goes on after the variable that was last found in it.
	next int
	// searchLeft counts bytes.
	searchLeft int
}

// diffEnv returns the patch that makes env of base, unless that would be longer than limit.
func diffEnv(base string, env []string, limit int) (envPatch, bool) {
	p := patcher{base: base, searchLeft: searchRounds*len(base) + spareSearch}
	for i, variable := range env {
		p.addVariable(variable, i == len(env)-1)
		if len(p.steps)+len(p.added) > limit {
			return "", false
		}
	}
	if len(p.steps)+len(p.added) == 0 && p.from == 0 && p.to == len(base) {
		return "", true
	}
	p.closeStep()
	return envPatch(p.steps), len(p.steps) <= limit
}

// addVariable takes from the base what the variable has in common with its namesake there, at the start and the end.
func (p *patcher) addVariable(variable string, isLast bool) {
	start, end := p.namesake(variable)
	if end > start {
		p.next = min(end+1, len(p.base))
	}
	old := p.base[start:end]
	if old == variable {
		p.take(start, end)
	} else {
		head := commonPrefix(old, variable)
		tail := commonSuffix(old[head:], variable[head:])
		p.take(start, start+head)
		p.add(variable[head : len(variable)-tail])
		p.take(end-tail, end)
	}
	switch {
	case isLast:
	case p.to < len(p.base) && p.to > p.from && p.base[p.to] == 0:
		p.to++
	default:
		p.add("\x00")
	}
}

// namesake returns where the base has the variable of the same name. The range is empty if it has none.
func (p *patcher) namesake(variable string) (start, end int) {
	if rest, ok := strings.CutPrefix(p.base[p.next:], variable); ok && (rest == "" || rest[0] == 0) {
		return p.next, p.next + len(variable)
	}
	name := variable[:strings.IndexByte(variable, '=')+1]
	start = p.next
	if name == "" || !strings.HasPrefix(p.base[start:], name) {
		start = p.search(name)
	}
	if start < 0 {
		return 0, 0
	}
	old, _, _ := strings.Cut(p.base[start:], "\x00")
	return start, start + len(old)
}

// search returns the offset of the variable that starts with name, or -1. It looks ahead first.
func (p *patcher) search(name string) int {
	if name == "" || p.searchLeft <= 0 {
		return -1
	}
	sought := "\x00" + name
	if i := strings.Index(p.base[p.next:], sought); i >= 0 {
		p.searchLeft -= i
		return p.next + i + 1
	}
	p.searchLeft -= len(p.base)
	if i := strings.Index(p.base[:p.next], sought); i >= 0 {
		return i + 1
	}
	if strings.HasPrefix(p.base, name) {
		return 0
	}
	return -1
}

func (p *patcher) take(from, to int) {
	switch isOpen := p.to > p.from; {
	case isOpen && from == p.to:
		p.to = to
	case to-from < minTaken:
		p.add(p.base[from:to])
	default:
		if isOpen {
			p.closeStep()
		}
		p.from, p.to = from, to
	}
}

func (p *patcher) add(text string) {
	if text != "" && p.to > p.from {
		p.closeStep()
	}
	p.added = append(p.added, text...)
}

func (p *patcher) closeStep() {
	p.steps = appendText(p.steps, p.added)
	p.steps = binary.AppendUvarint(p.steps, uint64(p.to-p.from))
	p.steps = binary.AppendUvarint(p.steps, uint64(p.from))
	p.added, p.from, p.to = p.added[:0], 0, 0
}

func commonPrefix(a, b string) (n int) {
	for n < min(len(a), len(b)) && a[n] == b[n] {
		n++
	}
	return n
}

func commonSuffix(a, b string) (n int) {
	for n < min(len(a), len(b)) && a[len(a)-1-n] == b[len(b)-1-n] {
		n++
	}
	return n
}
