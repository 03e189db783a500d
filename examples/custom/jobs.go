//go:build linux

package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
	"github.com/myxce/xce/wire/client"
)

// submitJobs fills the cluster, and then has an urgent job make room for itself.
func submitJobs(ctx context.Context, dir string) error {
	cluster, err := client.Dial(ctx, dir)
	if err != nil {
		return err
	}
	defer cluster.Close()
	if _, err = cluster.Submit(ctx, wire.Submission{Command: "true"}); !errors.Is(err, wire.ErrDenied) {
		return fmt.Errorf("the hook let in a job without a project: %w", err)
	}
	fmt.Println("a job without a project is", err)

	err = until(ctx, cluster, func() (bool, error) {
		hosts, err := cluster.Hosts(ctx)
		return len(hosts) == 2 && !slices.ContainsFunc(hosts, func(h wire.Host) bool { return h.Status != "ok" }), err
	})
	if err != nil {
		return err
	}
	var jobs []wire.Job
	for _, job := range []wire.Submission{
		{Command: "sleep 600", Slots: 2},
		{Command: "sleep 600", Slots: 4},
		{Command: `test "$STARTED_BY" = custom`, Slots: 2, Queue: "urgent"},
	} {
		started, err := start(ctx, cluster, job)
		if err != nil {
			return err
		}
		fmt.Printf("job %d of queue %s takes %d slots on %s\n", started.ID, started.Queue, started.Slots, started.Allocation.Hosts[0].Host)
		jobs = append(jobs, started)
	}
	urgent, err := cluster.Wait(ctx, jobs[2].Ref())
	if err != nil {
		return err
	}
	fmt.Printf("job %d is %s\n", urgent.ID, urgent.State)
	return showVictim(ctx, cluster)
}

// start returns a job once it has left the queue.
func start(ctx context.Context, cluster *client.Client, job wire.Submission) (started wire.Job, err error) {
	job.Project, job.Dir, job.Env, job.Stdout = "demo", os.TempDir(), os.Environ(), os.DevNull
	job.Requirements = []string{"span[hosts=1]"}
	receipt, err := cluster.Submit(ctx, job)
	if err != nil {
		return started, err
	}
	err = until(ctx, cluster, func() (_ bool, err error) {
		started, err = cluster.Job(ctx, sched.JobRef{ID: receipt.ID})
		return started.State != wire.Pending, err
	})
	return started, err
}

func showVictim(ctx context.Context, cluster *client.Client) error {
	for job, err := range cluster.Jobs(ctx, wire.Filter{History: true}) {
		if err != nil {
			return err
		}
		for _, event := range job.History {
			if strings.HasPrefix(event.Text, "preempted") {
				fmt.Printf("job %d was %s\n", job.ID, event.Text)
				return nil
			}
		}
	}
	return errors.New("no job was preempted")
}

// until asks holds now and after each change to the cluster, until that is true or fails.
func until(ctx context.Context, cluster *client.Client, holds func() (bool, error)) error {
	errHolds := errors.New("it holds")
	check := func() error {
		ok, err := holds()
		if ok && err == nil {
			return errHolds
		}
		return err
	}
	if err := cluster.Watch(ctx, check, func(wire.Event) error { return check() }); !errors.Is(err, errHolds) {
		return err
	}
	return nil
}
