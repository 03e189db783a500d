//go:build linux

package xcecmd

import (
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"

	"github.com/myxce/xce/internal/test/clustertest"
)

func TestInteractiveJobHasTheUsersTerminal(t *testing.T) {
	t.Parallel()
	cluster := clustertest.Start(t, clustertest.Options{})
	// The loop ends once the terminal has been resized. Ctrl-C goes to sed, since sh can miss one as it starts a child.
	cmd := cluster.Command("xce", "submit", "-Is",
		`test -t 0 && echo "size $(stty size)"; read line; echo "got $line"; until [ "$(stty size)" = "40 120" ]; do sleep 0.05; done; exec sed "s/^/resized /"`)
	terminal, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: 30, Cols: 100})
	if err != nil {
		t.Skipf("no pseudo-terminal: %v", err)
	}
	defer terminal.Close()
	defer time.AfterFunc(clustertest.Patience, func() { _ = cmd.Process.Kill() }).Stop()
	var screen string
	expect := func(text string) {
		t.Helper()
		for buffer := make([]byte, 1024); !strings.Contains(screen, text); {
			n, err := terminal.Read(buffer)
			if screen += string(buffer[:n]); err != nil {
				t.Fatalf("waiting for %q: %v\n%s", text, err, screen)
			}
		}
	}
	press := func(keys string) {
		if _, err := terminal.WriteString(keys); err != nil {
			t.Fatal(err)
		}
	}
	expect("size 30 100")
	press("hello\r")
	expect("got hello")
	if err := pty.Setsize(terminal, &pty.Winsize{Rows: 40, Cols: 120}); err != nil {
		t.Fatal(err)
	}
	press("now\r")
	expect("resized now")
	press("\x03")
	if err := cmd.Wait(); cmd.ProcessState.ExitCode() != 128+int(syscall.SIGINT) {
		t.Errorf("after Ctrl-C: %v\n%s", err, screen)
	}
}
