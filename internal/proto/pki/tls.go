package pki

import (
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"time"
)

// ErrForeign means that a controller does not belong to the cluster that a token or certificate names.
var ErrForeign = errors.New("the controller belongs to another cluster")

// ServerConfig is for a controller's listener. It lets in a peer with no certificate, which may only enrol:
// ask Peer who is there.
func (a *Authority) ServerConfig() *tls.Config {
	return &tls.Config{
		MinVersion:             tls.VersionTLS13,
		ClientAuth:             tls.VerifyClientCertIfGiven,
		ClientCAs:              poolOf(a.root.leaf()),
		GetCertificate:         func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return a.ownCertificate() },
		SessionTicketsDisabled: true,
		GetConfigForClient:     new(handshakeGate).pass,
	}
}

// handshakeGate keeps the handshakes of a whole farm from delaying all else, which would cost the leader its lease.
type handshakeGate struct{ turn sync.Mutex }

const (
	// HandshakeTimeout is the least that a server must allow for a handshake, its wait for a turn included.
	HandshakeTimeout = 30 * time.Second
	// longestQueue leaves a handshake the time to finish. In a longer queue each would time out after its work was done.
	longestQueue = HandshakeTimeout / 2
)

var errBusy = errors.New("too many handshakes are waiting")

// pass lets controllers go straight on. Anyone can claim to be one here, and gains only that.
func (g *handshakeGate) pass(hello *tls.ClientHelloInfo) (*tls.Config, error) {
	if hello.ServerName == controllerName {
		return nil, nil
	}
	return nil, g.awaitTurn(time.Now())
}

// awaitTurn lets one handshake begin each time that the other goroutines have had their turn.
func (g *handshakeGate) awaitTurn(since time.Time) error {
	g.turn.Lock()
	defer g.turn.Unlock()
	if time.Since(since) > longestQueue {
		return errBusy
	}
	runtime.Gosched()
	return nil
}

// ClientConfig is for a controller that dials another.
func (a *Authority) ClientConfig() *tls.Config {
	config := pinnedConfig(a.pin())
	config.ServerName = controllerName
	config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) { return a.ownCertificate() }
	return config
}

// ClientConfig is for a machine that dials a controller to enrol.
func (t Token) ClientConfig() *tls.Config { return pinnedConfig(t.Pin) }

func (a *Authority) ownCertificate() (*tls.Certificate, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.own.key == nil || time.Now().After(a.own.renewAt()) {
		fresh := bundle{key: newKey()}
		var err error
		if fresh.chain, err = a.issue(Controller, controllerName, fresh.public()); err != nil {
			return nil, err
		}
		a.own = fresh
	}
	return a.own.certificate(), nil
}

// pinnedConfig trusts only a controller of the authority with the given hash.
func pinnedConfig(pin [sha256.Size]byte) *tls.Config {
	return &tls.Config{
		MinVersion: tls.VersionTLS13,
		// The usual check needs the authority beforehand. VerifyConnection makes the same check from the pin.
		InsecureSkipVerify: true,
		VerifyConnection: func(state tls.ConnectionState) error {
			chain := state.PeerCertificates
			if len(chain) != 2 || sha256.Sum256(chain[1].Raw) != pin {
				return ErrForeign
			}
			_, err := chain[0].Verify(x509.VerifyOptions{Roots: poolOf(chain[1]), DNSName: controllerName})
			return err
		},
	}
}

func poolOf(cert *x509.Certificate) *x509.CertPool {
	pool := x509.NewCertPool()
	pool.AddCert(cert)
	return pool
}

// Identity is who a peer has proved to be. The zero Identity is that of a peer with no certificate.
type Identity struct {
	Kind Kind
	// Name and Key, a fingerprint, identify a host.
	Name, Key string
}

// Peer returns the identity of the client of a connection that was accepted under ServerConfig.
func Peer(state tls.ConnectionState) Identity {
	if len(state.VerifiedChains) == 0 {
		return Identity{}
	}
	cert := state.VerifiedChains[0][0]
	if slices.Contains(cert.Subject.OrganizationalUnit, Controller.String()) {
		return Identity{Kind: Controller}
	}
	return Identity{Kind: Host, Name: cert.Subject.CommonName, Key: fingerprint(cert.RawSubjectPublicKeyInfo)}
}

func fingerprint(publicKeyInfo []byte) string { return fmt.Sprintf("%x", sha256.Sum256(publicKeyInfo)) }

// HostRecord is what the cluster's log keeps of one host name. It outlives the removal of the host.
type HostRecord struct {
	// Key is the fingerprint of the host's key. It is empty before enrolment and after revocation.
	Key string
	// Revoked is the time of the latest revocation in Unix nanoseconds, or 0.
	Revoked int64
}

// Admit says whether peer may speak as the host with this record and name.
func (r HostRecord) Admit(name string, peer Identity) error {
	switch {
	case peer.Kind != Host:
		return errors.New("a host's certificate is required: enrol with a join token")
	case peer.Name != name:
		return fmt.Errorf("the certificate is that of host %q, not %q", peer.Name, name)
	case peer.Key != r.Key:
		return fmt.Errorf("the certificate of host %q is revoked: enrol again with a new join token", name)
	}
	return nil
}

// Enrol returns the record after e, or why e is refused.
func (r HostRecord) Enrol(e Enrolment) (HostRecord, error) {
	switch {
	case e.TokenIssued <= r.Revoked:
		return r, fmt.Errorf("host %q was revoked after this join token was made: make a new one", e.Host)
	case r.Key != "" && r.Key != e.Key:
		return r, fmt.Errorf("host %q has already enrolled with another key: revoke it first, or use another name", e.Host)
	}
	r.Key = e.Key
	return r, nil
}
