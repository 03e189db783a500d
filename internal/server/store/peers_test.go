package store

import (
	"context"
	"flag"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/synctest"
	"time"

	"github.com/myxce/xce/internal/server/state"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

func addPeers(t *testing.T, lan *network, leader *fixture) []*fixture {
	var peers []*fixture
	for range 2 {
		peer := start(t, lan.attach(Options{}, true))
		must(t, leader.AddPeer(t.Context(), peer.ID(), peer.address))
		peers = append(peers, peer)
	}
	for _, peer := range peers {
		eventually(t, "a peer knows the others", func() bool { return len(peer.voters()) == 3 })
	}
	return peers
}

func awaitLeader(t *testing.T, among []*fixture) *fixture {
	i := -1
	eventually(t, "a peer leads", func() bool {
		i = slices.IndexFunc(among, (*fixture).leads)
		return i >= 0
	})
	return among[i]
}

func TestLoneControllerGrowsToThreeAndFailsOver(t *testing.T) {
	onNetwork(t, func(t *testing.T, lan *network) {
		first := openWithHost(t, Options{trailingEntries: 1})
		fill(first)
		first.stop()
		first = open(t, lan.attach(first.opts, false))
		peers := addPeers(t, lan, first)
		_, err := peers[0].Submit(t.Context(), "", specOf("ann", wire.Submission{}), 0)
		refused(t, err, wire.ErrUnavailable)
		same(t, "the leader's address", peers[0].Leader(), first.address)

		first.stop()
		leader := awaitLeader(t, peers)
		checkFilled(t, leader) // the ended jobs can only have come with a snapshot
		ref := leader.submit(wire.Submission{})

		mentions(t, openError(first.opts.Dir), "one of 3")
		first = start(t, lan.attach(first.opts, false))
		eventually(t, "the old leader catches up", func() bool { return first.View().Live(ref.ID) })
		must(t, leader.RemovePeer(t.Context(), first.address))
		same(t, "peers", len(leader.Peers()), 2)
	})
}

func TestLeaderWithAFailingDiskMakesWay(t *testing.T) {
	onNetwork(t, func(t *testing.T, lan *network) {
		var failing atomic.Bool
		first := open(t, lan.attach(Options{fault: func(string) error {
			if failing.Load() {
				return syscall.EIO
			}
			return nil
		}}, false))
		peers := addPeers(t, lan, first)
		failing.Store(true)
		_, err := first.Submit(t.Context(), "", specOf("ann", wire.Submission{}), 0)
		refused(t, err, wire.ErrUnavailable)
		ref := awaitLeader(t, peers).submit(wire.Submission{})
		failing.Store(false)
		eventually(t, "the old leader catches up", func() bool { return first.View().Live(ref.ID) })
	})
}

func TestPeerThatCannotBeReachedIsNotAdded(t *testing.T) {
	onNetwork(t, func(t *testing.T, lan *network) {
		f := open(t, lan.attach(Options{}, false))
		gone := lan.attach(Options{}, true).Network
		must(t, gone.Listener.Close())
		mentions(t, f.AddPeer(t.Context(), "other", gone.Address), "cannot reach")
		refused(t, f.RemovePeer(t.Context(), f.ID()), wire.ErrState)
		f.submit(wire.Submission{})
	})
}

// A stallingDisk holds up the log's writes from stall until resume.
type stallingDisk struct {
	stalled atomic.Bool
	resumed chan struct{}
}

func (d *stallingDisk) options() Options {
	d.resumed = make(chan struct{})
	return Options{fault: func(string) error {
		if d.stalled.Load() {
			<-d.resumed
		}
		return nil
	}}
}

func (d *stallingDisk) stall() (resume func()) {
	d.stalled.Store(true)
	return sync.OnceFunc(func() { close(d.resumed) })
}

func TestLeaderWithAStalledDiskMakesWay(t *testing.T) {
	onNetwork(t, func(t *testing.T, lan *network) {
		var disk stallingDisk
		first := open(t, lan.attach(disk.options(), false))
		peers := addPeers(t, lan, first)
		resume := disk.stall()
		defer resume()
		first.enqueue(state.Decide{}, nil)
		ref := awaitLeader(t, peers).submit(wire.Submission{})
		resume()
		eventually(t, "the old leader catches up", func() bool { return first.View().Live(ref.ID) })
	})
}

func TestLeaderThatNobodyCanReplaceWaitsForItsDisk(t *testing.T) {
	onNetwork(t, func(t *testing.T, lan *network) {
		var disk stallingDisk
		opts := lan.attach(disk.options(), false)
		opts.Network.GaveWay = func() { t.Error("it gave way") }
		f := open(t, opts)
		resume := disk.stall()
		defer resume()
		f.enqueue(state.Decide{}, nil)
		eventually(t, "the stall is seen", f.disk.isStalled)
		same(t, "successor", f.findSuccessor(), nil)
		resume()
		f.submit(wire.Submission{})
	})
}

func TestDiskThatIsAlwaysSlowHasNotStalled(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var timer writeTimer
		var overdue []bool
		for _, took := range []time.Duration{time.Second / 10, 3 * time.Second, 3 * time.Second, time.Minute} {
			must(t, timer.run(0, func() error {
				time.Sleep(took)
				overdue = append(overdue, timer.isOverdue())
				return nil
			}))
		}
		same(t, "overdue", overdue, []bool{false, true, false, true})
	})
}

func TestJoinerVotesOnlyOnceItHasCaughtUp(t *testing.T) {
	onNetwork(t, func(t *testing.T, lan *network) {
		leader := open(t, lan.attach(Options{}, false))
		var disk stallingDisk
		joiner := start(t, lan.attach(disk.options(), true))
		resume := disk.stall()
		defer resume()
		must(t, leader.AddPeer(t.Context(), joiner.ID(), joiner.address))
		leader.submit(wire.Submission{})
		same(t, "joining", leader.Peers()[1].Joining, true)
		refused(t, leader.RemovePeer(t.Context(), leader.ID()), wire.ErrState)
		resume()
		eventually(t, "the joiner votes", func() bool { return !leader.Peers()[1].Joining && leader.Peers()[1].Lag == 0 })
	})
}

// slowConn writes at a rate in bytes a second.
type slowConn struct {
	net.Conn
	rate int
}

func (c slowConn) Write(p []byte) (n int, err error) {
	for part := range slices.Chunk(p, c.rate/50) {
		time.Sleep(time.Duration(len(part)) * time.Second / time.Duration(c.rate))
		if _, err := c.Conn.Write(part); err != nil {
			return n, err
		}
		n += len(part)
	}
	return n, nil
}

var fullBacklog = flag.Bool("full-backlog", false, "have a follower catch up on 60 MB at 100 Mbit/s, and not on a tenth of each")

func TestFollowerCatchesUpOverASlowLink(t *testing.T) {
	onNetwork(t, func(t *testing.T, lan *network) {
		megabytes, rate := 6, 1_250_000
		if *fullBacklog {
			megabytes, rate = 10*megabytes, 10*rate
		}
		opts := lan.attach(Options{}, false)
		dial := opts.Network.Dial
		opts.Network.Dial = func(ctx context.Context, address string) (net.Conn, error) {
			conn, err := dial(ctx, address)
			return slowConn{conn, rate}, err
		}
		leader := open(t, opts)
		var last sched.JobRef
		for i := range megabytes {
			last = leader.submit(wire.Submission{Script: strings.Repeat(fmt.Sprintf("#%8d\n", i), 100_000)})
		}
		follower := start(t, lan.attach(Options{}, true))
		must(t, leader.AddPeer(t.Context(), follower.ID(), follower.address))
		eventually(t, "the follower catches up", func() bool { return follower.View().Live(last.ID) })
	})
}

func TestSurvivorIsRecoveredWithItsWholeLog(t *testing.T) {
	onNetwork(t, func(t *testing.T, lan *network) {
		first := openWithHost(t, lan.attach(Options{}, false))
		fill(first)
		peers := addPeers(t, lan, first)
		survivor, dir := peers[1], peers[1].opts.Dir
		last := awaitLeader(t, append(peers, first)).submit(wire.Submission{})
		eventually(t, "the survivor has the job", func() bool { return survivor.View().Live(last.ID) })
		agree := func([]Peer) error { return nil }
		_, err := Recover(dir, agree)
		refused(t, err, ErrLocked)
		for _, f := range append(peers, first) {
			f.stop()
		}
		_, err = Recover(dir, func([]Peer) error { return context.Canceled })
		refused(t, err, context.Canceled)
		mentions(t, openError(dir), "one of 3")
		earlier := filepath.Join(dir, "state.before-recovery")
		must(t, os.Mkdir(earlier, 0o700))
		_, err = Recover(dir, agree)
		mentions(t, err, "left from an earlier recovery")
		must(t, os.Remove(earlier))

		_, err = Recover(dir, agree)
		must(t, err)
		_, err = Recover(dir, agree)
		mentions(t, err, "nothing to recover")
		recovered := open(t, Options{Dir: dir})
		same(t, "the last job", recovered.View().Live(last.ID), true)
		ended, err := recovered.View().Job(sched.JobRef{ID: 1})
		must(t, err)
		same(t, "the first job", ended.Ref.ID, 1)
		same(t, "dismissed", recovered.Dismissed(), []string{first.ID(), peers[0].ID(), survivor.ID()})
		same(t, "the next id", recovered.submit(wire.Submission{}).ID, last.ID+1+restoreIDGap)
	})
}
