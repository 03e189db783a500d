package client

import (
	"context"
	"errors"
	"io"

	"github.com/myxce/xce/internal/proto/rpc"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

// Stdio is the caller's end of a command's standard streams. Each field may be nil.
type Stdio struct {
	// Stdin may still be in a Read when the call returns.
	Stdin          io.Reader
	Stdout, Stderr io.Writer
	// Sizes sets the size of the command's terminal, at first and whenever it changes.
	Sizes <-chan TerminalSize
	// Signals are sent to the command, by their numbers on Linux.
	Signals <-chan int
	// Started is called once, before any output, with the name of the command's host.
	Started func(host string)
}

// TerminalSize is the size of a terminal in characters.
type TerminalSize struct{ Rows, Columns int }

// Attach waits for an interactive job to start, and joins it to stdio until its command ends.
// It fails with wire.ErrEnded if the job ends without starting. The job is killed if its client leaves.
//
// The stream resumes after an outage, with nothing lost or doubled. It waits for 10 minutes, or for the client's
// patience if that is longer. With a patience of 0 it does not resume.
func (c *Client) Attach(ctx context.Context, id int64, stdio Stdio) (exitCode int, err error) {
	return c.stream(ctx, rpc.Request{Op: rpc.OpAttach, Job: sched.JobRef{ID: id}}, stdio)
}

// Peek copies what a running job has written so far to stdout and stderr. With follow, it goes on until the job ends.
func (c *Client) Peek(ctx context.Context, ref sched.JobRef, follow bool, stdout, stderr io.Writer) error {
	_, err := c.stream(ctx, rpc.Request{Op: rpc.OpPeek, Job: ref, Follow: follow}, Stdio{Stdout: stdout, Stderr: stderr})
	return err
}

// Launch runs a task on a host of its job's allocation, and joins it to stdio until it ends.
// The task starts at most once, and its stream resumes as that of Attach does.
func (c *Client) Launch(ctx context.Context, task wire.Task, stdio Stdio) (exitCode int, err error) {
	return c.stream(ctx, rpc.Request{Op: rpc.OpLaunch, Job: task.Job, Task: &task}, stdio)
}

// openStream returns a plain stream only if the client has no patience, or a program on the way is too old.
func (c *Client) openStream(ctx context.Context, request rpc.Request) (_ rpc.ChunkConn, host string, _ error) {
	if request.Op != rpc.OpPeek && c.patience > 0 {
		endpoint, host, err := c.openResumable(ctx, request)
		if !errors.Is(err, wire.ErrVersion) {
			return endpoint, host, err
		}
	}
	conn, reply, err := c.open(ctx, request)
	return conn, string(reply.Data), err
}

func (c *Client) stream(ctx context.Context, request rpc.Request, stdio Stdio) (int, error) {
	streaming, stop := context.WithCancel(ctx)
	defer stop()
	conn, host, err := c.openStream(streaming, request)
	if err != nil {
		return 0, err
	}
	defer conn.Close()
	defer c.closeWith(ctx, conn)()
	if stdio.Started != nil {
		stdio.Started(host)
	}
	go sendInput(conn, stdio.Stdin)
	go sendControls(streaming, conn, stdio)
	for {
		chunk, err := conn.ReadChunk()
		if err != nil {
			return 0, c.lost(ctx, err)
		}
		switch chunk.Kind {
		case rpc.Stdout:
			err = writeTo(stdio.Stdout, chunk.Data)
		case rpc.Stderr:
			err = writeTo(stdio.Stderr, chunk.Data)
		case rpc.Exit:
			return chunk.A, nil
		case rpc.Failure:
			err = wire.ErrState.Errorf("%s", chunk.Data)
		}
		if err != nil {
			return 0, err
		}
	}
}

func writeTo(w io.Writer, data []byte) error {
	if w == nil {
		return nil
	}
	_, err := w.Write(data)
	return err
}

// The senders drop errors, because the reader of the connection meets and reports them.

func sendInput(conn rpc.ChunkConn, stdin io.Reader) {
	for buffer := make([]byte, 32<<10); stdin != nil; {
		n, err := stdin.Read(buffer)
		if n > 0 && conn.SendChunk(rpc.Chunk{Kind: rpc.Stdin, Data: buffer[:n]}) != nil {
			return
		}
		if err != nil {
			break
		}
	}
	_ = conn.SendChunk(rpc.Chunk{Kind: rpc.CloseStdin})
}

func sendControls(ctx context.Context, conn rpc.ChunkConn, stdio Stdio) {
	for {
		select {
		case size, open := <-stdio.Sizes:
			if !open {
				stdio.Sizes = nil
				continue
			}
			_ = conn.SendChunk(rpc.Chunk{Kind: rpc.Resize, A: size.Rows, B: size.Columns})
		case signal, open := <-stdio.Signals:
			if !open {
				stdio.Signals = nil
				continue
			}
			_ = conn.SendChunk(rpc.Chunk{Kind: rpc.Signal, A: signal})
		case <-ctx.Done():
			return
		}
	}
}
