package client

import (
	"context"
	"crypto/rand"

	"github.com/myxce/xce/internal/proto/rpc"
	"github.com/myxce/xce/internal/proto/submission"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

// Shares returns each tree of fair share, with the use and the priority of its holders.
func (c *Client) Shares(ctx context.Context) ([]sched.ShareTree, error) {
	reply, err := c.call(ctx, rpc.Request{Op: rpc.OpShares})
	return reply.Shares, err
}

// JobGroups lists the job groups in order of path.
func (c *Client) JobGroups(ctx context.Context) ([]wire.JobGroup, error) {
	var groups []wire.JobGroup
	for after := ""; ; after = groups[len(groups)-1].Path {
		reply, err := c.call(ctx, rpc.Request{Op: rpc.OpJobGroups, Name: after})
		if err != nil {
			return nil, err
		}
		groups = append(groups, reply.JobGroups...)
		if !reply.More || len(reply.JobGroups) == 0 {
			return groups, nil
		}
	}
}

// AddJobGroup adds a job group such as "/chip/regress", and those above it. limit may be wire.NoLimit.
func (c *Client) AddJobGroup(ctx context.Context, path string, limit int) error {
	return c.controlJobGroup(ctx, submission.AddGroup, path, limit)
}

// LimitJobGroup changes a job group's limit. It is for admins, and the owners of the group or of one above it.
func (c *Client) LimitJobGroup(ctx context.Context, path string, limit int) error {
	return c.controlJobGroup(ctx, submission.LimitGroup, path, limit)
}

// DeleteJobGroup deletes a job group and those below it, unless they have jobs. It is for the same users.
func (c *Client) DeleteJobGroup(ctx context.Context, path string) error {
	return c.controlJobGroup(ctx, submission.DeleteGroup, path, wire.NoLimit)
}

func (c *Client) controlJobGroup(ctx context.Context, verb, path string, limit int) error {
	_, err := c.call(ctx, rpc.Request{Op: rpc.OpJobGroup, Key: rand.Text(), Verb: verb, Name: path, Limit: limit})
	return err
}
