package resreq

import (
	"cmp"
	"fmt"

	"github.com/myxce/xce/resmgr"
)

// Bind checks the names and kinds in every section against c, and returns the operands of select's
// top-level &&, which a host must all meet. An error about an unknown name wraps [resmgr.ErrUnknown].
// A type or model that is still "local" means any. What stands in braces is checked too, but its conditions
// are those of [Requirement.Parts].
func (r *Requirement) Bind(c *resmgr.Catalog) ([]Condition, error) {
	var conditions []Condition
	for _, term := range r.terms {
		b := binder{catalog: c}
		root := b.number(term)
		if b.err != nil {
			return nil, fmt.Errorf("select[]: %w", b.err)
		}
		conditions = append(conditions, Condition{source: term, root: root, reads: b.reads})
	}
	if err := cmp.Or(r.checkOrder(c), r.checkUsage(c), r.checkSame(c), r.checkBraces(c)); err != nil {
		return nil, err
	}
	return conditions, nil
}

func (r *Requirement) checkOrder(c *resmgr.Catalog) error {
	for _, key := range r.Order {
		switch _, d, err := lookup(c, key.Resource); {
		case err != nil:
			return fmt.Errorf("order[]: %w", err)
		case d.Kind == resmgr.KindString:
			return fmt.Errorf("order[]: %s is a string, so it cannot rank hosts", d.Name)
		}
	}
	return nil
}

func (r *Requirement) checkUsage(c *resmgr.Catalog) error {
	for _, alternative := range r.Usage {
		for _, u := range alternative {
			switch _, d, err := lookup(c, u.Resource); {
			case err != nil:
				return fmt.Errorf("rusage[]: %w", err)
			case !d.Consumable && !c.IsGPU(u.Resource):
				return fmt.Errorf("rusage[]: %s is not consumable, so it cannot be reserved", d.Name)
			}
		}
	}
	return nil
}

func (r *Requirement) checkSame(c *resmgr.Catalog) error {
	for _, name := range r.Same {
		switch _, d, err := lookup(c, name); {
		case err != nil:
			return fmt.Errorf("same[]: %w", err)
		case d.Name == "slots":
			return fmt.Errorf("same[]: %s is only for select[] and order[]; use maxslots", d.Name)
		}
	}
	return nil
}

func lookup(c *resmgr.Catalog, name string) (resmgr.Index, resmgr.Definition, error) {
	i, ok := c.Lookup(name)
	if !ok {
		return 0, resmgr.Definition{}, fmt.Errorf("%w %q", resmgr.ErrUnknown, name)
	}
	return i, c.Definition(i), nil
}

// binder turns one term into nodes, and keeps the first error.
type binder struct {
	catalog *resmgr.Catalog
	reads   []resmgr.Index
	err     error
}

func (b *binder) fail(err error) { b.err = cmp.Or(b.err, err) }

func (b *binder) read(name string) (resmgr.Index, resmgr.Kind) {
	i, d, err := lookup(b.catalog, name)
	b.fail(err)
	b.reads = appendMissing(b.reads, i)
	return i, d.Kind
}

func (b *binder) number(e *expr) *node {
	if e == nil || b.err != nil {
		return nil
	}
	n := &node{op: e.op, amount: e.amount}
	switch {
	case e.op == opString:
		b.fail(fmt.Errorf("the string %s can only be compared with a string resource", e))
	case e.op == opDefined:
		n.index, n.kind = b.read(e.text)
	case e.op == opName:
		if n.index, n.kind = b.read(e.text); n.kind == resmgr.KindString {
			b.fail(fmt.Errorf("%s is a string: compare it with a value, as in %[1]s=='x'", e.text))
		}
	case e.op.compares() && b.namesString(e.left):
		return b.stringComparison(e.op, e.left, e.right)
	case (e.op == opEqual || e.op == opNotEqual) && b.namesString(e.right):
		return b.stringComparison(e.op, e.right, e.left)
	default:
		n.left, n.right = b.number(e.left), b.number(e.right)
	}
	return n
}

func (b *binder) namesString(e *expr) bool {
	if e.op != opName {
		return false
	}
	i, ok := b.catalog.Lookup(e.text)
	return ok && b.catalog.Definition(i).Kind == resmgr.KindString
}

func (b *binder) stringComparison(op operator, resource, value *expr) *node {
	if !value.isLiteral() {
		b.fail(fmt.Errorf("%s is a string, so put %s in quotes", resource.text, value))
	}
	if (resource.text == "type" || resource.text == "model") && (value.text == anyValue || value.text == localValue) {
		return &node{op: opNumber, amount: truth(op.holds(0))}
	}
	index, kind := b.read(resource.text)
	return &node{op: op, index: index, kind: kind, text: value.text}
}
