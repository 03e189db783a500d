package compat

import (
	"context"
	"errors"
	"io"
	"slices"
	"time"

	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
	"github.com/myxce/xce/wire/client"
	"github.com/myxce/xce/wire/recording"
)

// ClusterView describes what a client sees of a cluster's stored state.
func ClusterView(ctx context.Context, c *client.Client) (Tree, error) {
	var view struct {
		ConfigFile  string
		Config      sched.Config
		Hosts       []wire.Host
		Queues      []sched.QueueStatus
		Jobs        []wire.Job
		Submissions []wire.Submission
	}
	cluster, clusterErr := c.Cluster(ctx)
	hosts, hostsErr := c.Hosts(ctx)
	queues, queuesErr := c.Queues(ctx)
	if err := errors.Join(clusterErr, hostsErr, queuesErr); err != nil {
		return Tree{}, err
	}
	view.ConfigFile, view.Config, view.Hosts, view.Queues = cluster.ConfigFile, cluster.Config, hosts, queues
	for job, err := range c.Jobs(ctx, wire.Filter{Ended: true, History: true}) {
		if err != nil {
			return Tree{}, err
		}
		job.PendReason = "" // the scheduler's words, which are not stored
		submission, err := c.Submission(ctx, job.ID)
		if err != nil {
			return Tree{}, err
		}
		view.Jobs, view.Submissions = append(view.Jobs, job), append(view.Submissions, submission)
	}
	return Describe(view), nil
}

// EndsView waits for the jobs that run on a host to end, and describes what the host has reported of each.
func EndsView(ctx context.Context, c *client.Client, host string, startWorker func()) (Tree, error) {
	type end struct {
		State                   wire.State
		ExitCode                int
		ExitReason, ExitMessage string
		CPUTime                 time.Duration
		PeakMemory              int64
	}
	running, err := c.Page(ctx, wire.Filter{Host: host}, sched.JobRef{}, 100)
	if err != nil {
		return Tree{}, err
	}
	startWorker()
	var ends []end
	for _, job := range running.Jobs {
		if job, err = c.Wait(ctx, job.Ref()); err != nil {
			return Tree{}, err
		}
		ends = append(ends, end{job.State, job.ExitCode, job.ExitReason, job.ExitMessage, job.CPUTime, job.PeakMemory})
	}
	return Describe(ends), nil
}

// RecordingView describes every entry of a recording.
func RecordingView(path string) (view Tree, err error) {
	r, err := recording.Open(path)
	if err != nil {
		return Tree{}, err
	}
	defer r.Close()
	for {
		entry, err := r.Next()
		if errors.Is(err, io.EOF) {
			return view, nil
		} else if err != nil {
			return Tree{}, err
		}
		if checkpoint, ok := entry.(*recording.Checkpoint); ok {
			view.Items = append(view.Items, Describe(slices.Collect(checkpoint.Changes)))
			checkpoint.Changes = nil
		}
		view.Items = append(view.Items, Describe(entry))
	}
}
