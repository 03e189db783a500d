package pki

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"encoding/hex"
	"errors"
	"fmt"
	"math"
	"strings"
	"time"
)

// DefaultTokenLifetime is how long a token admits machines, unless its maker says otherwise.
const DefaultTokenLifetime = 24 * time.Hour

const tokenPrefix = "xce1."

// Kind is the part that a machine plays.
type Kind uint8

// The kinds. A Controller token gives its holder the authority itself.
const (
	Host Kind = iota + 1
	Controller
	// oneHost is the kind of a token that is sealed together with a host's name.
	oneHost
)

// String returns "host" or "controller".
func (k Kind) String() string {
	if k == Controller {
		return "controller"
	}
	return "host"
}

// Token admits any number of machines until it expires or is withdrawn. It pins the authority, so that a new machine knows
// its controller, and is signed by it, so that every controller can check it with nothing stored.
type Token struct {
	Pin  [sha256.Size]byte
	Kind Kind
	// Issued and Expires are in Unix nanoseconds.
	Issued, Expires int64
	Seal            [sha256.Size]byte
}

// Token makes a token that lasts for lifetime.
func (a *Authority) Token(kind Kind, lifetime time.Duration) Token {
	now := time.Now()
	t := Token{Pin: a.pin(), Kind: kind, Issued: now.UnixNano(), Expires: now.Add(lifetime).UnixNano()}
	t.Seal = a.seal(t, "")
	return t
}

// TokenFor makes a token that admits one key under one name. It lasts until that host is next revoked or removed.
func (a *Authority) TokenFor(host string, issued int64) Token {
	t := Token{Pin: a.pin(), Kind: oneHost, Issued: issued, Expires: math.MaxInt64}
	t.Seal = a.seal(t, host)
	return t
}

// ParseToken reads what String wrote.
func ParseToken(text string) (Token, error) {
	var t Token
	body, ok := strings.CutPrefix(strings.Trim(text, " \t\r\n\ufeff"), tokenPrefix)
	data, err := base64.RawURLEncoding.Strict().DecodeString(body)
	if !ok || err != nil || len(data) != binary.Size(t) {
		return t, errors.New("the join token is malformed: copy the whole line that `xce-controller token` prints")
	}
	_, err = binary.Decode(data, binary.BigEndian, &t)
	return t, err
}

// String returns the token as one word. It is a secret.
func (t Token) String() string { return tokenPrefix + base64.RawURLEncoding.EncodeToString(t.bytes()) }

func (t Token) bytes() []byte {
	data, _ := binary.Append(nil, binary.BigEndian, t) // every field has a fixed size
	return data
}

func (a *Authority) seal(t Token, host string) [sha256.Size]byte {
	t.Seal = [sha256.Size]byte{}
	mac := hmac.New(sha256.New, append([]byte("join token "), a.root.key.Seed()...))
	mac.Write(append(t.bytes(), host...))
	return [sha256.Size]byte(mac.Sum(nil))
}

// ID names a token without giving it away.
func (t Token) ID() string {
	sum := sha256.Sum256(t.bytes())
	return hex.EncodeToString(sum[:16])
}

// OwnToken is ParseToken for a token that a has made.
func (a *Authority) OwnToken(text string) (Token, error) {
	t, err := ParseToken(text)
	if seal := a.seal(t, ""); err == nil && !hmac.Equal(seal[:], t.Seal[:]) {
		err = errors.New("the join token is wrong: this cluster did not issue it")
	}
	return t, err
}

// checkHostToken also takes a token that was made for this host alone.
func (a *Authority) checkHostToken(text, host string, registry Registry) (Token, error) {
	t, err := ParseToken(text)
	if err != nil || t.Kind != oneHost {
		return a.checkToken(text, Host, registry)
	}
	switch seal := a.seal(t, host); {
	case !hmac.Equal(seal[:], t.Seal[:]):
		return t, fmt.Errorf("the join token is for one elastic host, and that is not %s: pass --name \"$XCE_HOST\"", host)
	case registry.IsWithdrawn(t):
		return t, errors.New("the join token has been withdrawn")
	}
	return t, nil
}

func (a *Authority) checkToken(text string, kind Kind, registry Registry) (Token, error) {
	t, err := a.OwnToken(text)
	switch {
	case err != nil:
		return t, err
	case registry.IsWithdrawn(t):
		return t, errors.New("the join token has been withdrawn: make another with `xce-controller token`")
	case t.Kind != kind:
		return t, fmt.Errorf("the join token is for a %s, not a %s", t.Kind, kind)
	case time.Now().UnixNano() > t.Expires:
		return t, fmt.Errorf("the join token expired at %s: make another with `xce-controller token`",
			time.Unix(0, t.Expires).Format(time.DateTime))
	}
	return t, nil
}
