package xcecmd

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/myxce/xce/internal/cli/cliutil"
	"github.com/myxce/xce/internal/cli/usercmd"
	"github.com/myxce/xce/internal/proto/view"
	"github.com/myxce/xce/internal/textui"
	"github.com/myxce/xce/resmgr"
	"github.com/myxce/xce/wire"
	"github.com/myxce/xce/wire/client"
)

func hostsCommand() *cli.Command {
	return &cli.Command{
		Name:        "hosts",
		Usage:       "list hosts, with their state and use",
		Description: "Example:\n  xce hosts --json | jq '.[] | select(.status != \"ok\") | .name'",
		Flags: []cli.Flag{
			&cli.BoolFlag{Name: "all", Aliases: []string{"a"}, Usage: "include hidden hosts", DisableDefaultText: true},
			jsonFlag(), cliutil.DirFlag(),
		},
		Action: connected(0, 0, listHosts),
	}
}

func listHosts(c *cli.Context, cluster *client.Client) error {
	hosts, err := cluster.Hosts(c.Context)
	if err != nil {
		return err
	}
	hosts = slices.DeleteFunc(hosts, func(h wire.Host) bool { return h.Hidden && !c.Bool("all") })
	if c.Bool("json") {
		return usercmd.WriteJSON(c.App.Writer, view.All(hosts, view.NewHost))
	}
	table := textui.NewTable("NAME", "STATUS", "SLOTS", "USED", "LOAD", "MEMORY", "FREE", "RESERVED", "RESOURCES", "COMMENT").
		AlignRight("SLOTS", "USED", "LOAD", "MEMORY", "FREE", "RESERVED").Color("STATUS", textui.StateColor)
	for _, h := range hosts {
		load, reserved := "", resmgr.Value{}
		if r1m := usercmd.HostValue(h, "r1m"); r1m.IsSet() {
			load = fmt.Sprintf("%.2f", r1m.Amount.Float())
		}
		resources := usercmd.HostResources(h)
		for _, use := range h.Resources {
			own := slices.IndexFunc(resources, func(r string) bool { return strings.HasPrefix(r, use.Resource+"=") })
			if use.Used > 0 && use.Resource == "mem" {
				reserved = resmgr.Number(use.Used)
			} else if use.Used > 0 && own >= 0 {
				resources[own] += fmt.Sprintf("(%s used)", use.Used)
			}
		}
		comment := h.Comment
		if h.Fault != "" {
			comment = strings.TrimSpace("(" + h.Fault + ") " + comment)
		}
		if h.Hidden {
			comment = strings.TrimSpace("(hidden) " + comment)
		}
		table.Row(h.Name, h.Status, strconv.Itoa(h.Slots), strconv.Itoa(h.SlotsUsed), load, memory(usercmd.HostValue(h, "maxmem")),
			memory(usercmd.HostValue(h, "mem")), memory(reserved), strings.Join(resources, " "), comment)
	}
	return table.Write(c.App.Writer)
}

func memory(mb resmgr.Value) string {
	if !mb.IsSet() {
		return ""
	}
	return textui.Bytes(int64(mb.Amount.Float() * (1 << 20)))
}

func queuesCommand() *cli.Command {
	return &cli.Command{
		Name:        "queues",
		Usage:       "list queues, with their jobs",
		Description: "The counts are of jobs and array elements.\n\nExample:\n  xce queues --json",
		Flags:       []cli.Flag{jsonFlag(), cliutil.DirFlag()},
		Action:      connected(0, 0, listQueues),
	}
}

func listQueues(c *cli.Context, cluster *client.Client) error {
	statuses, err := cluster.Queues(c.Context)
	if err != nil {
		return err
	}
	queues := view.All(statuses, view.NewQueue)
	if c.Bool("json") {
		return usercmd.WriteJSON(c.App.Writer, queues)
	}
	table := textui.NewTable("NAME", "PRIORITY", "STATUS", "PENDING", "RUNNING", "SUSPENDED", "DESCRIPTION").
		AlignRight("PRIORITY", "PENDING", "RUNNING", "SUSPENDED").Color("STATUS", textui.StateColor)
	for _, q := range queues {
		if q.Default {
			q.Description = strings.TrimSpace("(default) " + q.Description)
		}
		table.Row(q.Name, strconv.Itoa(q.Priority), q.Status, strconv.Itoa(q.Pending), strconv.Itoa(q.Running), strconv.Itoa(q.Suspended), q.Description)
	}
	return table.Write(c.App.Writer)
}
