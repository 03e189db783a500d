//go:build linux

package agent

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"time"

	"github.com/myxce/xce/internal/proto/pki"
	"github.com/myxce/xce/internal/proto/rpc"
)

var errNoToken = errors.New("this worker has no valid certificate: pass --token, with what `xce-controller token` prints")

func (l *link) loadCredentials(path string) (err error) {
	if l.socket != "" {
		return nil
	}
	l.credentials, err = pki.OpenCredentials(path, l.host)
	if err == nil && l.token == nil && !l.credentials.Valid() {
		return errNoToken
	}
	return err
}

// enrol spends the token, so a host that is revoked later stays out.
func (l *link) enrol(ctx context.Context) error {
	if l.token == nil {
		return errNoToken
	}
	for retry := new(backoff); ; retry.wait(ctx) {
		leader, err := l.findLeader(ctx, search{config: l.token.ClientConfig(), role: rpc.RoleEnrol})
		if errors.Is(err, pki.ErrForeign) {
			return fmt.Errorf("the join token is wrong: %w", err)
		}
		if err != nil {
			return err
		}
		err = exchange(ctx, leader.conn, func() error { return l.credentials.Enrol(leader.conn, *l.token) })
		switch {
		case err == nil:
			l.token = nil
			l.log.Info("enrolled in the cluster")
			return nil
		case errors.Is(err, pki.ErrRefused) || errors.As(err, new(*fs.PathError)):
			return err
		}
		l.log.Warn("cannot enrol; trying again", "error", err)
	}
}

// renew keeps the certificate fresh. Connections that are open stay so.
func (l *link) renew(ctx context.Context) {
	const longestSleep = time.Hour // the clock may be set, or the machine suspended
	for pause := longestPause; l.credentials != nil && sleep(ctx, pause); {
		if !l.credentials.Valid() {
			continue
		}
		if left := time.Until(l.credentials.RenewAt()); left > 0 {
			pause = min(left, longestSleep)
			continue
		}
		conn, err := l.open(ctx, rpc.Hello{Role: rpc.RoleEnrol})
		if err == nil {
			err = exchange(ctx, conn, func() error { return l.credentials.Renew(conn) })
		}
		if err == nil {
			pause = longestPause
			l.log.Info("renewed the certificate")
		} else if ctx.Err() == nil {
			pause = min(max(2*pause, longestPause), longestSleep)
			l.log.Warn("cannot renew the certificate; trying again", "error", err)
		}
	}
}

// exchange bounds a short conversation, and closes its connection.
func exchange(ctx context.Context, conn net.Conn, talk func() error) error {
	ctx, cancel := context.WithTimeout(ctx, greetWait)
	defer cancel()
	closeWith(ctx, conn)
	return talk()
}
