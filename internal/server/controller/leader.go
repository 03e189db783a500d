package controller

import (
	"context"
	"sync"
	"time"
)

// leaderCheck is how often a controller looks who leads.
const leaderCheck = 100 * time.Millisecond

// leaderNews lets a whole farm wait for a new leader at the cost of one goroutine that looks.
type leaderNews struct {
	mu      sync.Mutex
	changed chan struct{}
}

// next returns a channel that closes at the next change of leader, or once this controller is ready to lead.
// Take it before looking who leads.
func (n *leaderNews) next() <-chan struct{} {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.changed == nil {
		n.changed = make(chan struct{})
	}
	return n.changed
}

func (n *leaderNews) announce() {
	n.mu.Lock()
	defer n.mu.Unlock()
	if n.changed != nil {
		close(n.changed)
		n.changed = nil
	}
}

// watchLeader announces each change of leader, and also each election, in case the same one wins between two looks.
func (c *Controller) watchLeader(ctx context.Context) {
	var leader string
	var term uint64
	for ; ctx.Err() == nil; sleep(ctx, leaderCheck) {
		if nowLeader, nowTerm := c.store.Leader(), c.store.Term(); nowLeader != leader || nowTerm != term {
			leader, term = nowLeader, nowTerm
			c.news.announce()
		}
	}
}

// awaitNews spares a follower the handshakes of a whole farm that asks again and again who leads.
func (c *Controller) awaitNews(ctx context.Context, knownLeader string) {
	if knownLeader == "" || !c.network.isOther(knownLeader) {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, newsWait)
	defer cancel()
	c.awaitOtherLeader(ctx, knownLeader)
}

// awaitOtherLeader returns once this controller no longer follows leader, or ctx ends.
func (c *Controller) awaitOtherLeader(ctx context.Context, leader string) {
	for changed := c.news.next(); ctx.Err() == nil && c.store.Leader() == leader; changed = c.news.next() {
		select {
		case <-changed:
		case <-ctx.Done():
		}
	}
}

// findLeader returns this controller's term, or the address of another that leads, or after patience neither.
func (c *Controller) findLeader(ctx context.Context, patience time.Duration) (*term, string) {
	waiting, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for ctx.Err() == nil {
		changed := c.news.next()
		if t := c.leading(); t != nil {
			return t, ""
		}
		if leader := c.store.Leader(); leader != "" && c.network.isOther(leader) {
			return nil, leader
		}
		if waiting.Err() != nil {
			break // only after a last look: a leader that is lost and found between two of watchLeader's is no news
		}
		select {
		case <-changed:
		case <-waiting.Done():
		}
	}
	return nil, ""
}
