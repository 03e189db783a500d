package xcecmd

import (
	"encoding/csv"
	"fmt"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/myxce/xce/internal/cli/cliutil"
	"github.com/myxce/xce/internal/cli/usercmd"
	"github.com/myxce/xce/internal/proto/view"
	"github.com/myxce/xce/internal/textui"
	"github.com/myxce/xce/wire"
	"github.com/myxce/xce/wire/client"
)

func reportCommand() *cli.Command {
	return &cli.Command{
		Name:  "report",
		Usage: "sum up what jobs have used",
		Description: `Counts every attempt, also those that still run, and of each only the part within the period.

Examples:
  xce report --by project --since 2026-03 --until 2026-04
  xce report --by group,month --csv > bill.csv`,
		Flags: []cli.Flag{
			&cli.StringSliceFlag{Name: "by", Value: cli.NewStringSlice("user"), Usage: "group by `KEY,...`: user, project, queue, group, job_group or month"},
			sinceFlag(), untilFlag(),
			&cli.StringFlag{Name: "user", Aliases: []string{"u"}, Usage: "only jobs of `USER`"},
			&cli.StringFlag{Name: "project", Aliases: []string{"P"}, Usage: "only jobs of `PROJECT`"},
			&cli.StringFlag{Name: "queue", Aliases: []string{"q"}, Usage: "only jobs in `QUEUE`"},
			jsonFlag(), &cli.BoolFlag{Name: "csv", Usage: "print CSV", DisableDefaultText: true}, cliutil.DirFlag(),
		},
		Action: func(c *cli.Context) error {
			if c.Bool("json") && c.Bool("csv") {
				return cliutil.Usagef("give --json or --csv, and not both")
			}
			return inPeriod(showReport)(c)
		},
	}
}

// zoneName is the local zone's, also where TZ gives the path of its file.
func zoneName() string {
	zone := time.Local.String()
	if _, name, isPath := strings.Cut(zone, "zoneinfo/"); isPath {
		return name
	}
	return zone
}

func showReport(c *cli.Context, cluster *client.Client, p period) error {
	by := view.ReportKeys(strings.Join(c.StringSlice("by"), ","))
	report, err := cluster.Report(c.Context, wire.ReportQuery{
		By: by, Since: p.since, Until: p.until, Zone: zoneName(),
		User: userAsked(c), Project: c.String("project"), Queue: c.String("queue"),
	})
	if err != nil {
		return err
	}
	for _, warning := range report.Warnings {
		console(c).Warn(warning)
	}
	switch {
	case c.Bool("json"):
		return usercmd.WriteJSON(c.App.Writer, view.NewReport(by, report))
	case c.Bool("csv"):
		return writeReportCSV(c.App.Writer, by, report)
	case len(report.Rows) == 0:
		fmt.Fprintln(c.App.ErrWriter, "No jobs ran or ended in that period.")
		return nil
	}
	return writeReportTable(c.App.Writer, by, report)
}

func writeReportTable(w io.Writer, by []string, report wire.Report) error {
	const longestKey = 40
	figures := []string{"JOBS", "ATTEMPTS", "SLOT_H", "CPU_H", "GPU_H", "LICENCE_H", "MEAN_WAIT", "MAX_WAIT", "RESERVED_GB_H", "PEAK_GB_H"}
	table := textui.NewTable(append(view.All(by, strings.ToUpper), figures...)...).AlignRight(figures...)
	wait := func(seconds float64) string { return textui.Duration(time.Duration(seconds * float64(time.Second))) }
	for i, r := range view.NewReport(by, report) {
		keys := view.All(report.Rows[i].Keys, func(key string) string { return textui.Truncate(key, longestKey) })
		table.Row(append(keys, strconv.Itoa(r.Jobs), strconv.Itoa(r.Attempts),
			hours(r.SlotHours), hours(r.CPUHours), hours(r.GPUHours), hours(r.LicenceHours),
			wait(r.MeanWaitSeconds), wait(r.MaxWaitSeconds), hours(r.ReservedGBHours), hours(r.PeakGBHours))...)
	}
	return table.Write(w)
}

// hours has more places below one hour, so that a few seconds do not look like nothing.
func hours(h float64) string {
	switch {
	case h == 0:
		return "0"
	case h < 1:
		return strconv.FormatFloat(h, 'f', 4, 64)
	}
	return strconv.FormatFloat(h, 'f', 2, 64)
}

// writeReportCSV names its columns as the JSON does. Those of single licences come last, so the others stay in place.
func writeReportCSV(w io.Writer, by []string, report wire.Report) error {
	rows, licences := view.NewReport(by, report), map[string]float64{}
	for _, r := range rows {
		maps.Copy(licences, r.Licences)
	}
	columns := slices.Clone(reportColumns)
	for _, name := range slices.Sorted(maps.Keys(licences)) {
		columns = append(columns, reportColumn{"licence_hours_" + name, func(r view.ReportRow) float64 { return r.Licences[name] }})
	}
	records := [][]string{append(slices.Clone(by), view.All(columns, func(c reportColumn) string { return c.name })...)}
	for i, r := range rows {
		figures := view.All(columns, func(c reportColumn) string { return csvNumber(c.value(r)) })
		records = append(records, append(view.All(report.Rows[i].Keys, csvText), figures...))
	}
	return csv.NewWriter(w).WriteAll(records)
}

// csvText also allows for spreadsheets that skip blanks before a formula, or that part cells at semicolons.
func csvText(text string) string {
	parts := strings.Split(textui.Safe(text), ";")
	for i, part := range parts {
		if bare := strings.TrimLeft(part, ` "`); textui.CSVCell(bare) != bare {
			parts[i] = "'" + part
		}
	}
	return strings.Join(parts, ";")
}

func csvNumber(f float64) string {
	return strings.TrimSuffix(strings.TrimRight(strconv.FormatFloat(f, 'f', 8, 64), "0"), ".")
}

type reportColumn struct {
	name  string
	value func(view.ReportRow) float64
}

var reportColumns = []reportColumn{
	{"jobs", func(r view.ReportRow) float64 { return float64(r.Jobs) }},
	{"done", func(r view.ReportRow) float64 { return float64(r.Done) }},
	{"exited", func(r view.ReportRow) float64 { return float64(r.Exited) }},
	{"attempts", func(r view.ReportRow) float64 { return float64(r.Attempts) }},
	{"slot_hours", func(r view.ReportRow) float64 { return r.SlotHours }},
	{"suspended_slot_hours", func(r view.ReportRow) float64 { return r.SuspendedSlotHours }},
	{"cpu_hours", func(r view.ReportRow) float64 { return r.CPUHours }},
	{"gpu_hours", func(r view.ReportRow) float64 { return r.GPUHours }},
	{"licence_hours", func(r view.ReportRow) float64 { return r.LicenceHours }},
	{"wait_hours", func(r view.ReportRow) float64 { return r.WaitHours }},
	{"mean_wait_s", func(r view.ReportRow) float64 { return r.MeanWaitSeconds }},
	{"max_wait_s", func(r view.ReportRow) float64 { return r.MaxWaitSeconds }},
	{"reserved_gb_hours", func(r view.ReportRow) float64 { return r.ReservedGBHours }},
	{"peak_gb_hours", func(r view.ReportRow) float64 { return r.PeakGBHours }},
	{"max_reserved_bytes", func(r view.ReportRow) float64 { return float64(r.MaxReservedBytes) }},
	{"max_peak_bytes", func(r view.ReportRow) float64 { return float64(r.MaxPeakBytes) }},
}
