package controller

import (
	"context"
	"time"
)

// peerCheck is how often a controller tries the others.
const peerCheck = 2 * time.Second

// watchPeers logs each controller that goes away or comes back. A cluster that has lost one works as before,
// so nothing else would tell that the next failure will stop it.
func (c *Controller) watchPeers(ctx context.Context) {
	away := map[string]bool{}
	for sleep(ctx, peerCheck); ctx.Err() == nil; sleep(ctx, peerCheck) {
		for _, peer := range c.store.Peers() {
			if peer.ID == c.store.ID() {
				continue
			}
			conn, err := c.network.dialPeer(ctx, peer.Address)
			if err == nil {
				hangUp(conn)
			}
			switch {
			case ctx.Err() != nil:
			case err != nil && !away[peer.ID]:
				c.log.Warn("cannot reach another controller", "peer", peer.Address, "error", err)
			case err == nil && away[peer.ID]:
				c.log.Info("another controller is back", "peer", peer.Address)
			}
			away[peer.ID] = err != nil
		}
	}
}
