package lsf

import (
	"errors"
	"fmt"
	"slices"

	"github.com/myxce/xce/internal/cli/usercmd"
	"github.com/myxce/xce/internal/proto/view"
	"github.com/myxce/xce/resmgr"
	"github.com/myxce/xce/resmgr/resreq"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

// hostSelect returns the test of a host by the select[] of -R. Without -R, every host passes.
func (c *call) hostSelect(info wire.Cluster) (func(wire.Host) bool, error) {
	if !c.options.has("R") {
		return func(wire.Host) bool { return true }, nil
	}
	requirement, err := resreq.ParseUnit(info.MemoryUnit, c.options["R"])
	if err != nil {
		return nil, fmt.Errorf("-R: %w", err)
	}
	if requirement.Alternatives != nil {
		return nil, errors.New("-R: a requirement in braces is for jobs: give one select[]")
	}
	if len(requirement.Order)+len(requirement.Usage) > 0 {
		c.Warn("of -R only select[] is used")
	}
	resources, err := c.cluster.Resources(c.ctx)
	if err != nil {
		return nil, err
	}
	catalog, err := resmgr.NewCatalog(view.All(resources, func(r wire.Resource) resmgr.Definition { return r.Definition })...)
	if err != nil {
		return nil, err
	}
	conditions, err := requirement.Bind(catalog)
	if err != nil {
		return nil, fmt.Errorf("-R: %w", err)
	}
	return func(h wire.Host) bool {
		values := boundValues{freeValues(h, resources, info.Config), catalog}
		if gpu, _ := catalog.GPU(); catalog.IsGPU("ngpus") {
			values.byName["ngpus"] = resmgr.Number(usercmd.HostValue(h, catalog.Definition(gpu).Name).Amount)
		}
		return !slices.ContainsFunc(conditions, func(condition resreq.Condition) bool { return !condition.Holds(values) })
	}, nil
}

// freeValues returns a host's values as select[] sees them: with its pools, and less what jobs have reserved.
func freeValues(h wire.Host, resources []wire.Resource, config sched.Config) map[string]resmgr.Value {
	values := map[string]resmgr.Value{}
	for _, v := range h.Values {
		values[v.Name] = v.Value
	}
	for _, use := range h.Resources {
		values[use.Resource] = resmgr.Number(use.Available)
	}
	serves := func(p wire.Pool) bool {
		return slices.Equal(p.Hosts, []string{"others"}) || config.HostsMatch(p.Hosts, h.Name)
	}
	for _, r := range resources {
		if i := slices.IndexFunc(r.Pools, serves); i >= 0 {
			values[r.Definition.Name] = resmgr.Number(r.Pools[i].Use.Available)
		}
	}
	values["hname"] = resmgr.String(h.Name)
	values["slots"] = resmgr.Number(resmgr.Amount(max(h.Slots-h.SlotsUsed, 0)) * resmgr.One)
	values["maxslots"] = resmgr.Number(resmgr.Amount(h.Slots) * resmgr.One)
	return values
}

// boundValues gives a condition the values by the indices of its catalogue.
type boundValues struct {
	byName  map[string]resmgr.Value
	catalog *resmgr.Catalog
}

func (b boundValues) Value(i resmgr.Index) resmgr.Value {
	return b.byName[b.catalog.Definition(i).Name]
}
