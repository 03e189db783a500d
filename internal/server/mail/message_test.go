package mail

import (
	"strings"
	"testing"

	"github.com/myxce/xce/wire"
)

func TestMessageNamesTheFilesThatWereWritten(t *testing.T) {
	text := compose(wire.Job{ID: 12, Index: 3, Stdout: "out.%J.%I", Stderr: "err.%J"}, "farm", "xce", []string{"ann"})
	if !strings.Contains(text, "Output file <out.12.3>\nError file <err.12>\n") {
		t.Errorf("got:\n%s", text)
	}
}
