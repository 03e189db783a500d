package browsertest

import (
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/go-rod/rod"
	"github.com/go-rod/rod/lib/proto"
)

// console gathers the errors of a browser's pages, and fails the test with them at its end.
type console struct {
	mu        sync.Mutex
	errors    []string
	tolerated []string
}

func newConsole(t testing.TB) *console {
	// The browser asks for an icon of its own accord.
	c := &console{tolerated: []string{"/favicon.ico"}}
	t.Cleanup(func() {
		if errors := c.unexpected(); len(errors) > 0 {
			t.Errorf("errors in the browser's console:\n%s", strings.Join(errors, "\n"))
		}
	})
	return c
}

func (c *console) listen(page *rod.Page) {
	go page.EachEvent(c.thrown, c.called, c.logged)()
}

func (c *console) thrown(e *proto.RuntimeExceptionThrown) {
	text := e.ExceptionDetails.Text
	if e.ExceptionDetails.Exception != nil {
		text += " " + e.ExceptionDetails.Exception.Description
	}
	c.add(text)
}

func (c *console) called(e *proto.RuntimeConsoleAPICalled) {
	if e.Type != proto.RuntimeConsoleAPICalledTypeError && e.Type != proto.RuntimeConsoleAPICalledTypeAssert {
		return
	}
	text := "console.error:"
	for _, arg := range e.Args {
		if arg.Description != "" {
			text += " " + arg.Description
		} else {
			text += " " + arg.Value.String()
		}
	}
	c.add(text)
}

// logged hears the browser's own complaints: failed requests, and what the content security policy forbids.
func (c *console) logged(e *proto.LogEntryAdded) {
	if e.Entry.Level == proto.LogLogEntryLevelError {
		c.add(e.Entry.Text + " " + e.Entry.URL)
	}
}

func (c *console) add(text string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.errors = append(c.errors, text)
}

func (c *console) tolerate(text string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.tolerated = append(c.tolerated, text)
}

func (c *console) unexpected() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(c.errors), func(text string) bool {
		return slices.ContainsFunc(c.tolerated, func(part string) bool { return strings.Contains(text, part) })
	})
}
