package rpc

import (
	"errors"
	"fmt"
	"net"
	"slices"
	"sync"
	"time"
)

const (
	// streamBuffer is how many bytes an Endpoint sends ahead of its peer's reader, give or take one chunk.
	streamBuffer = 1 << 20
	// chunkOverhead is what each chunk counts beside its data, so that empty ones are bounded too.
	chunkOverhead = 64
	// mergeSize is the size up to which small writes are joined while they wait.
	mergeSize = 32 << 10
)

// MaxPatience is the longest outage that a stream may ask to outlast.
const MaxPatience = 24 * time.Hour

// The causes with which an Endpoint ends by itself.
var (
	ErrLeft       = errors.New("the client has left")
	ErrNotResumed = errors.New("the stream was not resumed in time")
)

// Endpoint is one end of a stream that outlasts its connections. It delivers each chunk once and in order.
// It always reads its connection, however slow its own reader is, so a Leave is never stuck behind data.
type Endpoint struct {
	patience time.Duration
	done     chan struct{}

	mu      sync.Mutex
	changed sync.Cond
	// cause is why the endpoint has ended, if it has.
	cause error
	// conn is nil during an outage, and expiry is nil outside one.
	conn   *Conn
	expiry *time.Timer
	held   bool

	// unacked follows the acked chunks. Those up to number written may have reached the peer.
	unacked        chunkQueue
	acked, written int
	// unread follows the taken chunks.
	unread chunkQueue
	taken  int
}

// NewEndpoint returns one that ends once it has been without a connection for patience.
func NewEndpoint(patience time.Duration) *Endpoint {
	e := &Endpoint{patience: patience, done: make(chan struct{})}
	e.changed.L = &e.mu
	e.mu.Lock()
	defer e.mu.Unlock()
	e.beginOutage()
	return e
}

// SendChunk queues a copy of chunk. It waits while the buffer is full, as a pipe does.
func (e *Endpoint) SendChunk(chunk Chunk) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	for e.cause == nil && e.unacked.size >= streamBuffer {
		e.changed.Wait()
	}
	if e.cause != nil {
		return e.cause
	}
	last := e.acked + len(e.unacked.chunks)
	if last == e.written || !e.unacked.extend(chunk) {
		chunk.Number, chunk.Data = last+1, slices.Clone(chunk.Data)
		e.unacked.push(chunk)
	}
	e.changed.Broadcast()
	return nil
}

// ReadChunk waits for the next chunk. What arrived before the endpoint ended can still be read.
func (e *Endpoint) ReadChunk() (Chunk, error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for len(e.unread.chunks) == 0 {
		if e.cause != nil {
			return Chunk{}, e.cause
		}
		e.changed.Wait()
	}
	e.taken++
	e.changed.Broadcast()
	return e.unread.pop(), nil
}

// Close ends the endpoint and closes its connection.
func (e *Endpoint) Close() error {
	e.End(net.ErrClosed)
	return nil
}

// End is Close with a cause for readers and senders. The first one stands.
func (e *Endpoint) End(cause error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.end(cause)
}

// Hold stops or restarts the count of an outage, for a peer that cannot return at present.
func (e *Endpoint) Hold(held bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.held = held
}

// Done closes when the endpoint ends.
func (e *Endpoint) Done() <-chan struct{} { return e.done }

// Serve carries the stream over conn, in place of any earlier connection, and returns when that is closed.
func (e *Endpoint) Serve(conn *Conn) {
	var writer sync.WaitGroup
	defer writer.Wait()
	defer conn.Close()
	if !e.attach(conn) {
		return
	}
	defer e.detach(conn)
	writer.Go(func() { e.write(conn) })
	for {
		chunk, err := conn.ReadChunk()
		if err != nil || !e.receive(conn, chunk) {
			return
		}
	}
}

func (e *Endpoint) attach(conn *Conn) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.cause != nil {
		return false
	}
	e.setConn(conn)
	return true
}

func (e *Endpoint) detach(conn *Conn) {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.conn == conn {
		e.setConn(nil)
		e.beginOutage()
	}
}

func (e *Endpoint) end(cause error) {
	if e.cause == nil {
		e.cause, e.unacked = cause, chunkQueue{}
		e.setConn(nil)
		close(e.done)
	}
}

func (e *Endpoint) setConn(conn *Conn) {
	if e.conn != nil {
		e.conn.Close()
	}
	if e.expiry != nil {
		e.expiry.Stop()
	}
	e.conn, e.expiry = conn, nil
	e.changed.Broadcast()
}

// beginOutage counts in ticks, so that a process that was stopped has not used up its patience when it continues.
func (e *Endpoint) beginOutage() {
	var expiry *time.Timer
	left, tick := e.patience, min(e.patience, time.Second)
	expiry = time.AfterFunc(tick, func() {
		e.mu.Lock()
		defer e.mu.Unlock()
		if !e.held {
			left -= tick
		}
		switch {
		case e.expiry != expiry:
		case left <= 0:
			e.end(ErrNotResumed)
		default:
			expiry.Reset(tick)
		}
	})
	e.expiry = expiry
}

// receive takes in a chunk, and reports whether conn is still the connection.
func (e *Endpoint) receive(conn *Conn, chunk Chunk) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	if e.conn != conn {
		return false
	}
	next := e.taken + len(e.unread.chunks) + 1
	switch {
	case chunk.Kind == Leave:
		e.end(ErrLeft)
	case chunk.Kind == Ack && chunk.A > e.written:
		e.end(fmt.Errorf("chunk %d of the stream is acknowledged, but was never sent", chunk.A))
	case chunk.Kind == Ack:
		for ; e.acked < chunk.A; e.acked++ {
			e.unacked.pop()
		}
	case chunk.Number < next: // it came on an earlier connection too
	case chunk.Number > next:
		e.end(fmt.Errorf("chunk %d of the stream is missing", next))
	case e.unread.size >= streamBuffer:
		e.end(fmt.Errorf("the stream's peer has sent more than %d MiB ahead", streamBuffer>>20))
	default:
		e.unread.push(chunk)
	}
	e.changed.Broadcast()
	return e.conn == conn
}

// cursor is how far one connection has got. A new one starts at zero, and so repeats all that is unacknowledged.
type cursor struct{ sent, acked int }

// write needs no error: a failure closes conn, which its reader sees.
func (e *Endpoint) write(conn *Conn) {
	var at cursor
	for {
		chunk, current := e.nextToWrite(conn, &at)
		if !current || conn.SendChunk(chunk) != nil {
			return
		}
	}
}

func (e *Endpoint) nextToWrite(conn *Conn, at *cursor) (chunk Chunk, current bool) {
	e.mu.Lock()
	defer e.mu.Unlock()
	for e.conn == conn {
		if at.acked < e.taken {
			at.acked = e.taken
			return Chunk{Kind: Ack, A: e.taken}, true
		}
		if i := max(at.sent-e.acked, 0); i < len(e.unacked.chunks) {
			chunk = e.unacked.chunks[i]
			at.sent, e.written = chunk.Number, max(e.written, chunk.Number)
			return chunk, true
		}
		e.changed.Wait()
	}
	return Chunk{}, false
}

// chunkQueue holds chunks in order, and counts their size.
type chunkQueue struct {
	chunks []Chunk
	size   int
}

func (q *chunkQueue) push(chunk Chunk) {
	q.chunks = append(q.chunks, chunk)
	q.size += len(chunk.Data) + chunkOverhead
}

func (q *chunkQueue) pop() Chunk {
	chunk := q.chunks[0]
	q.chunks[0] = Chunk{}
	q.chunks = q.chunks[1:]
	q.size -= len(chunk.Data) + chunkOverhead
	return chunk
}

// extend adds the data of chunk to the last one, if that is small and carries the same stream.
func (q *chunkQueue) extend(chunk Chunk) bool {
	last := &q.chunks[len(q.chunks)-1]
	isData := chunk.Kind == Stdin || chunk.Kind == Stdout || chunk.Kind == Stderr
	if !isData || last.Kind != chunk.Kind || len(last.Data)+len(chunk.Data) > mergeSize {
		return false
	}
	last.Data = append(last.Data, chunk.Data...)
	q.size += len(chunk.Data)
	return true
}
