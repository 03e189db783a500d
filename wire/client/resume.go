package client

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	mathrand "math/rand/v2"
	"time"

	"github.com/myxce/xce/internal/proto/rpc"
	"github.com/myxce/xce/internal/version"
	"github.com/myxce/xce/wire"
)

const (
	// leastStreamPatience is longer than a call's, because a stream that gives up costs its job.
	leastStreamPatience = 10 * time.Minute
	firstResumePause    = 10 * time.Millisecond
	longestResumePause  = time.Second
)

// openResumable opens a stream that mends itself until it is closed or ctx ends.
// It fails with wire.ErrVersion if a program on the way cannot do that, and then nothing has started.
func (c *Client) openResumable(ctx context.Context, request rpc.Request) (_ *rpc.Endpoint, host string, err error) {
	request.Patience = min(max(c.patience, leastStreamPatience), rpc.MaxPatience)
	var conn *rpc.Conn
	err = c.persist(ctx, func() (err error) {
		request.Key = rand.Text() // the stream of an earlier try never begins
		conn, host, err = c.reachHost(ctx, request)
		return err
	})
	if err != nil {
		return nil, "", err
	}
	endpoint := rpc.NewEndpoint(request.Patience)
	_ = endpoint.SendChunk(rpc.Chunk{Kind: rpc.Begin}) // a new one has room
	again := rpc.Request{Op: rpc.OpResume, Job: request.Job, Name: host, Key: request.Key, Patience: request.Patience}
	// A task's notice would only end up in its job's output.
	notice := c.onOutage
	if request.Op == rpc.OpLaunch {
		notice = nil
	}
	go func() {
		for conn != nil {
			endpoint.Serve(conn)
			conn = c.resume(ctx, endpoint, again, notice)
		}
	}()
	return endpoint, host, nil
}

// reachHost returns a connection on which the host is ready.
func (c *Client) reachHost(ctx context.Context, request rpc.Request) (conn *rpc.Conn, host string, err error) {
	if conn, err = c.connectAs(ctx, rpc.Hello{Role: rpc.RoleClient, Resumes: true}); err != nil {
		return nil, "", err
	}
	defer c.closeWith(ctx, conn)()
	if host, err = askForStream(conn, request); err != nil {
		conn.Close()
		return nil, "", err
	}
	return conn, host, nil
}

func askForStream(conn *rpc.Conn, request rpc.Request) (host string, err error) {
	if conn.Level < version.Second {
		return "", wire.ErrVersion.Errorf("the controller cannot resume a stream: upgrade it")
	}
	broken := func(err error) error { return outage{fmt.Errorf("%w: %w", errBroken, err)} }
	switch err := conn.SendRequest(request); {
	case errors.Is(err, wire.ErrLimit):
		return "", err
	case err != nil:
		return "", broken(err)
	}
	reply, err := conn.ReadReply()
	switch {
	case err != nil:
		return "", broken(err)
	case reply.Err != nil && reply.Err.Code == wire.ErrUnavailable:
		return "", broken(reply.Err) // it may have waited for days, so this is a new outage
	case reply.Err != nil:
		return "", reply.Err
	}
	first, err := conn.ReadChunk()
	switch {
	case err != nil:
		return "", broken(err)
	case first.Kind != rpc.Ready:
		return "", wire.ErrState.Errorf("%s", first.Data)
	}
	return string(reply.Data), nil
}

// resume returns a stream's next connection, or nil once the endpoint has ended.
func (c *Client) resume(ctx context.Context, endpoint *rpc.Endpoint, request rpc.Request, notice func(error)) *rpc.Conn {
	since := time.Now()
	for pause := firstResumePause; ; pause = min(2*pause, longestResumePause) {
		select {
		case <-endpoint.Done():
			return nil
		case <-time.After(pause/2 + mathrand.N(pause/2)):
		}
		conn, _, err := c.reachHost(ctx, request)
		if err == nil {
			return conn
		}
		// The connections that have just broken may still count against the user's limit.
		if !errors.As(err, new(outage)) && !errors.Is(err, wire.ErrLimit) {
			endpoint.End(err)
			return nil
		}
		if notice != nil && ctx.Err() == nil && time.Since(since) >= time.Second {
			notice(wire.ErrUnavailable.Errorf("the connection to job %s is lost, so waiting up to %s to resume it", request.Job, request.Patience))
			notice = nil
		}
	}
}
