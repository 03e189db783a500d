package jobfile

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/myxce/xce/internal/proto/agentproto"
)

func TestAnyStarterRunsAnyJob(t *testing.T) {
	const want = `it's "$x"` + "\n"
	command := `printf '%s\n' "it's \"\$x\""`
	for _, start := range []agentproto.Start{
		{Command: command}, {Script: "#BSUB -n 1\r\n" + command + "\r\n"}, {Script: "\n#!/bin/sh -e\n" + command},
	} {
		for starter, more := range map[string]string{
			"env A=1": "", "sh -c": "", `sh -c "%USRCMD; echo after"`: "after\n", `sh -c '%USRCMD'`: "", "true && %USRCMD | cat": "",
		} {
			start.JobStarter = starter
			job, file := Job{Start: &start}, filepath.Join(t.TempDir(), "script")
			// A file that this process has had open for writing might still be, in another test's child.
			write := exec.Command("sh", "-c", `cat >"$0" && chmod 500 "$0"`, file)
			write.Stdin = strings.NewReader(job.ScriptText())
			if err := write.Run(); err != nil {
				t.Fatal(err)
			}
			program := job.Program(file)
			if got, err := exec.Command(program.Path, program.Args[1:]...).CombinedOutput(); err != nil || string(got) != want+more {
				t.Errorf("%q under %q gives %q, %v", job.ScriptText(), starter, got, err)
			}
		}
	}
}

func TestAStarterOutlivesASignalThatTheJobHandles(t *testing.T) {
	job := Job{Start: &agentproto.Start{JobStarter: "cd . && %USRCMD; exit $?"}}
	file := filepath.Join(t.TempDir(), "script")
	write := exec.Command("sh", "-c", `echo 'kill -USR1 $PPID; exit 5' >"$0" && chmod 500 "$0"`, file)
	if err := write.Run(); err != nil {
		t.Fatal(err)
	}
	run := exec.Command(ShellPath, "-c", job.StarterLine(file))
	if err := run.Run(); run.ProcessState.ExitCode() != 5 {
		t.Errorf("the job ends with %v", err)
	}
}

func TestAScriptForShGetsBashUnderAStarterToo(t *testing.T) {
	job := Job{Start: &agentproto.Start{}, Bash: "/bin/bash"}
	for first, want := range map[string]string{
		"#!/bin/sh -e": "#!/bin/bash -e", "#! /usr/bin/env sh": "#!/bin/bash", "#!/usr/bin/sh": "#!/bin/bash", "#!/bin/shc": "#!/bin/shc",
	} {
		if got := job.executable(first + "\nmodule load x"); got != want+"\nmodule load x" {
			t.Errorf("%s gives %q", first, got)
		}
	}
}
