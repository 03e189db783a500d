package apiserver

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/exp/slog"

	"github.com/myxce/xce/internal/proto/view"
	"github.com/myxce/xce/wire"
)

const (
	maxReaders = 256
	// readerBacklog is how many events a reader may fall behind before it is dropped.
	readerBacklog = 16384
	writeTimeout  = 10 * time.Second
	pingInterval  = 5 * time.Second
	rewatchDelay  = 500 * time.Millisecond
)

// hub watches the cluster once, on behalf of every reader of the event stream, the metrics and the summary.
type hub struct {
	source Source
	logger *slog.Logger
	// done and exited count the events of jobs that ended.
	done, exited atomic.Int64
	ends         seenEnds

	mu sync.Mutex
	// watching is closed while the watch is in place.
	watching chan struct{}
	readers  map[*reader]struct{}
}

type reader struct {
	events chan *encodedEvent
	// drop ends the reader's request.
	drop context.CancelFunc
}

// encodedEvent is encoded by the first reader that needs it, and so never on the watch's goroutine.
type encodedEvent struct{ text func() string }

func newHub(source Source, logger *slog.Logger) *hub {
	return &hub{source: source, logger: logger, watching: make(chan struct{}), readers: map[*reader]struct{}{}}
}

func (h *hub) run(ctx context.Context) {
	for ctx.Err() == nil {
		err := h.source.Watch(ctx, h.ready, h.publish)
		h.logger.Debug("the API server's watch ended", "error", err)
		h.lose()
		select {
		case <-ctx.Done():
		case <-time.After(rewatchDelay):
		}
	}
}

func (h *hub) ready() error {
	h.mu.Lock()
	defer h.mu.Unlock()
	if !isClosed(h.watching) {
		close(h.watching)
	}
	return nil
}

// lose drops every reader, which is how each learns that it has missed events.
func (h *hub) lose() {
	h.mu.Lock()
	defer h.mu.Unlock()
	if isClosed(h.watching) {
		h.watching = make(chan struct{})
	}
	for r := range h.readers {
		r.drop()
	}
	clear(h.readers)
}

func isClosed(c chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

// publish never waits for a reader.
func (h *hub) publish(e wire.Event) error {
	if e.Job != nil {
		h.note(e.Job)
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if len(h.readers) == 0 {
		return nil
	}
	encoded := &encodedEvent{sync.OnceValue(func() string { return encodeEvent(e) })}
	for r := range h.readers {
		select {
		case r.events <- encoded:
		default:
			h.logger.Warn("dropped a slow reader of the event stream", "backlog", readerBacklog)
			r.drop()
			delete(h.readers, r)
		}
	}
	return nil
}

func (h *hub) note(job *wire.Job) {
	h.ends.note(job)
	switch job.State {
	case wire.Done:
		h.done.Add(1)
	case wire.Exited:
		h.exited.Add(1)
	}
}

func (h *hub) subscribe(ctx context.Context, drop context.CancelFunc) (*reader, error) {
	h.mu.Lock()
	watching := h.watching
	h.mu.Unlock()
	select {
	case <-watching:
	case <-ctx.Done():
	case <-time.After(healthTimeout):
	}

	h.mu.Lock()
	defer h.mu.Unlock()
	switch {
	case !isClosed(h.watching):
		return nil, refuse(http.StatusServiceUnavailable, "no leading controller answers")
	case len(h.readers) >= maxReaders:
		return nil, refuse(http.StatusServiceUnavailable, "too many readers of the event stream: the limit is %d", maxReaders)
	}
	r := &reader{events: make(chan *encodedEvent, readerBacklog), drop: drop}
	h.readers[r] = struct{}{}
	return r, nil
}

func (h *hub) unsubscribe(r *reader) {
	h.mu.Lock()
	defer h.mu.Unlock()
	delete(h.readers, r)
}

func encodeEvent(e wire.Event) string {
	switch {
	case e.Job != nil:
		return serverSentEvent("job", view.NewJob(*e.Job))
	case e.HostRemoved:
		return serverSentEvent("host_removed", view.NewHost(*e.Host))
	case e.Host != nil:
		return serverSentEvent("host", view.NewHost(*e.Host))
	}
	return "" // a kind of event from a newer controller
}

func serverSentEvent[T any](name string, body T) string {
	data, err := json.Marshal(body)
	if err != nil {
		return ""
	}
	return fmt.Sprintf("event: %s\ndata: %s\n\n", name, data)
}

func (a *api) events(w http.ResponseWriter, r *http.Request) {
	ctx, drop := context.WithCancel(r.Context())
	defer drop()
	reader, err := a.hub.subscribe(ctx, drop)
	if err != nil {
		writeError(w, err)
		return
	}
	defer a.hub.unsubscribe(reader)
	w.Header().Set("Content-Type", "text/event-stream")
	if r.Method == http.MethodHead {
		return
	}

	ping := time.NewTicker(pingInterval)
	defer ping.Stop()
	connection := http.NewResponseController(w)
	for text := "retry: 1000\n" + serverSentEvent("ready", struct{}{}); ctx.Err() == nil; {
		err := connection.SetWriteDeadline(time.Now().Add(writeTimeout))
		if err == nil {
			_, err = io.WriteString(w, text)
		}
		if err != nil || len(reader.events) == 0 && connection.Flush() != nil {
			return
		}
		select {
		case e := <-reader.events:
			text = e.text()
		case <-ping.C:
			text = serverSentEvent("ping", struct{}{})
		case <-ctx.Done():
		}
	}
}
