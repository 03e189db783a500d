package client

import (
	"context"

	"github.com/myxce/xce/internal/proto/rpc"
	"github.com/myxce/xce/wire"
)

// PreviewReload has the leader check its configuration file, and try it on the last day of its recording.
// Nothing changes. It is for admins, and may take two minutes. An older controller answers wire.ErrVersion.
func (c *Client) PreviewReload(ctx context.Context) (wire.ReloadPreview, error) {
	reply, err := c.call(ctx, rpc.Request{Op: rpc.OpPreviewReload})
	return value(reply.Preview), err
}
