package main

import (
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

var updateTranscripts = flag.Bool("update-transcripts", false, "rewrite the transcripts in docs/debugging.md")

var (
	transcriptCommand = regexp.MustCompile("(?m)^\\$ xce-sim (.*)\n((?:[^$`\n].*\n|\n)*)")
	debuggerCommand   = regexp.MustCompile(`(?m)^\(round \d+\) (.*)$`)
)

func init() { time.Local = time.UTC }

func TestTheDebuggingGuideIsTrue(t *testing.T) {
	path, err := filepath.Abs("../../docs/debugging.md")
	if err != nil {
		t.Fatal(err)
	}
	page, err := os.ReadFile(path)
	if err != nil || !transcriptCommand.Match(page) {
		t.Fatalf("no transcripts: %v", err)
	}
	t.Chdir("../../examples/incident")
	got := transcriptCommand.ReplaceAllStringFunc(string(page), func(transcript string) string {
		arguments, script := transcriptCommand.FindStringSubmatch(transcript)[1], ""
		for _, line := range debuggerCommand.FindAllStringSubmatch(transcript, -1) {
			script += line[1] + "\n"
		}
		stdout, stderr, code := invoke(t, script, strings.Fields(arguments)...)
		if code != 0 || stderr != "" {
			t.Errorf("xce-sim %s: exit %d: %s", arguments, code, stderr)
		}
		return "$ xce-sim " + arguments + "\n" + stdout
	})
	if *updateTranscripts {
		if err := os.WriteFile(path, []byte(got), 0o644); err != nil {
			t.Fatal(err)
		}
	} else if diff := cmp.Diff(string(page), got); diff != "" {
		t.Errorf("run with -update-transcripts, and check the prose (-page +actual):\n%s", diff)
	}
}
