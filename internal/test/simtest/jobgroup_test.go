//go:build linux

package simtest

import (
	"fmt"
	"time"

	"github.com/myxce/xce/wire"
)

// pausedGroup submits to a job group that may run nothing, and lifts the limit later.
func pausedGroup(u *user) {
	k := u.newTicket()
	k.Labels.JobGroup = fmt.Sprintf("/paused/%d", u.random.Uint64())
	if !u.insist(k, "add the group of", func() error { return u.client.AddJobGroup(u.ctx, k.Labels.JobGroup, 0) }) || !u.submit(k) {
		return
	}
	u.dawdle()
	lifted := time.Now()
	u.expect(k, "it waits for its group's limit to be lifted", func(j outcome) bool {
		return j.ticket.firstStart().IsZero() || !j.ticket.firstStart().Before(lifted)
	})
	u.insist(k, "lift the limit of", func() error { return u.client.LimitJobGroup(u.ctx, k.Labels.JobGroup, wire.NoLimit) })
}
