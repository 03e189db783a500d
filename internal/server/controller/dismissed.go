package controller

import (
	"fmt"
	"slices"

	"github.com/myxce/xce/internal/proto/rpc"
	"github.com/myxce/xce/internal/server/store"
	"github.com/myxce/xce/wire"
)

// The controllers that a recovery leaves behind share the cluster's keys, and may even have a majority of their own.
// So each side says which controllers it knows, and the two histories never meet.

func memberIDs(s *store.Store) []string {
	ids := []string{s.ID()}
	for _, peer := range s.Peers() {
		ids = append(ids, peer.ID)
	}
	return ids
}

func peerHello(s *store.Store, role rpc.Role) rpc.Hello {
	return rpc.Hello{Role: role, Members: memberIDs(s), Dismissed: s.Dismissed()}
}

func overlap(a, b []string) bool {
	return slices.ContainsFunc(a, func(id string) bool { return slices.Contains(b, id) })
}

// refuseAcrossRecovery turns a visitor away if either of the two was left behind.
func (c *Controller) refuseAcrossRecovery(v visitor) error {
	if len(v.hello.Dismissed) > 0 && overlap(memberIDs(c.store), v.hello.Dismissed) {
		return v.refuse(wire.ErrUnavailable.Errorf("the cluster was recovered without this controller"))
	}
	if v.hello.Role != rpc.RoleRaft && v.hello.Role != rpc.RolePeer {
		return nil
	}
	// One that names no members is of the first release, which cannot have joined since a recovery.
	dismissed := c.store.Dismissed()
	if len(dismissed) == 0 || len(v.hello.Members) > 0 && !overlap(v.hello.Members, dismissed) {
		return nil
	}
	why := wire.ErrDenied.Errorf("the cluster was recovered without the calling controller, which needs an empty directory to join again")
	_ = rpc.Answer(v, v.hello, rpc.Welcome{Err: why, Dismissed: dismissed}) // the connection is closed either way
	return why
}

func (c *Controller) errDismissed(survivor string) error {
	return fmt.Errorf("the cluster was recovered at %s without this controller: move %s aside, and join it as a new one", survivor, c.options.Dir)
}
