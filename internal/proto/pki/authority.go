// Package pki is the cluster's own certificate authority, and the credentials that it gives to machines.
//
// Every controller holds the [Authority] and signs its own short-lived certificate. A worker trades a [Token]
// for a certificate of its own key, and renews it with the same key. The cluster's log binds each host name
// to one key, in a [HostRecord], so a token cannot take over a host, and revoking needs no list of serials.
package pki

import (
	"crypto/ed25519"
	"crypto/rand"
	"crypto/sha256"
	"crypto/x509"
	"crypto/x509/pkix"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"
)

const (
	// DefaultLifetime is how long a machine's certificate lasts. It is renewed after a third of that.
	DefaultLifetime   = 90 * 24 * time.Hour
	authorityLifetime = 50 * 365 * 24 * time.Hour
	// clockSkew is how far behind a controller's clock another machine's may be.
	clockSkew = 24 * time.Hour
	// controllerName is in every controller's certificate, and in no host's, whatever the address.
	controllerName = "controller.xce.invalid"
)

// Authority signs the cluster's certificates and tokens. Goroutines may share it.
type Authority struct {
	// Lifetime, if set before first use, replaces DefaultLifetime.
	Lifetime time.Duration

	root bundle
	mu   sync.Mutex
	own  bundle // this controller's certificate, made on demand
}

// LoadAuthority reads the authority at path.
func LoadAuthority(path string) (*Authority, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	a, err := ParseAuthority(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return a, nil
}

// NewAuthority makes the authority of a new cluster.
func NewAuthority() (*Authority, error) {
	key := newKey()
	template := &x509.Certificate{
		Subject:   pkix.Name{CommonName: "XCE cluster " + rand.Text()[:8]},
		NotBefore: time.Now().Add(-clockSkew), NotAfter: time.Now().Add(authorityLifetime),
		KeyUsage: x509.KeyUsageCertSign, IsCA: true, BasicConstraintsValid: true, MaxPathLenZero: true,
	}
	cert, err := sign(template, template, key.Public().(ed25519.PublicKey), key)
	return &Authority{root: bundle{key: key, chain: []*x509.Certificate{cert}}}, err
}

// ParseAuthority reads what Marshal wrote.
func ParseAuthority(data []byte) (*Authority, error) {
	root, err := parseBundle(data)
	if err != nil {
		return nil, err
	}
	if len(root.chain) != 1 || !root.leaf().IsCA {
		return nil, errors.New("it is not a cluster's certificate authority")
	}
	return &Authority{root: root}, nil
}

// Marshal returns the authority with its secret key, as for a backup.
func (a *Authority) Marshal() []byte { return a.root.marshal() }

// Save writes the authority to a file that only its owner can read.
func (a *Authority) Save(path string) error { return a.root.save(path) }

func (a *Authority) pin() [sha256.Size]byte { return sha256.Sum256(a.root.leaf().Raw) }

// issue returns the chain of a new certificate for key.
func (a *Authority) issue(kind Kind, name string, key ed25519.PublicKey) ([]*x509.Certificate, error) {
	lifetime := a.Lifetime
	if lifetime == 0 {
		lifetime = DefaultLifetime
	}
	template := &x509.Certificate{
		Subject:   pkix.Name{CommonName: name, OrganizationalUnit: []string{kind.String()}},
		NotBefore: time.Now().Add(-clockSkew), NotAfter: time.Now().Add(lifetime),
		KeyUsage: x509.KeyUsageDigitalSignature, ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth},
	}
	if kind == Controller {
		template.DNSNames = []string{controllerName}
		template.ExtKeyUsage = append(template.ExtKeyUsage, x509.ExtKeyUsageServerAuth)
	}
	cert, err := sign(template, a.root.leaf(), key, a.root.key)
	return []*x509.Certificate{cert, a.root.leaf()}, err
}

func sign(template, parent *x509.Certificate, key ed25519.PublicKey, signer ed25519.PrivateKey) (*x509.Certificate, error) {
	der, err := x509.CreateCertificate(rand.Reader, template, parent, key, signer)
	if err != nil {
		return nil, err
	}
	return x509.ParseCertificate(der)
}

func newKey() ed25519.PrivateKey {
	seed := make([]byte, ed25519.SeedSize)
	_, _ = rand.Read(seed) // it never fails
	return ed25519.NewKeyFromSeed(seed)
}
