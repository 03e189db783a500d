package client

import (
	"context"

	"github.com/myxce/xce/internal/proto/rpc"
	"github.com/myxce/xce/sched"
)

// Elastic lists the elastic pools and their hosts. An older controller answers wire.ErrVersion.
func (c *Client) Elastic(ctx context.Context) ([]sched.ElasticStatus, error) {
	reply, err := c.call(ctx, rpc.Request{Op: rpc.OpElastic})
	return reply.Elastic, err
}
