package resmgr

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// ErrUnknown is wrapped by errors about a name that the catalogue lacks.
var ErrUnknown = errors.New("unknown resource")

// Definition describes one resource.
type Definition struct {
	Name        string
	Kind        Kind
	Description string
	// Consumable numbers may be reserved with rusage[].
	Consumable bool
	// Increasing means that a higher value is a busier host, as for r1m.
	Increasing bool
	// Dynamic values come from load reports and change while the cluster runs.
	Dynamic bool
	// Shared values belong to a pool that several hosts draw on, as licences do.
	Shared bool
	// Preemptable amounts are given up by a preempted job.
	Preemptable bool
	// Memory values are in MB, and may be written with a suffix such as GB.
	Memory bool
	// Total names the resource that holds this one's capacity, as maxmem does for mem.
	Total string
}

// Index is a resource's place in one Catalog. It means nothing to any other.
type Index int

// Values holds one value for each resource of a Catalog, by Index. It may be shorter than the catalogue.
type Values []Value

// Get returns the value at i, or the zero Value.
func (v Values) Get(i Index) Value {
	if int(i) < len(v) {
		return v[i]
	}
	return Value{}
}

// Catalog maps resource names to indices. It never changes, so goroutines may share it.
type Catalog struct {
	definitions []Definition
	indices     map[string]Index
	byName      []Index
	gpuNames    []string
}

// NewCatalog numbers the definitions in the order given, then the built-in resources that are not among them.
// See [Catalog.IsGPU] for the names that a resource gpu brings.
func NewCatalog(definitions ...Definition) (*Catalog, error) {
	c := &Catalog{indices: map[string]Index{}}
	for _, d := range definitions {
		if err := d.check(); err != nil {
			return nil, err
		}
		if _, taken := c.indices[d.Name]; taken {
			return nil, fmt.Errorf("resource %q is defined twice", d.Name)
		}
		c.add(d)
	}
	for _, d := range builtins {
		if _, given := c.indices[d.Name]; !given {
			c.add(d)
		}
	}
	c.addGPUNames()
	slices.SortFunc(c.byName, func(a, b Index) int {
		return strings.Compare(c.definitions[a].Name, c.definitions[b].Name)
	})
	for alias, name := range aliases {
		c.indices[alias] = c.indices[name]
	}
	return c, nil
}

func (c *Catalog) add(d Definition) {
	i := Index(len(c.definitions))
	c.indices[d.Name] = i
	c.byName = append(c.byName, i)
	c.definitions = append(c.definitions, d)
}

func (d Definition) check() error {
	if builtin, ok := Builtin(d.Name); ok && builtin != d {
		return fmt.Errorf("resource %q is built in and cannot be redefined", d.Name)
	}
	switch {
	case !validName(d.Name):
		return fmt.Errorf("resource name %q must be letters, digits and _, and not start with a digit", d.Name)
	case d.Kind < KindBool || d.Kind > KindString:
		return fmt.Errorf("resource %q needs a type: bool, number or string", d.Name)
	case d.Consumable && d.Kind != KindNumber:
		return fmt.Errorf("resource %q is consumable, so it must be a number", d.Name)
	case d.Preemptable && !d.Consumable:
		return fmt.Errorf("resource %q is preemptable, so it must be consumable", d.Name)
	}
	return nil
}

func validName(name string) bool {
	for i, r := range name {
		letter := r == '_' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z'
		if !letter && (i == 0 || r < '0' || r > '9') {
			return false
		}
	}
	return name != ""
}

// Len returns the number of resources; their indices are 0 to Len()-1.
func (c *Catalog) Len() int { return len(c.definitions) }

// Lookup finds a resource by its name or an alias.
func (c *Catalog) Lookup(name string) (Index, bool) {
	i, ok := c.indices[name]
	return i, ok
}

// Definition returns the resource at i.
func (c *Catalog) Definition(i Index) Definition { return c.definitions[i] }

// Collect lists values by name, in order of name, and skips resources that have none.
func (c *Catalog) Collect(values Values) []NameValue {
	var list []NameValue
	for _, i := range c.byName {
		if v := values.Get(i); v.IsSet() {
			list = append(list, NameValue{Name: c.definitions[i].Name, Value: v})
		}
	}
	return list
}

// Resolve stores list in values, under this catalogue's own indices; a zero Value clears its resource.
// An entry with an unknown name or of the wrong kind is skipped and returned as an error. The rest apply.
func (c *Catalog) Resolve(values *Values, list []NameValue) (skipped []error) {
	if missing := c.Len() - len(*values); missing > 0 {
		*values = append(*values, make(Values, missing)...)
	}
	for _, entry := range list {
		i, known := c.Lookup(entry.Name)
		switch {
		case !known:
			skipped = append(skipped, fmt.Errorf("%w %q", ErrUnknown, entry.Name))
		case entry.Value.IsSet() && entry.Value.Kind != c.definitions[i].Kind:
			skipped = append(skipped, fmt.Errorf("resource %q is a %s, not a %s",
				entry.Name, c.definitions[i].Kind, entry.Value.Kind))
		default:
			(*values)[i] = entry.Value
		}
	}
	return skipped
}
