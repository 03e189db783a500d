package whatif

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	"github.com/myxce/xce/internal/sim/report"
	"github.com/myxce/xce/internal/textui"
	"github.com/myxce/xce/simdriver"
)

// moversShown is how many of the jobs that gain most, and that lose most, are listed.
const moversShown = 10

// Comparison is two outcomes of one subject.
type Comparison struct {
	Subject Subject
	A, B    *Outcome
}

// NewComparison puts two outcomes side by side.
func NewComparison(subject Subject, a, b *Outcome) (Comparison, error) {
	return Comparison{subject, a, b}, subject.settle(a, b)
}

// Doubts are the subject's, and say if a side runs fewer jobs. Others may wait less for that, which is no gain.
func (c Comparison) Doubts() []string {
	var onlyA, onlyB int
	for i := range c.A.Jobs {
		switch a, b := &c.A.Jobs[i], &c.B.Jobs[i]; {
		case isStuck(b) && !isStuck(a):
			onlyB++
		case isStuck(a) && !isStuck(b):
			onlyA++
		}
	}
	doubts := c.Subject.Doubts()
	if onlyA > 0 {
		doubts = append(doubts, "A strands "+textui.Count(onlyA, "job")+" that B does not")
	}
	if onlyB > 0 {
		doubts = append(doubts, "B strands "+textui.Count(onlyB, "job")+" that A does not")
	}
	return doubts
}

// mover is a job that ran in both outcomes, with different waits.
type mover struct {
	job          *simdriver.JobResult
	waitA, waitB time.Duration
}

// movers returns the jobs that wait less under B, and those that wait more, largest change first.
func (c Comparison) movers() (gain, lose []mover) {
	for i := range c.A.Jobs {
		a, b := &c.A.Jobs[i], &c.B.Jobs[i]
		m := mover{job: a, waitA: a.Wait(), waitB: b.Wait()}
		switch {
		case !a.Ran() || !b.Ran():
		case m.waitB <= m.waitA-time.Millisecond:
			gain = append(gain, m)
		case m.waitB >= m.waitA+time.Millisecond:
			lose = append(lose, m)
		}
	}
	byChange := func(x, y mover) int { return cmp.Compare((y.waitB - y.waitA).Abs(), (x.waitB - x.waitA).Abs()) }
	slices.SortStableFunc(gain, byChange)
	slices.SortStableFunc(lose, byChange)
	return gain, lose
}

func (c Comparison) overallTable() report.Table {
	table := report.Table{Header: []string{"OVERALL", "A", "B", "CHANGE"}, Labels: 1, Rows: [][]string{
		{"Policy", string(c.A.Policy), string(c.B.Policy), ""},
		{"Hosts", strconv.Itoa(c.A.Hosts), strconv.Itoa(c.B.Hosts), showChange(float64(c.A.Hosts), float64(c.B.Hosts), showCount)},
		{"Slots", strconv.Itoa(c.A.Slots), strconv.Itoa(c.B.Slots), showChange(float64(c.A.Slots), float64(c.B.Slots), showCount)},
	}}
	for _, m := range measuresFor(c.A.headline, c.B.headline) {
		table.Rows = append(table.Rows, m.contrast(c.A.headline, c.B.headline))
	}
	return table
}

// details are the tables that text and report share.
type details struct{ queues, users, lose, gain, stuckA, stuckB report.Table }

// detailTables lists at most so many of the jobs that lose.
func (c Comparison) detailTables(losersShown int) details {
	gain, lose := c.movers()
	d := details{
		queues: c.shiftTable("Waits by queue", "QUEUE", queueOf),
		users:  c.shiftTable("Waits by user", "USER", userOf),
		lose:   moverTable("Jobs that lose most under B ("+strconv.Itoa(len(lose))+" wait longer)", lose[:min(len(lose), losersShown)]),
		gain:   moverTable("Jobs that gain most under B ("+strconv.Itoa(len(gain))+" wait less)", gain[:min(len(gain), moversShown)]),
		stuckA: c.A.stuckTable(stuckTitle + " under A"),
		stuckB: c.B.stuckTable(stuckTitle + " under B"),
	}
	d.lose.Whole = true
	return d
}

func moverTable(title string, movers []mover) report.Table {
	table := report.Table{Title: title, Header: []string{"JOB", "NAME", "USER", "QUEUE", "SLOTS", "WAIT A", "WAIT B", "CHANGE"}, Labels: 4}
	for _, m := range movers {
		table.Rows = append(table.Rows, []string{
			m.job.Job.String(), textui.Truncate(m.job.Name, 30), m.job.User, m.job.Queue, strconv.Itoa(m.job.Slots),
			textui.Duration(m.waitA), textui.Duration(m.waitB), showChange(m.waitA.Seconds(), m.waitB.Seconds(), showSeconds),
		})
	}
	return table
}

func (c Comparison) remarks() []string {
	a, b := c.A.remarks(), c.B.remarks()
	if slices.Equal(a, b) {
		return a
	}
	var remarks []string
	for _, remark := range a {
		remarks = append(remarks, "A: "+remark)
	}
	for _, remark := range b {
		remarks = append(remarks, "B: "+remark)
	}
	return remarks
}
