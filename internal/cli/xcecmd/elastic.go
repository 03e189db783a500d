package xcecmd

import (
	"cmp"
	"fmt"
	"io"
	"strconv"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/myxce/xce/internal/cli/cliutil"
	"github.com/myxce/xce/internal/cli/usercmd"
	"github.com/myxce/xce/internal/proto/view"
	"github.com/myxce/xce/internal/textui"
	"github.com/myxce/xce/wire/client"
)

func elasticCommand() *cli.Command {
	return &cli.Command{
		Name:  "elastic",
		Usage: "show the pools of hosts that come and go, and the state of each host",
		Description: `Example:
  xce elastic --json | jq '.[] | select(.failures > 0) | .failure'`,
		Flags:  []cli.Flag{jsonFlag(), cliutil.DirFlag()},
		Action: connected(0, 0, listElastic),
	}
}

func listElastic(c *cli.Context, cluster *client.Client) error {
	statuses, err := cluster.Elastic(c.Context)
	if err != nil {
		return err
	}
	pools := view.All(statuses, view.NewElasticPool)
	if c.Bool("json") {
		return usercmd.WriteJSON(c.App.Writer, pools)
	}
	if len(pools) == 0 {
		_, err := fmt.Fprintln(c.App.Writer, "The configuration has no elastic pool.")
		return err
	}
	if err := writeElasticPools(c.App.Writer, pools); err != nil {
		return err
	}
	return writeElasticHosts(c.App.Writer, pools)
}

func writeElasticPools(w io.Writer, pools []view.ElasticPool) error {
	numbers := []string{"MIN", "MAX", "STARTING", "UP", "DRAINING", "STOPPING"}
	table := textui.NewTable(append(append([]string{"POOL"}, numbers...), "USERS")...).AlignRight(numbers...)
	var failures strings.Builder
	for _, p := range pools {
		row := []string{p.Name, strconv.Itoa(p.Min), strconv.Itoa(p.Max)}
		for _, state := range view.ElasticStates {
			row = append(row, strconv.Itoa(p.Count(state)))
		}
		table.Row(append(row, cmp.Or(strings.Join(p.Users, ","), "all"))...)
		if p.Failures > 0 {
			fmt.Fprintf(&failures, "\nPool %s has had %s, and may try again from %s.\n  %s: %s\n",
				p.Name, textui.Count(p.Failures, "failed start"), p.RetryAt.Format(time.DateTime), p.FailedHost, textui.Safe(p.Failure))
		}
	}
	if err := table.Write(w); err != nil {
		return err
	}
	_, err := io.WriteString(w, failures.String())
	return err
}

func writeElasticHosts(w io.Writer, pools []view.ElasticPool) error {
	table, rows := textui.NewTable("HOST", "POOL", "STATE", "SINCE", "NOTE"), 0
	for _, p := range pools {
		for _, h := range p.Hosts {
			note := cmp.Or(h.Failure, "-")
			if !h.IdleSince.IsZero() {
				note = "idle since " + h.IdleSince.Format(time.DateTime)
			}
			table.Row(h.Name, p.Name, h.State, h.Since.Format(time.DateTime), note)
			rows++
		}
	}
	if rows == 0 {
		return nil
	}
	fmt.Fprintln(w)
	return table.Write(w)
}
