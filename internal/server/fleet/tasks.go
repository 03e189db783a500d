package fleet

import (
	"cmp"
	"slices"

	"github.com/myxce/xce/internal/proto/agentproto"
	"github.com/myxce/xce/internal/server/state"
	"github.com/myxce/xce/internal/version"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

// taskHosts are the hosts that have reported tasks of one attempt, and must hear when that ends.
type taskHosts struct {
	attempt agentproto.Attempt
	first   string
	// latest is each host's last report. The first host makes none, as it counts its own tasks.
	latest map[string]agentproto.TaskUsage
	sum    agentproto.TaskUsage
}

// take replaces a host's part of the sum.
func (h *taskHosts) take(host string, report agentproto.TaskUsage) {
	last := h.latest[host]
	h.latest[host] = report
	if !last.Since.Equal(report.Since) {
		last.Usage.CPUTime = 0
	}
	sum := &h.sum
	sum.Usage.CPUTime += report.Usage.CPUTime - last.Usage.CPUTime
	sum.Usage.Memory += report.Usage.Memory - last.Usage.Memory
	sum.Usage.PeakMemory = max(sum.Usage.PeakMemory, sum.Usage.Memory, report.Usage.PeakMemory)
	sum.Running += report.Running - last.Running
	sum.Overrun, sum.OutOfMemory = cmp.Or(sum.Overrun, report.Overrun), cmp.Or(sum.OutOfMemory, report.OutOfMemory)
}

// giveUp keeps only the CPU time of a host that is away, so that the end of the job does not wait for it.
func (h *taskHosts) giveUp(host string) {
	report := h.latest[host]
	report.Running, report.Usage.Memory = 0, 0
	h.take(host, report)
}

// RunsOn reports whether a job holds slots on host.
func RunsOn(job state.Job, host string) bool {
	waits := job.State == wire.Pending || job.State == wire.Held
	return !waits && !job.State.Ended() &&
		slices.ContainsFunc(job.Allocation().Hosts, func(p sched.Placement) bool { return p.Host == host })
}

// takeTasks answers a host's report of tasks with what it should be doing about them.
func (f *Fleet) takeTasks(l *link, attempt agentproto.Attempt) {
	f.mu.Lock()
	defer f.mu.Unlock()
	job, live := f.liveJob(attempt.Job)
	if !live || job.Attempt() != attempt || !RunsOn(job, l.worker.Name) {
		l.conn.Send(agentproto.Command{EndTasks: &attempt})
		return
	}
	f.enlistTaskHost(job, l.worker.Name)
	if f.hasControls {
		l.conn.Send(agentproto.Command{Controls: f.controlsOf(job)})
	}
	if _, doomed := job.Kill(); !doomed {
		l.conn.Send(agentproto.Command{Limits: new(job.Limits())})
		l.conn.Send(suspendCommand(job, job.Suspended()))
	}
}

func (f *Fleet) enlistTaskHost(job state.Job, host string) {
	attempt := job.Attempt()
	hosts := f.taskHostsOf(attempt)
	if hosts == nil {
		f.endTasks(job.Ref) // the end of an earlier attempt may be in the view, and its effect still to come
		hosts = &taskHosts{attempt: attempt, first: job.Host(), latest: map[string]agentproto.TaskUsage{}}
		hosts.sum.Usage.Attempt = attempt
		f.tasks[job.Ref] = hosts
	}
	if _, known := hosts.latest[host]; !known {
		hosts.latest[host] = agentproto.TaskUsage{}
	}
}

func (f *Fleet) taskHostsOf(attempt agentproto.Attempt) *taskHosts {
	if hosts := f.tasks[attempt.Job]; hosts != nil && hosts.attempt == attempt {
		return hosts
	}
	return nil
}

// takeTaskUsage tells the attempt's first host, which enforces the limits and makes the final account.
func (f *Fleet) takeTaskUsage(l *link, report agentproto.TaskUsage) {
	f.mu.Lock()
	defer f.mu.Unlock()
	hosts, name := f.taskHostsOf(report.Usage.Attempt), l.worker.Name
	if hosts == nil || f.links[name] != l {
		return
	}
	if _, enlisted := hosts.latest[name]; enlisted && name != hosts.first {
		hosts.take(name, report)
		f.sendTaskUsage(hosts)
	}
}

func (f *Fleet) sendTaskUsage(hosts *taskHosts) {
	if l := f.links[hosts.first]; l != nil && l.level >= version.Second {
		l.conn.Send(agentproto.Command{TaskUsage: new(hosts.sum)})
	}
}

// killTasks passes on a signal from an attempt's first host.
func (f *Fleet) killTasks(from *link, kill agentproto.KillTasks) {
	f.mu.Lock()
	defer f.mu.Unlock()
	hosts := f.taskHostsOf(kill.Attempt)
	if hosts == nil { // no host has reported to this leader, so there is none to wait for
		from.conn.Send(agentproto.Command{TaskUsage: &agentproto.TaskUsage{Usage: agentproto.Usage{Attempt: kill.Attempt}}})
		return
	}
	if from.worker.Name != hosts.first {
		return
	}
	for name := range hosts.latest {
		switch l := f.links[name]; {
		case l == nil:
			hosts.giveUp(name)
		case name != hosts.first && l.level >= version.Second:
			l.conn.Send(agentproto.Command{KillTasks: &kill})
		}
	}
	f.sendTaskUsage(hosts)
}

// liveJob leaves out the jobs that have ended, which would be read from the disk.
func (f *Fleet) liveJob(ref sched.JobRef) (state.Job, bool) {
	view := f.opts.Store.View()
	if !view.Live(ref.ID) {
		return state.Job{}, false
	}
	job, err := view.Job(ref)
	return job, err == nil
}

// endTasks ends a job's tasks if their attempt is over. A host that is away reports them again as it joins.
func (f *Fleet) endTasks(ref sched.JobRef) {
	hosts := f.tasks[ref]
	if hosts == nil {
		return
	}
	// The effect's own copy of the job may be older than the one that takeTasks saw.
	job, live := f.liveJob(ref)
	if live && job.Attempt() == hosts.attempt && RunsOn(job, hosts.first) {
		return
	}
	for name := range hosts.latest {
		f.sendTo(name, agentproto.Command{EndTasks: &hosts.attempt})
	}
	delete(f.tasks, ref)
}
