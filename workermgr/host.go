package workermgr

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/myxce/xce/resmgr"
)

// Status is a set of bits. The zero Status is a connected host that an admin has not touched.
type Status uint32

// The status bits.
const (
	// Unavail means that no worker is connected.
	Unavail Status = 1 << iota
	// LockedU means that an admin has locked the host, which also suspends its jobs.
	LockedU
	// Closed means that the host takes no new jobs.
	Closed
	// Hidden means that listings leave the host out.
	Hidden
	// ClosedByAdmin accompanies Closed when an admin closed the host.
	ClosedByAdmin

	// AdminBits are those that a join keeps.
	AdminBits = LockedU | Closed | Hidden | ClosedByAdmin
)

// Has reports whether any of bits is set.
func (s Status) Has(bits Status) bool { return s&bits != 0 }

// String names the bits that are set, as in "unavail,locked", or returns "ok".
func (s Status) String() string {
	var names []string
	for bit, name := range []string{"unavail", "locked", "closed", "hidden", "closed_by_admin"} {
		if s.Has(1 << bit) {
			names = append(names, name)
		}
	}
	return cmp.Or(strings.Join(names, ","), "ok")
}

// Attributes are what a worker reports of its machine when it joins.
type Attributes struct {
	Type, Model string
	// CPUFactor is the speed of one CPU; 0 means 1.
	CPUFactor   resmgr.Amount
	CPUs, Disks int
	// Memory, Swap and Tmp are totals in MB. A Memory of 0 means that it is not known.
	Memory, Swap, Tmp resmgr.Amount
	// Devices may be nil. If it lists GPUs, the host's resource gpu is never more than those.
	Devices *resmgr.Devices
}

func (a Attributes) check() error {
	const maxText, maxSize = 255, 1e12 * resmgr.One
	text := a.Type + a.Model
	switch {
	case len(a.Type) > maxText || len(a.Model) > maxText || strings.ContainsFunc(text, unicode.IsControl):
		return fmt.Errorf("%w: type and model must each be at most %d bytes, without control characters", ErrInvalid, maxText)
	case min(a.CPUs, a.Disks) < 0 || max(a.CPUs, a.Disks) > MaxSlots:
		return fmt.Errorf("%w: the numbers of CPUs and disks must be from 0 to %d", ErrInvalid, MaxSlots)
	case min(a.CPUFactor, a.Memory, a.Swap, a.Tmp) < 0 || max(a.CPUFactor, a.Memory, a.Swap, a.Tmp) > maxSize:
		return fmt.Errorf("%w: sizes must be from 0 to 1e12", ErrInvalid)
	}
	if err := a.Devices.Check(); err != nil {
		return fmt.Errorf("%w: %w", ErrInvalid, err)
	}
	return nil
}

// Record is the part of a host that must be stored to rebuild a table.
type Record struct {
	Name       string
	Attributes Attributes
	Status     Status
	// Comment is the admin's reason for the admin bits.
	Comment string
}

// Host is a copy of one entry of a table.
type Host struct {
	Record
	// Endpoint is that of the present connection, or empty.
	Endpoint string
	// Unmatched means that the configuration no longer has a row for this host.
	// It then has no slots, and cannot join again.
	Unmatched      bool
	Slots          int
	DispatchWindow string
	Thresholds     []resmgr.Threshold
	// Values are the attributes and the configured resources, and Load the latest report. Both are in order of name.
	Values, Load []resmgr.NameValue
}

// Handle stands for one connection of one host. The zero Handle stands for none.
type Handle struct {
	index int
	epoch uint64
}

// entry is a host as the table keeps it.
type entry struct {
	Record
	endpoint string
	// epoch is that of the present connection's Handle, or 0.
	epoch     uint64
	row       HostConfig
	unmatched bool
	slots     int
	values    resmgr.Values
	// reported keeps names that the catalogue lacks, since a later catalogue may define them.
	reported []resmgr.NameValue
}

// configure works out slots and values afresh from the attributes and row.
func (e *entry) configure(catalog *resmgr.Catalog, row HostConfig, matched bool) {
	a := e.Attributes
	e.row, e.unmatched, e.slots = row, !matched, 0
	if matched {
		e.slots = max(cmp.Or(row.Slots, a.CPUs), 0)
	}
	e.values = nil
	// Nothing is skipped: these are built in, and Config.Check has passed the row.
	catalog.Resolve(&e.values, []resmgr.NameValue{
		{Name: "type", Value: ifKnown(cmp.Or(row.Type, a.Type), resmgr.String)},
		{Name: "model", Value: ifKnown(cmp.Or(row.Model, a.Model), resmgr.String)},
		{Name: "cpuf", Value: resmgr.Number(cmp.Or(a.CPUFactor, resmgr.One))},
		{Name: "maxcpus", Value: resmgr.Int(int64(a.CPUs))},
		{Name: "maxmem", Value: ifKnown(a.Memory, resmgr.Number)},
		{Name: "maxswap", Value: resmgr.Number(a.Swap)},
		{Name: "maxtmp", Value: resmgr.Number(a.Tmp)},
		{Name: "ndisks", Value: resmgr.Int(int64(a.Disks))},
		{Name: "slots", Value: resmgr.Int(int64(e.slots))},
	})
	catalog.Resolve(&e.values, row.Resources)
	e.countGPUs(catalog)
}

// countGPUs cuts the configured number to what the worker lists. Without one, GPUs that it has identified all count.
func (e *entry) countGPUs(catalog *resmgr.Catalog) {
	d := e.Attributes.Devices
	i, hasGPUs := catalog.GPU()
	if d == nil || !d.ListsGPUs || !hasGPUs {
		return
	}
	configured, listed := e.values[i], resmgr.Int(int64(len(d.GPUs)))
	if configured.Amount > listed.Amount || !configured.IsSet() && len(d.GPUs) > 0 && d.GPUs[0].UUID != "" {
		e.values[i] = listed
	}
}

func ifKnown[T comparable](v T, value func(T) resmgr.Value) resmgr.Value {
	var unknown T
	if v == unknown {
		return resmgr.Value{}
	}
	return value(v)
}

func (e *entry) host(catalog *resmgr.Catalog) Host {
	load, _ := resolveLoad(catalog, e.reported)
	return Host{
		Record:         e.Record,
		Endpoint:       e.endpoint,
		Unmatched:      e.unmatched,
		Slots:          e.slots,
		DispatchWindow: e.row.DispatchWindow,
		Thresholds:     slices.Clone(e.row.Thresholds),
		Values:         catalog.Collect(e.values),
		Load:           load,
	}
}

func resolveLoad(catalog *resmgr.Catalog, reported []resmgr.NameValue) (load []resmgr.NameValue, skipped []error) {
	if len(reported) == 0 {
		return nil, nil
	}
	var values resmgr.Values
	skipped = catalog.Resolve(&values, reported)
	for i, v := range values {
		if d := catalog.Definition(resmgr.Index(i)); v.IsSet() && (!d.Dynamic || d.Shared) {
			skipped = append(skipped, fmt.Errorf("resource %q is not a dynamic resource of one host", d.Name))
			values[i] = resmgr.Value{}
		}
	}
	return catalog.Collect(values), skipped
}
