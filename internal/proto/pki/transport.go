package pki

import (
	"context"
	"crypto/tls"
	"net"
)

// Transport connects machines, and finds out who is at the other end. A simulation has one without TCP or TLS.
type Transport interface {
	Listen(address string) (net.Listener, error)
	Dial(ctx context.Context, address string) (net.Conn, error)
	// Client secures a connection from Dial. The handshake comes with its first use.
	Client(conn net.Conn, config *tls.Config) net.Conn
	// Server secures a connection that was accepted, under an Authority's ServerConfig.
	Server(conn net.Conn, config *tls.Config) (net.Conn, Identity, error)
}

// OrTLS returns TLS over TCP in place of nil.
func OrTLS(t Transport) Transport {
	if t == nil {
		return tlsTransport{}
	}
	return t
}

type tlsTransport struct{}

func (tlsTransport) Listen(address string) (net.Listener, error) { return net.Listen("tcp", address) }

func (tlsTransport) Dial(ctx context.Context, address string) (net.Conn, error) {
	return new(net.Dialer).DialContext(ctx, "tcp", address)
}

func (tlsTransport) Client(conn net.Conn, config *tls.Config) net.Conn {
	return tls.Client(conn, config)
}

func (tlsTransport) Server(conn net.Conn, config *tls.Config) (net.Conn, Identity, error) {
	secure := tls.Server(conn, config)
	if err := secure.Handshake(); err != nil {
		return nil, Identity{}, err
	}
	return secure, Peer(secure.ConnectionState()), nil
}
