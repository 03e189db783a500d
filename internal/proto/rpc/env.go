package rpc

import (
	"errors"
	"slices"
	"strings"
	"sync/atomic"
)

// maxPacked bounds what a frame of separators can make a controller allocate.
const maxPacked = 4096

// packEnv joins the environment into one string, which costs far less to encode and decode than a list.
// One that would not come back the same stays a list.
func (r *Request) packEnv() {
	if r.Submission == nil || len(r.Submission.Env) > maxPacked {
		return
	}
	packed := strings.Join(r.Submission.Env, "\x00")
	if packed == "" || strings.Count(packed, "\x00") != len(r.Submission.Env)-1 {
		return
	}
	submission := *r.Submission
	submission.Env = nil
	r.Submission, r.PackedEnv = &submission, packed
}

func (r *Request) unpackEnv() {
	if r.Submission != nil && r.PackedEnv != "" {
		n := min(strings.Count(r.PackedEnv, "\x00")+1, maxPacked)
		r.Submission.Env, r.PackedEnv = strings.SplitN(r.PackedEnv, "\x00", n), ""
	}
}

// maxKeptEnv bounds, in bytes, what a connection can make a controller remember.
const maxKeptEnv = 64 << 10

func isKeepable(env []string) bool {
	size := 0
	for _, variable := range env {
		size += len(variable) + 16
	}
	return 0 < size && size <= maxKeptEnv
}

// SharedEnv lets a connection send its first environment only once, however many jobs have it.
type SharedEnv struct {
	offered atomic.Bool
	kept    atomic.Pointer[[]string]
}

// Shorten returns the request to send in place of r. Call Sent with it once no later request can overtake it.
func (s *SharedEnv) Shorten(r Request) Request {
	if r.Submission == nil {
		return r
	}
	if kept := s.kept.Load(); kept != nil && slices.Equal(*kept, r.Submission.Env) {
		submission := *r.Submission
		submission.Env = nil
		r.Submission, r.SameEnv = &submission, true
	} else if kept == nil && isKeepable(r.Submission.Env) {
		r.KeepEnv = !s.offered.Swap(true)
	}
	return r
}

// Sent notes what the other end will remember of r.
func (s *SharedEnv) Sent(r Request) {
	if r.KeepEnv {
		s.kept.Store(new(slices.Clone(r.Submission.Env)))
	}
}

// shareEnv undoes Shorten. Requests then share one slice, which nothing may alter.
func (c *Conn) shareEnv(r *Request) error {
	switch {
	case r.Submission == nil:
	case r.SameEnv && c.keptEnv == nil:
		return errors.New("a request refers to an environment that was never sent")
	case r.SameEnv:
		r.Submission.Env = c.keptEnv
	case r.KeepEnv && isKeepable(r.Submission.Env):
		c.keptEnv = slices.Clip(r.Submission.Env)
	}
	return nil
}
