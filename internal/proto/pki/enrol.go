package pki

import (
	"crypto/ed25519"
	"crypto/x509"
	"errors"
	"fmt"
	"io"

	"github.com/myxce/xce/wire"
	"github.com/myxce/xce/workermgr"
)

//go:generate go run github.com/myxce/xce/internal/tools/wiregen application grant

const maxMessage = 16 << 10

// ErrRefused is wrapped by errors about an enrolment or renewal that will fail however often it is tried.
var ErrRefused = errors.New("enrolment refused")

// application asks for a certificate. One without a Token is a renewal.
type application struct {
	Kind  Kind
	Token string
	// Request is a host's certificate signing request.
	Request []byte
}

// grant answers an application.
type grant struct {
	Refusal string
	// Chain is a host's certificate and the authority's, one after the other. Authority is for a controller.
	Chain, Authority []byte
}

// Enrolment is a checked request to bind a host name to a key.
type Enrolment struct {
	Host, Key string
	// TokenIssued is in Unix nanoseconds.
	TokenIssued int64
}

// Registry is the cluster's durable table of HostRecords and withdrawn tokens.
type Registry interface {
	// HostRecord returns the zero record for an unknown name.
	HostRecord(name string) HostRecord
	// Enrol logs e, and applies it by HostRecord.Enrol.
	Enrol(e Enrolment) error
	IsWithdrawn(Token) bool
}

// ServeEnrolment answers one application, on a TLS connection from peer. The caller sets any deadline.
// The error is for the log: the applicant has been told.
func (a *Authority) ServeEnrolment(conn io.ReadWriter, peer Identity, hosts Registry) error {
	app, err := applicationCodec.ReadFrame(conn, maxMessage)
	if err != nil {
		return err
	}
	answer, err := a.consider(app, peer, hosts)
	if errors.Is(err, wire.ErrUnavailable) || errors.Is(err, wire.ErrStorage) {
		return err // with no answer, the applicant tries again
	}
	if err != nil {
		answer = grant{Refusal: err.Error()}
	}
	return errors.Join(err, grantCodec.WriteFrame(conn, &answer))
}

func (a *Authority) consider(app application, peer Identity, hosts Registry) (grant, error) {
	if app.Kind == Controller {
		if _, err := a.checkToken(app.Token, Controller, hosts); err != nil {
			return grant{}, err
		}
		return grant{Authority: a.Marshal()}, nil
	}
	request, err := x509.ParseCertificateRequest(app.Request)
	if err != nil {
		return grant{}, err
	}
	name := request.Subject.CommonName
	key, ok := request.PublicKey.(ed25519.PublicKey)
	if !ok || request.CheckSignature() != nil {
		return grant{}, errors.New("the request must be signed by its own Ed25519 key")
	}
	if err := workermgr.CheckName(name); err != nil {
		return grant{}, err
	}
	if err := a.authorise(app.Token, name, fingerprint(request.RawSubjectPublicKeyInfo), peer, hosts); err != nil {
		return grant{}, err
	}
	chain, err := a.issue(Host, name, key)
	if err != nil {
		return grant{}, err
	}
	return grant{Chain: append(append([]byte(nil), chain[0].Raw...), chain[1].Raw...)}, nil
}

func (a *Authority) authorise(token, name, key string, peer Identity, hosts Registry) error {
	if token == "" {
		if err := hosts.HostRecord(name).Admit(name, peer); err != nil {
			return err
		}
		if key != peer.Key {
			return errors.New("a renewal must keep the key")
		}
		return nil
	}
	t, err := a.checkHostToken(token, name, hosts)
	if err != nil {
		return err
	}
	return hosts.Enrol(Enrolment{Host: name, Key: key, TokenIssued: t.Issued})
}

// FetchAuthority is how a new controller enrols, on a connection made under the token's ClientConfig.
func FetchAuthority(conn io.ReadWriter, token Token) (*Authority, error) {
	answer, err := apply(conn, application{Kind: Controller, Token: token.String()})
	if err != nil {
		return nil, err
	}
	return ParseAuthority(answer.Authority)
}

func apply(conn io.ReadWriter, app application) (grant, error) {
	if err := applicationCodec.WriteFrame(conn, &app); err != nil {
		return grant{}, err
	}
	answer, err := grantCodec.ReadFrame(conn, maxMessage)
	if answer.Refusal != "" {
		err = fmt.Errorf("%w: %s", ErrRefused, answer.Refusal)
	}
	return answer, err
}
