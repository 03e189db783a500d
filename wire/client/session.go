package client

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/myxce/xce/internal/rpc"
	"github.com/myxce/xce/wire"
)

var errBroken = errors.New("the connection broke")

// session is one connection with many calls in flight.
type session struct {
	conn *rpc.Conn
	// done is closed once the connection has failed with err.
	done chan struct{}
	err  error

	mu      sync.Mutex
	lastID  uint64
	waiting map[uint64]chan rpc.Reply
}

func newSession(life context.Context, conn *rpc.Conn) *session {
	s := &session{conn: conn, done: make(chan struct{}), waiting: map[uint64]chan rpc.Reply{}}
	stop := context.AfterFunc(life, func() { conn.Close() })
	go func() {
		defer stop()
		s.err = s.deliver()
		conn.Close()
		close(s.done)
	}()
	return s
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
	// Any other failure to send breaks the connection, which the wait below sees.
	if err := s.conn.SendRequest(request); errors.Is(err, wire.ErrLimit) {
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
		_ = s.conn.SendRequest(rpc.Request{ID: request.ID, Op: rpc.OpCancel}) // a broken connection cancels too
		return rpc.Reply{}, ctx.Err()
	}
}
