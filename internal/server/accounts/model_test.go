package accounts

import (
	"bytes"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"

	"github.com/myxce/xce/internal/server/state"
	"github.com/myxce/xce/internal/version"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

// figures are what the model and a report must agree on.
type figures struct {
	SlotHours, SuspendedSlotHours, WaitHours float64
	Attempts, Ended                          int
}

// A sighting is one job as it was for an hour, or an event at the start of that hour.
type sighting struct {
	at             time.Time
	project, queue string
	figures
}

// A model is the plain twin of the ledger: it looks at every job after each step, and once in each hour that passes.
type model struct {
	*farm
	foundedAt version.Level
	sightings []sighting
	last      map[sched.JobRef]wire.Job
	waited    map[sched.JobRef]float64
	totals    map[sched.JobRef]wire.Totals
}

func (m *model) jobs() (jobs []wire.Job) {
	for job, err := range m.Jobs(state.Query{Waiting: true, Active: true, Ended: true}) {
		must(m.t, err)
		jobs = append(jobs, job.Info(false))
	}
	return jobs
}

func (m *model) see(job wire.Job, f figures) {
	m.sightings = append(m.sightings, sighting{m.now, job.Project, job.Queue, f})
}

func (m *model) noteEvents() {
	for _, job := range m.jobs() {
		ref := job.Ref()
		if job.Attempt > m.last[ref].Attempt {
			m.see(job, figures{Attempts: 1, WaitHours: m.waited[ref]})
			m.waited[ref] = 0
		}
		if job.State.Ended() && !m.last[ref].State.Ended() {
			m.see(job, figures{Ended: 1})
			m.waited[ref] = 0
		}
		m.last[ref] = job
	}
}

func (m *model) passHours(n int) {
	jobs := m.jobs()
	for range n {
		for _, job := range jobs {
			total := m.totals[job.Ref()]
			switch job.State {
			case wire.Pending, wire.Held:
				m.waited[job.Ref()]++
				total.Wait += time.Hour
			case wire.Running:
				m.see(job, figures{SlotHours: float64(job.Slots)})
				total.Run += time.Hour
			case wire.SystemSuspended, wire.UserSuspended:
				m.see(job, figures{SuspendedSlotHours: float64(job.Slots)})
				total.Suspended += time.Hour
			}
			m.totals[job.Ref()] = total
		}
		m.pass(time.Hour)
	}
}

func (m *model) step(t *rapid.T) {
	jobs := m.jobs()
	if len(jobs) == 0 || len(jobs) < 6 && rapid.IntRange(0, 4).Draw(t, "submits") == 0 {
		sub := wire.Submission{Project: "p", Slots: rapid.IntRange(1, 3).Draw(t, "slots")}
		if rapid.Bool().Draw(t, "array") {
			sub.Array = []sched.Range{{First: 1, Last: 3, Step: 1}}
		}
		m.submit("ann", sub)
		return
	}
	job := jobs[rapid.IntRange(0, len(jobs)-1).Draw(t, "job")]
	ref, how := job.Ref(), rapid.IntRange(0, 9).Draw(t, "how")
	switch {
	case job.State.Ended():
		m.revive(ref)
	case how == 9:
		m.act(sched.JobRef{ID: ref.ID}, wire.Action{Verb: wire.Kill, Force: rapid.Bool().Draw(t, "force")})
	case how == 8:
		m.act(ref, wire.Action{Verb: rapid.SampledFrom([]wire.Verb{wire.Stop, wire.Resume, wire.Requeue}).Draw(t, "verb")})
	case how == 7 && m.movesAreBilled():
		project, queue := rapid.SampledFrom([]string{"p", "q"}).Draw(t, "project"), rapid.SampledFrom([]string{"normal", "long"}).Draw(t, "queue")
		m.modify(ref.ID, func(sub *wire.Submission) { sub.Project, sub.Queue = project, queue })
	case job.State == wire.Pending:
		m.dispatch(ref)
	case how < 3:
		m.finish(ref, state.Report{Requeue: how > 0})
	case job.State == wire.Running:
		m.decide(sched.Decision{Kind: sched.Preempt, Job: ref, Requeue: how == 3})
	default:
		m.decide(sched.Decision{Kind: sched.Resume, Job: ref})
	}
}

// movesAreBilled is false while some job is booked from its history, which does not say who paid before.
func (m *model) movesAreBilled() bool { return m.foundedAt == version.Second }

func (m *model) check(t *rapid.T) {
	start := day(time.January, 30, 0)
	hours := int(m.now.Sub(start).Hours())
	first := rapid.IntRange(-1, hours).Draw(t, "since")
	q := wire.ReportQuery{By: []string{"month", "project", "queue"}, Since: start.Add(time.Duration(first) * time.Hour)}
	q.Until = q.Since.Add(time.Duration(rapid.IntRange(1, hours+2).Draw(t, "hours")) * time.Hour)
	for _, q := range []wire.ReportQuery{q, {By: q.By}} {
		want, got := map[string]figures{}, map[string]figures{}
		for _, s := range m.sightings {
			if !s.at.Before(q.Since) && (q.Until.IsZero() || s.at.Before(q.Until)) {
				key := s.at.Format("2006-01 ") + s.project + " " + s.queue
				sum := want[key]
				want[key] = figures{
					sum.SlotHours + s.SlotHours, sum.SuspendedSlotHours + s.SuspendedSlotHours, sum.WaitHours + s.WaitHours,
					sum.Attempts + s.Attempts, sum.Ended + s.Ended,
				}
			}
		}
		for _, r := range m.report(q).Rows {
			if f := (figures{r.SlotHours, r.SuspendedSlotHours, r.WaitHours, r.Attempts, r.Done + r.Exited}); f != (figures{}) {
				got[strings.Join(r.Keys, " ")] = f
			}
		}
		if diff := cmp.Diff(want, got, cmpopts.EquateApprox(0, 1e-6)); diff != "" {
			t.Fatalf("from %v until %v (-model +report):\n%s", q.Since, q.Until, diff)
		}
	}
	var want, got []sched.JobRef
	for _, job := range m.jobs() {
		if job.State.Ended() && job.Total != m.totals[job.Ref()] {
			t.Fatalf("job %s has the totals %+v, and the model %+v", job.Ref(), job.Total, m.totals[job.Ref()])
		}
		if job.State.Ended() && !job.Ended.Before(q.Since) && job.Ended.Before(q.Until) {
			want = append(want, job.Ref())
		}
	}
	for job, err := range m.Jobs(state.Query{Ended: true, EndedSince: q.Since, EndedBefore: q.Until}) {
		must(t, err)
		got = append(got, job.Ref)
	}
	if !slices.Equal(got, want) {
		t.Fatalf("from %v until %v, the jobs %v are listed as ended, and not %v", q.Since, q.Until, got, want)
	}
}

// moveWithoutLedger makes the archive what the first release would have sent: the same, but for the ledger.
func (m *model) moveWithoutLedger(t *rapid.T, dir string) {
	var whole, sent bytes.Buffer
	var items []state.ArchiveItem
	must(t, m.ledger.Export(&whole))
	must(t, state.ReadArchive(&whole, func(batch []state.ArchiveItem) error {
		items = append(items, slices.DeleteFunc(batch, func(item state.ArchiveItem) bool { return item.Bucket == "ledger" })...)
		return nil
	}))
	must(t, state.WriteArchive(&sent, slices.Values(items)))
	m.ledger = openArchive(t, dir)
	must(t, m.ledger.Import(&sent))
	m.restart()
	must(t, m.ledger.CatchUp(t.Context(), m.Freeze))
}

func TestReportsAgreeWithLookingEveryHour(t *testing.T) {
	root := memoryDir(t)
	rapid.Check(t, func(t *rapid.T) {
		newDir := func() string {
			dir, err := os.MkdirTemp(root, "")
			must(t, err)
			return dir
		}
		level := rapid.SampledFrom([]version.Level{version.Second, version.First}).Draw(t, "level")
		m := &model{
			farm: newFarm(t, newDir(), level), foundedAt: level,
			last: map[sched.JobRef]wire.Job{}, waited: map[sched.JobRef]float64{}, totals: map[sched.JobRef]wire.Totals{},
		}
		must(t, m.ledger.CatchUp(t.Context(), m.Freeze))
		for range rapid.IntRange(10, 40).Draw(t, "steps") {
			m.step(t)
			m.noteEvents()
			m.passHours(rapid.SampledFrom([]int{1, 1, 2, 5, 30}).Draw(t, "hours"))
			switch rapid.IntRange(0, 15).Draw(t, "upkeep") {
			case 1:
				m.compact()
			case 2:
				m.restart()
			case 3:
				if m.FeatureLevel() == version.First {
					m.moveWithoutLedger(t, newDir())
					m.apply(state.RaiseLevel{Level: version.Second})
				}
			case 4:
				m.check(t)
			}
		}
		m.check(t)
	})
}

// memoryDir spares the property a wait for the disk at each flush.
func memoryDir(t *testing.T) string {
	dir, err := os.MkdirTemp("/dev/shm", "xce-accounts")
	if err != nil {
		return t.TempDir()
	}
	t.Cleanup(func() { os.RemoveAll(dir) })
	return dir
}
