package rpc

import (
	"bufio"
	"bytes"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/myxce/xce/wire"
)

func TestSharedEnvironmentReadsAsIfSentInFull(t *testing.T) {
	choices := [][]string{nil, {"A=1"}, {"A=1", "B=2"}, {strings.Repeat("x", maxKeptEnv)}}
	rapid.Check(t, func(t *rapid.T) {
		var shared SharedEnv
		var frames []byte
		var sent [][]string
		for _, env := range rapid.SliceOf(rapid.SampledFrom(choices)).Draw(t, "envs") {
			r := shared.Shorten(Request{Submission: &wire.Submission{Env: env}})
			if rapid.IntRange(0, 4).Draw(t, "abandoned") < 4 {
				frames, _ = AppendRequest(frames, r)
				shared.Sent(r)
				sent = append(sent, env)
			}
		}
		conn := &Conn{in: bufio.NewReader(bytes.NewReader(frames))}
		for i, want := range sent {
			if r, err := conn.ReadRequest(); err != nil || !slices.Equal(r.Submission.Env, want) {
				t.Fatalf("request %d has another environment, or %v", i, err)
			}
		}
	})
}
