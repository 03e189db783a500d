package admission

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/myxce/xce/internal/proto/submission"
	"github.com/myxce/xce/wire"
)

// hookTimeout is how long a hook may take.
const hookTimeout = 30 * time.Second

// Hook and Request are those of package sched/controller, which documents them.
type Hook func(context.Context, *Request) error

// Request is what a Hook sees.
type Request struct {
	User     string
	UID      int
	Host     string
	Admin    bool
	Owner    string
	JobID    int64
	Fields   []string
	DryRun   bool
	Job      wire.Submission
	Warnings []string
}

// consult returns the request as the site's scripts, and then its hook, leave it.
func (g *Gate) consult(ctx context.Context, by Caller, r Request) (job wire.Submission, warnings []string, err error) {
	if r.Job, warnings, err = g.runScripts(ctx, by, r); err != nil {
		return job, nil, err
	}
	job, advice, err := g.callHook(ctx, by, r)
	job.Hooks = ""
	return job, append(warnings, advice...), err
}

func (g *Gate) callHook(ctx context.Context, by Caller, r Request) (job wire.Submission, warnings []string, err error) {
	if g.Hook == nil {
		return r.Job, nil, nil
	}
	// The hook gets copies, since requests share their slices, and it may outlast this call.
	seen := new(r)
	if err := Check(&seen.Job); err != nil {
		return job, nil, err
	}
	seen.User, seen.UID, seen.Host, seen.Admin, seen.Fields = by.User.Name, by.User.UID, by.Host, by.Admin, slices.Clone(r.Fields)
	sub := &seen.Job
	sub.Env, sub.Array = slices.Clone(sub.Env), slices.Clone(sub.Array)
	sub.Requirements, sub.Hosts = slices.Clone(sub.Requirements), slices.Clone(sub.Hosts)
	if sub.Options != nil {
		submission.OwnOptions(sub)
	}
	if err := g.Hook.call(ctx, seen); err != nil {
		return job, nil, cmp.Or(ctx.Err(), error(wire.ErrDenied.Errorf("refused by the site's admission hook: %v", err)))
	}
	return seen.Job, seen.Warnings, nil
}

// call turns a hook that panics or hangs into an error.
func (h Hook) call(ctx context.Context, r *Request) error {
	ctx, cancel := context.WithTimeoutCause(ctx, hookTimeout, fmt.Errorf("it did not answer within %s", hookTimeout))
	defer cancel()
	answer := make(chan error, 1)
	go func() {
		defer func() {
			if cause := recover(); cause != nil {
				answer <- fmt.Errorf("it failed: %v", cause)
			}
		}()
		answer <- h(ctx, r)
	}()
	select {
	case err := <-answer:
		return err
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
