// Package scenario turns a configuration file into what a simulation changes about a workload's cluster.
package scenario

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/myxce/xce/internal/config"
	"github.com/myxce/xce/internal/textui"
	"github.com/myxce/xce/resmgr"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/simdriver"
	"github.com/myxce/xce/wire"
	"github.com/myxce/xce/workermgr"
)

// Editor applies a configuration file to a workload's cluster.
type Editor struct {
	file *config.Config
	// whole means that the file stands alone, as after a reload.
	whole    bool
	table    *workermgr.Table
	added    []sched.Host
	twins    []twin
	cuts     map[string]userCuts
	cautions []string
}

// New lays a file over a workload: what the file leaves out stays as the workload has it.
func New(file *config.Config, workload *simdriver.Workload) (*Editor, error) {
	table, err := workermgr.New(file.Hosts, workermgr.Options{})
	if err != nil {
		return nil, err
	}
	e := &Editor{file: file, table: table, cuts: map[string]userCuts{}}
	own := workload.Hosts()
	for _, pattern := range file.Simulation.RemoveHosts {
		if !slices.ContainsFunc(own, func(host sched.Host) bool {
			return config.Matches([]string{strings.TrimPrefix(pattern, "~")}, host.Name)
		}) {
			return nil, fmt.Errorf("remove_hosts: %w", noSuchHost(pattern, own))
		}
	}
	for _, entry := range file.Simulation.AddHosts {
		if err := e.add(entry, own); err != nil {
			return nil, fmt.Errorf("add_hosts: %w", err)
		}
	}
	return e, e.review(own, workload.Format() != "recording")
}

// NewWhole applies a file as a controller would: what it leaves out has its default, and `simulation` is ignored.
func NewWhole(file *config.Config, workload *simdriver.Workload) (*Editor, error) {
	table, err := workermgr.New(file.Hosts, workermgr.Options{})
	if err != nil {
		return nil, err
	}
	e := &Editor{file: file, table: table, whole: true}
	e.reviewRefused(workload.Hosts())
	e.reviewAmounts(workload.Config().Pools)
	return e, nil
}

// Scenario returns the changes, for one simulation at a time.
func (e *Editor) Scenario() simdriver.Scenario {
	changes := simdriver.Scenario{EditConfig: e.configure, EditHost: e.editHost, AddHosts: e.added}
	if !e.whole {
		changes.EditJob, changes.EditGroupLimit = e.editJob, e.editGroupLimit
	}
	return changes
}

// Cautions describe where the file may not do what its author meant. A simulation may add to them.
func (e *Editor) Cautions() []string { return slices.Clone(e.cautions) }

func noSuchHost(name string, hosts []sched.Host) error {
	var names []string
	for _, host := range hosts {
		names = append(names, host.Name)
	}
	hint := textui.DidYouMean(name, names)
	if hint == "" && len(names) > 0 {
		hint = "; it has " + textui.Truncate(strings.Join(names, ", "), 80)
	}
	return fmt.Errorf("the workload has no host %q%s", name, hint)
}

func (e *Editor) caution(format string, args ...any) {
	if text := e.file.File + ": " + fmt.Sprintf(format, args...); !slices.Contains(e.cautions, text) {
		e.cautions = append(e.cautions, text)
	}
}

// configure keeps the workload's resources, queues and groups where the file does not mention them, since the
// workload's jobs name them.
func (e *Editor) configure(own sched.Config) sched.Config {
	if e.whole {
		return e.file.WithMembers(config.UnixMembers(own.UserGroups)).Sched
	}
	c := e.file.Over(own)
	if len(c.Check()) > 0 {
		c = e.file.Sched // The file names something that only a later reload defines.
	}
	for _, name := range e.file.UnixGroups() {
		if _, recorded := config.UnixMembers(own.UserGroups)[name]; !recorded {
			e.caution("the workload does not have the members of the Unix group %s; to try it, list them under user_groups", name)
		}
	}
	if !e.file.Has("limits") && len(own.Limits) > 0 {
		e.caution("it has no limits, so those of the recording do not apply")
	}
	c.Elastic = e.describePools(c.Elastic, own.Elastic)
	if len(e.twins) > 0 {
		c = EditHostLists(c, e.withTwins)
	}
	return c
}

func (e *Editor) removes(name string) bool {
	return !e.whole && config.Matches(e.file.Simulation.RemoveHosts, name)
}

func (e *Editor) editHost(host sched.Host) (sched.Host, bool) {
	if e.removes(host.Name) {
		return host, false
	}
	if !e.whole && !e.file.Has("hosts") {
		return host, true
	}
	joined, err := e.join(host.Name, attributes(host))
	joined.Down, joined.Closed, joined.Locked, joined.Comment = host.Down, host.Closed, host.Locked, host.Comment
	joined.Level, joined.Fault = host.Level, host.Fault
	return joined, err == nil
}

// join gives a machine what the file's host rows would, by the same code as a live join.
func (e *Editor) join(name string, machine workermgr.Attributes) (sched.Host, error) {
	host, err := e.table.Preview(workermgr.Worker{Name: name, Attributes: machine})
	return wire.HostChange(host), err
}

// attributes recovers what a host's agent reported.
func attributes(host sched.Host) workermgr.Attributes {
	values := map[string]resmgr.Value{}
	for _, entry := range host.Values {
		values[entry.Name] = entry.Value
	}
	return workermgr.Attributes{
		Type: values["type"].Text, Model: values["model"].Text, CPUFactor: values["cpuf"].Amount,
		CPUs: int(values["maxcpus"].Amount / resmgr.One), Disks: int(values["ndisks"].Amount / resmgr.One),
		Memory: values["maxmem"].Amount, Swap: values["maxswap"].Amount, Tmp: values["maxtmp"].Amount, Devices: host.Devices,
	}
}

func (e *Editor) add(entry config.AddedHost, own []sched.Host) error {
	like := max(0, slices.IndexFunc(own, named(entry.Like)))
	if entry.Like != "" && !slices.ContainsFunc(own, named(entry.Like)) {
		return noSuchHost(entry.Like, own)
	}
	var model sched.Host
	if like < len(own) {
		model = own[like]
	}
	for i := range entry.Count {
		name := entry.Name
		if entry.Count > 1 {
			name += strconv.Itoa(i + 1)
		}
		if slices.ContainsFunc(own, named(name)) && !e.removes(name) {
			return fmt.Errorf("the workload already has a host %q", name)
		}
		host, err := e.newHost(name, entry, model)
		if err != nil {
			return err
		}
		e.added = append(e.added, host)
		if entry.Twin {
			e.twins = append(e.twins, twin{name, model.Name})
		}
	}
	return nil
}

func named(name string) func(sched.Host) bool {
	return func(host sched.Host) bool { return host.Name == name }
}

// newHost copies the model's machine, and then its settings too unless the file has a row for the new host.
func (e *Editor) newHost(name string, entry config.AddedHost, model sched.Host) (sched.Host, error) {
	machine := attributes(model)
	machine.Devices = withCPUs(machine.Devices, entry.CPUs)
	machine.CPUs, machine.Memory = cmp.Or(entry.CPUs, machine.CPUs), cmp.Or(entry.Memory, machine.Memory)
	if _, hasRow := e.file.Hosts.Match(name, machine); hasRow && e.file.Has("hosts") && !entry.Twin {
		return e.join(name, machine)
	}
	if edited, kept := e.editHost(model); kept {
		model = edited
	}
	host := sched.Host{
		Name: name, Slots: cmp.Or(entry.CPUs, model.Slots),
		DispatchWindow: model.DispatchWindow, Thresholds: model.Thresholds, Devices: machine.Devices,
	}
	host.Values = append(slices.Clone(model.Values), resmgr.NameValue{Name: "maxcpus", Value: resmgr.Int(int64(machine.CPUs))})
	if entry.Memory > 0 {
		host.Values = append(host.Values, resmgr.NameValue{Name: "maxmem", Value: resmgr.Number(entry.Memory)})
	}
	return host, nil
}

// withCPUs returns devices with so many CPUs, each a core of one same node. A count of 0 keeps those that it has.
func withCPUs(devices *resmgr.Devices, count int) *resmgr.Devices {
	if devices == nil || count == 0 {
		return devices
	}
	cores := make([]string, min(count, resmgr.MaxDevices))
	for i := range cores {
		cores[i] = strconv.Itoa(i)
	}
	changed := *devices
	changed.CPUs = []string{strings.Join(cores, " ")}
	return &changed
}

func (e *Editor) reviewRefused(own []sched.Host) {
	var refused []string
	for _, host := range own {
		if _, isKept := e.editHost(host); !isKept && !e.removes(host.Name) {
			refused = append(refused, host.Name)
		}
	}
	if len(refused) > 0 {
		e.caution("no host row matches, so these are left out: %s", textui.Truncate(strings.Join(refused, ", "), 120))
	}
}

// reviewAmounts is for a file that is about to be put in force, though a new amount buys no licences.
func (e *Editor) reviewAmounts(own []sched.Pool) {
	for _, query := range e.file.Queries {
		for _, reported := range query.Pools {
			isIt := func(pool sched.Pool) bool { return pool.Name == reported.Name }
			amount := e.file.Sched.Pools[slices.IndexFunc(e.file.Sched.Pools, isIt)].Values[0]
			if was := slices.IndexFunc(own, isIt); was >= 0 && amount.Value.IsSet() && !slices.Contains(own[was].Values, amount) {
				e.caution("pool %q is simulated as if its server had %s licences; in a live cluster, amount only caps what the server has", reported.Name, amount.Value)
			}
		}
	}
}

// review looks for host rows that do something other than they seem to.
func (e *Editor) review(own []sched.Host, isTrace bool) error {
	e.reviewRefused(own)
	kept, before, after := 0, 0, 0
	for _, host := range own {
		if edited, isKept := e.editHost(host); isKept {
			kept, before, after = kept+1, before+host.Slots, after+edited.Slots
		}
	}
	if kept+len(e.added)+len(e.file.Sched.Elastic) == 0 && len(own) > 0 {
		return errors.New("none of the workload's hosts is left; add a row {match: default}, or simulation.add_hosts")
	}
	if isTrace && before != after {
		e.caution("its host rows change the trace's %d slots to %d", before, after)
	}
	for _, row := range e.file.Hosts.Hosts {
		isName := row.Match != "default" && workermgr.CheckName(row.Match) == nil
		if isName && !e.isElastic(row.Match) && !slices.ContainsFunc(own, named(row.Match)) && !slices.ContainsFunc(e.added, named(row.Match)) {
			e.caution("the workload has no host %q; to add one, list it under simulation.add_hosts", row.Match)
		}
	}
	return nil
}
