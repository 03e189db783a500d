package daemon

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/myxce/xce/internal/apiserver"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
	"github.com/myxce/xce/wire/client"
)

// apiPatience is how long a request to the API server waits out an election.
const apiPatience = 5 * time.Second

// serveAPI feeds the API server through the controller's own socket, so that a follower's shows the leader's state.
func serveAPI(ctx context.Context, api *apiserver.Server, dir string) error {
	for {
		cluster, err := client.Dial(ctx, dir, client.WithPatience(apiPatience))
		if err == nil {
			defer cluster.Close()
			return api.Serve(ctx, publicSource{cluster})
		}
		if !errors.Is(err, wire.ErrUnavailable) {
			return err
		}
	}
}

// publicSource sees what a stranger may, though it connects as the controller's own user.
type publicSource struct{ *client.Client }

func (s publicSource) Page(ctx context.Context, filter wire.Filter, after sched.JobRef, limit int) (wire.Page, error) {
	filter.Public = true
	return s.Client.Page(ctx, filter, after, limit)
}

func (s publicSource) Job(ctx context.Context, ref sched.JobRef) (wire.Job, error) {
	page, err := s.Page(ctx, wire.Filter{Jobs: []sched.JobRef{ref}}, sched.JobRef{}, 1)
	if err == nil && len(page.Jobs) > 0 && page.Jobs[0].Ref() == ref {
		return page.Jobs[0], nil
	}
	if err == nil {
		_, err = s.Client.Job(ctx, ref) // for its account of why there is no such job
	}
	return wire.Job{}, cmp.Or[error](err, wire.ErrNotFound)
}
