//go:build linux

package agent

import (
	"context"
	"net"
	"path/filepath"

	"github.com/myxce/xce/internal/proto/agentproto"
)

// StandIn enrols and keeps to the leading controller just as a worker does, but has no supervisor and no socket:
// session speaks for it on each connection, and passes on each configuration that it is sent. Benchmarks make a farm
// of these. It needs Name, Dir, Join, Token and Logger.
func StandIn(ctx context.Context, options Options, session func(net.Conn, func(agentproto.Config)) (joined bool, err error)) error {
	l, err := newLink(options, options.Logger)
	if err != nil {
		return err
	}
	if err := l.loadCredentials(filepath.Join(options.Dir, options.Name+".pem")); err != nil {
		return err
	}
	return l.stayJoined(ctx, func(conn net.Conn) (bool, error) { return session(conn, l.configure) })
}
