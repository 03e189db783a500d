package lsf

import (
	"cmp"
	"slices"
	"strings"

	"github.com/myxce/xce/resmgr"
	"github.com/myxce/xce/wire"
)

// namedResources returns the resources that the arguments name, or all. See pick for unknown names.
func (c *call) namedResources() ([]wire.Resource, error) {
	if err := c.connect(); err != nil {
		return nil, err
	}
	resources, err := c.cluster.Resources(c.ctx)
	if err != nil {
		return nil, err
	}
	for i, name := range c.args {
		if builtin, ok := resmgr.Builtin(name); ok {
			c.args[i] = builtin.Name // it may be an alias
		}
	}
	return pick(c, resources, func(r wire.Resource) string { return r.Definition.Name }, "Bad resource name")
}

func location(p wire.Pool) string { return cmp.Or(strings.Join(p.Hosts, " "), "all") }

// showPoolAccounts is bhosts -s.
func showPoolAccounts(c *call) error {
	resources, err := c.namedResources()
	if len(resources) == 0 {
		return err
	}
	table := newTable("RESOURCE", "TOTAL RESERVED", "LOCATION")
	for _, r := range resources {
		for _, p := range r.Pools { // LSF's TOTAL is what is free
			table.Row(r.Definition.Name, p.Use.Available.String(), p.Use.Used.String(), location(p))
		}
	}
	c.printTable(table)
	return err
}

// printPoolValues is lsload -s, for pools whose amount is reported, and lshosts -s for the others.
func (c *call) printPoolValues(dynamic bool) error {
	resources, err := c.namedResources()
	if len(resources) == 0 {
		return err
	}
	table := newTable("RESOURCE", "VALUE", "LOCATION")
	for _, r := range resources {
		for _, p := range r.Pools {
			switch {
			case r.Definition.Dynamic != dynamic:
			case !dynamic:
				table.Row(r.Definition.Name, p.Use.Total.String(), location(p))
			case p.Use.Stale != "":
				table.Row(r.Definition.Name, "", location(p))
			default:
				table.Row(r.Definition.Name, p.Use.Reported.String(), location(p))
			}
		}
	}
	c.printTable(table)
	return err
}

var resourceListing = listing[wire.Resource]{
	fields: []field[wire.Resource]{
		textField("RESOURCE_NAME", 0, func(r wire.Resource) string { return r.Definition.Name }),
		textField("TYPE", 0, resourceType),
		textField("ORDER", 0, resourceOrder),
		textField("DESCRIPTION", 0, func(r wire.Resource) string { return r.Definition.Description }),
		textField("BUILTIN", 0, func(r wire.Resource) string { return yesOrNoInFull(r.Builtin) }),
		textField("DYNAMIC", 0, func(r wire.Resource) string { return yesOrNoInFull(r.Definition.Dynamic) }),
		textField("RELEASE", 0, func(r wire.Resource) string { return yesOrNoInFull(r.Definition.Preemptable) }),
		textField("CONSUMABLE", 0, func(r wire.Resource) string { return yesOrNoInFull(r.Definition.Consumable) }),
	},
	unkept: "interval",
}

func resourceType(r wire.Resource) string {
	return map[resmgr.Kind]string{resmgr.KindBool: "Boolean", resmgr.KindNumber: "Numeric", resmgr.KindString: "String"}[r.Definition.Kind]
}

func resourceOrder(r wire.Resource) string {
	switch {
	case r.Definition.Kind != resmgr.KindNumber:
		return "N/A"
	case r.Definition.Increasing:
		return "Inc"
	}
	return "Dec"
}

func yesOrNoInFull(b bool) string {
	if b {
		return "Yes"
	}
	return "No"
}

// showCatalogue is lsinfo. Its host types and models are those of the hosts that have joined.
func showCatalogue(c *call) error {
	resources, badName := c.namedResources()
	if len(resources) == 0 {
		return badName
	}
	hosts, err := c.cluster.Hosts(c.ctx)
	if err != nil {
		return err
	}
	everything := !c.options.has("r", "t", "m", "M") && len(c.args) == 0
	var sections []func()
	if everything || c.options.has("r") || len(c.args) > 0 {
		sections = append(sections, func() { c.printResources(resources) })
	}
	if everything || c.options.has("t") {
		sections = append(sections, func() { c.printHostTypes(hosts) })
	}
	if everything || c.options.has("m", "M") {
		sections = append(sections, func() { c.printHostModels(hosts) })
	}
	for i, printSection := range sections {
		if i > 0 {
			c.printf("")
		}
		printSection()
	}
	return badName
}

func (c *call) printResources(resources []wire.Resource) {
	if !c.options.has("l") {
		c.printTable(resourceListing.table(resources, "RESOURCE_NAME TYPE ORDER DESCRIPTION"))
		return
	}
	for i, r := range resources {
		if i > 0 {
			c.printf("")
		}
		c.printf("RESOURCE_NAME:  %s", r.Definition.Name)
		c.printf("DESCRIPTION: %s", r.Definition.Description)
		c.printTable(resourceListing.table(resources[i:i+1], "TYPE ORDER INTERVAL BUILTIN DYNAMIC RELEASE CONSUMABLE"))
	}
}

func (c *call) printHostTypes(hosts []wire.Host) {
	c.printf("TYPE_NAME")
	for _, name := range distinctWords(hosts, "type") {
		c.printf("%s", name)
	}
}

func (c *call) printHostModels(hosts []wire.Host) {
	table, factor := newTable("MODEL_NAME", "CPU_FACTOR", "ARCHITECTURE"), numberField("cpuf", "cpuf", "%.2f")
	for _, model := range distinctWords(hosts, "model") {
		first := slices.IndexFunc(hosts, func(h wire.Host) bool { return hostWord(h, "model") == model })
		table.Row(model, factor.value(hosts[first]), "")
	}
	c.printTable(table)
}

// distinctWords returns, in order, each value of a resource that some host has.
func distinctWords(hosts []wire.Host, resource string) (words []string) {
	for _, h := range hosts {
		if word := hostWord(h, resource); word != "" {
			words = append(words, word)
		}
	}
	slices.Sort(words)
	return slices.Compact(words)
}
