package apiserver

import (
	"context"
	"encoding/json"
	"net/http"
	"time"

	"github.com/klauspost/compress/gzhttp"
)

// maxQueries bounds the requests that the controller works on at once. Others wait their turn.
const maxQueries = 8

// unshared is for query, and has each request answered afresh.
const unshared = 0

// query makes a handler of a function that returns the body of its answer, and may fill in the rest.
// Requests that accept it share an answer for up to longestReuse.
func query[T any](a *api, longestReuse time.Duration, bodyOf func(*http.Request, *answer) (T, error)) http.Handler {
	produce := func(ctx context.Context, r *http.Request) (answer, error) {
		ctx, cancel := context.WithTimeout(ctx, requestTimeout)
		defer cancel()
		// The turn ends before the answer is written, so a slow reader keeps nobody waiting.
		select {
		case a.queries <- struct{}{}:
			defer func() { <-a.queries }()
		case <-ctx.Done():
			return answer{}, ctx.Err()
		}
		result := answer{header: http.Header{}, made: time.Now()}
		body, err := bodyOf(r.WithContext(ctx), &result)
		if err != nil {
			return answer{}, err
		}
		result.body, err = json.Marshal(body)
		result.body = append(result.body, '\n')
		return result, err
	}
	answerTo := func(r *http.Request) (answer, error) {
		if longestReuse == unshared || !acceptsStale(r) {
			return produce(r.Context(), r)
		}
		// Others may be waiting for the answer when its first reader leaves.
		return a.shared.get(r.Context(), r.URL.RequestURI(), longestReuse, func() (answer, error) { return produce(a.life, r) })
	}
	return gzhttp.GzipHandler(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		result, err := answerTo(r)
		if err != nil {
			writeError(w, err)
			return
		}
		result.write(w)
	}))
}
