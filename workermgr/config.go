package workermgr

import (
	"errors"
	"fmt"
	"path"
	"strings"

	"github.com/myxce/xce/resmgr"
	"github.com/myxce/xce/resmgr/window"
)

const (
	// NoSlots as HostConfig.Slots admits a host that runs no jobs.
	NoSlots = -1
	// MaxSlots is the most slots that one host may have.
	MaxSlots = 1_000_000
)

// Config says which hosts may join, and with what.
type Config struct {
	// Catalog is the table's own. If it is nil, there are only the built-in resources.
	Catalog *resmgr.Catalog
	// Hosts are the rows, of which one applies to each host. With no rows, every host joins with a slot per CPU.
	Hosts []HostConfig
}

// HostConfig is one row of host configuration.
type HostConfig struct {
	// Match is, from the strongest to the weakest: a name, a glob such as "big*", "model=M", "type=T",
	// or "default". Model and type are those that the worker reports. The earlier row wins a tie.
	Match string
	// Type and Model, unless empty, replace what the worker reports.
	Type, Model string
	// Slots is LSF's MXJ. 0 means a slot per CPU; see also NoSlots.
	Slots int
	// DispatchWindow is in the language of package window.
	DispatchWindow string
	Thresholds     []resmgr.Threshold
	// Resources may also replace attributes, such as maxmem and cpuf.
	Resources []resmgr.NameValue
}

// ConfigError is a fault in one row of a Config.
type ConfigError struct {
	// Row is the position in Config.Hosts, and Field is the field of HostConfig, such as "Thresholds".
	Row   int
	Field string
	// Resource is set for a fault in one of Thresholds or Resources.
	Resource string
	Err      error
}

func (e *ConfigError) Error() string { return fmt.Sprintf("host row %d: %v", e.Row+1, e.Err) }

// Unwrap returns the cause.
func (e *ConfigError) Unwrap() error { return e.Err }

// Match returns the row that applies to a host.
func (c Config) Match(name string, a Attributes) (HostConfig, bool) {
	if len(c.Hosts) == 0 {
		return HostConfig{Match: "default"}, true
	}
	var best HostConfig
	strongest := noMatch
	for _, row := range c.Hosts {
		if s := row.strength(name, a); s > strongest {
			best, strongest = row, s
		}
	}
	return best, strongest != noMatch
}

type strength int

const (
	noMatch strength = iota
	byDefault
	byType
	byModel
	byGlob
	byName
)

func (row HostConfig) strength(name string, a Attributes) strength {
	key, value, keyed := strings.Cut(row.Match, "=")
	switch {
	case row.Match == "default":
		return byDefault
	case row.Match == name:
		return byName
	case keyed && key == "model" && value == a.Model:
		return byModel
	case keyed && key == "type" && value == a.Type:
		return byType
	case !keyed && strings.ContainsAny(row.Match, "*?["):
		if ok, _ := path.Match(row.Match, name); ok {
			return byGlob
		}
	}
	return noMatch
}

// Check returns every fault in c.
func (c Config) Check() []*ConfigError {
	catalog := c.catalog()
	var faults []*ConfigError
	for i, row := range c.Hosts {
		note := func(field, resource string, err error) {
			if err != nil {
				faults = append(faults, &ConfigError{Row: i, Field: field, Resource: resource, Err: err})
			}
		}
		note("Match", "", checkMatch(row.Match))
		if row.Slots < NoSlots || row.Slots > MaxSlots {
			note("Slots", "", fmt.Errorf("a host may have up to %d slots, not %d", MaxSlots, row.Slots))
		}
		_, err := window.Parse(row.DispatchWindow)
		note("DispatchWindow", "", err)
		for _, t := range row.Thresholds {
			note("Thresholds", t.Resource, catalog.CheckThreshold(t))
		}
		for _, v := range row.Resources {
			note("Resources", v.Name, checkResource(catalog, v))
		}
	}
	return faults
}

func (c Config) catalog() *resmgr.Catalog {
	if c.Catalog != nil {
		return c.Catalog
	}
	builtin, _ := resmgr.NewCatalog() // only a definition can be at fault
	return builtin
}

func checkMatch(match string) error {
	key, value, keyed := strings.Cut(match, "=")
	switch {
	case match == "":
		return errors.New("match is missing: give a name, a glob, model=M, type=T or default")
	case keyed && (key != "model" && key != "type" || value == ""):
		return fmt.Errorf("match %q must be a name, a glob, model=M, type=T or default", match)
	case keyed:
		return nil
	case !strings.ContainsAny(match, "*?["):
		return CheckName(match)
	}
	if _, err := path.Match(match, ""); err != nil {
		return fmt.Errorf("match %q is not a valid glob", match)
	}
	return nil
}

func checkResource(catalog *resmgr.Catalog, v resmgr.NameValue) error {
	if skipped := catalog.Resolve(new(resmgr.Values), []resmgr.NameValue{v}); len(skipped) > 0 {
		return skipped[0]
	}
	i, _ := catalog.Lookup(v.Name)
	_, builtin := resmgr.Builtin(v.Name)
	switch d := catalog.Definition(i); {
	case d.Shared:
		return fmt.Errorf("resource %q is shared, so its amount belongs in a pool", d.Name)
	case d.Total != "":
		return fmt.Errorf("resource %q is measured by the worker: set its total, %s", d.Name, d.Total)
	case builtin && d.Dynamic:
		return fmt.Errorf("resource %q is measured by the worker and cannot be set", d.Name)
	case d.Name == "slots" || d.Name == "maxslots" || d.Name == "hname":
		return fmt.Errorf("%q follows from the host's slots or name, and cannot be set as a resource", d.Name)
	case d.Name == "ngpus" && catalog.IsGPU(d.Name):
		return fmt.Errorf("%q follows from gpu, so set that", v.Name)
	case d.Consumable && v.Value.Amount < 0:
		return fmt.Errorf("resource %q is consumable, so it cannot be negative", d.Name)
	}
	return nil
}

// CheckName returns an error that wraps ErrInvalid unless name can be a host's:
// up to 253 letters, digits, dots, hyphens and underscores, not starting with a dot or a hyphen.
func CheckName(name string) error {
	const maxName = 253
	foreign := strings.ContainsFunc(name, func(r rune) bool {
		return (r < '0' || r > '9') && (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && !strings.ContainsRune("._-", r)
	})
	if foreign || name == "" || len(name) > maxName || name[0] == '.' || name[0] == '-' {
		return fmt.Errorf("%w: the name %.80q must be up to %d letters, digits, '.', '-' and '_', and not start with '.' or '-'",
			ErrInvalid, name, maxName)
	}
	return nil
}
