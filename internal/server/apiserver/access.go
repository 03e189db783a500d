package apiserver

import (
	"crypto/subtle"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"os"
	"strings"

	"golang.org/x/exp/slog"
)

const minTokenLength = 16

// contentPolicy lets a page load only our own files. With trusted types, the browser also refuses to read any text as markup.
const contentPolicy = "default-src 'self'; object-src 'none'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; " +
	"require-trusted-types-for 'script'; trusted-types 'none'"

// access decides who may ask.
type access struct {
	loopback bool
	// token is empty if none is needed.
	token string
}

func readToken(path string, logger *slog.Logger) (string, error) {
	if path == "" {
		return "", nil
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return "", fmt.Errorf("read the HTTP token: %w", err)
	}
	token := strings.TrimSpace(strings.TrimPrefix(string(data), "\ufeff"))
	if len(token) < minTokenLength || strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return "", fmt.Errorf("%s must hold one word of at least %d ASCII characters, as from `openssl rand -hex 32`", path, minTokenLength)
	}
	if info, err := os.Stat(path); err == nil && info.Mode().Perm()&0o004 != 0 {
		logger.Warn("every user can read the HTTP token", "file", path)
	}
	return token, nil
}

func (a access) guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", contentPolicy)
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Cache-Control", "no-store")
		switch {
		case a.loopback && !namesLoopback(r.Host):
			// A foreign page can point its own name at 127.0.0.1, and would then read the answers.
			writeError(w, refuse(http.StatusForbidden, "the Host header must be localhost or a loopback address"))
		case r.URL.Path != "/healthz" && !a.admits(r):
			header.Set("WWW-Authenticate", `Basic realm="XCE: any user name, and the token as password"`)
			writeError(w, refuse(http.StatusUnauthorized, "send the token as `Authorization: Bearer TOKEN`"))
		case r.Method != http.MethodGet && r.Method != http.MethodHead:
			header.Set("Allow", "GET, HEAD")
			writeError(w, refuse(http.StatusMethodNotAllowed, "the API is read-only"))
		default:
			next.ServeHTTP(w, r)
		}
	})
}

func namesLoopback(host string) bool {
	name := (&url.URL{Host: host}).Hostname()
	return strings.EqualFold(name, "localhost") || net.ParseIP(name).IsLoopback()
}

// admits also takes the token as a password, which a browser can ask for and then sends by itself.
func (a access) admits(r *http.Request) bool {
	_, given, _ := r.BasicAuth()
	if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		given = token
	}
	return a.token == "" || subtle.ConstantTimeCompare([]byte(given), []byte(a.token)) == 1
}
