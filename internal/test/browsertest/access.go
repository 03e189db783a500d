package browsertest

import (
	_ "embed"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/go-rod/rod"
	"github.com/go-rod/rod/lib/proto"
)

//go:embed contrast.js
var contrastScript string

// namedRoles mean nothing to a screen reader without a name.
var namedRoles = []string{
	"button", "link", "textbox", "searchbox", "combobox", "listbox", "checkbox", "radio", "switch", "slider", "spinbutton",
	"tab", "dialog", "image", "meter", "progressbar", "heading", "columnheader", "application",
}

// CheckAccess runs every check on the page as it stands: at both widths, light and dark. It leaves the page
// light, and of the width Desktop.
func CheckAccess(t testing.TB, page *rod.Page) {
	t.Helper()
	CheckNames(t, page)
	for _, width := range []int{Phone, Desktop} {
		Resize(page, width)
		CheckWidth(t, page)
		for _, scheme := range []string{"dark", "light"} {
			SetColourScheme(t, page, scheme)
			CheckContrast(t, page)
		}
	}
}

// CheckContrast fails the test for visible text, in HTML or SVG, that has less contrast than WCAG's level AA asks for.
// The background is that of the text's ancestors, so a shape drawn behind it does not count.
func CheckContrast(t testing.TB, page *rod.Page) {
	t.Helper()
	var faults []string
	for _, fault := range page.MustEval("() => {" + contrastScript + "\nreturn faintTexts(); }").Arr() {
		faults = append(faults, fault.Str())
	}
	report(t, page, "too little contrast", faults)
}

// CheckNames fails the test for a control, picture or heading to which the browser gives no accessible name.
func CheckNames(t testing.TB, page *rod.Page) {
	t.Helper()
	tree, err := proto.AccessibilityGetFullAXTree{}.Call(page)
	if err != nil {
		t.Fatalf("reading the accessibility tree: %v", err)
	}
	var faults []string
	for _, node := range tree.Nodes {
		if node.Ignored || !slices.Contains(namedRoles, textOf(node.Role)) || textOf(node.Name) != "" {
			continue
		}
		fault := textOf(node.Role)
		if markup, err := (proto.DOMGetOuterHTML{BackendNodeID: node.BackendDOMNodeID}).Call(page); err == nil {
			fault += fmt.Sprintf(" %.150s", markup.OuterHTML)
		}
		faults = append(faults, fault)
	}
	report(t, page, "no accessible name", faults)
}

func textOf(value *proto.AccessibilityAXValue) string {
	if value == nil || value.Value.Nil() {
		return ""
	}
	return strings.TrimSpace(value.Value.Str())
}

// CheckWidth fails the test if the page scrolls sideways.
func CheckWidth(t testing.TB, page *rod.Page) {
	t.Helper()
	excess := page.MustEval("() => document.documentElement.scrollWidth - document.documentElement.clientWidth").Int()
	if excess > 0 {
		report(t, page, "too wide", []string{fmt.Sprintf("by %d px", excess)})
	}
}

func report(t testing.TB, page *rod.Page, kind string, faults []string) {
	t.Helper()
	if len(faults) > 0 {
		where := page.MustEval(`() => location.pathname + location.hash + " at " + innerWidth + " px"`).Str()
		t.Errorf("%s: %s:\n%s", where, kind, strings.Join(faults, "\n"))
	}
}
