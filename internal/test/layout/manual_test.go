package layout

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

var (
	linkPattern    = regexp.MustCompile(`\]\(([\w./-]*)(?:#([\w-]+))?\)`)
	headingPattern = regexp.MustCompile(`(?m)^#+ (.*)`)
	fencedBlock    = regexp.MustCompile("(?s)```.*?```")
	punctuation    = regexp.MustCompile(`[^\w -]`)
)

func TestManualIsListedAndItsLinksLead(t *testing.T) {
	const readme = "../../../README.md"
	pages, err := filepath.Glob("../../../docs/*.md")
	if err != nil || len(pages) == 0 {
		t.Fatalf("no pages: %v", err)
	}
	linked := map[string]bool{}
	for _, page := range append(pages, readme, "../../../CONTRIBUTING.md") {
		for _, link := range linkPattern.FindAllStringSubmatch(prose(t, page), -1) {
			target, anchor := page, link[2]
			if link[1] != "" {
				target = filepath.Join(filepath.Dir(page), link[1])
			}
			if _, err := os.Stat(target); err != nil {
				t.Errorf("%s: %v", page, err)
			} else if anchor != "" && !slices.Contains(anchors(t, target), anchor) {
				t.Errorf("%s: %s has no heading for #%s", page, target, anchor)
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

// prose is a page without its blocks of code, whose comments look like headings.
func prose(t *testing.T, page string) string {
	t.Helper()
	text, err := os.ReadFile(page)
	if err != nil {
		t.Fatal(err)
	}
	return fencedBlock.ReplaceAllString(string(text), "")
}

// anchors names a page's headings as GitHub does.
func anchors(t *testing.T, page string) (names []string) {
	t.Helper()
	for _, heading := range headingPattern.FindAllStringSubmatch(prose(t, page), -1) {
		words := punctuation.ReplaceAllString(strings.ToLower(heading[1]), "")
		names = append(names, strings.ReplaceAll(words, " ", "-"))
	}
	return names
}
