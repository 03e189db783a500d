package xcecmd

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/urfave/cli/v2"

	"github.com/myxce/xce/internal/cli/cliutil"
	"github.com/myxce/xce/internal/cli/usercmd"
	"github.com/myxce/xce/internal/proto/view"
	"github.com/myxce/xce/internal/textui"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
	"github.com/myxce/xce/wire/client"
)

func jobsCommand() *cli.Command {
	return &cli.Command{
		Name:      "jobs",
		Usage:     "list jobs",
		ArgsUsage: "[ID...]",
		Description: `Lists the jobs that have not ended, or those named, however long ago they ended.

Examples:
  xce jobs -a --user ann
  xce jobs --since 2h --project falcon
  xce jobs --json 12 '13[1-5]'`,
		Flags: []cli.Flag{
			&cli.BoolFlag{Name: "all", Aliases: []string{"a"}, Usage: "include jobs that have ended", DisableDefaultText: true},
			&cli.StringFlag{Name: "user", Aliases: []string{"u"}, Usage: "only jobs of `USER`"},
			&cli.StringFlag{Name: "queue", Aliases: []string{"q"}, Usage: "only jobs in `QUEUE`"},
			&cli.StringFlag{Name: "project", Aliases: []string{"P"}, Usage: "only jobs of `PROJECT`"},
			&cli.StringFlag{Name: "since", Usage: "include jobs that have ended from time `T` on, such as 2026-03-09, or 2h for two hours ago"},
			&cli.StringFlag{Name: "name", Usage: "only jobs called `NAME`, in which * is any text"},
			jsonFlag(), cliutil.DirFlag(),
		},
		Action: onJobs(0, -1, listJobs),
	}
}

func listJobs(c *cli.Context, cluster *client.Client, refs []sched.JobRef) error {
	asJSON, views, table := c.Bool("json"), []view.Job{}, newJobTable()
	visit := table.add
	if asJSON {
		visit = func(job wire.Job) { views = append(views, view.NewJob(job)) }
	}
	p, err := readPeriod(c)
	if err != nil {
		return err
	}
	missing, err := usercmd.EachJob(c.Context, cluster, wire.Filter{
		Jobs: refs, Ended: c.Bool("all") || c.IsSet("since"), EndedSince: p.since,
		User: userAsked(c), Queue: c.String("queue"), Project: c.String("project"), Name: c.String("name"),
		History: len(refs) > 0 && asJSON,
	}, visit)
	switch table.flush(); {
	case err != nil:
	case asJSON:
		err = usercmd.WriteJSON(c.App.Writer, views)
	case table.Len() > 0:
		err = table.Write(c.App.Writer)
	case len(refs) == 0 && slices.ContainsFunc([]string{"user", "queue", "project", "name", "since"}, c.IsSet):
		fmt.Fprintln(c.App.ErrWriter, "No jobs match.")
	case len(refs) == 0 && c.Bool("all"):
		fmt.Fprintln(c.App.ErrWriter, "No jobs.")
	case len(refs) == 0:
		fmt.Fprintln(c.App.ErrWriter, "No unfinished jobs; -a also lists those that have ended.")
	}
	if err != nil {
		return err
	}
	return failures(view.All(missing, func(ref sched.JobRef) error { return notFound(c, cluster, ref) })).report(c)
}

// userAsked takes "all" for everyone, as LSF's users type it.
func userAsked(c *cli.Context) string {
	if user := c.String("user"); user != "all" {
		return user
	}
	return ""
}

// jobTable gives one row to a long run of an array's elements that wait alike.
type jobTable struct {
	*textui.Table
	now time.Time
	// first starts the run that is not in the table yet, and indices are the run's.
	first   wire.Job
	indices sched.Range
}

func newJobTable() *jobTable {
	table := textui.NewTable("ID", "NAME", "USER", "QUEUE", "STATE", "SLOTS", "HOSTS", "TIME", "NOTE")
	return &jobTable{Table: table.AlignRight("SLOTS", "TIME").Color("STATE", textui.StateColor), now: time.Now()}
}

func (t *jobTable) add(job wire.Job) {
	waits := job.State == wire.Pending || job.State == wire.Held
	alike := waits && job.ID == t.first.ID && job.State == t.first.State && job.PendReason == t.first.PendReason
	if step := job.Index - t.indices.Last; alike && (step == t.indices.Step || t.indices.First == t.indices.Last) {
		t.indices.Last, t.indices.Step = job.Index, step
		return
	}
	t.flush()
	t.first, t.indices = job, sched.Range{First: job.Index, Last: job.Index, Step: 1}
}

// flush ends the run.
func (t *jobTable) flush() {
	const longestUnfolded = 20
	switch job, r := t.first, t.indices; {
	case job.ID == 0:
	case (r.Last-r.First)/r.Step < longestUnfolded:
		for job.Index = r.First; job.Index <= r.Last; job.Index += r.Step {
			t.row(job.Ref().String(), job)
		}
	default:
		t.row(fmt.Sprintf("%d[%s]", job.ID, strings.TrimSuffix(fmt.Sprintf("%d-%d:%d", r.First, r.Last, r.Step), ":1")), job)
	}
	t.first = wire.Job{}
}

func (t *jobTable) row(id string, job wire.Job) {
	const longestName, longestHosts = 40, 30
	ran := ""
	if d := usercmd.RunTime(job, t.now); d > 0 {
		ran = textui.Duration(d)
	}
	t.Row(id, textui.Truncate(job.Name, longestName), job.User, job.Queue, string(job.State), strconv.Itoa(view.Slots(job)),
		textui.Truncate(strings.Join(usercmd.Placements(job), ","), longestHosts), ran, note(job))
}
