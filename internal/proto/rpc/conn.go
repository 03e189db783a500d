package rpc

import (
	"bufio"
	"errors"
	"net"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/myxce/xce/internal/proto/codec"
	"github.com/myxce/xce/internal/proto/scratch"
	"github.com/myxce/xce/internal/version"
	"github.com/myxce/xce/wire"
)

//go:generate go run github.com/myxce/xce/internal/tools/wiregen Hello Welcome Request Reply Chunk

// The largest frames, in bytes.
const (
	// maxHello leaves room for the most groups that Linux gives a user.
	maxHello   = 1 << 20
	maxChunk   = 1 << 20
	MaxRequest = 16 << 20
)

const (
	// readAhead holds several submissions, so that one read takes them all.
	readAhead = 32 << 10
	busyCalls = 4
)

// Conn carries the frames that follow the hello. One goroutine may read while any number send.
// Frames that wait together share one write. A send returns once its frame is written, or among many calls about to be.
// A message that is too large is refused with wire.ErrLimit; any other failure to send closes the connection.
type Conn struct {
	net.Conn
	// Level, on a client's end, is what the controller supports.
	Level version.Level
	in    *bufio.Reader
	// keptEnv is the reader's.
	keptEnv []string
	// unanswered is roughly the number of requests that are being served.
	unanswered atomic.Int64
	gathering  atomic.Bool

	queueMu sync.Mutex
	queued  []byte

	writeMu  sync.Mutex
	spare    []byte
	writeErr error
}

// NewConn takes over conn.
func NewConn(conn net.Conn) *Conn { return &Conn{Conn: conn, in: bufio.NewReaderSize(conn, readAhead)} }

// Read returns raw bytes, starting with those that were read ahead.
func (c *Conn) Read(p []byte) (int, error) { return c.in.Read(p) }

// SendRequest writes one request.
func (c *Conn) SendRequest(r Request) error {
	frame, err := AppendRequest(nil, r)
	if err != nil {
		return err
	}
	return c.sendFrame(frame)
}

// AppendRequest appends the frame of a request to dst.
func AppendRequest(dst []byte, r Request) ([]byte, error) {
	r.packEnv()
	return appendFrame(dst, &requestCodec, &r, MaxRequest)
}

// SendReply writes one reply.
func (c *Conn) SendReply(r Reply) error {
	defer c.unanswered.Add(-1)
	return send(c, &replyCodec, &r, wire.MaxFrameSize)
}

// SendChunk writes one chunk.
func (c *Conn) SendChunk(chunk Chunk) error { return send(c, &chunkCodec, &chunk, maxChunk) }

// ReadRequest reads one request.
func (c *Conn) ReadRequest() (Request, error) {
	r, err := requestCodec.ReadFrame(c.in, MaxRequest)
	if err == nil {
		r.unpackEnv()
		err = c.shareEnv(&r)
	}
	c.unanswered.Add(1)
	return r, err
}

// ReadReply reads one reply.
func (c *Conn) ReadReply() (Reply, error) { return replyCodec.ReadFrame(c.in, wire.MaxFrameSize) }

// ReadChunk reads one chunk.
func (c *Conn) ReadChunk() (Chunk, error) { return chunkCodec.ReadFrame(c.in, maxChunk) }

// AwaitInput returns once there is something to read, or the connection has ended.
func (c *Conn) AwaitInput() error {
	_, err := c.in.Peek(1)
	return err
}

func appendFrame[T any](dst []byte, t *codec.Type[T], message *T, limit int) ([]byte, error) {
	framed, err := t.AppendFrame(dst, message)
	if errors.Is(err, codec.ErrTooLarge) || len(framed)-len(dst)-wire.FrameHeaderSize > limit {
		return dst, wire.ErrLimit.Errorf("the message is larger than the limit of %d MiB", limit>>20)
	}
	return framed, err
}

func send[T any](c *Conn, t *codec.Type[T], message *T, limit int) (err error) {
	frame := scratch.Borrow()
	defer frame.Return()
	if frame.Bytes, err = appendFrame(frame.Bytes, t, message, limit); err != nil {
		return err
	}
	return c.sendFrame(frame.Bytes)
}

func (c *Conn) sendFrame(frame []byte) error {
	c.queueMu.Lock()
	c.queued = append(c.queued, frame...)
	c.queueMu.Unlock()
	if c.unanswered.Load() > busyCalls {
		// Other calls are likely to be ready. The first waits for them, and writes their frames too.
		if c.gathering.Swap(true) {
			return nil
		}
		for range 3 {
			runtime.Gosched()
		}
		c.gathering.Store(false)
	}
	return c.flush()
}

func (c *Conn) flush() error {
	c.writeMu.Lock()
	defer c.writeMu.Unlock()
	c.queueMu.Lock()
	frames := c.queued
	c.queued, c.spare = c.spare[:0], nil
	c.queueMu.Unlock()
	if len(frames) > 0 && c.writeErr == nil {
		if _, c.writeErr = c.Write(frames); c.writeErr != nil {
			c.Close()
		}
	}
	if cap(frames) <= 64<<10 {
		c.spare = frames
	}
	return c.writeErr
}
