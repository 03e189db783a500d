package workermgr

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/myxce/xce/resmgr"
)

// The errors that a Table's methods wrap.
var (
	ErrNotFound = errors.New("unknown host")
	ErrInvalid  = errors.New("invalid host")
	ErrNoConfig = errors.New("no row of the host configuration matches")
	ErrFull     = errors.New("the host table is full")
	ErrStale    = errors.New("the connection is no longer the host's")
)

// DefaultMaxHosts is the size of a table whose Options name none.
const DefaultMaxHosts = 100_000

// Logger is satisfied by *slog.Logger, of both log/slog and golang.org/x/exp/slog.
type Logger interface {
	Debug(msg string, args ...any)
	Info(msg string, args ...any)
	Warn(msg string, args ...any)
	Error(msg string, args ...any)
}

// Options are the fixed settings of a Table. Each may be left out.
//
// The hooks run on the joining goroutine, one join at a time, with the table unlocked.
// They may call any method but Join, Configure, Restore and Remove.
type Options struct {
	// BeforeJoin runs once a join is known to have a configuration, before the table changes.
	BeforeJoin func(Worker)
	// AfterJoin runs once the table has changed.
	AfterJoin func(Host)
	// OnJoin runs last. It is the place to push configuration to the worker.
	OnJoin func(Host, Handle)
	// MaxHosts bounds the number of entries.
	MaxHosts int
	Logger   Logger
}

// Table is a cluster's hosts. It is safe for concurrent use.
type Table struct {
	opts Options

	// joining serialises all that changes the set of hosts or the configuration, so that what a join
	// finds still holds after its hook. It is taken before mu.
	joining sync.Mutex

	mu     sync.RWMutex
	config Config
	// entries has nil at each place in free.
	entries []*entry
	free    []int
	indices map[string]int
	epoch   uint64
}

// New returns an empty table, or the faults of config.
func New(config Config, opts Options) (*Table, error) {
	opts.MaxHosts = cmp.Or(opts.MaxHosts, DefaultMaxHosts)
	t := &Table{opts: opts, indices: map[string]int{}}
	if err := t.Configure(config); err != nil {
		return nil, err
	}
	return t, nil
}

// Configure replaces the catalogue and the rows, and applies them to every host. Reported values of a
// resource that has become defined appear in Host.Load. If config has faults, nothing changes.
// The table keeps the slices in config, so do not alter them afterwards.
func (t *Table) Configure(config Config) error {
	config.Catalog = config.catalog()
	var faults []error
	for _, fault := range config.Check() {
		faults = append(faults, fault)
	}
	if len(faults) > 0 {
		return errors.Join(faults...)
	}
	t.joining.Lock()
	defer t.joining.Unlock()
	t.mu.Lock()
	defer t.mu.Unlock()
	t.config = config
	for _, i := range t.indices {
		t.reconfigure(t.entries[i])
	}
	return nil
}

func (t *Table) reconfigure(e *entry) {
	row, matched := t.config.Match(e.Name, e.Attributes)
	e.configure(t.config.Catalog, row, matched)
}

// Restore adds or replaces a host that is known but not connected. No hook fires.
func (t *Table) Restore(r Record) (Host, error) {
	if err := r.Attributes.check(); err != nil {
		return Host{}, err
	}
	t.joining.Lock()
	defer t.joining.Unlock()
	t.mu.Lock()
	defer t.mu.Unlock()
	i, err := t.find(r.Name)
	if errors.Is(err, ErrNotFound) {
		i, err = t.create(Worker{Name: r.Name})
	}
	if err != nil {
		return Host{}, err
	}
	r.Status = r.Status&AdminBits | Unavail
	e := &entry{Record: r}
	t.entries[i] = e
	t.reconfigure(e)
	return e.host(t.config.Catalog), nil
}

// Remove forgets a host, admin bits included. Its Handle goes stale.
func (t *Table) Remove(name string) error {
	t.joining.Lock()
	defer t.joining.Unlock()
	t.mu.Lock()
	defer t.mu.Unlock()
	i, err := t.find(name)
	if err != nil {
		return err
	}
	t.entries[i] = nil
	t.free = append(t.free, i)
	delete(t.indices, name)
	return nil
}

// Find returns one host. The error wraps ErrNotFound, or ErrInvalid for an impossible name.
func (t *Table) Find(name string) (Host, error) {
	t.mu.RLock()
	defer t.mu.RUnlock()
	i, err := t.find(name)
	if err != nil {
		return Host{}, err
	}
	return t.entries[i].host(t.config.Catalog), nil
}

func (t *Table) find(name string) (int, error) {
	if i, ok := t.indices[name]; ok {
		return i, nil
	}
	if err := CheckName(name); err != nil {
		return 0, err
	}
	return 0, fmt.Errorf("%w %q", ErrNotFound, name)
}

// Hosts returns every host, hidden ones included, in order of name.
func (t *Table) Hosts() []Host {
	t.mu.RLock()
	defer t.mu.RUnlock()
	hosts := make([]Host, 0, len(t.indices))
	for _, i := range t.indices {
		hosts = append(hosts, t.entries[i].host(t.config.Catalog))
	}
	slices.SortFunc(hosts, func(a, b Host) int { return cmp.Compare(a.Name, b.Name) })
	return hosts
}

// Disconnect marks the host of a connection Unavail and drops its load.
// It reports false, and changes nothing, if the handle is stale.
func (t *Table) Disconnect(h Handle) (Host, bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	e := t.connected(h)
	if e == nil {
		return Host{}, false
	}
	e.Status |= Unavail
	e.endpoint, e.epoch, e.reported = "", 0, nil
	return e.host(t.config.Catalog), true
}

// SetLoad replaces the reported values of a connection's host, and returns those that apply.
// A value that is unknown, of the wrong kind or not dynamic is skipped. The error is ErrStale or nil.
func (t *Table) SetLoad(h Handle, values []resmgr.NameValue) (load []resmgr.NameValue, skipped []error, err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	e := t.connected(h)
	if e == nil {
		return nil, nil, ErrStale
	}
	e.reported = slices.Clone(values)
	load, skipped = resolveLoad(t.config.Catalog, values)
	return load, skipped, nil
}

func (t *Table) connected(h Handle) *entry {
	if h.epoch == 0 || h.index >= len(t.entries) {
		return nil
	}
	if e := t.entries[h.index]; e != nil && e.epoch == h.epoch {
		return e
	}
	return nil
}
