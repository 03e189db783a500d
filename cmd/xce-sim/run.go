package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/myxce/xce/internal/cli/cliutil"
	"github.com/myxce/xce/internal/cli/progress"
	"github.com/myxce/xce/internal/config"
	"github.com/myxce/xce/internal/sim/report"
	"github.com/myxce/xce/internal/sim/whatif"
	"github.com/myxce/xce/internal/textui"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/simdriver"
)

// forecastEvery is the number of waiting jobs for each line of --forecast-csv.
const forecastEvery = 20

func runCommand() *cli.Command {
	return &cli.Command{
		Name:      "run",
		Usage:     "simulate a workload, and print its waits and utilisation",
		ArgsUsage: "WORKLOAD",
		Description: `WORKLOAD is a recording, an SWF trace or an LSF lsb.acct file; the last two may be gzipped.
Its jobs arrive when they did and run as long as they did, and the scheduler decides afresh.

Examples:
   xce-sim run --policy fcfs --hosts 16 --jobs-csv starts.csv trace.swf.gz
   xce-sim run --config xce.yaml --report report.html lsb.acct
   xce-sim run --since 02:00 --until 03:30 DIR/recording`,
		Flags: append([]cli.Flag{
			&cli.StringSliceFlag{Name: "config", Usage: "try the configuration in `FILE`", TakesFile: true, KeepSpace: true},
			&cli.StringFlag{Name: "policy", Usage: "use `POLICY`, whatever the configuration says: easy, fcfs, greedy or adaptive"},
			&cli.StringFlag{Name: "jobs-csv", Usage: "write each job's times to `FILE`", TakesFile: true},
			&cli.StringFlag{Name: "forecast-csv", Usage: "write the start that every 20th waiting job was forecast at its submission to `FILE`", TakesFile: true},
		}, slices.Concat(periodFlags(), whatIfFlags())...),
		Action: runWhatIf,
	}
}

func whatIfFlags() []cli.Flag {
	return []cli.Flag{
		&cli.IntFlag{Name: "hosts", Usage: "spread a trace's processors over `N` hosts", DefaultText: "the trace's own", Base: 10},
		&cli.BoolFlag{Name: "no-run-limits", Usage: "take away the run limits of a trace's jobs", DisableDefaultText: true},
		&cli.StringFlag{Name: "report", Usage: "write an HTML report to `FILE`", TakesFile: true},
		&cli.BoolFlag{Name: "json", Usage: "print JSON", DisableDefaultText: true},
	}
}

// openTrial reads the workload, with its baseline, and the one configuration that the flags give.
func openTrial(c *cli.Context) (subject whatif.Subject, trial whatif.Trial, err error) {
	policies := []string{string(sched.Easy), string(sched.FCFS), string(sched.Greedy), string(sched.Adaptive)}
	if policy := c.String("policy"); c.IsSet("policy") && !slices.Contains(policies, policy) {
		return subject, trial, cliutil.Usagef("--policy is easy, fcfs, greedy or adaptive, not %q%s", policy, textui.DidYouMean(policy, policies))
	}
	paths := c.StringSlice("config")
	if len(paths) > 1 {
		return subject, trial, cliutil.Usagef("%s takes one configuration; to try two, use xce-sim compare", c.Command.Name)
	}
	if err := checkFileArgs(c, paths...); err != nil {
		return subject, trial, err
	}
	subject, err = openSubject(c)
	if err != nil {
		return subject, trial, err
	}
	trial, err = newTrial(c, strings.Join(paths, ""), subject)
	if err != nil {
		return subject, trial, err
	}
	trial.Policy = sched.Policy(c.String("policy"))
	subject.Baseline, err = checkBaseline(c, subject)
	return subject, trial, err
}

func runWhatIf(c *cli.Context) error {
	subject, trial, err := openTrial(c)
	if err != nil {
		return err
	}
	if c.IsSet("forecast-csv") {
		trial.ForecastEvery = forecastEvery
	}
	outcome, err := runTrial(c, trial, subject)
	if err != nil {
		return err
	}
	err = errors.Join(writeIfNamed(c.String("jobs-csv"), outcome.WriteCSV), writeIfNamed(c.String("forecast-csv"), outcome.WriteForecastCSV))
	if err != nil {
		return err
	}
	summary, err := whatif.NewSummary(subject, outcome)
	if err != nil {
		return err
	}
	return present(c, summary)
}

func newTrial(c *cli.Context, configPath string, subject whatif.Subject) (whatif.Trial, error) {
	trial := whatif.Trial{Name: configPath}
	if configPath == "" {
		return trial, nil
	}
	var err error
	if trial.Config, err = config.LoadOver(configPath, subject.Config()); err != nil {
		return trial, err
	}
	warnAll(c, trial.Config.Warnings)
	return trial, nil
}

func openSubject(c *cli.Context) (whatif.Subject, error) {
	path := c.Args().First()
	workload, err := simdriver.OpenWorkload(c.Context, path)
	if err != nil {
		return whatif.Subject{}, stopped(err)
	}
	warnAll(c, workload.Warnings())
	if c.IsSet("hosts") {
		if workload, err = workload.Spread(c.Int("hosts")); err != nil {
			return whatif.Subject{}, cliutil.Usagef("--hosts %d: %w", c.Int("hosts"), err)
		}
	}
	if c.Bool("no-run-limits") {
		if workload, err = workload.WithoutRunLimits(); err != nil {
			return whatif.Subject{}, cliutil.Usagef("--no-run-limits: %w", err)
		}
	}
	_, end := workload.TimeRange()
	if end.IsZero() {
		end = workload.Start().Add(24 * time.Hour) // A time of day is the first that a trace comes to.
	}
	period, err := parsePeriod(c, workload.Start(), end)
	return whatif.Subject{Name: path, Workload: workload, Period: period}, err
}

// checkBaseline returns nil for a trace.
func checkBaseline(c *cli.Context, subject whatif.Subject) (*simdriver.Baseline, error) {
	if subject.Format() != "recording" {
		return nil, nil
	}
	bar := progress.New(c.App.ErrWriter, "simulating the recorded configuration")
	defer bar.Close()
	baseline, err := simdriver.CheckBaseline(c.Context, subject.Workload, simdriver.Scenario{Progress: bar.Set})
	return baseline, stopped(err)
}

func runTrial(c *cli.Context, trial whatif.Trial, subject whatif.Subject) (*whatif.Outcome, error) {
	bar := progress.New(c.App.ErrWriter, "simulating "+trial.Name)
	outcome, err := trial.Run(c.Context, subject, bar.Set)
	bar.Close()
	if err == nil {
		warnAll(c, outcome.Cautions)
	}
	return outcome, stopped(err)
}

func warnAll(c *cli.Context, warnings []string) {
	for _, warning := range warnings {
		fmt.Fprintln(c.App.ErrWriter, "warning:", textui.Safe(warning))
	}
}

func writeIfNamed(path string, write func(io.Writer) error) error {
	if path == "" {
		return nil
	}
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	return errors.Join(write(file), file.Close())
}

// findings is the result of run, compare or advise.
type findings interface {
	WriteText(io.Writer) error
	WriteJSON(io.Writer) error
	Doubts() []string
	Page(ctx context.Context, progress func(ended, total int)) (report.Page, error)
}

func writeReport(c *cli.Context, path string, result findings) error {
	bar := progress.New(c.App.ErrWriter, "drawing the report")
	page, err := result.Page(c.Context, bar.Set)
	bar.Close()
	if err != nil {
		return stopped(err)
	}
	return report.WriteFile(path, page)
}

func present(c *cli.Context, result findings) error {
	if path := c.String("report"); path != "" {
		if err := writeReport(c, path, result); err != nil {
			return err
		}
	}
	defer warnAll(c, result.Doubts()) // Last, where a reader of a long output sees them.
	if c.Bool("json") {
		return result.WriteJSON(c.App.Writer)
	}
	return result.WriteText(c.App.Writer)
}
