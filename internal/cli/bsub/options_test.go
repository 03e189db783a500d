package bsub

import (
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/myxce/xce/wire"
)

func TestOptions(t *testing.T) {
	r := mustRead(t, "#BSUB -We 1:30 -wa SIGURG -wt 2 -Q 'all ~1' -outdir o/%J\n#BSUB -C 0 -D 1GB -F 20 -S unlimited -v 4G -p 5 -T 6 -B -Ne -u ann\n")
	want := &wire.Options{
		RunEstimate: 90 * time.Minute, WarningSignal: 23, WarningTime: 2 * time.Minute, RequeueCodes: "all ~1", OutputDir: "o/%J",
		CoreLimit: "0", DataLimit: "1GB", FileLimit: "20", StackLimit: "unlimited", SwapLimit: "4G", ProcessLimit: 5, ThreadLimit: 6,
		MailAtStart: true, MailAtExit: true, MailTo: "ann",
	}
	if d := cmp.Diff(want, r.Options); d != "" || len(r.Warnings) > 0 {
		t.Errorf("%q\n%s", r.Warnings, d)
	}
	for _, args := range [][]string{{"-wa", "SOON"}, {"-S", "big"}, {"-p", "0"}, {"-Q", "300"}} {
		if _, err := read("true", args...); err == nil || !strings.HasPrefix(err.Error(), args[0]) {
			t.Errorf("%q: %v", args, err)
		}
	}
}

func TestShellLimits(t *testing.T) {
	var was syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_CORE, &was); err != nil {
		t.Fatal(err)
	}
	defer func() { _ = syscall.Setrlimit(syscall.RLIMIT_CORE, &was) }()
	lowered := syscall.Rlimit{Cur: min(4096, was.Max), Max: was.Max}
	if err := syscall.Setrlimit(syscall.RLIMIT_CORE, &lowered); err != nil {
		t.Fatal(err)
	}
	if got := mustRead(t, "true", "-ul").Options.ShellLimits; !slices.Contains(got, wire.Rlimit{Resource: "core", Value: int64(lowered.Cur)}) {
		t.Errorf("got %v", got)
	}
}

func TestVariablesStandInForMissingOptions(t *testing.T) {
	t.Setenv("LSB_DEFAULTQUEUE", "long night")
	t.Setenv("LSB_DEFAULTPROJECT", "chip7")
	t.Setenv("LSB_DEFAULT_JOBGROUP", "/%p/runs")
	r := mustRead(t, "", "true")
	if r.Queue != "long" || !slices.Equal(r.OtherQueues, []string{"night"}) || r.Labels.JobGroup != "/chip7/runs" || r.NamesQueue() {
		t.Errorf("got %+v", r)
	}
	r = mustRead(t, "#BSUB -q short\n", "-P", "own")
	if r.Queue != "short" || r.Project != "own" || r.Labels.JobGroup != "/own/runs" || !r.NamesQueue() {
		t.Errorf("got %+v", r)
	}
}

func TestSecondNameThatDropsAnArrayWarns(t *testing.T) {
	for _, r := range []Request{
		mustRead(t, "#BSUB -J a[1-3]\n#BSUB -J b\n"), mustRead(t, "#BSUB -J a[1-3]\n", "-J", "b"), mustRead(t, "", "-J", "a[1-3]", "-J", "b", "true"),
	} {
		if len(r.Warnings) != 1 || !strings.Contains(r.Warnings[0], "not an array") {
			t.Errorf("got %q", r.Warnings)
		}
	}
	if r := mustRead(t, "#BSUB -J a[1-3]\n", "-J", "b[2]"); len(r.Warnings) > 0 {
		t.Errorf("got %q", r.Warnings)
	}
}

func TestEveryOptionOfTheJobCanBeModified(t *testing.T) {
	for _, o := range Options() {
		if o.Ignored || o.Name == "-H" || o.Name == "-rn" || len(o.fields) == 0 {
			continue
		}
		if change, _, err := ParseModification([]string{o.Name + "n"}); err != nil || len(change.Fields) == 0 {
			t.Errorf("%sn: %v, %v", o.Name, change.Fields, err)
		}
	}
	here, _ := os.Getwd()
	got, _, err := ParseModification([]string{"-Z", "make all", "-env", "A=1", "-outdir", "o"})
	want := wire.Modification{
		Fields: []string{"Command", "Script", "Env", "Options.OutputDir"},
		To:     wire.Submission{Command: "make all", Env: []string{"A=1"}, Options: &wire.Options{OutputDir: here + "/o"}},
	}
	if d := cmp.Diff(want, got); err != nil || d != "" {
		t.Errorf("%v\n%s", err, d)
	}
}

func TestModifiedFilesAreSettledAsSubmittedOnesAre(t *testing.T) {
	dir := t.TempDir()
	t.Setenv("HOME", dir)
	change, warnings, err := ParseModification([]string{"-o", dir, "-e", "~/gone/errors", "-i", "~/in", "-Zs", "make"})
	want := wire.Submission{Stdout: dir + "/%J.out", Stderr: dir + "/gone/errors", Stdin: dir + "/in", Command: "make"}
	if d := cmp.Diff(want, change.To); err != nil || d != "" {
		t.Errorf("%v\n%s", err, d)
	}
	if len(warnings) != 1 || !strings.Contains(warnings[0], "/gone does not exist") {
		t.Errorf("got warnings %q", warnings)
	}
}

func TestProgramInShGetsExportedFunctions(t *testing.T) {
	tool := t.TempDir() + "/tool"
	writeFile(t, tool, "#!/bin/sh -e\nmodule list\n", 0o755)
	t.Setenv("BASH_FUNC_module%%", "() { :; }")
	if got, want := mustRead(t, "", tool, "fast").Command, "sh -e "+tool+" fast"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}
