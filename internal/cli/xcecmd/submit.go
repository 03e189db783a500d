package xcecmd

import (
	"errors"
	"flag"
	"fmt"

	"github.com/urfave/cli/v2"

	"github.com/myxce/xce/internal/cli/bsub"
	"github.com/myxce/xce/internal/cli/cliutil"
	"github.com/myxce/xce/internal/cli/usercmd"
	"github.com/myxce/xce/internal/textui"
	"github.com/myxce/xce/resmgr/resreq"
	"github.com/myxce/xce/wire"
	"github.com/myxce/xce/wire/client"
)

func submitCommand() *cli.Command {
	return &cli.Command{
		Name:      "submit",
		Usage:     "submit a command or a job script",
		ArgsUsage: "[COMMAND... | SCRIPT]",
		Description: `Without a command, the script is read from standard input. Options may also be #BSUB lines
of the script; the command line wins.

Examples:
  xce submit -q short -n 4 -R 'rusage[mem=8GB]' -o sim.%J.out ./simulate --steps 100
  xce submit -J 'frames[1-500]%20' 'render $LSB_JOBINDEX'
  xce submit --dry-run job.lsf

LSF's options:
` + bsub.Help(),
		Flags: []cli.Flag{
			&cli.BoolFlag{Name: "dry-run", Usage: "show what would be submitted; needs no cluster", DisableDefaultText: true},
			&cli.BoolFlag{Name: "when", Usage: "with --dry-run, ask the cluster when the job would start", DisableDefaultText: true},
			jsonFlag(), cliutil.DirFlag(),
		},
		SkipFlagParsing: true, // LSF's syntax is not urfave's
		Action:          submit,
	}
}

func submit(c *cli.Context) error {
	own := flag.NewFlagSet("submit", flag.ContinueOnError)
	dryRun, asJSON, dir := own.Bool("dry-run", false, ""), own.Bool("json", false, ""), own.String("dir", "", "")
	when, help := own.Bool("when", false, ""), own.Bool("help", false, "")
	own.BoolVar(help, "h", false, "")
	line, err := bsub.ParseArgs(c.Args().Slice(), own)
	if *help {
		return cli.ShowCommandHelp(c.Lineage()[1], c.Command.Name)
	}
	if err == nil && *when && !*dryRun {
		return cliutil.Usagef("--when goes with --dry-run; for a job that is submitted, use xce when ID")
	}
	var request bsub.Request
	if err == nil {
		request, err = console(c).ReadRequest(line)
	}
	if fault, ok := errors.AsType[*bsub.Error](err); ok && fault.Line == 0 {
		return cliutil.Usagef("%w", err)
	}
	if err != nil {
		return err
	}
	if *dryRun && !*when {
		console(c).Warn(append(request.Warnings, ignoredSections(request)...)...)
		return usercmd.WriteJSON(c.App.Writer, newPlan(request))
	}
	cluster, err := console(c).Connect(c.Context, *dir, client.DefaultPatience)
	if err != nil {
		return err
	}
	defer cluster.Close()
	if *when {
		return printPlanWithForecast(c, cluster, request)
	}
	return console(c).Submit(c.Context, cluster, request, func(r wire.Receipt) error {
		if *asJSON {
			return usercmd.WriteJSON(c.App.Writer, receipt{r.ID, r.Queue, append([]string{}, r.Warnings...)})
		}
		_, err := fmt.Fprintf(c.App.Writer, "Job <%d> is submitted to queue <%s>.\n", r.ID, textui.Safe(r.Queue))
		return err
	})
}

// ignoredSections gives the warnings that the cluster would give about a requirement.
func ignoredSections(request bsub.Request) []string {
	requirement, err := resreq.Parse(request.Requirements...)
	if err != nil {
		return nil
	}
	return requirement.Warnings()
}

type receipt struct {
	ID       int64    `json:"id"`
	Queue    string   `json:"queue"`
	Warnings []string `json:"warnings"`
}
