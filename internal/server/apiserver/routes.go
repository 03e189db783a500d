package apiserver

import (
	"context"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/klauspost/compress/gzhttp"
	"golang.org/x/exp/slog"

	"github.com/myxce/xce/internal/proto/view"
	"github.com/myxce/xce/wire"
)

const (
	// maxQueries bounds the requests that the controller works on at once. Others wait their turn.
	maxQueries    = 8
	healthTimeout = 5 * time.Second
)

//go:embed openapi.yaml dashboard
var files embed.FS

type api struct {
	source   Source
	hub      *hub
	queries  chan struct{}
	snapshot snapshotCache
	meter    *meter
}

func newAPI(source Source, logger *slog.Logger) *api {
	return &api{source: source, hub: newHub(source, logger), queries: make(chan struct{}, maxQueries), meter: newMeter()}
}

// handlers maps each path of openapi.yaml to its handler.
func (a *api) handlers() map[string]http.Handler {
	return map[string]http.Handler{
		"/api/v1/jobs":         query(a, a.jobs),
		"/api/v1/jobs/{id}":    query(a, a.job),
		"/api/v1/hosts":        query(a, a.hosts),
		"/api/v1/queues":       query(a, a.queues),
		"/api/v1/resources":    query(a, a.resources),
		"/api/v1/report":       query(a, a.report),
		"/api/v1/summary":      query(a, a.summary),
		"/api/v1/events":       http.HandlerFunc(a.events),
		"/api/v1/openapi.yaml": http.HandlerFunc(serveDescription),
		"/healthz":             http.HandlerFunc(a.health),
		"/metrics":             a.metrics(),
	}
}

func (a *api) routes() http.Handler {
	mux := http.NewServeMux()
	for pattern, handler := range a.handlers() {
		mux.Handle(pattern, handler)
	}
	mux.HandleFunc("/{$}", func(w http.ResponseWriter, r *http.Request) { http.ServeFileFS(w, r, files, "dashboard/index.html") })
	mux.Handle("/dashboard/{file}", http.FileServerFS(files))
	mux.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) {
		writeError(w, refuse(http.StatusNotFound, "no such route: /api/v1/openapi.yaml lists them"))
	})
	return mux
}

func serveDescription(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "application/yaml")
	http.ServeFileFS(w, r, files, "openapi.yaml")
}

// query makes a handler of a function that returns the body of its answer, and may add headers.
func query[T any](a *api, answer func(*http.Request, http.Header) (T, error)) http.Handler {
	return gzhttp.GzipHandler(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeout(r.Context(), requestTimeout)
		defer cancel()
		// The turn ends before the answer is written, so a slow reader keeps nobody waiting.
		body, err := inTurn(ctx, a.queries, func() (T, error) { return answer(r.WithContext(ctx), w.Header()) })
		if err != nil {
			writeError(w, err)
			return
		}
		writeJSON(w, http.StatusOK, body)
	}))
}

func inTurn[T any](ctx context.Context, turns chan struct{}, work func() (T, error)) (result T, err error) {
	select {
	case turns <- struct{}{}:
		defer func() { <-turns }()
		return work()
	case <-ctx.Done():
		return result, ctx.Err()
	}
}

func (a *api) hosts(r *http.Request, _ http.Header) ([]view.Host, error) {
	p := readParameters(r, "all")
	all := p.flag("all")
	if p.err != nil {
		return nil, p.err
	}
	hosts, err := a.source.Hosts(r.Context())
	hosts = slices.DeleteFunc(hosts, func(h wire.Host) bool { return h.Hidden && !all })
	return view.All(hosts, view.NewHost), err
}

func (a *api) queues(r *http.Request, _ http.Header) ([]view.Queue, error) {
	queues, err := a.source.Queues(r.Context())
	return view.All(queues, view.NewQueue), err
}

func (a *api) resources(r *http.Request, _ http.Header) ([]view.Resource, error) {
	resources, err := a.source.Resources(r.Context())
	return view.All(resources, view.NewResource), err
}

func (a *api) health(w http.ResponseWriter, r *http.Request) {
	ctx, cancel := context.WithTimeout(r.Context(), healthTimeout)
	defer cancel()
	if _, err := a.source.Cluster(ctx); err != nil {
		// This route needs no token, so it does not say why.
		writeError(w, refuse(http.StatusServiceUnavailable, "no leading controller answers"))
		return
	}
	writeJSON(w, http.StatusOK, map[string]string{"status": "ok"})
}

// refusal is an error with its HTTP status.
type refusal struct {
	status  int
	message string
}

func (r *refusal) Error() string { return r.message }

func refuse(status int, format string, args ...any) error {
	return &refusal{status, fmt.Sprintf(format, args...)}
}

func statusOf(err error) int {
	var r *refusal
	switch {
	case errors.As(err, &r):
		return r.status
	case errors.Is(err, wire.ErrNotFound):
		return http.StatusNotFound
	case errors.Is(err, wire.ErrInvalid), errors.Is(err, wire.ErrLimit):
		return http.StatusBadRequest
	case errors.Is(err, wire.ErrUnavailable), errors.Is(err, wire.ErrNoCluster), errors.Is(err, context.DeadlineExceeded):
		return http.StatusServiceUnavailable
	}
	return http.StatusInternalServerError
}

func writeError(w http.ResponseWriter, err error) {
	writeJSON(w, statusOf(err), map[string]string{"error": err.Error()})
}

func writeJSON[T any](w http.ResponseWriter, status int, body T) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // it fails only when the reader has gone
}
