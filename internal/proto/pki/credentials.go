package pki

import (
	"crypto/rand"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"sync/atomic"
	"time"
)

// Credentials are a host's key and certificate, kept in one file. Goroutines may share them.
type Credentials struct {
	path, host string
	current    atomic.Pointer[bundle]
}

// OpenCredentials reads the credentials of host at path, or saves a new key there. The key is saved before
// it is enrolled, so that a crash in between cannot leave the name bound to a key that nobody has.
func OpenCredentials(path, host string) (*Credentials, error) {
	c := &Credentials{path: path, host: host}
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return c, c.replace(bundle{key: newKey()})
	}
	if err != nil {
		return nil, err
	}
	b, err := parseBundle(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w; to enrol afresh, remove it, revoke the host and give a new join token", path, err)
	}
	if len(b.chain) > 0 && b.leaf().Subject.CommonName != host {
		return nil, fmt.Errorf("%s: the certificate is that of host %q, not %q: give each worker its own directory",
			path, b.leaf().Subject.CommonName, host)
	}
	c.current.Store(&b)
	return c, nil
}

func (c *Credentials) replace(b bundle) error {
	if err := b.save(c.path); err != nil {
		return err
	}
	c.current.Store(&b)
	return nil
}

// Valid reports whether there is a certificate that has not expired.
func (c *Credentials) Valid() bool {
	b := c.current.Load()
	return len(b.chain) > 0 && time.Now().Before(b.leaf().NotAfter)
}

// RenewAt returns the time from which Valid credentials should be renewed.
func (c *Credentials) RenewAt() time.Time { return c.current.Load().renewAt() }

// ClientConfig is for dialling a controller. Without a certificate it trusts nobody.
func (c *Credentials) ClientConfig() *tls.Config {
	b := c.current.Load()
	if len(b.chain) == 0 {
		return pinnedConfig([sha256.Size]byte{})
	}
	config := pinnedConfig(sha256.Sum256(b.root().Raw))
	config.Certificates = []tls.Certificate{*b.certificate()}
	return config
}

// Enrol gets a certificate, on a connection made under the token's ClientConfig. If there is a valid one
// already, the cluster has turned it down, so the new one is for a new key.
func (c *Credentials) Enrol(conn io.ReadWriter, token Token) error {
	if c.Valid() {
		return c.obtain(conn, bundle{key: newKey()}, token.String())
	}
	return c.obtain(conn, *c.current.Load(), token.String())
}

// Renew gets a later certificate, on a connection made under c's ClientConfig.
func (c *Credentials) Renew(conn io.ReadWriter) error { return c.obtain(conn, *c.current.Load(), "") }

func (c *Credentials) obtain(conn io.ReadWriter, b bundle, token string) error {
	request, err := x509.CreateCertificateRequest(rand.Reader, &x509.CertificateRequest{Subject: pkix.Name{CommonName: c.host}}, b.key)
	if err != nil {
		return err
	}
	answer, err := apply(conn, application{Kind: Host, Token: token, Request: request})
	if err != nil {
		return err
	}
	if b.chain, err = x509.ParseCertificates(answer.Chain); err != nil {
		return err
	}
	if len(b.chain) != 2 || !b.public().Equal(b.leaf().PublicKey) {
		return errors.New("the controller sent a certificate for another key")
	}
	return c.replace(b)
}
