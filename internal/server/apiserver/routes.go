package apiserver

import (
	"context"
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/klauspost/compress/gzhttp"
	"golang.org/x/exp/slog"

	"github.com/myxce/xce/internal/proto/rpc"
	"github.com/myxce/xce/wire"
)

const healthTimeout = 5 * time.Second

//go:embed openapi.yaml dashboard
var files embed.FS

type api struct {
	// life ends when the server does.
	life       context.Context
	source     Source
	hub        *hub
	queries    chan struct{}
	shared     sharedAnswers
	snapshot   cache[snapshot]
	recentEnds cache[rpc.Ends]
	meter      *meter
}

func newAPI(life context.Context, source Source, logger *slog.Logger) *api {
	return &api{
		life: life, source: source, hub: newHub(source, logger), queries: make(chan struct{}, maxQueries),
		shared: sharedAnswers{byAddress: map[string]*sharedAnswer{}}, meter: newMeter(),
	}
}

// handlers maps each path of openapi.yaml to its handler.
func (a *api) handlers() map[string]http.Handler {
	return map[string]http.Handler{
		"/api/v1/cluster":      query(a, unshared, a.cluster),
		"/api/v1/jobs":         query(a, unshared, a.jobs),
		"/api/v1/jobs/{id}":    query(a, unshared, a.job),
		"/api/v1/job-table":    query(a, longestReuse, a.jobTable),
		"/api/v1/hosts":        query(a, longestReuse, a.hosts),
		"/api/v1/hosts/{name}": query(a, unshared, a.host),
		"/api/v1/host-table":   query(a, unshared, a.hostTable),
		"/api/v1/elastic":      query(a, unshared, a.elastic),
		"/api/v1/queues":       query(a, unshared, a.queues),
		"/api/v1/waiting":      query(a, longestReuse, a.waiting),
		"/api/v1/users":        query(a, longestReuse, a.users),
		"/api/v1/shares":       query(a, longestReuse, a.shares),
		"/api/v1/resources":    query(a, longestReuse, a.resources),
		"/api/v1/pools/{name}": query(a, longestReuse, a.pool),
		"/api/v1/reservations": query(a, longestReuse, a.reservations),
		"/api/v1/report":       query(a, longestHistoryReuse, a.report),
		"/api/v1/throughput":   query(a, longestHistoryReuse, a.throughput),
		"/api/v1/summary":      query(a, time.Second, a.summary),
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
	assets := gzhttp.GzipHandler(http.FileServerFS(files))
	mux.Handle("/dashboard/{file}", assets)
	mux.Handle("/dashboard/pages/{file}", assets)
	mux.Handle("/dashboard/parts/{file}", assets)
	mux.HandleFunc("/", func(w http.ResponseWriter, _ *http.Request) {
		writeError(w, refuse(http.StatusNotFound, "no such route: /api/v1/openapi.yaml lists them"))
	})
	return mux
}

func serveDescription(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("Content-Type", "application/yaml")
	http.ServeFileFS(w, r, files, "openapi.yaml")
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
	case errors.Is(err, wire.ErrVersion):
		return http.StatusNotImplemented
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
