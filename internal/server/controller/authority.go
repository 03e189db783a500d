package controller

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"time"

	"golang.org/x/exp/slog"

	"github.com/myxce/xce/internal/proto/pki"
	"github.com/myxce/xce/internal/proto/rpc"
	"github.com/myxce/xce/internal/server/store"
)

// authoritySecret names the store's copy of the authority, by which a backup carries it.
const authoritySecret = "authority"

func authorityFile(dir string) string { return filepath.Join(dir, "authority.pem") }

// credentials are the cluster's authority, and this controller's TLS settings under it.
type credentials struct {
	authority      *pki.Authority
	server, client *tls.Config
}

func (n *network) trust(a *pki.Authority) {
	n.credentials.Store(&credentials{authority: a, server: a.ServerConfig(), client: a.ClientConfig()})
}

// loadAuthority reads the authority. A new controller makes one, or fetches that of the cluster that it joins.
func (n *network) loadAuthority(ctx context.Context, s *store.Store, log *slog.Logger) error {
	// After a restore, workers that met any other authority, however briefly, would give up.
	if stored, found := s.View().Secret(authoritySecret); found {
		return n.adoptAuthority(stored)
	}
	authority, err := pki.LoadAuthority(authorityFile(n.dir))
	if errors.Is(err, fs.ErrNotExist) {
		if len(n.options.Join) > 0 {
			authority, err = n.fetchAuthority(ctx, log)
		} else {
			authority, err = pki.NewAuthority()
		}
		if err == nil {
			err = authority.Save(authorityFile(n.dir))
		}
	}
	if err == nil {
		n.trust(authority)
	}
	return err
}

func (n *network) fetchAuthority(ctx context.Context, log *slog.Logger) (*pki.Authority, error) {
	const advice = "get one on a running controller with: xce-controller token --controller"
	if n.options.Token == "" {
		return nil, errors.New("a new controller needs --token to join; " + advice)
	}
	token, err := pki.ParseToken(n.options.Token)
	if err != nil {
		return nil, err
	}
	if token.Kind != pki.Controller {
		return nil, errors.New("the token is for workers, not for a controller; " + advice)
	}
	conn, err := n.reachLeader(ctx, log, token.ClientConfig(), rpc.Hello{Role: rpc.RoleEnrol})
	if err != nil {
		return nil, fmt.Errorf("cannot join the other controllers: %w", err)
	}
	defer conn.Close()
	if err := conn.SetDeadline(time.Now().Add(dialTimeout)); err != nil {
		return nil, err
	}
	return pki.FetchAuthority(conn, token)
}

// shareAuthority puts the authority in the store. If one is there, it replaces the file's.
func (n *network) shareAuthority(ctx context.Context, s *store.Store) error {
	if stored, found := s.View().Secret(authoritySecret); found {
		return n.adoptAuthority(stored)
	}
	return s.SetSecret(ctx, authoritySecret, n.credentials.Load().authority.Marshal())
}

// adoptAuthority trusts a stored authority, and brings the file in line with it.
func (n *network) adoptAuthority(stored []byte) error {
	authority, err := pki.ParseAuthority(stored)
	if err != nil {
		return err
	}
	n.trust(authority)
	if saved, err := pki.LoadAuthority(authorityFile(n.dir)); err == nil && bytes.Equal(saved.Marshal(), stored) {
		return nil
	}
	return authority.Save(authorityFile(n.dir))
}

// Token makes a join token for the cluster in dir, whether or not its controller runs.
func Token(dir string, kind pki.Kind, lifetime time.Duration) (string, error) {
	authority, err := pki.LoadAuthority(authorityFile(dir))
	if errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("no controller has run in %s; run this on a controller's machine with its --dir, or start one with: "+
			"xce-controller serve --dir %[1]s --listen :7700", dir)
	}
	if err != nil {
		return "", err
	}
	return authority.Token(kind, lifetime).String(), nil
}
