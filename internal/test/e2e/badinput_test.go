package e2e

import (
	"io"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/myxce/xce/internal/proto/rpc"
	"github.com/myxce/xce/internal/test/clustertest"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
	"github.com/myxce/xce/wire/client"
)

func TestBadSubmissionsChangeNothing(t *testing.T) {
	c := start(t, "max_pending_per_user: 2")
	for _, bad := range []struct {
		job  wire.Submission
		code wire.Code
		text string
	}{
		{wire.Submission{Queue: "nosuch"}, wire.ErrInvalid, "nosuch"},
		{wire.Submission{Requirements: []string{"rusage[unheard=1]"}}, wire.ErrInvalid, "unheard"},
		{wire.Submission{Requirements: []string{"select[mem > > 1]"}}, wire.ErrInvalid, "column 14"},
		{wire.Submission{Hosts: []string{"nowhere"}}, wire.ErrInvalid, "nowhere"},
		{wire.Submission{Dependency: "done(nameless)"}, wire.ErrInvalid, "nameless"},
		{wire.Submission{MemoryLimit: "lots"}, wire.ErrInvalid, "lots"},
		{wire.Submission{Slots: -1}, wire.ErrInvalid, "negative"},
		{wire.Submission{Array: []sched.Range{{First: 5, Last: 1, Step: 0}}}, wire.ErrInvalid, ""},
		{wire.Submission{Array: upTo(1 << 40)}, wire.ErrInvalid, ""},
		{wire.Submission{Env: []string{"A=\x00"}}, wire.ErrInvalid, "NUL"},
		{wire.Submission{Deadline: time.Now().Add(-time.Minute)}, wire.ErrInvalid, "passed"},
		{wire.Submission{Name: strings.Repeat("n", 5000)}, wire.ErrLimit, "name"},
		{wire.Submission{Script: strings.Repeat("#", 5<<20)}, wire.ErrLimit, "script"},
		{wire.Submission{Script: strings.Repeat("#", 17<<20)}, wire.ErrLimit, "16 MiB"},
	} {
		bad.job.Command = "true"
		_, err := c.Client.Submit(c.Context(), bad.job)
		wantError(t, err, bad.code, bad.text)
	}
	held := wire.Submission{Command: "true", Held: true}
	if first := c.Submit(held); first.ID != 1 {
		t.Errorf("the first job that was accepted is %s", first)
	}
	c.Submit(held)
	_, err := c.Client.Submit(c.Context(), held)
	wantError(t, err, wire.ErrLimit, "2")
}

func TestImpossibleRequestDrawsAWarning(t *testing.T) {
	c := start(t, "memory_unit: GB")
	receipt, err := c.Client.Submit(c.Context(), wire.Submission{Command: "true", Requirements: []string{"rusage[mem=214800]"}})
	must(t, err)
	wantText(t, strings.Join(receipt.Warnings, "\n"), "214800 GB")
	c.AwaitState(c.Submit(wire.Submission{Command: "true"}), wire.Done)
}

func TestBadConfigurationStartsNothing(t *testing.T) {
	t.Parallel()
	dir := clustertest.TempDir(t)
	file, state := writeFile(t, dir, "xce.yaml", "policy: easy\nqueus: []\n"), filepath.Join(dir, "state")
	for _, args := range [][]string{{"check"}, {"serve", "--dir", state}, {"run", "--dir", state, exampleJobs(t)[0]}} {
		out := clustertest.Run(t, clustertest.Command(t, "xce-controller", append(args, "--config", file)...))
		wantExit(t, out, 1)
		wantText(t, out.Stderr, "xce.yaml:2", "queues")
	}
	if made, _ := filepath.Glob(state); len(made) > 0 {
		t.Error("the directory was made all the same")
	}
	example := filepath.Join(clustertest.Root(t), "examples", "xce.yaml")
	wantExit(t, clustertest.Run(t, clustertest.Command(t, "xce-controller", "check", "--config", example)), 0)
	wantExit(t, clustertest.Run(t, clustertest.Command(t, "xce-controller", "check")), 2)
}

func TestSecondControllerIsRefused(t *testing.T) {
	c := start(t, "")
	out := c.Run("xce-controller", "serve")
	wantExit(t, out, 1)
	if wantText(t, out.Stderr, c.Dir, "controller"); strings.Count(out.Stderr, "\n") != 1 {
		t.Errorf("want one line, got:\n%s", out.Stderr)
	}
	c.Client = clustertest.Connect(t, c.Controller, c.Dir)
	c.AwaitState(c.Submit(wire.Submission{Command: "true"}), wire.Done)
}

func dialRaw(t *testing.T, c *clustertest.Cluster) net.Conn {
	t.Helper()
	conn, err := rpc.Dial(c.Context(), c.Socket())
	must(t, err)
	t.Cleanup(func() { conn.Close() })
	must(t, conn.SetDeadline(time.Now().Add(clustertest.Patience)))
	return conn
}

func TestBadFrameClosesOnlyItsConnection(t *testing.T) {
	c := start(t, "")
	frame := func(payload []byte) []byte {
		data, err := wire.AppendFrame(nil, payload)
		must(t, err)
		return data
	}
	damaged := frame(make([]byte, 64))
	damaged[20] ^= 1
	for name, data := range map[string][]byte{
		"text":       []byte("GET / HTTP/1.1\r\n\r\n"),
		"damaged":    damaged,
		"oversized":  frame(make([]byte, rpc.MaxRequest+1))[:wire.FrameHeaderSize],
		"no message": frame([]byte("not a message at all")),
	} {
		for _, role := range []rpc.Role{"", rpc.RoleClient, rpc.RoleAgent} {
			if name == "oversized" && role == rpc.RoleAgent {
				continue // an agent's frames may be larger
			}
			conn := dialRaw(t, c)
			if role != "" {
				_, err := rpc.Greet(conn, rpc.Hello{Role: role, Host: "head"})
				must(t, err)
			}
			_, err := conn.Write(data)
			must(t, err)
			if _, err := io.ReadAll(conn); os.IsTimeout(err) {
				t.Errorf("%s as %q: the connection stays open", name, role)
			}
		}
	}
	c.AwaitState(c.Submit(wire.Submission{Command: "true"}), wire.Done)
	if joins := strings.Count(c.Controller.Log(), "a host has joined"); joins != 1 {
		t.Errorf("the worker joined %d times, want its connection left alone", joins)
	}
}

func TestRequestsWithPartsMissingAreAnswered(t *testing.T) {
	c := startBare(t, "")
	for _, op := range []rpc.Op{
		rpc.OpSubmit, rpc.OpCheck, rpc.OpSubmission, rpc.OpWait, rpc.OpWhy, rpc.OpControl, rpc.OpModify, rpc.OpAdminHost,
		rpc.OpAdminQueue, rpc.OpRemovePeer, rpc.OpAttach, rpc.OpPeek, rpc.OpLaunch, "from-a-later-release",
	} {
		conn := rpc.NewConn(dialRaw(t, c))
		_, err := rpc.Greet(conn, rpc.Hello{Role: rpc.RoleClient})
		must(t, err)
		must(t, conn.SendRequest(rpc.Request{ID: 7, Op: op}))
		if reply, err := conn.ReadReply(); err != nil || reply.ID != 7 || reply.Err == nil || reply.Err.Code == wire.ErrInternal {
			t.Errorf("%s: got %+v and %v, want a refusal", op, reply.Err, err)
		}
	}
	for _, role := range []rpc.Role{rpc.RoleRaft, rpc.RolePeer, rpc.RoleEnrol, "wizard"} {
		_, err := rpc.Greet(dialRaw(t, c), rpc.Hello{Role: role})
		wantError(t, err, wire.ErrDenied)
	}
}

func TestClientsWaitOnlyWhileThereIsSomethingToWaitFor(t *testing.T) {
	c := start(t, "")
	dial := func(dir string) error {
		_, err := client.Dial(c.Context(), dir, client.WithPatience(50*time.Millisecond))
		return err
	}
	wantError(t, dial(t.TempDir()), wire.ErrNoCluster, "xce-controller serve")
	c.Controller.Stop()
	wantError(t, dial(c.Dir), wire.ErrNoCluster, "xce-controller serve")

	c.Controller.Start()
	gate := clustertest.NewGate(t)
	ref := c.Submit(wire.Submission{Command: gate.Command()})
	ctx, waited := c.Context(), make(chan error)
	go func() {
		_, err := c.Client.Wait(ctx, ref)
		waited <- err
	}()
	c.Controller.Stop()
	wantError(t, dial(c.Dir), wire.ErrUnavailable, "50ms", "xce-controller serve")
	gate.Open()
	c.Controller.Start()
	must(t, <-waited)
	c.AwaitState(ref, wire.Done)
}
