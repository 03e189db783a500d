package client_test

import (
	"errors"
	"net"
	"strings"
	"testing"

	"github.com/myxce/xce/internal/proto/rpc"
	"github.com/myxce/xce/wire"
	"github.com/myxce/xce/wire/client"
)

func TestLaunchBeginsOnlyOnceItsHostIsReady(t *testing.T) {
	requests := make(chan rpc.Request, 4)
	// host answers with the chunks, if there are any, and hangs up once the client has begun.
	host := func(chunks ...rpc.Chunk) func(net.Conn) {
		return welcoming(func(conn *rpc.Conn) {
			request, _ := conn.ReadRequest()
			requests <- request
			if len(chunks) == 0 {
				return
			}
			_ = conn.SendReply(rpc.Reply{Data: []byte("h2")})
			for _, chunk := range chunks {
				_ = conn.SendChunk(chunk)
			}
			for chunk, err := conn.ReadChunk(); err == nil && chunk.Kind != rpc.Begin; {
				chunk, err = conn.ReadChunk()
			}
		})
	}
	ready, once := rpc.Chunk{Kind: rpc.Ready}, rpc.Chunk{Kind: rpc.Stdout, Number: 1, Data: []byte("once")}
	gone := rpc.Chunk{Kind: rpc.Failure, Data: []byte("the host has restarted")}
	c := dial(t, serve(t, welcoming(func(*rpc.Conn) {}), host(), host(ready, once), host(ready, once), host(gone)))
	var out strings.Builder
	_, err := c.Launch(t.Context(), wire.Task{}, client.Stdio{Stdout: &out})
	if !errors.Is(err, wire.ErrUnavailable) || !strings.Contains(err.Error(), "has restarted") || len(out.String()) > len("once") {
		t.Fatalf("got %v after the output %q", err, out.String())
	}
	lost, begun, resumed := <-requests, <-requests, <-requests
	if lost.Key == begun.Key || resumed.Op != rpc.OpResume || resumed.Key != begun.Key || resumed.Name != "h2" || resumed.Task != nil {
		t.Errorf("the requests were %+v, %+v and %+v", lost, begun, resumed)
	}
}

func TestPlainLaunchIsNotSentAgain(t *testing.T) {
	requests := make(chan rpc.Request, 4)
	oldHost := welcoming(func(conn *rpc.Conn) {
		request, _ := conn.ReadRequest()
		requests <- request
		if request.Patience > 0 {
			_ = conn.SendReply(rpc.Reply{Err: wire.ErrVersion.Errorf("too old")})
		}
	})
	c := dial(t, serve(t, welcoming(func(*rpc.Conn) {}), oldHost, oldHost, oldHost))
	if _, err := c.Launch(t.Context(), wire.Task{}, client.Stdio{}); !errors.Is(err, wire.ErrUnavailable) || len(requests) != 2 {
		t.Errorf("got %v after %d requests", err, len(requests))
	}
}
