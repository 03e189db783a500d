package browsertest_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/myxce/xce/internal/test/browsertest"
)

func TestOpenRunsThePagesScripts(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		_, _ = io.WriteString(w, `<html><button onclick="this.textContent = 6 * 7">ask</button></html>`)
	}))
	t.Cleanup(server.Close)

	button := browsertest.Open(t, server.URL).MustElement("button").MustClick()
	if got := button.MustText(); got != "42" {
		t.Errorf("after a click the button reads %q, want 42", got)
	}
}
