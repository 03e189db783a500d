package controller

import (
	"os"
	"slices"
	"sync"

	"github.com/myxce/xce/internal/proto/agentproto"
	"github.com/myxce/xce/internal/proto/rpc"
	"github.com/myxce/xce/internal/server/state"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

// maxConnections is the most connections that one user may have open.
const maxConnections = 10_000

var ownUID = uint32(os.Geteuid())

// caller is the user behind a request.
type caller struct {
	rpc.Caller
	// host is where the user is, and direct means on a controller's own socket, not a worker's.
	host   string
	direct bool
	// relayed means on another program's socket, and relayResumes that this tells when the user hangs up.
	relayed, relayResumes bool
}

func (c caller) account() agentproto.User {
	user := agentproto.User{Name: c.User, UID: int(c.UID), GID: int(c.GID)}
	for _, gid := range c.Groups {
		user.Groups = append(user.Groups, int(gid))
	}
	return user
}

// ownsController reports whether uid could take over this process anyway.
func ownsController(uid uint32) bool { return uid == 0 || uid == ownUID }

// checkServed refuses strangers to a controller that cannot run jobs as them.
func checkServed(who caller) error {
	if ownUID != 0 && !ownsController(who.UID) {
		return wire.ErrDenied.Errorf("this cluster runs as user %d and serves that user alone", ownUID)
	}
	return nil
}

// distrusts reports whether who is root on a worker, which must not amount to root on every other host.
// Jobs are owned by name, and a worker may give that name to any id.
func (t *term) distrusts(who caller) bool {
	return (who.UID == 0 || who.User == "root") && !who.direct && !t.config().AllowRemoteRoot
}

// checkTrusted guards all that changes a job or reveals its secrets.
func (t *term) checkTrusted(who caller) error {
	if t.distrusts(who) {
		return wire.ErrDenied.Errorf("root may do this only on the controller's own socket, unless the configuration says allow_remote_root: true")
	}
	return nil
}

func (t *term) isAdmin(who caller) bool {
	return !t.distrusts(who) && (ownsController(who.UID) || t.config().IsAdmin(who.User))
}

// administers reports whether who is an admin of a queue, by the queue's own list.
func (t *term) administers(who caller, queue string) bool {
	return !t.distrusts(who) && t.config().IsQueueAdmin(queue, who.User)
}

// requestOn is request for a change to a job, over which the admins of its queue have an admin's powers.
func (t *term) requestOn(who caller, key string, id int64) state.Caller {
	by := t.request(who, key)
	if by.Admin || !t.config().HasQueueAdmins() {
		return by
	}
	job, err := first(t.store, sched.JobRef{ID: id}, anyState)
	by.Admin = err == nil && t.administers(who, job.Queue())
	return by
}

func (t *term) checkAdmin(who caller) error {
	if err := t.checkTrusted(who); err != nil || t.isAdmin(who) {
		return err
	}
	return wire.ErrDenied.Errorf("permission denied: %s is not an admin of this cluster", who.User)
}

// checkOwner admits a job's owner and the admins.
func (t *term) checkOwner(who caller, job state.Job) error {
	if err := t.checkTrusted(who); err != nil || job.User() == who.User || t.isAdmin(who) {
		return err
	}
	return wire.ErrDenied.Errorf("permission denied: job <%s> belongs to %s", job.Ref, job.User())
}

func (t *term) request(who caller, key string) state.Caller {
	return state.Caller{Key: key, User: who.User, Admin: t.isAdmin(who)}
}

// onHost reports whether a job holds, or held, slots on host.
func onHost(job state.Job, host string) bool {
	return slices.ContainsFunc(job.Allocation().Hosts, func(p sched.Placement) bool { return p.Host == host })
}

// connectionCount keeps one user from taking every file descriptor.
type connectionCount struct {
	mu    sync.Mutex
	byUID map[uint32]int
}

func (c *connectionCount) add(who caller) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.byUID[who.UID] >= maxConnections {
		return wire.ErrLimit.Errorf("%s already has %d connections to the controller, which is the limit", who.User, maxConnections)
	}
	if c.byUID == nil {
		c.byUID = map[uint32]int{}
	}
	c.byUID[who.UID]++
	return nil
}

func (c *connectionCount) remove(who caller) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.byUID[who.UID]--; c.byUID[who.UID] == 0 {
		delete(c.byUID, who.UID)
	}
}
