package controller

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"github.com/myxce/xce/internal/config"
	"github.com/myxce/xce/internal/proto/rpc"
	"github.com/myxce/xce/internal/server/elastic"
	"github.com/myxce/xce/internal/server/state"
	"github.com/myxce/xce/internal/version"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

func (c *Controller) newKeeper(t *term) *elastic.Keeper {
	return elastic.New(elastic.Options{
		Store: t.store, Config: t.config, Logger: t.log, Dir: filepath.Join(c.options.Dir, "elastic"),
		Join: c.joinAddresses, Token: t.leaseToken, Shell: c.options.Shell,
		Connected: func(host string) bool {
			_, connected := t.fleet.Level(host)
			return connected
		},
	})
}

// joinAddresses is what a new worker is to join: every controller, this one first, or else the socket.
func (c *Controller) joinAddresses() string {
	if c.network.listener == nil {
		socket, err := filepath.Abs(c.Socket())
		if err != nil {
			return c.Socket()
		}
		return socket
	}
	addresses := []string{c.network.address}
	for _, peer := range c.store.Peers() {
		if peer.ID != c.store.ID() {
			addresses = append(addresses, peer.Address)
		}
	}
	return strings.Join(addresses, ",")
}

// leaseToken dates from after the end of the name's last lease, and is revoked with this one.
func (t *term) leaseToken(lease state.Lease) string {
	name := lease.Host.Name
	issued := max(lease.Began, t.store.HostRecord(name).Revoked+1)
	return t.network.credentials.Load().authority.TokenFor(name, issued).String()
}

// checkElastic keeps out of the log a key with which a controller of the first release could not take the lead.
func checkElastic(settings *config.Config, level version.Level) error {
	if settings.Has("elastic") && level < version.Second {
		return errors.New("there are no elastic pools until every controller has been upgraded")
	}
	return nil
}

// retryStarts lets each pool try a new configuration at once.
func retryStarts(settings *config.Config) (changes []sched.Change) {
	for _, pool := range settings.Sched.Elastic {
		changes = append(changes, sched.ElasticBackoff{Pool: pool.Name})
	}
	return changes
}

func (t *term) listElastic(ctx context.Context, _ call) (reply rpc.Reply, err error) {
	err = t.inspect(ctx, func(core *sched.Core) { reply.Elastic = core.Elastic() })
	for _, pool := range reply.Elastic {
		for i := range pool.Hosts {
			if failure := t.keeper.StopFailure(pool.Hosts[i].Name); failure != "" {
				pool.Hosts[i].Failure = "its stop failed: " + failure
			}
		}
	}
	return reply, err
}

// isOwnHost reports whether a user on the controller's socket may be the worker of a host. No token is shown there,
// so the host must have been started for that user alone.
func isOwnHost(view *state.View, host string, user *rpc.Caller) bool {
	lease, _ := view.Lease(host)
	return slices.Equal(lease.Host.Users, []string{user.User})
}

// servesUser reports whether a host may run a user's jobs, and speak for that user.
func (t *term) servesUser(host, user string) bool {
	lease, _ := t.store.View().Lease(host)
	return len(lease.Host.Users) == 0 || t.config().Sched.UsersMatch(lease.Host.Users, user)
}

// checkVouching holds a worker that is not trusted as root's to the users of its pool. Ids count for more than names
// on other hosts, so they too must be those users' own.
func (t *term) checkVouching(v visitor, who *caller) (err error) {
	lease, _ := t.store.View().Lease(v.hello.Host)
	switch {
	case who.direct, len(lease.Host.Users) == 0 && !v.isGuest():
		return nil
	case !t.servesUser(v.hello.Host, who.User), v.isGuest() && who.UID != v.local.UID:
		return wire.ErrDenied.Errorf("host %s speaks only for the users of elastic pool %s, and %.60q is not one", v.hello.Host, lease.Host.Pool, who.User)
	}
	if who.Caller, err = rpc.CheckAccount(who.Caller); err != nil {
		return wire.ErrDenied.Errorf("host %s cannot speak for this user: %v", v.hello.Host, err)
	}
	return nil
}
