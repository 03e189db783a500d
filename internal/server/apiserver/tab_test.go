package apiserver

import (
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/go-rod/rod"
	"github.com/go-rod/rod/lib/input"

	"github.com/myxce/xce/internal/test/browsertest"
	"github.com/myxce/xce/internal/test/clustertest"
)

// A tab is the dashboard in a browser, as its user works it.
type tab struct {
	*rod.Page
	t *testing.T
}

func launch(t *testing.T) *browsertest.Browser {
	if testing.Short() {
		t.Skip("a browser is slow")
	}
	return browsertest.Launch(t)
}

// visit goes to an address such as "#/jobs", and waits for its page.
func (b tab) visit(address string) {
	b.t.Helper()
	b.MustEval(`(address) => new Promise((resolve) => {
		if (location.hash === address) return resolve();
		addEventListener("hashchange", () => resolve(), { once: true });
		location.hash = address;
	})`, address)
	b.settle()
}

func (b tab) settle() { b.t.Helper(); b.await(`main[aria-busy="false"] h1`, ".+") }

// texts returns the text of each element that a selector finds, parted by "|", with single spaces for all others.
func (b tab) texts(selector string) string {
	return b.MustEval(`(selector) => [...document.querySelectorAll(selector)].map((e) => e.innerText.trim().replace(/\s+/g, " ")).join("|")`, selector).Str()
}

// await waits until a pattern matches all of texts.
func (b tab) await(selector, pattern string) {
	b.t.Helper()
	want := regexp.MustCompile("^(?:" + pattern + ")$")
	b.awaitValue(selector, pattern, func() string { return b.texts(selector) }, want.MatchString)
}

// awaitExactly waits until the elements that a selector finds have these texts.
func (b tab) awaitExactly(selector string, texts ...string) {
	b.t.Helper()
	b.await(selector, regexp.QuoteMeta(strings.Join(texts, "|")))
}

// awaitScript waits until an expression in JavaScript has a value.
func (b tab) awaitScript(expression, want string) {
	b.t.Helper()
	read := func() string { return b.MustEval("() => `${" + expression + "}`").Str() }
	b.awaitValue(expression, want, read, func(got string) bool { return got == want })
}

func (b tab) awaitValue(what, want string, read func() string, isRight func(string) bool) {
	b.t.Helper()
	// An answer that was slow to make is shared for long.
	deadline := time.Now().Add(longestHistoryReuse + clustertest.Patience)
	for got := read(); !isRight(got); got = read() {
		if time.Now().After(deadline) {
			b.t.Fatalf("%s is %q, want %q, on this page:\n%.3000s", what, got, want, b.texts("body"))
		}
		time.Sleep(20 * time.Millisecond)
	}
}

// awaitRows waits until the list of jobs has these rows.
func (b tab) awaitRows(refs ...string) { b.t.Helper(); b.awaitExactly("#jobs td.id", refs...) }

func (b tab) awaitFigure(id, text string) {
	b.t.Helper()
	b.awaitExactly(`#figures [data-key="`+id+`"]`, text)
}

// follow opens a link by the keyboard.
func (b tab) follow(selector, text string) {
	b.t.Helper()
	b.settle()
	b.MustElementR(selector, "^"+regexp.QuoteMeta(text)+"$").MustFocus()
	b.Keyboard.MustType(input.Enter)
}

// search replaces the text of the page's search field.
func (b tab) search(text string) {
	b.t.Helper()
	b.settle()
	b.MustElement("main input").MustSelectAllText()
	b.MustInsertText(text) // MustInput sends a second event, whose search could come after the test's next step.
	b.awaitScript(`new URLSearchParams(location.hash.split("?")[1]).get("search")`, text)
}

// awaitOnScreen waits until the elements that a selector finds lie within the window's width, with nothing over them.
func (b tab) awaitOnScreen(selector string) {
	b.t.Helper()
	b.await(selector, ".+")
	b.awaitScript(`[...document.querySelectorAll('`+selector+`')].every((e) => {
		e.scrollIntoView({ block: "center", inline: "nearest" });
		const { left, right, top, bottom } = e.getBoundingClientRect();
		return scrollX === 0 && left >= 0 && right <= innerWidth && e.contains(document.elementFromPoint((left + right) / 2, (top + bottom) / 2));
	})`, "true")
}
