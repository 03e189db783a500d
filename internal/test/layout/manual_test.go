package layout

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

func TestManualIsListedAndItsLinksLead(t *testing.T) {
	const readme = "../../../README.md"
	pages, err := filepath.Glob("../../../docs/*.md")
	if err != nil || len(pages) == 0 {
		t.Fatalf("no pages: %v", err)
	}
	linked := map[string]bool{}
	for _, page := range append(pages, readme) {
		text, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		for _, link := range regexp.MustCompile(`\]\(([\w./-]+)[#)]`).FindAllStringSubmatch(string(text), -1) {
			target := filepath.Join(filepath.Dir(page), link[1])
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", page, err)
			}
			linked[target] = linked[target] || page == readme
		}
	}
	for _, page := range pages {
		if !linked[page] {
			t.Errorf("the README does not list %s", strings.TrimPrefix(page, "../../../"))
		}
	}
}
