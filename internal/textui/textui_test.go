package textui

import (
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/creack/pty"
	"github.com/google/go-cmp/cmp"
)

func TestText(t *testing.T) {
	commands := []string{"jobs", "hosts", "submit"}
	for _, c := range []struct{ got, want string }{
		{Safe("naïve 名前"), "naïve 名前"},
		{Safe("a\x1b[2J\nb\xff\u202e\u009b"), `a\x1b[2J\nb\xff\u202e\u009b`},
		{SafeLines("a\tb\r\nc"), "a\tb\\r\nc"},
		{CSVCell("=1+1"), "'=1+1"},
		{CSVCell("sim"), "sim"},
		{Truncate("éééééé", 5), "éé..."},
		{Nearest("jbos", commands), "jobs"},
		{Nearest("frobnicate", commands), ""},
		{Nearest("vcs", []string{"ls"}), ""},
		{Nearest("vsc", []string{"ls", "vcs"}), "vcs"},
		{Duration(250 * time.Millisecond), "250ms"},
		{Duration(59990 * time.Millisecond), "59.9s"},
		{Duration(185 * time.Second), "3m05s"},
		{Duration(76 * time.Hour), "3d04h"},
		{Bytes(3 << 29), "1.5 GB"},
		{Count(2, "job"), "2 jobs"},
	} {
		if c.got != c.want {
			t.Errorf("got %q, want %q", c.got, c.want)
		}
	}
}

func TestShellQuoteSurvivesTheShell(t *testing.T) {
	for _, word := range []string{"", "plain", "a b", "it's", "$(echo no)", "`x`;*", "~", "A=1", "a\nb", `\`} {
		out, err := exec.Command("sh", "-c", "printf %s "+ShellQuote(word)).Output()
		if err != nil || string(out) != word {
			t.Errorf("%q came back as %q, %v", word, out, err)
		}
	}
}

func TestTableAlignsByCells(t *testing.T) {
	table := NewTable("NAME", "N", "STATE").AlignRight("N").Color("STATE", StateColor)
	table.Row("名前です", "100", "DONE")
	table.Row("a\n", "", "RUN")
	var out strings.Builder
	if err := table.Write(&out); err != nil {
		t.Fatal(err)
	}
	want := "NAME        N  STATE\n名前です  100  DONE\na\\n         -  RUN\n"
	if d := cmp.Diff(want, out.String()); d != "" {
		t.Error(d)
	}
}

func TestColorOnlyOnATerminal(t *testing.T) {
	controller, terminal, err := pty.Open()
	if err != nil {
		t.Skipf("no pseudo-terminal: %v", err)
	}
	defer controller.Close()
	defer terminal.Close()
	t.Setenv("TERM", "xterm")
	for noColor, want := range map[string]string{"": "\x1b[31mx\x1b[0m", "1": "x"} {
		t.Setenv("NO_COLOR", noColor)
		if got := NewPainter(terminal).Paint(Red, "x"); got != want {
			t.Errorf("with NO_COLOR=%q: got %q, want %q", noColor, got, want)
		}
	}
}
