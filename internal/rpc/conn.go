package rpc

import (
	"bufio"
	"encoding/binary"
	"encoding/json"
	"errors"
	"io"
	"net"
	"sync"
)

// Conn carries the frames that follow the hello. One goroutine may read while any number send.
type Conn struct {
	net.Conn
	in *bufio.Reader
	mu sync.Mutex
}

// NewConn takes over conn.
func NewConn(conn net.Conn) *Conn { return &Conn{Conn: conn, in: bufio.NewReader(conn)} }

// Read returns raw bytes, starting with those that were read ahead.
func (c *Conn) Read(p []byte) (int, error) { return c.in.Read(p) }

// SendRequest writes one request.
func (c *Conn) SendRequest(r Request) error { return c.send(&r) }

// SendReply writes one reply.
func (c *Conn) SendReply(r Reply) error { return c.send(&r) }

// SendChunk writes one chunk.
func (c *Conn) SendChunk(chunk Chunk) error { return c.send(&chunk) }

// ReadRequest reads one request.
func (c *Conn) ReadRequest() (r Request, err error) { err = readOne(c.in, &r); return r, err }

// ReadReply reads one reply.
func (c *Conn) ReadReply() (r Reply, err error) { err = readOne(c.in, &r); return r, err }

// ReadChunk reads one chunk.
func (c *Conn) ReadChunk() (chunk Chunk, err error) { err = readOne(c.in, &chunk); return chunk, err }

func (c *Conn) send(v any) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	return writeOne(c.Conn, v)
}

func writeOne(w io.Writer, v any) error {
	data, err := json.Marshal(v)
	if err != nil {
		return err
	}
	_, err = w.Write(append(binary.LittleEndian.AppendUint32(nil, uint32(len(data))), data...))
	return err
}

func readOne(r io.Reader, v any) error {
	var size uint32
	if err := binary.Read(r, binary.LittleEndian, &size); err != nil {
		return err
	}
	if size > 16<<20 {
		return errors.New("frame too large")
	}
	data := make([]byte, size)
	if _, err := io.ReadFull(r, data); err != nil {
		return err
	}
	return json.Unmarshal(data, v)
}
