//go:build linux

package main

import (
	"context"
	"errors"
	"time"

	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/sched/controller"
)

// bestFit puts a job on the host with the least room to spare, which keeps whole hosts free for wide jobs. It serves
// first the job that could have ended soonest, so short jobs overtake long ones, but not for ever.
var bestFit = sched.Strategy{
	Name:  "best-fit",
	Score: func(_ sched.View, _ sched.Job, host sched.HostView) int64 { return -int64(host.FreeSlots()) },
	Rank:  func(_ sched.View, job sched.Job) int64 { return job.Submitted + int64(job.RunLimit) },
}

// requireProject refuses a job that names no project, and gives a run limit to one that has none.
func requireProject(_ context.Context, r *controller.Request) error {
	if r.Job.Project == "" {
		return errors.New("name a project with -P")
	}
	if r.Job.RunLimit == 0 {
		r.Job.RunLimit = time.Hour
		r.Warnings = append(r.Warnings, "the job has been given a run limit of one hour")
	}
	return nil
}
