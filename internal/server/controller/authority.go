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
	"github.com/myxce/xce/internal/version"
	"github.com/myxce/xce/wire"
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
	authority, err := loadAuthorityFile(n.dir)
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

// Check reads all that the stopped controller of dir needs in order to start, and changes nothing.
func Check(ctx context.Context, dir string) error {
	_, err := loadAuthorityFile(dir)
	if errors.Is(err, fs.ErrNotExist) {
		err = nil // the state has a copy
	}
	return errors.Join(store.Check(ctx, dir), err)
}

func loadAuthorityFile(dir string) (*pki.Authority, error) {
	authority, err := pki.LoadAuthority(authorityFile(dir))
	if _, unreadable := errors.AsType[*fs.PathError](err); err != nil && !unreadable {
		err = fmt.Errorf("%w; move it away, and the controller takes the state's copy", err)
	}
	return authority, err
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

// withdrawToken withdraws the token in c.Text or, if that is "all", all that have been made so far.
func (t *term) withdrawToken(ctx context.Context, c call) (rpc.Reply, error) {
	if err := checkCustodian(c.who); err != nil {
		return rpc.Reply{}, err
	}
	if t.store.View().FeatureLevel() < version.Second {
		return rpc.Reply{}, wire.ErrState.Errorf("a controller of an earlier release would still accept the token: upgrade all controllers first")
	}
	if c.Text == "all" {
		t.log.Info("an admin is withdrawing all join tokens", "user", c.who.User)
		return rpc.Reply{}, t.store.WithdrawTokens(ctx, time.Now())
	}
	token, err := t.network.credentials.Load().authority.OwnToken(c.Text)
	if err != nil {
		return rpc.Reply{}, wire.ErrInvalid.Errorf("%v", err)
	}
	t.log.Info("an admin is withdrawing a join token", "id", token.ID(), "user", c.who.User)
	return rpc.Reply{}, t.store.WithdrawToken(ctx, token)
}
