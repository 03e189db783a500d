package apiserver

import (
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const testToken = "0123456789abcdef0123"

func writeFile(t *testing.T, data []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file")
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// secureOptions borrows httptest's certificate, and returns a client that trusts it.
func secureOptions(t *testing.T) (Options, *http.Client) {
	lender := httptest.NewTLSServer(nil)
	t.Cleanup(lender.Close)
	key, err := x509.MarshalPKCS8PrivateKey(lender.TLS.Certificates[0].PrivateKey)
	if err != nil {
		t.Fatal(err)
	}
	return Options{
		CertFile:  writeFile(t, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: lender.Certificate().Raw})),
		KeyFile:   writeFile(t, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key})),
		TokenFile: writeFile(t, []byte(testToken+"\r\n")),
	}, lender.Client()
}

// Each of these is refused before anything is bound.
func TestListenRefuses(t *testing.T) {
	full, _ := secureOptions(t)
	for _, c := range []struct {
		opts Options
		want string
	}{
		{Options{Addr: ":0"}, "needs TLS and a token"},
		{Options{Addr: "0.0.0.0:0", TokenFile: full.TokenFile}, "needs TLS and a token"},
		{Options{Addr: "[::]:0", CertFile: full.CertFile, KeyFile: full.KeyFile}, "needs TLS and a token"},
		{Options{Addr: ":0", CertFile: full.CertFile, TokenFile: full.TokenFile}, "both --http-cert and --http-key"},
		{Options{Addr: "127.0.0.1:0", TokenFile: writeFile(t, []byte("short"))}, "at least 16"},
		{Options{Addr: "127.0.0.1:0", CertFile: full.KeyFile, KeyFile: full.KeyFile}, "load the HTTP certificate"},
		{Options{Addr: "8080"}, "HOST:PORT"},
	} {
		if _, err := Listen(c.opts); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%+v: got %v, want %q", c.opts, err, c.want)
		}
	}
}

func TestTokenGuardsEveryRouteButHealth(t *testing.T) {
	opts, client := secureOptions(t)
	base := serve(t, newFakeCluster(1, 1), opts)
	for _, path := range []string{"/", "/dashboard/main.js", "/api/v1/jobs", "/metrics", "/healthz"} {
		for authorization, admitted := range map[string]bool{
			"":                          false,
			"Bearer ":                   false,
			"Bearer " + testToken + "0": false,
			"Bearer " + testToken:       true,
			"Basic " + base64.StdEncoding.EncodeToString([]byte("anyone:"+testToken)): true,
		} {
			want := http.StatusUnauthorized
			if admitted || path == "/healthz" {
				want = http.StatusOK
			}
			if response, _ := send(t, client, http.MethodGet, base+path, "Authorization", authorization); response.StatusCode != want {
				t.Errorf("%s with %q: status %d, want %d", path, authorization, response.StatusCode, want)
			}
		}
	}
}

func TestLoopbackChecksTheHostHeader(t *testing.T) {
	base := serve(t, newFakeCluster(1, 1), Options{})
	for host, want := range map[string]int{
		"localhost:9000": 200, "LOCALHOST": 200, "127.0.0.1": 200, "[::1]:80": 200,
		"site.example": 403, "localhost.site.example": 403, "127.0.0.1.site.example:80": 403,
	} {
		if response, _ := get(t, base+"/api/v1/jobs", "Host", host); response.StatusCode != want {
			t.Errorf("Host %s: status %d, want %d", host, response.StatusCode, want)
		}
	}
}

func TestOffLoopbackAnyHostNeedsTheToken(t *testing.T) {
	handler := access{token: testToken}.guard(newAPI(t.Context(), newFakeCluster(1, 1), nil).routes())
	for token, want := range map[string]int{testToken: 200, "wrong": 401} {
		request, answer := httptest.NewRequest(http.MethodGet, "https://head.example/api/v1/queues", nil), httptest.NewRecorder()
		request.Header.Set("Authorization", "Bearer "+token)
		if handler.ServeHTTP(answer, request); answer.Code != want {
			t.Errorf("with the token %q: status %d, want %d", token, answer.Code, want)
		}
	}
}
