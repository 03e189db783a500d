// Package admission decides whether a submission or a modification is accepted, and what then applies to the job.
//
// A request goes through the site's esub scripts, its hook, and then [Resolve], a pure function. Submission, modification,
// a switch of queue and a requeue all call that on what the user asked for, so no queue's default outlasts the
// job's stay in it.
package admission

import (
	"context"
	"time"

	"github.com/myxce/xce/internal/config"
	"github.com/myxce/xce/internal/proto/agentproto"
	"github.com/myxce/xce/internal/server/admission/esub"
	"github.com/myxce/xce/internal/server/state"
	"github.com/myxce/xce/internal/version"
	"github.com/myxce/xce/wire"
)

// Caller is who asks.
type Caller struct {
	User agentproto.User
	Host string
	// Admin may change others' jobs. Custodian could run anything as anyone in any case.
	Admin, Custodian bool
}

// Gate admits the jobs of one cluster. Goroutines may share it.
type Gate struct {
	// Site returns the site as it now stands.
	Site func() Site
	// Config returns the Config of Site, at less cost.
	Config func() *config.Config
	// HostLevel returns the feature level of a host's worker, if that is connected.
	HostLevel func(host string) (level version.Level, connected bool)
	// Hook may be nil.
	Hook Hook

	scripts esub.Runner
}

// Submit returns the job to store. With dryRun the hook is told that none will be.
func (g *Gate) Submit(ctx context.Context, by Caller, request wire.Submission, dryRun bool) (state.Spec, []string, error) {
	request, advice, err := g.consult(ctx, by, Request{Owner: by.User.Name, DryRun: dryRun, Job: request})
	if err != nil {
		return state.Spec{}, nil, err
	}
	if err := checkDeadline(request.Deadline); err != nil {
		return state.Spec{}, nil, err
	}
	spec, warnings, err := Resolve(request, 0, state.Spec{User: by.User, SubmitHost: by.Host}, g.Site())
	return spec, append(advice, warnings...), err
}

func checkDeadline(deadline time.Time) error {
	if !deadline.IsZero() && deadline.Before(time.Now()) {
		return wire.ErrInvalid.Errorf("the deadline, %s, has passed", deadline.Format(time.DateTime))
	}
	return nil
}

// Refresh is a state.Resolver. A job that its queue would no longer take keeps what it has.
func (g *Gate) Refresh(id int64, old state.Spec) state.Spec {
	spec, _, err := Resolve(old.Request(), id, old, g.Site())
	if err != nil {
		return old
	}
	return spec
}
