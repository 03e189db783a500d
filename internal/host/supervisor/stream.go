//go:build linux

package supervisor

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"

	"github.com/myxce/xce/internal/proto/agentproto"
	"github.com/myxce/xce/internal/proto/rpc"
)

const (
	chunkSize = 32 << 10
	// keepAlive is how often a plain stream is written to, which is how a client's leaving is noticed while
	// the job does not read its input.
	keepAlive = time.Second
	// sizeWait is how long a job waits to be told the size of its terminal.
	sizeWait = 200 * time.Millisecond
	// After the program's end, a daemon or a process outside the job may hold its output open. That is then read for
	// strayWait in all, and for no more than the largest pipe holds.
	strayWait  = time.Second
	strayBytes = 1 << 20
	endOfFile  = "\x04"
)

// stream joins a client to a job, a task or a peek.
type stream struct {
	conn rpc.ChunkConn
	// gone closes with conn, when the client has left.
	gone <-chan struct{}
	task bool
	// daemons means that processes outlast the task's program, and may still write.
	daemons bool

	input    *os.File
	terminal bool
	outputs  []*os.File
	pumps    sync.WaitGroup
	ended    atomic.Bool
	reading  sync.Once
	sized    chan struct{}
}

func newStream(conn rpc.ChunkConn, gone <-chan struct{}) *stream {
	return &stream{conn: conn, gone: gone, sized: make(chan struct{}, 1)}
}

// plainConn is the one connection of a stream that does not resume.
type plainConn struct {
	*rpc.Conn
	closed func()
}

func (c plainConn) Close() error {
	c.closed()
	return c.Conn.Close()
}

func newPlainStream(conn *rpc.Conn) *stream {
	gone := make(chan struct{})
	st := newStream(plainConn{conn, sync.OnceFunc(func() { close(gone) })}, gone)
	go func() {
		for st.pause(keepAlive) {
			st.send(rpc.Chunk{Kind: rpc.Stdout})
		}
	}()
	return st
}

// pause returns false if the client has left.
func (st *stream) pause(d time.Duration) bool {
	select {
	case <-st.gone:
		return false
	case <-time.After(d):
		return true
	}
}

func (st *stream) send(chunk rpc.Chunk) bool {
	err := st.conn.SendChunk(chunk)
	if err != nil {
		st.conn.Close()
	}
	return err == nil
}

// conclude sends the last chunk, and leaves the closing to the client: to close with input unread would reset
// the connection, and could lose output.
func (st *stream) conclude(last rpc.Chunk) {
	st.send(last)
	st.read(nil)
}

func (st *stream) fail(format string, args ...any) {
	st.conclude(rpc.Chunk{Kind: rpc.Failure, Data: fmt.Appendf(nil, format, args...)})
}

// connect gives the client those of the job's standard streams that have no file.
func (st *stream) connect(j *job, f *files) error {
	var err error
	if j.Terminal {
		err = st.openTerminal(j.User, f)
	} else {
		err = errors.Join(st.pipeInput(&f.stdin), st.pipeOutput(&f.stdout, rpc.Stdout), st.pipeOutput(&f.stderr, rpc.Stderr))
	}
	if err != nil {
		return fmt.Errorf("cannot connect the job to its client: %w", err)
	}
	st.read(j)
	if j.Terminal {
		select {
		case <-st.sized:
		case <-time.After(sizeWait):
		}
	}
	return nil
}

func (st *stream) pipeInput(end **os.File) (err error) {
	if *end == nil {
		*end, st.input, err = os.Pipe()
	}
	return err
}

func (st *stream) pipeOutput(end **os.File, kind rpc.ChunkKind) error {
	if *end != nil {
		return nil
	}
	r, w, err := os.Pipe()
	if *end = w; err == nil {
		st.pump(r, kind)
	}
	return err
}

func (st *stream) openTerminal(owner agentproto.User, f *files) error {
	master, slave, err := pty.Open()
	if err != nil {
		return err
	}
	if master, err = unblock(master); err != nil {
		slave.Close()
		return err
	}
	st.input, st.terminal = master, true
	st.pump(master, rpc.Stdout)
	err = errors.Join(slave.Chown(owner.UID, -1), pty.Setsize(slave, &pty.Winsize{Rows: 24, Cols: 80}))
	for number, end := range []**os.File{&f.stdin, &f.stdout, &f.stderr} {
		if *end == nil {
			*end, f.terminal = slave, number
		}
	}
	if f.terminal < 0 {
		slave.Close()
	}
	return err
}

// unblock trades a file for one that takes deadlines, and whose Close interrupts its readers and writers.
func unblock(file *os.File) (*os.File, error) {
	defer file.Close()
	fd, err := unix.FcntlInt(file.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return nil, err
	}
	_ = unix.SetNonblock(fd, true) // it cannot fail on an open file
	return os.NewFile(uintptr(fd), file.Name()), nil
}

// pump sends output to the client. Once that has left, it discards output, so that the job can end in its own way.
func (st *stream) pump(output *os.File, kind rpc.ChunkKind) {
	st.outputs = append(st.outputs, output)
	st.pumps.Go(func() {
		buffer, wait, left := make([]byte, chunkSize), strayWait, strayBytes
		for left > 0 {
			ended, began := st.ended.Load(), time.Now()
			if ended {
				limitRead(output, wait)
			}
			n, err := output.Read(buffer)
			if err != nil {
				return
			}
			if ended {
				wait, left = wait-time.Since(began), left-n
			}
			st.send(rpc.Chunk{Kind: kind, Data: buffer[:n]})
		}
	})
}

func limitRead(output *os.File, wait time.Duration) {
	_ = output.SetReadDeadline(time.Now().Add(wait)) // pipes and terminals take deadlines
}

// discardOutput spares daemons the SIGPIPE that closing their output would bring.
func discardOutput(output *os.File) {
	defer output.Close()
	_ = output.SetReadDeadline(time.Time{})
	_, _ = io.Copy(io.Discard, output) // it ends with the last of them
}

// read starts, once, to take the client's chunks. With no job it drops them.
func (st *stream) read(j *job) {
	st.reading.Do(func() {
		go func() {
			defer st.conn.Close()
			for chunk, err := st.conn.ReadChunk(); err == nil; chunk, err = st.conn.ReadChunk() {
				if j != nil {
					st.deliver(j, chunk)
				}
			}
		}()
	})
}

// deliver drops errors: input for a job that has closed its own is lost, as it would be in a shell.
func (st *stream) deliver(j *job, chunk rpc.Chunk) {
	switch {
	case chunk.Kind == rpc.Stdin:
		_, _ = st.input.Write(chunk.Data)
	case chunk.Kind == rpc.CloseStdin && st.terminal:
		_, _ = st.input.WriteString(endOfFile)
	case chunk.Kind == rpc.CloseStdin:
		st.input.Close()
	case chunk.Kind == rpc.Resize && st.terminal:
		_ = pty.Setsize(st.input, &pty.Winsize{Rows: uint16(chunk.A), Cols: uint16(chunk.B)})
		notify(st.sized)
	case chunk.Kind == rpc.Signal:
		j.post(func() { j.signal(syscall.Signal(chunk.A)) })
	}
}

// finish sends what is left of the output, and then how the job ended.
func (st *stream) finish(end agentproto.Finished) {
	st.ended.Store(true)
	for _, output := range st.outputs {
		limitRead(output, strayWait)
	}
	st.pumps.Wait()
	st.input.Close()
	for _, output := range st.outputs {
		if st.daemons {
			go discardOutput(output)
		} else {
			output.Close()
		}
	}
	if end.Ending == agentproto.NotStarted || end.Ending == agentproto.PreExecFailed {
		st.fail("%s", end.Message)
		return
	}
	if st.task && end.Reason == agentproto.ReasonZombie && end.Ending == agentproto.Killed {
		st.fail("the task was killed: %s", end.Message)
		return
	}
	if end.Ending == agentproto.Killed && end.Message != "" {
		st.send(rpc.Chunk{Kind: rpc.Stderr, Data: fmt.Appendf(nil, "%s: %s\n", cmp.Or(end.Reason, "xce"), end.Message)})
	}
	st.conclude(rpc.Chunk{Kind: rpc.Exit, A: end.ExitCode})
}
