package xcecmd

import (
	"bytes"
	"fmt"
	"strconv"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/myxce/xce/internal/cli/cliutil"
	"github.com/myxce/xce/internal/cli/lsf"
	"github.com/myxce/xce/internal/textui"
	"github.com/myxce/xce/wire"
	"github.com/myxce/xce/wire/client"
)

// previewRows bounds the queues, and the users, that a dry run lists.
const previewRows = 25

func reloadCommand() *cli.Command {
	return &cli.Command{
		Name:  "reload",
		Usage: "apply the configuration file again (admins)",
		Description: `Jobs keep running. A file with errors leaves the old configuration in force.

Example:
  xce reload --dry-run
  xce reload`,
		Flags: []cli.Flag{
			&cli.BoolFlag{Name: "dry-run", Usage: "change nothing: check the file, and show who gains and loses on the last day's jobs", DisableDefaultText: true},
			cliutil.DirFlag(),
		},
		Action: connected(0, 0, func(c *cli.Context, cluster *client.Client) error {
			if c.Bool("dry-run") {
				return previewReload(c, cluster)
			}
			return lsf.Reload(c.Context, console(c), cluster)
		}),
	}
}

func previewReload(c *cli.Context, cluster *client.Client) error {
	preview, err := cluster.PreviewReload(c.Context)
	if err != nil {
		return err
	}
	var b bytes.Buffer
	fmt.Fprintf(&b, "%s has no errors. Nothing was reloaded.\n", textui.Safe(preview.File))
	if preview.Skipped != "" {
		fmt.Fprintf(&b, "Its effect is not known: %s.\n", textui.Safe(preview.Skipped))
	} else {
		writeEffect(&b, &preview)
	}
	_, err = b.WriteTo(c.App.Writer)
	console(c).Warn(preview.Warnings...)
	return err
}

func writeEffect(b *bytes.Buffer, p *wire.ReloadPreview) {
	fmt.Fprintf(b, "Tried on %s, from %s to %s.\n", textui.Count(p.Overall.After.Jobs, "job"),
		p.From.Local().Format(time.DateTime), p.To.Local().Format(time.DateTime))
	fmt.Fprintf(b, "Their mean wait by then was %s, and is %s when simulated as recorded.\n",
		textui.Wait(p.Baseline.Before.Mean), textui.Wait(p.Baseline.After.Mean))
	p.Overall.Name = "all"
	writeWaitChanges(b, "OVERALL", []wire.WaitChange{p.Overall})
	writeWaitChanges(b, "QUEUE", p.Queues)
	writeWaitChanges(b, "USER", p.Users)
	if len(p.Queues)+len(p.Users) == 0 {
		b.WriteString("\nNo queue or user gains or loses.\n")
	}
	if len(p.Stranded) > 0 {
		b.WriteString("\nUnder the file, these are among the jobs that could never run:\n")
	}
	for _, line := range p.Stranded {
		fmt.Fprintf(b, "  %s\n", textui.Safe(line))
	}
}

func writeWaitChanges(b *bytes.Buffer, heading string, changes []wire.WaitChange) {
	if len(changes) == 0 {
		return
	}
	figures := []string{"JOBS", "RUN OLD", "RUN NEW", "MEAN OLD", "MEAN NEW", "P95 OLD", "P95 NEW"}
	table := textui.NewTable(append([]string{heading, "EFFECT"}, figures...)...).AlignRight(figures...)
	for _, c := range changes[:min(len(changes), previewRows)] {
		table.Row(c.Name, effect(c), strconv.Itoa(c.After.Jobs), strconv.Itoa(c.Before.Ran), strconv.Itoa(c.After.Ran),
			textui.Wait(c.Before.Mean), textui.Wait(c.After.Mean), textui.Wait(c.Before.P95), textui.Wait(c.After.P95))
	}
	b.WriteByte('\n')
	_ = table.Write(b) // A buffer does not fail.
	if more := len(changes) - previewRows; more > 0 {
		fmt.Fprintf(b, "and %d more, with smaller changes\n", more)
	}
}

// effect puts jobs that never run before any change in waits.
func effect(c wire.WaitChange) string {
	switch stranded, longer := c.After.NeverRun-c.Before.NeverRun, c.After.Mean-c.Before.Mean; {
	case stranded > 0:
		return "loses: " + textui.Count(stranded, "job") + " stranded"
	case stranded < 0:
		return "gains: " + textui.Count(-stranded, "job") + " no longer stranded"
	case longer >= time.Millisecond:
		return "loses " + textui.Duration(longer)
	case longer <= -time.Millisecond:
		return "gains " + textui.Duration(-longer)
	}
	return "same"
}
