package client

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync"

	"github.com/myxce/xce/internal/proto/rpc"
	"github.com/myxce/xce/internal/proto/scratch"
)

const (
	framesAhead = 64
	writeSize   = 64 << 10
)

var errBroken = errors.New("the connection broke")

// session is one connection with many calls in flight.
type session struct {
	conn *rpc.Conn
	// frames go to a goroutine that writes them, so that no caller waits in a write past its context.
	frames chan *scratch.Buffer
	env    rpc.SharedEnv
	// done is closed once the connection has failed with err.
	done chan struct{}
	err  error

	mu      sync.Mutex
	lastID  uint64
	waiting map[uint64]chan rpc.Reply
}

func newSession(life context.Context, conn *rpc.Conn) *session {
	s := &session{
		conn: conn, frames: make(chan *scratch.Buffer, framesAhead), done: make(chan struct{}), waiting: map[uint64]chan rpc.Reply{},
	}
	go s.write()
	stop := context.AfterFunc(life, func() { conn.Close() })
	go func() {
		defer stop()
		s.err = s.deliver()
		conn.Close()
		close(s.done)
	}()
	return s
}

// write puts frames that wait together in one write. A failure closes the connection, which deliver sees.
func (s *session) write() {
	out := bufio.NewWriterSize(s.conn, writeSize)
	for {
		select {
		case <-s.done:
			return
		case frame := <-s.frames:
			_, err := out.Write(frame.Bytes)
			frame.Return()
			if len(s.frames) == 0 && s.isBusy() {
				runtime.Gosched() // Callers that are ready may have more.
			}
			if err == nil && len(s.frames) == 0 {
				err = out.Flush()
			}
			if err != nil {
				s.conn.Close()
			}
		}
	}
}

func (s *session) isBusy() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.waiting) > 1
}

// send fails only if the request cannot be encoded. Callers see for themselves that ctx or the session has ended.
func (s *session) send(ctx context.Context, request rpc.Request) (err error) {
	frame, request := scratch.Borrow(), s.env.Shorten(request)
	if frame.Bytes, err = rpc.AppendRequest(frame.Bytes, request); err != nil {
		return err
	}
	select {
	case s.frames <- frame:
		s.env.Sent(request)
	case <-s.done:
	case <-ctx.Done():
	}
	return nil
}

func (s *session) deliver() error {
	for {
		reply, err := s.conn.ReadReply()
		if err != nil {
			return err
		}
		if answer := s.forget(reply.ID); answer != nil {
			answer <- reply
		}
	}
}

func (s *session) forget(id uint64) chan rpc.Reply {
	s.mu.Lock()
	defer s.mu.Unlock()
	answer := s.waiting[id]
	delete(s.waiting, id)
	return answer
}

func (s *session) broken() bool {
	select {
	case <-s.done:
		return true
	default:
		return false
	}
}

func (s *session) call(ctx context.Context, request rpc.Request) (rpc.Reply, error) {
	answer := make(chan rpc.Reply, 1)
	s.mu.Lock()
	s.lastID++
	request.ID = s.lastID
	s.waiting[request.ID] = answer
	s.mu.Unlock()
	if err := s.send(ctx, request); err != nil {
		s.forget(request.ID)
		return rpc.Reply{}, err
	}
	select {
	case reply := <-answer:
		return reply, refusal(reply)
	case <-s.done:
		if len(answer) > 0 {
			reply := <-answer
			return reply, refusal(reply)
		}
		return rpc.Reply{}, outage{fmt.Errorf("%w: %w", errBroken, s.err)}
	case <-ctx.Done():
		s.forget(request.ID)
		if request.Op == rpc.OpWait || request.Op == rpc.OpWaitFor {
			go func() { _ = s.send(context.Background(), rpc.Request{ID: request.ID, Op: rpc.OpCancel}) }()
		}
		return rpc.Reply{}, ctx.Err()
	}
}
