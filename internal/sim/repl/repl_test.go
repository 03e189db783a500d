package repl

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/cockroachdb/datadriven"
	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/myxce/xce/internal/sim/narrate"
	"github.com/myxce/xce/internal/test/replaytest"
	"github.com/myxce/xce/simdriver"
)

func TestMain(m *testing.M) {
	time.Local = time.UTC
	m.Run()
}

func open(t rapid.TB, path string, out io.Writer) *Session {
	s, err := Open(path, Streams{Out: out, Err: out, Interrupt: func() {}})
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func runScript(t rapid.TB, path, script string) (string, error) {
	var out bytes.Buffer
	s := open(t, path, &out)
	defer s.Close()
	err := s.RunScript(context.Background(), strings.NewReader(script))
	return out.String(), err
}

// TestCommands runs the scripts in testdata on replaytest.Night. Update them with -rewrite.
func TestCommands(t *testing.T) {
	night := replaytest.Night(t.TempDir())
	datadriven.RunTest(t, "testdata/commands.txt", func(t *testing.T, d *datadriven.TestData) string {
		out, err := runScript(t, night.Dir, d.Input)
		if err != nil {
			t.Fatal(err)
		}
		return out[strings.Index(out, "(round"):]
	})
}

var decisionLine = regexp.MustCompile(`(?m)^ *\d+  \d{4}-.*$`)

func TestSteppingShowsWhatBatchReplayDoes(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "recording")
	moves := []string{"step", "step 7", "next 2", "info worker", "info worker h1", "info shared", "info limits", "info jobs", "why 9", "info job 4"}
	rapid.Check(t, func(t *rapid.T) {
		defer os.RemoveAll(dir)
		replaytest.Draw(t, dir)
		r, err := simdriver.OpenReplay(dir, simdriver.Options{})
		if err != nil {
			t.Fatal(err)
		}
		defer r.Close()
		var batch bytes.Buffer
		listing := narrate.Listing{Out: &batch, Warnings: &batch, Interrupt: func() {}}
		script := append(rapid.SliceOfN(rapid.SampledFrom(moves), 0, 30).Draw(t, "script"), "continue")
		stepped, err := runScript(t, dir, strings.Join(script, "\n"))
		if err := errors.Join(err, listing.Write(t.Context(), r)); err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(decisionLine.FindAllString(batch.String(), -1), decisionLine.FindAllString(stepped, -1)); diff != "" {
			t.Fatalf("(-batch +stepped):\n%s", diff)
		}
	})
}

func TestAScriptMayBeSavedAnyWay(t *testing.T) {
	night := replaytest.Night(t.TempDir())
	want, _ := runScript(t, night.Dir, "step 2\nwhy 3\n")
	if got, err := runScript(t, night.Dir, "\ufeff  step \t 2\r\n\r\n# a note\r\nwhy 3"); got != want || err != nil {
		t.Errorf("got %v and\n%s\nwant\n%s", err, got, want)
	}
	if _, err := runScript(t, night.Dir, strings.Repeat("x", 1<<20)); err == nil || !strings.Contains(err.Error(), "limit") {
		t.Errorf("a huge line: %v", err)
	}
}

func TestDamageIsReportedAndEarlierRoundsStayUsable(t *testing.T) {
	path := filepath.Join(replaytest.Night(t.TempDir()).Dir, "00000001.xrec")
	data, err := os.ReadFile(path)
	data[len(data)-1] ^= 1
	if err := errors.Join(err, os.WriteFile(path, data, 0o600)); err != nil {
		t.Fatal(err)
	}
	out, err := runScript(t, filepath.Dir(path), "continue\nback\nstep\ngoto round 5")
	if !errors.Is(err, ErrDamaged) || strings.Count(out, "damaged at offset") != 1 || strings.Count(out, "round 2 at") != 2 || !strings.Contains(out, "After round 5") {
		t.Errorf("got %v and\n%s", err, out)
	}
}

func TestCompletion(t *testing.T) {
	s := open(t, replaytest.Night(t.TempDir()).Dir, io.Discard)
	defer s.Close()
	for line, want := range map[string][]string{
		"b":              {"back ", "break "},
		"info w":         {"info worker "},
		"info worker ":   {"info worker h1 ", "info worker h2 "},
		"break kind pre": {"break kind PREEMPT "},
		"step ":          nil,
		"nonsense ":      nil,
	} {
		if got := s.complete(line); !slices.Equal(got, want) {
			t.Errorf("%q completes to %q, want %q", line, got, want)
		}
	}
}
