package pki

import (
	"crypto/tls"
	"errors"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

type registry map[string]HostRecord

func (r registry) HostRecord(name string) HostRecord { return r[name] }

func (registry) IsWithdrawn(Token) bool { return false }

func (r registry) Enrol(e Enrolment) (err error) {
	r[e.Host], err = r[e.Host].Enrol(e)
	return err
}

type cluster struct {
	*testing.T
	*Authority
	hosts registry
}

func newCluster(t *testing.T) *cluster {
	a, err := NewAuthority()
	must(t, err)
	return &cluster{t, a, registry{}}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func refused(t *testing.T, err error, cause string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), cause) {
		t.Errorf("got %v, want an error about %q", err, cause)
	}
}

// connect runs both ends of one TLS connection.
func connect(t *testing.T, server, client *tls.Config, serve func(*tls.Conn) error, call func(*tls.Conn) error) error {
	listener, err := tls.Listen("tcp", "127.0.0.1:0", server)
	must(t, err)
	served := make(chan error, 1)
	go func() {
		conn, err := listener.Accept()
		if err == nil {
			defer conn.Close()
			if err = conn.(*tls.Conn).Handshake(); err == nil {
				err = serve(conn.(*tls.Conn))
			}
		}
		served <- err
	}()
	defer listener.Close()
	plain, err := net.Dial("tcp", listener.Addr().String())
	must(t, err)
	conn := tls.Client(plain, client)
	if err = conn.Handshake(); err == nil {
		err = call(conn)
	}
	defer conn.Close()
	return errors.Join(err, <-served)
}

func (c *cluster) apply(config *tls.Config, call func(*tls.Conn) error) error {
	return connect(c.T, c.ServerConfig(), config, func(conn *tls.Conn) error {
		return c.ServeEnrolment(conn, Peer(conn.ConnectionState()), c.hosts)
	}, call)
}

func (c *cluster) machine(name string) *Credentials {
	credentials, err := OpenCredentials(filepath.Join(c.TempDir(), "host.pem"), name)
	must(c.T, err)
	return credentials
}

func (c *cluster) enrol(m *Credentials, token Token) error {
	return c.apply(token.ClientConfig(), func(conn *tls.Conn) error { return m.Enrol(conn, token) })
}

func (c *cluster) renew(m *Credentials) error {
	return c.apply(m.ClientConfig(), func(conn *tls.Conn) error { return m.Renew(conn) })
}

func (c *cluster) identify(config *tls.Config) (peer Identity, err error) {
	err = connect(c.T, c.ServerConfig(), config, func(conn *tls.Conn) error {
		peer = Peer(conn.ConnectionState())
		return nil
	}, func(*tls.Conn) error { return nil })
	return peer, err
}

func (c *cluster) speakAs(name string, config *tls.Config) error {
	peer, err := c.identify(config)
	if err != nil {
		return err
	}
	return c.hosts[name].Admit(name, peer)
}

func TestHostSpeaksOnlyAsItself(t *testing.T) {
	c := newCluster(t)
	token, err := ParseToken("\ufeff " + c.Token(Host, time.Hour).String() + "\r\n")
	must(t, err)
	h1, h2 := c.machine("h1"), c.machine("h2")
	must(t, errors.Join(c.enrol(h1, token), c.enrol(h2, token)))
	h1, err = OpenCredentials(h1.path, "h1")
	must(t, err)
	must(t, c.speakAs("h1", h1.ClientConfig()))
	refused(t, c.speakAs("h2", h1.ClientConfig()), `that of host "h1"`)
	refused(t, c.speakAs("h1", token.ClientConfig()), "certificate is required")
	refused(t, c.enrol(c.machine("h1"), token), "already enrolled")
	refused(t, c.enrol(c.machine("../h"), token), "name")
	_, err = OpenCredentials(h1.path, "h2")
	refused(t, err, "its own directory")
	if info, err := os.Stat(h1.path); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the key's file is %v, %v", info, err)
	}
}

func TestWrongTokens(t *testing.T) {
	c := newCluster(t)
	promoted, extended := c.Token(Host, time.Hour), c.Token(Host, -time.Hour)
	promoted.Kind, extended.Expires = Controller, time.Now().Add(time.Hour).UnixNano()
	refused(t, c.enrol(c.machine("h"), extended), "did not issue")
	refused(t, c.enrol(c.machine("h"), c.Token(Host, -time.Hour)), "expired")
	refused(t, c.enrol(c.machine("h"), c.Token(Controller, time.Hour)), "for a controller")
	refused(t, c.enrol(c.machine("h"), newCluster(t).Token(Host, time.Hour)), "another cluster")
	for token, cause := range map[Token]string{promoted: "did not issue", c.Token(Host, time.Hour): "for a host"} {
		refused(t, c.apply(token.ClientConfig(), func(conn *tls.Conn) error {
			_, err := FetchAuthority(conn, token)
			return err
		}), cause)
	}
	for _, text := range []string{"", "xce1.", "secret", extended.String()[:40], extended.String() + "AAAA"} {
		_, err := ParseToken(text)
		refused(t, err, "malformed")
	}
	if len(c.hosts) != 0 {
		t.Errorf("hosts were enrolled: %v", c.hosts)
	}
}

func TestForeignCertificates(t *testing.T) {
	ours, theirs := newCluster(t), newCluster(t)
	own, foreign := ours.machine("h"), theirs.machine("h")
	must(t, errors.Join(ours.enrol(own, ours.Token(Host, time.Hour)), theirs.enrol(foreign, theirs.Token(Host, time.Hour))))
	refused(t, ours.speakAs("h", foreign.ClientConfig()), "another cluster")

	config := own.ClientConfig()
	config.GetClientCertificate = func(*tls.CertificateRequestInfo) (*tls.Certificate, error) {
		return foreign.current.Load().certificate(), nil
	}
	refused(t, ours.speakAs("h", config), "unknown authority")

	nothing := func(*tls.Conn) error { return nil }
	hostAsServer := &tls.Config{Certificates: own.ClientConfig().Certificates}
	refused(t, connect(t, hostAsServer, own.ClientConfig(), nothing, nothing), controllerName)
}

func TestRevocation(t *testing.T) {
	c := newCluster(t)
	m, old := c.machine("h"), c.Token(Host, time.Hour)
	must(t, c.enrol(m, old))
	stolen := m.ClientConfig()
	c.hosts["h"] = HostRecord{Revoked: time.Now().UnixNano()}
	refused(t, c.speakAs("h", m.ClientConfig()), "revoked")
	refused(t, c.renew(m), "revoked")
	refused(t, c.enrol(m, old), "revoked after this join token")
	must(t, c.enrol(m, c.Token(Host, time.Hour)))
	must(t, c.speakAs("h", m.ClientConfig()))
	refused(t, c.speakAs("h", stolen), "revoked")
}

func TestRenewal(t *testing.T) {
	c := newCluster(t)
	c.Lifetime = time.Hour
	m := c.machine("h")
	must(t, c.enrol(m, c.Token(Host, time.Hour)))
	if left := time.Until(m.RenewAt()); left < 15*time.Minute || left > 20*time.Minute {
		t.Errorf("renewal is due in %v", left)
	}
	c.Lifetime = 0
	must(t, c.renew(m))
	m, err := OpenCredentials(m.path, "h")
	must(t, err)
	must(t, c.speakAs("h", m.ClientConfig()))
	if left := time.Until(m.RenewAt()); left < 29*24*time.Hour {
		t.Errorf("after a renewal, the next is due in %v", left)
	}
}

func TestControllerEnrols(t *testing.T) {
	c := newCluster(t)
	token := c.Token(Controller, time.Hour)
	var second *Authority
	must(t, c.apply(token.ClientConfig(), func(conn *tls.Conn) (err error) {
		second, err = FetchAuthority(conn, token)
		return err
	}))
	if peer, err := c.identify(second.ClientConfig()); err != nil || peer.Kind != Controller {
		t.Errorf("the second controller is %+v, %v", peer, err)
	}
	must(t, c.enrol(c.machine("h"), second.Token(Host, time.Hour)))
}

// The fixture's key is for this test alone.
func TestFormat1(t *testing.T) {
	a, err := LoadAuthority("testdata/authority-1.pem")
	must(t, err)
	c := &cluster{t, a, registry{}}
	must(t, c.enrol(c.machine("h"), a.Token(Host, time.Hour)))

	_, err = ParseAuthority([]byte(strings.Replace(string(a.Marshal()), "format 1", "format 2", 1)))
	refused(t, err, "credentials format 2")
	_, err = ParseAuthority(a.Marshal()[:60])
	refused(t, err, "damaged")
}

func TestTokenForOneHost(t *testing.T) {
	c := newCluster(t)
	token := c.TokenFor("c1", 5)
	refused(t, c.enrol(c.machine("c2"), token), "that is not c2")
	must(t, c.enrol(c.machine("c1"), token))
	refused(t, c.enrol(c.machine("c1"), token), "already enrolled")
	c.hosts["c1"] = HostRecord{Revoked: 9}
	refused(t, c.enrol(c.machine("c1"), token), "revoked after this join token")
	must(t, c.enrol(c.machine("c1"), c.TokenFor("c1", 10)))
}
