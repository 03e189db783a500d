package controller

import (
	"net"

	"github.com/myxce/xce/internal/proto/pki"
	"github.com/myxce/xce/internal/proto/rpc"
	"github.com/myxce/xce/wire"
)

// serve answers the hello and serves the connection to its end.
func (t *term) serve(v visitor) error {
	if v.certified.Kind == pki.Host && v.hello.Role != rpc.RoleEnrol {
		// Enlisting comes first, so that a revocation either finds the connection or is found by it.
		defer t.certified.enlist(v.hello.Host, v)()
		if err := t.admitHost(v.hello.Host, v.certified); err != nil {
			return v.refuse(err)
		}
	}
	switch v.hello.Role {
	case rpc.RoleClient:
		return t.serveClient(v, caller{Caller: *v.local, host: t.hostname, direct: true})
	case rpc.RoleRelay:
		return t.serveRelay(v)
	case rpc.RoleAgent:
		if err := rpc.Answer(v, v.hello, rpc.Welcome{Term: t.store.Term(), Dismissed: t.store.Dismissed()}); err != nil {
			return err
		}
		return t.fleet.Serve(v.Conn, v.hello.Host, v.endpoint())
	case rpc.RoleStream:
		return t.streams.arrive(v)
	case rpc.RolePeer:
		return t.addPeer(v)
	}
	if err := rpc.Answer(v, v.hello, rpc.Welcome{}); err != nil {
		return err
	}
	return t.network.credentials.Load().authority.ServeEnrolment(v, v.certified, t.store)
}

// admitHost checks a host's certificate. One that is not even listed hears so, and then kills what it runs.
func (t *term) admitHost(name string, certified pki.Identity) error {
	err := t.store.HostRecord(name).Admit(name, certified)
	if err == nil {
		return nil
	}
	if _, listed := t.store.View().Host(certified.Name); !listed {
		return wire.ErrNotFound.Errorf("host %q is not in this cluster, as after a removal or a restore: enrol again with a new join token", certified.Name)
	}
	return wire.ErrDenied.Errorf("%v", err)
}

// hangUpOn closes the connections on which a host has shown its certificate.
func (t *term) hangUpOn(host string, spared net.Conn) {
	t.certified.each(host, func(v visitor) {
		if v.Conn != spared {
			hangUp(v)
		}
	})
}

// serveRelay serves a user for whom a worker or another controller vouches.
func (t *term) serveRelay(v visitor) (err error) {
	who := caller{Caller: v.hello.Caller, host: v.hello.Host, direct: v.hello.Direct && v.certified.Kind == pki.Controller}
	who.relayed, who.relayResumes = true, v.hello.Resumes
	untrusted := t.checkVouching(v, &who)
	if err := rpc.Answer(v, v.hello, rpc.Welcome{}); err != nil {
		return err
	}
	if v.hello, err = rpc.ReadHello(v); err != nil {
		return err
	}
	if v.hello.Role != rpc.RoleClient {
		return v.refuse(wire.ErrDenied.Errorf("a worker's socket is for users: join a controller instead"))
	}
	if untrusted != nil {
		return v.refuse(untrusted) // Only this answer reaches the user.
	}
	return t.serveClient(v, who)
}
