package fleet

import (
	"slices"

	"github.com/myxce/xce/internal/proto/agentproto"
	"github.com/myxce/xce/internal/server/state"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

// taskHost is a host that has reported tasks of an attempt, and must hear when that ends.
type taskHost struct {
	name    string
	attempt agentproto.Attempt
}

// RunsOn reports whether a job holds slots on host.
func RunsOn(job state.Job, host string) bool {
	waits := job.State == wire.Pending || job.State == wire.Held
	return !waits && !job.State.Ended() &&
		slices.ContainsFunc(job.Allocation().Hosts, func(p sched.Placement) bool { return p.Host == host })
}

func (h taskHost) belongsTo(job state.Job) bool {
	return job.Attempt() == h.attempt && RunsOn(job, h.name)
}

// takeTasks answers a host's report of tasks with what it should be doing about them.
func (f *Fleet) takeTasks(l *link, attempt agentproto.Attempt) {
	f.mu.Lock()
	defer f.mu.Unlock()
	host := taskHost{l.worker.Name, attempt}
	job, live := f.liveJob(attempt.Job)
	if !live || !host.belongsTo(job) {
		l.conn.Send(agentproto.Command{EndTasks: &attempt})
		return
	}
	if f.tasks[job.Ref] == nil {
		f.tasks[job.Ref] = map[taskHost]bool{}
	}
	f.tasks[job.Ref][host] = true
	if f.hasControls {
		l.conn.Send(agentproto.Command{Controls: f.controlsOf(job)})
	}
	if _, doomed := job.Kill(); !doomed {
		l.conn.Send(agentproto.Command{Limits: new(job.Limits())})
		l.conn.Send(suspendCommand(job, job.Suspended()))
	}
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

// endTasks ends those of a job's tasks whose attempt is over. A host that is away reports them again as it joins.
func (f *Fleet) endTasks(ref sched.JobRef) {
	hosts := f.tasks[ref]
	if hosts == nil {
		return
	}
	// The effect's own copy of the job may be older than the one that takeTasks saw.
	job, live := f.liveJob(ref)
	for host := range hosts {
		if !live || !host.belongsTo(job) {
			f.sendTo(host.name, agentproto.Command{EndTasks: &host.attempt})
			delete(hosts, host)
		}
	}
	if len(hosts) == 0 {
		delete(f.tasks, ref)
	}
}
