// Package browsertest opens pages in headless Chromium for tests.
package browsertest

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-rod/rod"
	"github.com/go-rod/rod/lib/launcher"
	"github.com/go-rod/rod/lib/proto"
)

// patience bounds a whole browser session, so that a wait for something that never appears fails the test.
const patience = 4 * time.Minute

// Open loads url in a browser that lasts as long as the test. A failed Must call on the page fails the test,
// and so does an uncaught exception in the page. Without a browser the test is skipped.
func Open(t testing.TB, url string) *rod.Page {
	t.Helper()
	page := launch(t).MustPage().MustSetViewport(1280, 900, 1, false)
	failOnExceptions(t, page)
	return page.MustNavigate(url).MustWaitLoad()
}

// Screenshot saves the whole page as NAME.png in $XCE_SCREENSHOTS, if that is set.
func Screenshot(t testing.TB, page *rod.Page, name string) {
	t.Helper()
	if dir := os.Getenv("XCE_SCREENSHOTS"); dir != "" {
		page.MustScreenshotFullPage(filepath.Join(dir, name+".png"))
	}
}

func findBrowser(t testing.TB) string {
	t.Helper()
	if path := os.Getenv("XCE_BROWSER"); path != "" {
		return path
	}
	for _, name := range []string{"chromium", "chromium-browser", "google-chrome"} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	t.Skip("no browser: install chromium, or set XCE_BROWSER to its path")
	return ""
}

func launch(t testing.TB) *rod.Browser {
	t.Helper()
	process := launcher.New().Bin(findBrowser(t)).Leakless(false).
		NoSandbox(os.Geteuid() == 0). // Chromium refuses to start as root with its sandbox on.
		Set("disable-gpu").Set("disable-quic").Set("disable-component-update")
	address, err := process.Launch()
	if err != nil {
		t.Fatalf("starting the browser: %v", err)
	}
	t.Cleanup(func() {
		process.Kill()
		process.Cleanup()
	})
	fail := func(cause any) { t.Fatalf("browser: %v", cause) }
	return rod.New().ControlURL(address).Timeout(patience).WithPanic(fail).MustConnect()
}

func failOnExceptions(t testing.TB, page *rod.Page) {
	var (
		mu     sync.Mutex
		thrown []string
	)
	go page.EachEvent(func(e *proto.RuntimeExceptionThrown) {
		text := e.ExceptionDetails.Text
		if e.ExceptionDetails.Exception != nil {
			text += " " + e.ExceptionDetails.Exception.Description
		}
		mu.Lock()
		defer mu.Unlock()
		thrown = append(thrown, text)
	})()
	t.Cleanup(func() {
		mu.Lock()
		defer mu.Unlock()
		if len(thrown) > 0 {
			t.Errorf("the page threw:\n%s", strings.Join(thrown, "\n"))
		}
	})
}
