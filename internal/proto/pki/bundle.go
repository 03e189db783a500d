package pki

import (
	"bytes"
	"crypto/ed25519"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"time"

	"github.com/myxce/xce/internal/statefile"
)

const (
	formatVersion = 1
	// formatLine comes before the PEM blocks, where other tools skip it.
	formatLine = "XCE credentials, format %d\n"
)

// bundle is a key and its chain, which ends in the authority. The chain is empty before enrolment.
type bundle struct {
	key   ed25519.PrivateKey
	chain []*x509.Certificate
}

func (b bundle) leaf() *x509.Certificate { return b.chain[0] }

func (b bundle) root() *x509.Certificate { return b.chain[len(b.chain)-1] }

func (b bundle) public() ed25519.PublicKey { return b.key.Public().(ed25519.PublicKey) }

// renewAt is when a third of the certificate's life has passed.
func (b bundle) renewAt() time.Time {
	issued := b.leaf().NotBefore.Add(clockSkew)
	return issued.Add(b.leaf().NotAfter.Sub(issued) / 3)
}

func (b bundle) certificate() *tls.Certificate {
	return &tls.Certificate{Certificate: [][]byte{b.leaf().Raw, b.root().Raw}, PrivateKey: b.key, Leaf: b.leaf()}
}

func (b bundle) save(path string) error { return statefile.Write(path, b.marshal()) }

func (b bundle) marshal() []byte {
	der, _ := x509.MarshalPKCS8PrivateKey(b.key) // it knows every Ed25519 key
	data := fmt.Appendf(nil, formatLine, formatVersion)
	data = append(data, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der})...)
	for _, cert := range b.chain {
		data = append(data, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: cert.Raw})...)
	}
	return data
}

func parseBundle(data []byte) (bundle, error) {
	var version int
	if _, err := fmt.Fscanf(bytes.NewReader(data), formatLine, &version); err != nil {
		return bundle{}, errors.New("it does not hold XCE credentials")
	}
	if version > formatVersion {
		return bundle{}, fmt.Errorf("it has credentials format %d, and this release reads %d: upgrade XCE", version, formatVersion)
	}
	var b bundle
	for block, rest := pem.Decode(data); block != nil; block, rest = pem.Decode(rest) {
		if err := b.add(block); err != nil {
			return bundle{}, fmt.Errorf("it is damaged: %w", err)
		}
	}
	if b.key == nil || len(b.chain) > 0 && !b.public().Equal(b.leaf().PublicKey) {
		return bundle{}, errors.New("it is damaged: the key is missing, or is not the certificate's")
	}
	for _, cert := range b.chain {
		if err := cert.CheckSignatureFrom(b.root()); err != nil {
			return bundle{}, fmt.Errorf("it is damaged: %w", err)
		}
	}
	return b, nil
}

func (b *bundle) add(block *pem.Block) error {
	if block.Type == "CERTIFICATE" {
		cert, err := x509.ParseCertificate(block.Bytes)
		b.chain = append(b.chain, cert)
		return err
	}
	key, err := x509.ParsePKCS8PrivateKey(block.Bytes)
	b.key, _ = key.(ed25519.PrivateKey)
	return err
}
