package rpc

import "strings"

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
