//go:build linux

package supervisor

import (
	"errors"
	"fmt"
	"net"

	"github.com/myxce/xce/internal/proto/agentproto"
	"github.com/myxce/xce/internal/proto/rpc"
	"github.com/myxce/xce/sched"
)

// streamKey names a stream that resumes. It holds the job, since that is what the controller has checked.
type streamKey struct {
	job sched.JobRef
	key string
}

// endpoint is the host's end of a stream that resumes.
type endpoint struct {
	*rpc.Endpoint
	// taskOf is zero, unless the stream is a task's and has begun. The supervisor's lock guards it.
	taskOf agentproto.Attempt
}

// serveStream serves one connection of a stream.
func (s *supervisor) serveStream(raw net.Conn, open agentproto.Open) {
	conn := rpc.NewConn(raw)
	if open.Key == "" {
		s.openStream(newPlainStream(conn), open)
		return
	}
	defer conn.Close()
	e, err := s.findEndpoint(open)
	if err != nil {
		_ = conn.SendChunk(rpc.Chunk{Kind: rpc.Failure, Data: []byte(err.Error())}) // the client asks again if it is lost
		return
	}
	if conn.SendChunk(rpc.Chunk{Kind: rpc.Ready}) == nil {
		e.Serve(conn)
	}
}

// findEndpoint makes a new one only for a stream's first Open.
func (s *supervisor) findEndpoint(open agentproto.Open) (*endpoint, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	key := streamKey{open.Attempt.Job, open.Key}
	if e := s.endpoints[key]; e != nil {
		return e, nil
	}
	if open.Resume || s.closing {
		return nil, fmt.Errorf("the host of job %s has restarted, or has given up waiting for this client", key.job)
	}
	e := &endpoint{Endpoint: rpc.NewEndpoint(open.Patience)}
	s.endpoints[key] = e
	go func() {
		s.awaitBegin(e, open)
		<-e.Done()
		s.dropEndpoint(key)
	}()
	return e, nil
}

func (s *supervisor) awaitBegin(e *endpoint, open agentproto.Open) {
	first, err := e.ReadChunk()
	// An interactive job whose client has left already takes the stream too, and so ends.
	wanted := first.Kind == rpc.Begin || errors.Is(err, rpc.ErrLeft) && open.Task == nil
	if !wanted {
		e.Close()
		return
	}
	if open.Task != nil {
		s.mu.Lock()
		e.taskOf = open.Attempt
		s.mu.Unlock()
	}
	s.openStream(newStream(e, e.Done()), open)
}

func (s *supervisor) dropEndpoint(key streamKey) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.endpoints, key)
	notify(s.changed)
}

// closeEndpoints is for a supervisor whose process goes on without it.
func (s *supervisor) closeEndpoints() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, e := range s.endpoints {
		e.Close()
	}
}
