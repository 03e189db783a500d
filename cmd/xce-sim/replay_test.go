package main

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/myxce/xce/internal/cli/cliutil"
	"github.com/myxce/xce/internal/test/replaytest"
	"github.com/myxce/xce/sched"
)

// invoke runs xce-sim in this process.
func invoke(t *testing.T, stdin string, args ...string) (stdout, stderr string, code int) {
	var out, errOut bytes.Buffer
	app := newApp()
	app.Reader, app.Writer, app.ErrWriter = strings.NewReader(stdin), &out, &errOut
	code = cliutil.Run(t.Context(), app, append([]string{"xce-sim"}, args...))
	return out.String(), errOut.String(), code
}

func TestReplayFilters(t *testing.T) {
	night := replaytest.Night(t.TempDir()).Dir
	for flags, want := range map[string]string{
		"--job 3":                    "2:PEND:3 3:DISPATCH:3",
		"--job 1,2 --user user2":     "1:DISPATCH:2",
		"--job 5[8]":                 "6:PEND:5",
		"--queue urgent":             "7:DISPATCH:6",
		"--host h? --until +1m":      "1:DISPATCH:1 1:DISPATCH:2",
		"--host h9":                  "",
		"--kind pend --since +11m":   "3:PEND:4 6:PEND:5",
		"--since +12m --until +16m":  "5:DISPATCH:4",
		"--since 2030-01-01 --job 1": "",
	} {
		stdout, stderr, code := invoke(t, "", append([]string{"replay", night, "--json"}, strings.Fields(flags)...)...)
		var got []string
		for line := range strings.Lines(stdout) {
			var d struct {
				Round, Job   int
				Index        *int
				Time         time.Time
				Kind, Source string
			}
			if err := json.Unmarshal([]byte(line), &d); err != nil || d.Index == nil || d.Source != "live" || d.Time.Before(replaytest.Start) {
				t.Fatalf("%s: %v", line, err)
			}
			got = append(got, fmt.Sprintf("%d:%s:%d", d.Round, d.Kind, d.Job))
		}
		if strings.Join(got, " ") != want || code != 0 {
			t.Errorf("%s: got %v, exit %d %s; want %s", flags, got, code, stderr, want)
		}
	}
}

func TestReplayWritesAReport(t *testing.T) {
	path := filepath.Join(t.TempDir(), "night.html")
	_, stderr, code := invoke(t, "", "replay", "--report", path, replaytest.Night(t.TempDir()).Dir)
	if page, err := os.ReadFile(path); code != 0 || !bytes.Contains(page, []byte("vcs")) {
		t.Errorf("exit %d, %s, %v", code, stderr, err)
	}
}

func gzipped(data []byte) []byte {
	var out bytes.Buffer
	zipper := gzip.NewWriter(&out)
	_, _ = zipper.Write(data) // A buffer takes it all.
	zipper.Close()
	return out.Bytes()
}

func TestRecordingCommandsNameWhatIsWrong(t *testing.T) {
	night, dir := replaytest.Night(t.TempDir()).Dir, t.TempDir()
	sound, err := os.ReadFile(filepath.Join(night, "00000001.xrec"))
	if err != nil {
		t.Fatal(err)
	}
	file := func(name string, parts ...[]byte) string {
		if err := os.WriteFile(filepath.Join(dir, name), bytes.Join(parts, nil), 0o600); err != nil {
			t.Fatal(err)
		}
		return filepath.Join(dir, name)
	}
	for _, c := range []struct {
		args   []string
		code   int
		stderr string
	}{
		{[]string{"verify", night}, 0, ""},
		{[]string{"verify", file("torn", sound[:len(sound)-3])}, 0, "is torn"},
		{[]string{"replay", file("torn", sound[:len(sound)-3])}, 0, "is torn"},
		{[]string{"verify", file("damaged", sound[:200], []byte("????"), sound[204:])}, 1, "damaged: damaged at offset"},
		{[]string{"debug", file("newer", sound[:8], []byte{2}, sound[9:])}, 1, "newer recording format"},
		{[]string{"replay", file("trace.swf", []byte("; Version: 2.2\n"))}, 1, "trace.swf: not an XCE recording: it looks like a job trace"},
		{[]string{"why", file("xce.yaml", []byte("policy: easy\n")), "1"}, 1, "not an XCE recording: it looks like a YAML configuration"},
		{[]string{"verify", file("segment.gz", gzipped(sound))}, 1, "a recording that is compressed"},
		{[]string{"replay", "--report", file("copy", sound), filepath.Join(dir, "copy")}, 2, "would overwrite"},
		{[]string{"replay", "--report", filepath.Join(night, "00000001.xrec"), night}, 2, "a segment of a recording"},
		{[]string{"verify", filepath.Join(dir, "absent")}, 1, "absent: no such file"},
		{[]string{"why", night, "99"}, 1, "job 99 is not in the recording"},
		{[]string{"why", night, "twelve"}, 2, "not a job id"},
		{[]string{"replay", "--since", "noon", night}, 2, "not a time"},
		{[]string{"replay", "--since", "+2m", "--until", "+1m", night}, 2, "--until is before --since"},
		{[]string{"verify"}, 2, "expected REC"},
	} {
		if _, stderr, code := invoke(t, "", c.args...); code != c.code || !strings.Contains(stderr, c.stderr) || (stderr == "") != (c.stderr == "") {
			t.Errorf("%v: exit %d and %q, want %d and %q", c.args, code, stderr, c.code, c.stderr)
		}
	}
}

func TestEachCommandNamesAStrategyThatItLacks(t *testing.T) {
	live := replaytest.NewUnder(replaytest.Learner(), t.TempDir())
	live.Round(0, sched.Job{User: "user3"})
	live.Round(time.Minute, replaytest.Done(1))
	live.Close()
	for _, c := range []struct {
		args []string
		code int
	}{
		{[]string{"verify", live.Dir}, 1}, {[]string{"replay", live.Dir}, 0}, {[]string{"why", live.Dir, "1"}, 0},
		{[]string{"debug", live.Dir}, 0}, {[]string{"run", live.Dir}, 0},
	} {
		stdout, stderr, code := invoke(t, "", c.args...)
		if code != c.code || !strings.Contains(stdout+stderr, `made with strategy "learner"`) {
			t.Errorf("%s: exit %d\n%s%s", c.args[0], code, stdout, stderr)
		}
	}
}
