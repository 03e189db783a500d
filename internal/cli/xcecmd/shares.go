package xcecmd

import (
	"fmt"
	"io"
	"strconv"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/myxce/xce/internal/cli/cliutil"
	"github.com/myxce/xce/internal/cli/usercmd"
	"github.com/myxce/xce/internal/proto/view"
	"github.com/myxce/xce/internal/textui"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire/client"
)

func sharesCommand() *cli.Command {
	return &cli.Command{
		Name:  "shares",
		Usage: "show each user's and group's fair share, use and priority",
		Description: `At each level of a tree, the holder with the highest priority goes next.

Example:
  xce shares --json | jq '.[].holders[] | select(.held > .entitled) | .path'`,
		Flags:  []cli.Flag{jsonFlag(), cliutil.DirFlag()},
		Action: connected(0, 0, listShares),
	}
}

func listShares(c *cli.Context, cluster *client.Client) error {
	trees, err := cluster.Shares(c.Context)
	if err != nil {
		return err
	}
	if c.Bool("json") {
		return usercmd.WriteJSON(c.App.Writer, view.All(trees, view.NewShareTree))
	}
	if len(trees) == 0 {
		_, err := fmt.Fprintln(c.App.Writer, "No queue has fair share.")
		return err
	}
	for i, tree := range trees {
		if i > 0 {
			fmt.Fprintln(c.App.Writer)
		}
		if err := writeShareTree(c.App.Writer, tree); err != nil {
			return err
		}
	}
	return nil
}

func writeShareTree(w io.Writer, tree sched.ShareTree) error {
	f := tree.Factors
	fmt.Fprintf(w, "Queues: %s\nPRIORITY = SHARES / (%s x CPU_HOURS + %s x RUN_HOURS + %s x (1 + SLOTS)). CPU hours fall to a tenth in %s.\n\n",
		textui.Safe(strings.Join(tree.Queues, " ")), f.CPUTime, f.RunTime, f.RunJob, textui.Duration(f.History))
	numbers := []string{"SHARES", "ENTITLED", "HELD", "SLOTS", "PENDING", "CPU_HOURS", "RUN_HOURS", "PRIORITY"}
	table := textui.NewTable(append([]string{"HOLDER"}, numbers...)...).AlignRight(numbers...)
	for _, h := range view.NewShareTree(tree).Holders {
		if h.Group {
			h.Path += "/"
		}
		table.Row(h.Path, strconv.Itoa(h.Shares), fmt.Sprintf("%.1f%%", 100*h.Entitled), fmt.Sprintf("%.1f%%", 100*h.Held),
			strconv.Itoa(h.Slots), strconv.Itoa(h.Pending), fmt.Sprintf("%.2f", h.CPUTime/3600), fmt.Sprintf("%.2f", h.RunTime/3600),
			fmt.Sprintf("%.3f", h.Priority))
	}
	return table.Write(w)
}
