package controller

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/myxce/xce/internal/proto/codec"
	"github.com/myxce/xce/internal/proto/rpc"
	"github.com/myxce/xce/internal/server/fleet"
	"github.com/myxce/xce/internal/server/state"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

const (
	// maxWatchBacklog is the most events that may wait for a watcher before it is dropped.
	maxWatchBacklog = 32_768
	eventsPerReply  = 256
)

// change is an event before it is spelled out, which the watcher's own goroutine does.
type change struct {
	time time.Time
	job  state.Job
	// host is set in place of job.
	host    *fleet.Host
	removed bool
}

// watcher is the backlog of one watch.
type watcher struct {
	wake    chan struct{}
	mu      sync.Mutex
	backlog []change
	dropped bool
}

func (w *watcher) add(c change) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.dropped = w.dropped || len(w.backlog) == maxWatchBacklog
	if w.dropped {
		w.backlog = nil
	} else {
		w.backlog = append(w.backlog, c)
	}
	nudge(w.wake)
}

func (w *watcher) take() ([]change, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.dropped {
		return nil, wire.ErrTooSlow.Errorf("the watch fell more than %d events behind and was dropped", maxWatchBacklog)
	}
	changes := w.backlog
	w.backlog = nil
	return changes, nil
}

// publish never waits for a watcher.
func (t *term) publish(c change) {
	t.watchers.each(struct{}{}, func(w *watcher) { w.add(c) })
}

// whileOpen returns a context that ends if the client, who should be silent, closes the connection or speaks.
// After stop the connection may be read again.
func (t *term) whileOpen(conn *rpc.Conn) (ctx context.Context, stop func()) {
	ctx, cancel := context.WithCancel(t.ctx)
	done := make(chan struct{})
	go func() {
		defer close(done)
		defer cancel()
		_ = conn.AwaitInput() // whichever way it returns, the wait is over
	}()
	return ctx, func() {
		// A deadline cannot be set on a closed connection, whose read has ended anyway.
		_ = conn.SetReadDeadline(time.Now())
		<-done
		_ = conn.SetReadDeadline(time.Time{})
	}
}

func (t *term) watch(conn *rpc.Conn, c call) error {
	ctx, stop := t.whileOpen(conn)
	defer stop()
	w := &watcher{wake: make(chan struct{}, 1)}
	defer t.watchers.enlist(struct{}{}, w)()
	send := func(events []wire.Event) error {
		return conn.SendReply(rpc.Reply{ID: c.ID, More: true, Events: events})
	}
	err := send(nil)
	for err == nil {
		select {
		case <-w.wake:
			err = t.sendEvents(ctx, w, send)
		case <-ctx.Done():
			err = ctx.Err()
		}
	}
	return err
}

func (t *term) sendEvents(ctx context.Context, w *watcher, send func([]wire.Event) error) error {
	changes, err := w.take()
	if err != nil {
		return err
	}
	for batch := range slices.Chunk(changes, eventsPerReply) {
		events, err := t.spellOut(ctx, batch)
		if err != nil {
			return err
		}
		for part := range codec.Batches(events, eventsPerReply, replyBytes) {
			if err := send(part); err != nil {
				return err
			}
		}
	}
	return nil
}

func (t *term) spellOut(ctx context.Context, changes []change) ([]wire.Event, error) {
	events := make([]wire.Event, len(changes))
	stranger := t.publicView()
	var hosts []fleet.Host
	for i, c := range changes {
		events[i] = wire.Event{Time: c.time, HostRemoved: c.removed}
		if c.host == nil {
			events[i].Job = new(stranger.job(c.job, false))
		} else {
			hosts = append(hosts, *c.host)
		}
	}
	if len(hosts) == 0 {
		return events, nil
	}
	t.fleet.Sync()
	return events, t.inspect(ctx, func(core *sched.Core) {
		described := describeHosts(core, hosts)
		for i, c := range changes {
			if c.host != nil {
				events[i].Host, described = &described[0], described[1:]
			}
		}
	})
}
