package controller

import (
	"context"

	"github.com/myxce/xce/internal/proto/rpc"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

func (t *term) listApplications(ctx context.Context, _ call) (reply rpc.Reply, err error) {
	done, err := t.scans.takeTurn(ctx)
	if err != nil {
		return reply, err
	}
	defer done()
	settings, slots := t.config(), t.store.View().SlotsByApplication()
	for _, profile := range settings.Sched.Applications {
		app, n := settings.Applications[profile.Name], slots[profile.Name]
		reply.Applications = append(reply.Applications, wire.Application{
			Profile: profile, JobStarter: app.JobStarter,
			DefaultCPULimit: app.CPULimit.Default, MaxCPULimit: app.CPULimit.Max,
			DefaultMemoryLimit: app.MemoryLimit.Default, MaxMemoryLimit: app.MemoryLimit.Max,
			Pending: n.Pending + n.Held, Running: n.Running, SystemSuspended: n.SystemSuspended, UserSuspended: n.UserSuspended,
		})
	}
	return reply, nil
}

// addEffectiveRequirements merges once for each run of jobs that ask alike.
func addEffectiveRequirements(settings *sched.Config, jobs []wire.Job) {
	for i := range jobs {
		job := &jobs[i]
		if i > 0 && sameRequirements(job, &jobs[i-1]) {
			job.EffectiveRequirement = jobs[i-1].EffectiveRequirement
			continue
		}
		merged := settings.EffectiveRequirement(sched.Job{Queue: job.Queue, Application: job.Labels.Application, Requirement: job.Requirement})
		if merged != job.Requirement {
			job.EffectiveRequirement = merged
		}
	}
}

func sameRequirements(a, b *wire.Job) bool {
	return a.Queue == b.Queue && a.Labels.Application == b.Labels.Application && a.Requirement == b.Requirement
}
