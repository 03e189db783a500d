package serve

import (
	"context"
	"errors"
	"time"

	"github.com/myxce/xce/internal/server/apiserver"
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
			return api.Serve(ctx, source{cluster, dir})
		}
		if !errors.Is(err, wire.ErrUnavailable) {
			return err
		}
	}
}
