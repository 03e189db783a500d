package agentproto

import (
	"bufio"
	"cmp"
	"errors"
	"net"
	"sync"
	"time"

	"github.com/myxce/xce/internal/proto/codec"
	"github.com/myxce/xce/internal/proto/scratch"
)

//go:generate go run github.com/myxce/xce/internal/tools/wiregen Command Report

const (
	maxMessage = 32 << 20
	// maxBacklog is the most messages that may wait for a peer that does not read.
	maxBacklog = 1 << 18
	batchBytes = 64 << 10
	closeWait  = time.Second
)

// DefaultQuiet is the most that a sound leader with peers leaves between its messages to an agent, unless
// Config.Quiet is more.
const DefaultQuiet = time.Second

var errBacklog = errors.New("the peer has stopped reading")

// Conn is one end of a connection, after the hello. One goroutine may Receive while any number Send.
type Conn[In, Out any] struct {
	conn net.Conn
	r    *bufio.Reader
	in   *codec.Type[In]
	out  *codec.Type[Out]
	// restore, if set, undoes the other end's shorten.
	restore func(*In)

	mu sync.Mutex
	// shorten, if set, may leave out of a message what an earlier one has said.
	shorten func(*Out)
	backlog []Out
	// writing is true while a goroutine drains the backlog. An idle connection has none.
	writing, closed bool
	failure         error
}

// AgentConn is the controller's end of a connection.
type AgentConn = Conn[Report, Command]

// ControllerConn is the agent's end of a connection.
type ControllerConn = Conn[Command, Report]

// ToAgent takes over conn, whose other end is an agent.
func ToAgent(conn net.Conn) *AgentConn {
	return &AgentConn{conn: conn, r: bufio.NewReader(conn), in: &reportCodec, out: &commandCodec}
}

// ToController takes over conn, whose other end is a controller.
func ToController(conn net.Conn) *ControllerConn {
	return &ControllerConn{conn: conn, r: bufio.NewReaderSize(conn, batchBytes), in: &commandCodec, out: &reportCodec, restore: new(lastEnv).restore}
}

// Receive waits for the next message. The deadline, if any, is the net.Conn's.
func (c *Conn[In, Out]) Receive() (In, error) {
	message, err := c.in.ReadFrame(c.r, maxMessage)
	if err != nil {
		c.mu.Lock()
		defer c.mu.Unlock()
		return message, cmp.Or(c.failure, err)
	}
	if c.restore != nil {
		c.restore(&message)
	}
	return message, nil
}

// Send queues a message, which must not change afterwards. It never blocks.
// A failure to write ends the connection, and Receive returns it.
func (c *Conn[In, Out]) Send(message Out) {
	c.mu.Lock()
	defer c.mu.Unlock()
	switch {
	case c.closed:
	case len(c.backlog) >= maxBacklog:
		c.fail(errBacklog)
	default:
		c.backlog = append(c.backlog, message)
		if c.shorten != nil {
			c.shorten(&c.backlog[len(c.backlog)-1])
		}
		if !c.writing {
			c.writing = true
			go c.drain()
		}
	}
}

// Close ends the connection once the queued messages are written, or after a second. It does not wait.
func (c *Conn[In, Out]) Close() {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed {
		return
	}
	c.closed = true
	if c.writing {
		_ = c.conn.SetWriteDeadline(time.Now().Add(closeWait)) // it fails only if the connection has ended
	} else {
		go c.conn.Close() // TLS writes an alert, which can block
	}
}

func (c *Conn[In, Out]) fail(err error) {
	c.closed, c.backlog, c.failure = true, nil, cmp.Or(c.failure, err)
	go c.conn.Close()
}

func (c *Conn[In, Out]) drain() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for len(c.backlog) > 0 {
		batch := c.backlog
		c.backlog = nil
		c.mu.Unlock()
		err := c.write(batch)
		c.mu.Lock()
		if err != nil {
			c.fail(err)
		}
	}
	c.writing = false
	if c.closed {
		go c.conn.Close()
	}
}

func (c *Conn[In, Out]) write(batch []Out) error {
	frames := scratch.Borrow()
	defer frames.Return()
	for i := range batch {
		var err error
		if frames.Bytes, err = c.out.AppendFrame(frames.Bytes, &batch[i]); err != nil {
			return err
		}
		if len(frames.Bytes) >= batchBytes || i == len(batch)-1 {
			if _, err := c.conn.Write(frames.Bytes); err != nil {
				return err
			}
			frames.Bytes = frames.Bytes[:0]
		}
	}
	return nil
}
