package rpc

import (
	"errors"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/myxce/xce/wire"
)

func TestPackedEnvironmentComesBackTheSame(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		env := rapid.SliceOf(rapid.StringOfN(rapid.SampledFrom([]rune("aaaa=\x00")), 0, 3, -1)).Draw(t, "env")
		original := &wire.Submission{Env: slices.Clone(env)}
		r := Request{Submission: original}
		r.packEnv()
		r.unpackEnv()
		if !slices.Equal(r.Submission.Env, env) || !slices.Equal(original.Env, env) {
			t.Fatalf("got %q, and the caller's is now %q", r.Submission.Env, original.Env)
		}
	})
}

func TestVersionsMeetAtTheOlder(t *testing.T) {
	for version, wantErr := range map[int]error{OldestVersion - 1: wire.ErrVersion, Version: nil, Version + 1: nil} {
		peer, controller := net.Pipe()
		go func() {
			defer controller.Close()
			if hello, err := ReadHello(controller); err == nil {
				_ = Answer(controller, hello, Welcome{})
			}
		}()
		if err := helloCodec.WriteFrame(peer, &Hello{Version: version}); err != nil {
			t.Fatal(err)
		}
		welcome, err := welcomeCodec.ReadFrame(peer, maxHello)
		if welcome.Err != nil {
			err = welcome.Err
		}
		if !errors.Is(err, wantErr) || err == nil && welcome.Version != Version {
			t.Errorf("a peer of version %d gets version %d and the error %v", version, welcome.Version, err)
		}
	}
}

func TestSocketUnderALongPathKnowsItsCaller(t *testing.T) {
	dir := filepath.Join(t.TempDir(), strings.Repeat("d", 200))
	if err := os.Mkdir(dir, 0o755); err != nil {
		t.Fatal(err)
	}
	listener, err := Listen(filepath.Join(dir, SocketName))
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	conn, err := Dial(t.Context(), filepath.Join(dir, SocketName))
	if err != nil {
		t.Fatal(err)
	}
	defer conn.Close()
	accepted, err := listener.AcceptUnix()
	if err != nil {
		t.Fatal(err)
	}
	defer accepted.Close()
	if caller, err := PeerCaller(accepted); err != nil || int(caller.UID) != os.Geteuid() || caller.User == "" {
		t.Errorf("got %+v and %v", caller, err)
	}
}
