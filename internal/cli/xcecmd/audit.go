package xcecmd

import (
	"fmt"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/myxce/xce/internal/cli/cliutil"
	"github.com/myxce/xce/internal/cli/usercmd"
	"github.com/myxce/xce/internal/proto/view"
	"github.com/myxce/xce/internal/textui"
	"github.com/myxce/xce/wire/client"
)

func auditCommand() *cli.Command {
	return &cli.Command{
		Name:  "audit",
		Usage: "list who changed the cluster, or another user's job",
		Description: `Admins see every change. Anyone else sees their own, and what was done to their jobs.

Examples:
  xce audit --since 7d
  xce audit --json`,
		Flags:  []cli.Flag{sinceFlag(), untilFlag(), jsonFlag(), cliutil.DirFlag()},
		Action: inPeriod(showAudit),
	}
}

func showAudit(c *cli.Context, cluster *client.Client, p period) error {
	entries := []view.AuditEntry{}
	for entry, err := range cluster.Audit(c.Context, p.since, p.until) {
		if err != nil {
			return err
		}
		entries = append(entries, view.NewAuditEntry(entry))
	}
	if c.Bool("json") {
		return usercmd.WriteJSON(c.App.Writer, entries)
	}
	if len(entries) == 0 {
		fmt.Fprintln(c.App.ErrWriter, "No changes.")
		return nil
	}
	const longestWhat = 60
	table := textui.NewTable("TIME", "USER", "FROM", "ACTION", "WHAT", "DETAIL")
	for _, e := range entries {
		what := strings.TrimSpace(e.Kind + " " + e.Name)
		if e.Owner != "" {
			what += " of " + e.Owner
		}
		table.Row(e.Time.Format(time.DateTime), e.User, e.From, e.Action, textui.Truncate(what, longestWhat), strings.ReplaceAll(e.Detail, "\n", "; "))
	}
	return table.Write(c.App.Writer)
}
