package client

import (
	"context"

	"github.com/myxce/xce/internal/proto/rpc"
	"github.com/myxce/xce/wire"
)

// Applications lists the application profiles. An older controller answers wire.ErrVersion.
func (c *Client) Applications(ctx context.Context) ([]wire.Application, error) {
	reply, err := c.call(ctx, rpc.Request{Op: rpc.OpApplications})
	return reply.Applications, err
}
