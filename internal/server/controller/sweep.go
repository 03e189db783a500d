package controller

import (
	"sync"

	"github.com/myxce/xce/internal/proto/rpc"
	"github.com/myxce/xce/internal/server/state"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

// actionsAtOnce is how many jobs that no sweep takes are acted on together, and so share a write to the disk.
const actionsAtOnce = 256

func (t *term) newSweep(c call, describe func(id int64) wire.AuditEntry) state.Sweep {
	isAdmin := t.isAdmin(c.who)
	return state.Sweep{
		Key: c.Key, User: c.who.User,
		IsAdmin: func(queue string) bool { return isAdmin || t.administers(c.who, queue) },
		Audit: func(id int64) wire.AuditEntry {
			entry := signed(c.who, describe(id))
			entry.Kind = "job"
			return entry
		},
	}
}

// targetsOf returns targets that are all left to actSingly, until a sweep has had them.
func targetsOf(refs []sched.JobRef) []state.Target {
	targets := make([]state.Target, len(refs))
	for i, ref := range refs {
		targets[i] = state.Target{Ref: ref, IsLeft: true}
	}
	return targets
}

// actSingly calls act for each target that is left, for some at once.
func actSingly(targets []state.Target, atOnce int, act func(sched.JobRef) error) {
	var left []*state.Target
	for i := range targets {
		if targets[i].IsLeft {
			left = append(left, &targets[i])
		}
	}
	var acting sync.WaitGroup
	for offset := range min(len(left), atOnce) {
		acting.Go(func() {
			for i := offset; i < len(left); i += atOnce {
				left[i].Err = act(left[i].Ref)
			}
		})
	}
	acting.Wait()
}

func resultsOf(targets []state.Target) (rpc.Reply, error) {
	results := make([]wire.Result, len(targets))
	for i, target := range targets {
		results[i].Job = target.Ref
		if target.Err == nil {
			continue
		}
		results[i].Err = refusal(target.Err)
		if results[i].Err.Code == wire.ErrUnavailable {
			return rpc.Reply{}, results[i].Err // the client sends it all again, and the key makes that safe
		}
	}
	return rpc.Reply{Results: results}, nil
}
