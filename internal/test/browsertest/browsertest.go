// Package browsertest opens pages in headless Chromium for tests, and checks that everyone can read them.
package browsertest

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"testing"
	"time"

	"github.com/go-rod/rod"
	"github.com/go-rod/rod/lib/launcher"
	"github.com/go-rod/rod/lib/proto"
)

// patience bounds a whole browser session, so that a wait for something that never appears fails the test.
const patience = 8 * time.Minute

// The widths of a window, in CSS pixels.
const (
	Desktop = 1280
	Phone   = 390
)

// A Browser lasts as long as its test. A failed Must call on one of its pages fails the test, and so does an
// uncaught exception or an error in a page's console.
type Browser struct {
	*rod.Browser
	console *console
}

// Launch starts a browser, or skips the test if there is none.
func Launch(t testing.TB) *Browser {
	t.Helper()
	process := launcher.New().Bin(findBrowser(t)).Leakless(false).
		Env(append(os.Environ(), "LANGUAGE=en_US", "LC_ALL=C.UTF-8")...). // Pages write numbers in the user's way.
		NoSandbox(os.Geteuid() == 0).                                     // Chromium refuses to start as root with its sandbox on.
		Set("disable-gpu").Set("disable-quic").Set("disable-component-update")
	address, err := process.Launch()
	if err != nil {
		t.Fatalf("starting the browser: %v", err)
	}
	t.Cleanup(func() {
		process.Kill()
		process.Cleanup()
	})
	fail := func(cause any) { t.Fatalf("browser: %v\n%s", cause, debug.Stack()) }
	return &Browser{rod.New().ControlURL(address).Timeout(patience).WithPanic(fail).MustConnect(), newConsole(t)}
}

// Open loads url in a new tab of the width Desktop.
func (b *Browser) Open(url string) *rod.Page {
	page := b.MustPage()
	Resize(page, Desktop)
	b.console.listen(page)
	return page.MustNavigate(url).MustWaitLoad()
}

// Tolerate lets console errors that contain text pass, such as those of a connection that the test breaks.
func (b *Browser) Tolerate(text string) { b.console.tolerate(text) }

// Open loads url in a Browser of its own.
func Open(t testing.TB, url string) *rod.Page {
	t.Helper()
	return Launch(t).Open(url)
}

// Resize sets the width of the page's window.
func Resize(page *rod.Page, width int) { page.MustSetViewport(width, 900, 1, false) }

// SetColourScheme makes the page's user prefer "light" or "dark".
func SetColourScheme(t testing.TB, page *rod.Page, scheme string) {
	t.Helper()
	features := []*proto.EmulationMediaFeature{{Name: "prefers-color-scheme", Value: scheme}}
	if err := (proto.EmulationSetEmulatedMedia{Features: features}).Call(page); err != nil {
		t.Fatalf("choosing the %s scheme: %v", scheme, err)
	}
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
