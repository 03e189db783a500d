package browsertest

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"
)

// verdicts keeps the failures that a check reports.
type verdicts struct {
	testing.TB
	text string
}

func (v *verdicts) Errorf(format string, args ...any) { v.text += fmt.Sprintf(format, args...) + "\n" }

const faultyPage = `<!doctype html><html><body>
<button onclick="this.textContent = 6 * 7; console.error('spilt'); throw new Error('thrown')">ask</button>
<p style="color: #767676">just enough</p>
<p style="color: #777">just short</p>
<div style="background: #000"><p style="color: #fff; opacity: .3">faded</p><p style="color: #fff">bright</p></div>
<p style="color: #eee" hidden>unseen</p>
<svg role="img" aria-label="named"><text y="20" fill="#ccc">drawn</text></svg>
<input id="nameless"><label>labelled <input></label>
<img alt="" src="missing.png"><div style="width: 500px">wide</div>`

func TestChecksFindWhatIsWrongAndNothingElse(t *testing.T) {
	mux := http.NewServeMux()
	mux.HandleFunc("/{$}", func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, faultyPage) })
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	browser := Launch(t)
	page := browser.Open(server.URL)

	found := &verdicts{TB: t}
	CheckAccess(found, page)
	for text, want := range map[string]bool{
		"just short": true, "faded": true, "drawn": true, "nameless": true, "390 px: too wide": true,
		"just enough": false, "bright": false, "unseen": false, "<input>": false, "1280 px: too wide": false,
	} {
		if strings.Contains(found.text, text) != want {
			t.Errorf("%q should be reported: %v; got\n%s", text, want, found.text)
		}
	}

	if got := page.MustElement("button").MustClick().MustText(); got != "42" {
		t.Errorf("after a click the button reads %q, want 42", got)
	}
	for _, text := range []string{"spilt", "thrown", "missing.png"} {
		for start := time.Now(); !strings.Contains(strings.Join(browser.console.unexpected(), "\n"), text); time.Sleep(10 * time.Millisecond) {
			if time.Since(start) > time.Minute {
				t.Fatalf("the console never had %q", text)
			}
		}
		browser.Tolerate(text)
	}
}
