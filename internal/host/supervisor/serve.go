//go:build linux

package supervisor

import (
	"net"

	"github.com/myxce/xce/internal/proto/agentproto"
)

func (s *supervisor) serve(conn net.Conn) {
	g, _ := greetingCodec.ReadFrame(conn, maxGreeting) // a bad one has no purpose
	switch g.Purpose {
	case forHold:
		s.hold(conn)
	case forSession:
		s.runSession(agentproto.ToController(conn), g.Place)
	case forStream:
		s.serveStream(conn, g.Open)
	case forShutdown:
		s.shutDown()
		_, _ = conn.Read(make([]byte, 1)) // the caller waits for the exit to close it
		conn.Close()
	case forDrain:
		s.drain()
		conn.Close()
	default:
		conn.Close()
	}
}

func (s *supervisor) hold(conn net.Conn) {
	defer conn.Close()
	s.mu.Lock()
	s.holders++
	closing := s.closing
	s.mu.Unlock()
	if !closing && descriptionCodec.WriteFrame(conn, &s.description) == nil {
		_, _ = conn.Read(make([]byte, 1)) // it returns when the agent has gone
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.holders--
	notify(s.changed)
}
