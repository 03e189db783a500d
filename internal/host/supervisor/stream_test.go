//go:build linux

package supervisor

import (
	"strings"
	"testing"
	"time"

	"github.com/myxce/xce/internal/host/contain"
	"github.com/myxce/xce/internal/proto/agentproto"
	"github.com/myxce/xce/internal/proto/rpc"
)

// client is the user's end of a stream.
type client struct {
	h *host
	*rpc.Conn
	stdout, stderr strings.Builder
}

func (h *host) open(open agentproto.Open, first ...rpc.Chunk) *client {
	h.Helper()
	conn, err := h.Stream(h.Context(), open)
	h.must(err)
	h.Cleanup(func() { conn.Close() })
	h.must(conn.SetDeadline(time.Now().Add(testDeadline)))
	c := &client{h: h, Conn: rpc.NewConn(conn)}
	for _, chunk := range first {
		h.must(c.SendChunk(chunk))
	}
	return c
}

func (c *client) next() rpc.Chunk {
	c.h.Helper()
	chunk, err := c.ReadChunk()
	c.h.must(err)
	if chunk.Kind == rpc.Stdout {
		c.stdout.Write(chunk.Data)
	} else {
		c.stderr.Write(chunk.Data)
	}
	return chunk
}

func (c *client) await(text string) {
	c.h.Helper()
	for !strings.Contains(c.stdout.String(), text) {
		c.next()
	}
}

// finish returns the exit code, or -1 for a failure.
func (c *client) finish() int {
	c.h.Helper()
	for {
		switch chunk := c.next(); chunk.Kind {
		case rpc.Exit:
			return chunk.A
		case rpc.Failure:
			return -1
		}
	}
}

func input(text string) rpc.Chunk { return rpc.Chunk{Kind: rpc.Stdin, Data: []byte(text)} }

func (h *host) interactive(command string, terminal bool) agentproto.Attempt {
	job := h.job(command)
	job.Interactive, job.Terminal = true, terminal
	return h.start(job)
}

func TestInteractiveJob(t *testing.T) {
	t.Parallel()
	h := newHost(t, contain.Auto)
	a := h.interactive("tr a-z A-Z; echo err >&2; head -c 3000000 /dev/zero; exit 4", false)
	c := h.open(agentproto.Open{Attempt: a}, input("hello\n"), rpc.Chunk{Kind: rpc.CloseStdin})
	equal(t, "the exit code", c.finish(), 4)
	equal(t, "the completeness of stdout", c.stdout.String() == "HELLO\n"+strings.Repeat("\x00", 3000000), true)
	equal(t, "stderr", c.stderr.String(), "err\n")
	h.expect(h.end(a), agentproto.Exited, "", 4)
	equal(t, "the default output file", h.read("xce-1.out"), "")
	equal(t, "the end of a late client", h.open(agentproto.Open{Attempt: a}).finish(), -1)

	a = h.interactive("echo ready; exec sleep 1000", false)
	c = h.open(agentproto.Open{Attempt: a})
	c.await("ready")
	equal(t, "the end of a second client", h.open(agentproto.Open{Attempt: a}).finish(), -1)
	c.Close()
	h.expect(h.end(a), agentproto.Killed, agentproto.ReasonSignal, 130)
}

func TestTerminal(t *testing.T) {
	t.Parallel()
	h := newHost(t, contain.Auto)
	a := h.interactive(`read word; stty size; echo "got $word" >/dev/tty; exec sleep 1000`, true)
	c := h.open(agentproto.Open{Attempt: a}, rpc.Chunk{Kind: rpc.Resize, A: 31, B: 97}, input("this\n"))
	c.await("31 97\r\ngot this\r\n")
	h.must(c.SendChunk(input("\x03")))
	equal(t, "the exit code after Ctrl-C", c.finish(), 130)
}

func TestTasksEndWithTheirJob(t *testing.T) {
	t.Parallel()
	h := newHost(t, contain.Auto)
	a := h.start(h.job("echo >ready; " + gate))
	h.awaitLine("ready")
	c := h.open(agentproto.Open{Attempt: a, Task: h.job("echo $LSB_JOBID; exit 6")})
	equal(t, "the task's exit code", c.finish(), 6)
	equal(t, "the task's job", c.stdout.String(), "1\n")

	c = h.open(agentproto.Open{Attempt: a, Task: h.job("echo $$ >pid; exec sleep 1000")})
	pid := h.awaitPID("pid")
	h.session.Send(agentproto.Command{Suspend: &a})
	h.eventually("the task's stop", func() bool { return state(pid) == "T" })
	h.session.Send(agentproto.Command{Resume: &a})
	h.write("go", "")
	equal(t, "the exit code of a task whose job ended", c.finish(), 137)
	equal(t, "the end of a task that comes too late", h.open(agentproto.Open{Attempt: a, Task: h.job("true")}).finish(), -1)
}

func TestTaskEndsWithItsStreamThoughItsInputIsFull(t *testing.T) {
	t.Parallel()
	h := newHost(t, contain.Auto)
	task := h.job("echo $$ >pid; exec sleep 1000")
	c := h.open(agentproto.Open{Attempt: task.Attempt, Task: task}, input(strings.Repeat("x", 100<<10)))
	pid := h.awaitPID("pid")
	c.Close()
	h.awaitGone(pid)
}

func TestTaskStartsOnlyAtBeginAndOnlyOnce(t *testing.T) {
	t.Parallel()
	h := newHost(t, contain.Auto)
	task := h.job("echo >>runs; " + gate + "echo late; exit 6")
	open := agentproto.Open{Attempt: task.Attempt, Task: task, Key: "lost", Patience: time.Hour}
	abandoned := h.open(open)
	equal(t, "the first chunk", abandoned.next().Kind, rpc.Ready)
	abandoned.Close()

	begin := rpc.Chunk{Kind: rpc.Begin, Number: 1}
	open.Key = "kept"
	first := h.open(open, begin)
	h.awaitLine("runs")
	first.Close()
	h.release() // with no agent, only the streams keep the supervisor
	h.write("go", "")
	again := agentproto.Open{Attempt: task.Attempt, Key: "kept", Resume: true}
	c := h.open(again, begin)
	equal(t, "the exit code", c.finish(), 6)
	equal(t, "the output", c.stdout.String(), "late\n")
	equal(t, "the runs", h.read("runs"), "\n")

	again.Attempt.Job.ID++
	equal(t, "the end of another job's stream with that key", h.open(again).finish(), -1)
}

func TestJobEndsWhenItsClientDoesNotReturn(t *testing.T) {
	t.Parallel()
	h := newHost(t, contain.Auto)
	a := h.interactive("echo ready; exec sleep 1000", false)
	c := h.open(agentproto.Open{Attempt: a, Key: "k", Patience: 2 * time.Second}, rpc.Chunk{Kind: rpc.Begin, Number: 1})
	c.await("ready")
	c.Close()
	h.expect(h.end(a), agentproto.Killed, agentproto.ReasonSignal, 130)
}

func TestPeek(t *testing.T) {
	t.Parallel()
	h := newHost(t, contain.Auto)
	job := h.job("echo oops >&2; echo first; " + gate + "echo second")
	job.Stdout, job.Stderr, job.NoReport = "o", "e", true
	a := h.start(job)
	h.awaitLine("o")
	c := h.open(agentproto.Open{Attempt: a, Peek: &agentproto.Peek{}})
	equal(t, "the end of a peek", c.finish(), 0)
	equal(t, "the output so far", c.stdout.String()+"|"+c.stderr.String(), "first\n|oops\n")

	c = h.open(agentproto.Open{Attempt: a, Peek: &agentproto.Peek{Follow: true}})
	c.await("first")
	h.write("go", "")
	equal(t, "the end of a following peek", c.finish(), 0)
	equal(t, "the whole output", c.stdout.String(), "first\nsecond\n")
}
