package repl

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/myxce/xce/internal/sim/narrate"
	"github.com/myxce/xce/internal/textui"
	"github.com/myxce/xce/resmgr"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/simdriver"
)

// mostListed bounds lists of jobs, which may have a million members.
const mostListed = 200

func (s *Session) write(table *textui.Table, ifEmpty string) error {
	if table.Len() == 0 {
		s.say("%s", ifEmpty)
		return nil
	}
	return table.Write(s.streams.Out)
}

func (s *Session) hostNames() (names []string) {
	for _, h := range s.replay.Core().Hosts() {
		names = append(names, h.Host.Name)
	}
	return names
}

func (s *Session) queueNames() (names []string) {
	for _, q := range s.replay.Core().Queues() {
		names = append(names, q.Queue.Name)
	}
	return names
}

func (s *Session) jobIDs() (ids []string) {
	for job := range s.replay.Core().Jobs() {
		ids = append(ids, job.Ref.String())
		if len(ids) == mostListed {
			break
		}
	}
	return ids
}

func (s *Session) infoWorker(_ context.Context, args []string) error {
	if len(args) == 1 {
		return s.infoOneWorker(args[0])
	}
	table := textui.NewTable("HOST", "STATUS", "SLOTS", "USED", "JOBS", "RESERVED/TOTAL").
		AlignRight("SLOTS", "USED", "JOBS").Color("STATUS", textui.StateColor)
	for _, h := range s.replay.Core().Hosts() {
		var uses []string
		for _, r := range h.Resources {
			if r.Used != 0 || r.Total.Amount != 0 {
				uses = append(uses, fmt.Sprintf("%s=%s/%s", r.Resource, r.Used, r.Total))
			}
		}
		table.Row(h.Host.Name, h.Status, strconv.Itoa(h.Host.Slots), strconv.Itoa(h.SlotsUsed), strconv.Itoa(len(h.Jobs)), strings.Join(uses, " "))
	}
	return s.write(table, "No host has joined yet.")
}

func (s *Session) infoOneWorker(name string) error {
	core := s.replay.Core()
	h, known := core.Host(name)
	if !known {
		return fmt.Errorf("there is no host %q at this point%s", name, textui.DidYouMean(name, s.hostNames()))
	}
	s.say("Host %s is %s, with %d of %d slots used", name, h.Status, h.SlotsUsed, h.Host.Slots)
	s.detail("comment", h.Host.Comment)
	s.detail("fault", h.Host.Fault)
	s.detail("window", h.Host.DispatchWindow)
	s.detail("values", nameValues(h.Host.Values))
	s.detail("load", nameValues(h.Load.Values))
	table := textui.NewTable("RESOURCE", "TOTAL", "USED", "AVAILABLE", "REPORTED").AlignRight("TOTAL", "USED", "AVAILABLE", "REPORTED")
	table.Row("slots", strconv.Itoa(h.Host.Slots), strconv.Itoa(h.SlotsUsed), strconv.Itoa(max(h.Host.Slots-h.SlotsUsed, 0)), "")
	for _, r := range h.Resources {
		table.Row(r.Resource, r.Total.String(), r.Used.String(), r.Available.String(), r.Reported.String())
	}
	if err := table.Write(s.streams.Out); err != nil {
		return err
	}
	jobs := jobTable()
	for _, ref := range h.Jobs {
		status, _ := core.Job(ref)
		s.addJob(jobs, status)
	}
	return s.write(jobs, "No job holds any of it.")
}

func (s *Session) detail(label, text string) {
	if text != "" {
		s.say("  %-9s%s", label+":", text)
	}
}

func nameValues(values []resmgr.NameValue) string {
	parts := make([]string, len(values))
	for i, v := range values {
		parts[i] = v.Name + "=" + v.Value.String()
	}
	return strings.Join(parts, " ")
}

func jobTable() *textui.Table {
	return textui.NewTable("JOB", "NAME", "USER", "QUEUE", "STATE", "HOLDS OR WAITS FOR").Color("STATE", textui.StateColor)
}

func (s *Session) addJob(table *textui.Table, job sched.JobStatus) {
	detail := job.Holding.String()
	if len(job.Allocation.Hosts) == 0 {
		reason, _ := s.replay.Core().Reason(job.Ref)
		detail = reason.String()
	}
	table.Row(job.Ref.String(), textui.Truncate(job.Job.Name, 24), job.Job.User, job.Job.Queue, job.State, detail)
}

func (s *Session) infoJobs(context.Context, []string) error {
	table := jobTable()
	for job := range s.replay.Core().Jobs() {
		if table.Len() == mostListed {
			s.say("These are the first %d of %s.", mostListed, narrate.Census(s.replay.Core()))
			break
		}
		s.addJob(table, job)
	}
	return s.write(table, "There are no jobs.")
}

// findJob returns a job that waits or runs at this point. For any other, it says what the recording knows of it.
func (s *Session) findJob(ctx context.Context, text string) (job sched.JobStatus, present bool, err error) {
	ref, err := narrate.ParseJob(text)
	if err != nil {
		return job, false, err
	}
	if job, known := s.replay.Core().Job(ref); known && job.State != "DONE" && job.State != "EXIT" {
		return job, true, nil
	}
	h, err := simdriver.JobHistory(ctx, s.path, ref, s.opts)
	if err != nil {
		return job, false, err
	}
	narrate.Request(s.out, h.Ref, h.Job)
	for _, e := range slices.Backward(h.Events) {
		if e.Round <= s.replay.Round() {
			s.detail("state", fmt.Sprintf("%s since round %d, at %s", e.State, e.Round, narrate.Instant(e.Now)))
			s.detail("detail", e.Detail)
			return job, false, nil
		}
	}
	s.say("It is yet to come: it arrives in round %d.", h.Events[0].Round)
	return job, false, nil
}

func (s *Session) infoJob(ctx context.Context, args []string) error {
	job, present, err := s.findJob(ctx, args[0])
	if !present {
		return err
	}
	narrate.Request(s.out, job.Ref, job.Job)
	s.detail("state", job.State)
	_, reason := s.replay.Core().Reason(job.Ref)
	s.detail("reason", reason)
	if len(job.Allocation.Hosts) == 0 {
		return nil
	}
	s.detail("started", narrate.Instant(job.Started))
	if job.EstimatedEnd != 0 {
		s.detail("ends by", narrate.Instant(job.EstimatedEnd))
	}
	if given := job.Allocation.String(); given != job.Holding.String() {
		s.detail("given", given)
	}
	s.detail("holds", cmp.Or(job.Holding.String(), "nothing"))
	return nil
}

func (s *Session) infoShared(context.Context, []string) error {
	type account struct{ pool, resource string }
	holders := map[account][]string{}
	for job := range s.replay.Core().Jobs() {
		for _, c := range job.Holding.Charges {
			holders[account{c.Pool, c.Resource}] = append(holders[account{c.Pool, c.Resource}], job.Ref.String())
		}
	}
	table := textui.NewTable("RESOURCE", "POOL", "TOTAL", "USED", "AVAILABLE", "REPORTED", "HELD BY").AlignRight("TOTAL", "USED", "AVAILABLE", "REPORTED")
	for _, pool := range s.replay.Core().Pools() {
		for _, r := range pool.Resources {
			held := textui.Truncate(strings.Join(holders[account{pool.Name, r.Resource}], " "), 60)
			table.Row(r.Resource, pool.Name, r.Total.String(), r.Used.String(), r.Available.String(), r.Reported.String(), held)
		}
	}
	return s.write(table, "There are no shared resources.")
}

func (s *Session) infoQueue(_ context.Context, args []string) error {
	if len(args) == 1 && !slices.Contains(s.queueNames(), args[0]) {
		return fmt.Errorf("there is no queue %q at this point%s", args[0], textui.DidYouMean(args[0], s.queueNames()))
	}
	table := textui.NewTable("QUEUE", "PRIORITY", "STATUS", "PEND", "RUN", "SUSP", "SLOTS WANTED", "SLOTS HELD").
		AlignRight("PRIORITY", "PEND", "RUN", "SUSP", "SLOTS WANTED", "SLOTS HELD")
	for _, q := range s.replay.Core().Queues() {
		if len(args) == 0 || args[0] == q.Queue.Name {
			table.Row(q.Queue.Name, strconv.Itoa(q.Queue.Priority), narrate.QueueStatus(q.Queue.Closed, q.Queue.Inactive || !q.WindowOpen),
				strconv.Itoa(q.Pending), strconv.Itoa(q.Running), strconv.Itoa(q.Suspended),
				strconv.Itoa(q.PendingSlots), strconv.Itoa(q.RunningSlots+q.SuspendedSlots))
		}
	}
	return s.write(table, "There are no queues.")
}

func (s *Session) infoLimits(context.Context, []string) error {
	table := textui.NewTable("LIMIT", "USER", "QUEUE", "HOST", "PROJECT", "RESOURCE", "USED", "CAP").AlignRight("USED", "CAP")
	for _, l := range s.replay.Core().Limits() {
		table.Row(l.Limit, l.User, l.Queue, l.Host, l.Project, l.Resource, l.Used.String(), l.Cap.String())
	}
	return s.write(table, "There are no limits.")
}

func (s *Session) why(ctx context.Context, args []string) error {
	job, present, err := s.findJob(ctx, args[0])
	if !present {
		return err
	}
	why, _ := s.replay.Core().Explain(job.Ref)
	if why.Reason.Cause == "" {
		s.say("Job %s is %s and does not wait; history %[1]s tells whether it did.", job.Ref, job.State)
		return nil
	}
	why.Place = s.replay.Core().Place(job.Ref)
	s.say("Job %s is %s.", job.Ref, job.State)
	fmt.Fprintln(s.out, textui.SafeLines(strings.TrimRight(why.String(), "\n")))
	return nil
}

func (s *Session) history(ctx context.Context, args []string) error {
	ref, err := narrate.ParseJob(args[0])
	if err != nil {
		return err
	}
	h, err := simdriver.JobHistory(ctx, s.path, ref, s.opts)
	if err != nil {
		return err
	}
	narrate.Warn(s.errOut, h.Warnings)
	s.streams.Interrupt()
	return narrate.History(s.streams.Out, h)
}
