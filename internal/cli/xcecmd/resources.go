package xcecmd

import (
	"cmp"
	"fmt"
	"io"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/myxce/xce/internal/cli/cliutil"
	"github.com/myxce/xce/internal/cli/usercmd"
	"github.com/myxce/xce/internal/proto/view"
	"github.com/myxce/xce/internal/textui"
	"github.com/myxce/xce/wire"
	"github.com/myxce/xce/wire/client"
)

func resourcesCommand() *cli.Command {
	return &cli.Command{
		Name:  "resources",
		Usage: "list resources, with the use of shared pools",
		Description: "These are the names that a requirement may use. The cluster's own come first. Pools that a licence\n" +
			"server reports to follow, with their use from outside and who holds them.\n\nExample:\n  xce resources --json",
		Flags:  []cli.Flag{jsonFlag(), cliutil.DirFlag()},
		Action: connected(0, 0, listResources),
	}
}

func listResources(c *cli.Context, cluster *client.Client) error {
	resources, err := cluster.Resources(c.Context)
	if err != nil {
		return err
	}
	if c.Bool("json") {
		return usercmd.WriteJSON(c.App.Writer, view.All(resources, view.NewResource))
	}
	table := textui.NewTable("NAME", "TYPE", "CONSUMABLE", "TOTAL", "USED", "FREE", "SHARED BY", "DESCRIPTION").AlignRight("TOTAL", "USED", "FREE")
	for _, builtin := range []bool{false, true} {
		for _, r := range resources {
			if r.Builtin == builtin {
				addResource(table, r)
			}
		}
	}
	if err := table.Write(c.App.Writer); err != nil {
		return err
	}
	return writeReportedPools(c.App.Writer, resources)
}

// addResource adds a row for each pool of a shared resource, or one row for a resource of hosts.
func addResource(table *textui.Table, r wire.Resource) {
	d, consumable := r.Definition, "no"
	if d.Consumable {
		consumable = "yes"
	}
	if len(r.Pools) == 0 {
		table.Row(d.Name, d.Kind.String(), consumable, "", "", "", "", d.Description)
	}
	for _, p := range r.Pools {
		table.Row(d.Name, d.Kind.String(), consumable, p.Use.Total.String(), p.Use.Used.String(), p.Use.Available.String(),
			cmp.Or(strings.Join(p.Hosts, " "), "all"), d.Description)
	}
}

// writeReportedPools writes a table of the pools that licence servers report to, and one of their holders.
func writeReportedPools(w io.Writer, resources []wire.Resource) error {
	pools := textui.NewTable("POOL", "TOTAL", "OURS", "OUTSIDE", "FREE", "REPORT").AlignRight("TOTAL", "OURS", "OUTSIDE", "FREE")
	holders := textui.NewTable("POOL", "HELD BY", "USER", "RESERVED", "CHECKED OUT", "NOTE").AlignRight("RESERVED", "CHECKED OUT")
	for _, r := range resources {
		for _, p := range r.Pools {
			report := "ok"
			if p.Use.Stale != "" {
				report = "stale: " + p.Use.Stale
			} else if !r.Definition.Consumable || !p.Use.Reported.IsSet() {
				continue
			}
			pools.Row(p.Name, p.Use.Total.String(), p.Use.Used.String(), p.Use.Outside.String(), p.Use.Available.String(), report)
			addHolders(holders, p)
		}
	}
	for _, table := range []*textui.Table{pools, holders} {
		if table.Len() == 0 {
			continue
		}
		fmt.Fprintln(w)
		if err := table.Write(w); err != nil {
			return err
		}
	}
	return nil
}

var holderNotes = map[string]string{
	"not_returned": "preempted, and did not hand it back",
	"unreserved":   "unreserved: holds more than it reserved",
	"suspended":    "suspended",
	"unused":       "unused: reserves more than it holds",
}

func addHolders(table *textui.Table, p wire.Pool) {
	for _, h := range p.Holders {
		table.Row(p.Name, "job "+h.Job.String(), h.User, h.Reserved.String(), h.CheckedOut.String(), holderNotes[view.HolderNote(h)])
	}
	for _, h := range p.OutsideHolders {
		table.Row(p.Name, "host "+h.Host, h.User, "", h.Amount.String(), "outside")
	}
	if p.MoreHolders > 0 {
		table.Row(p.Name, fmt.Sprintf("%d more", p.MoreHolders), "", "", "", "")
	}
}
