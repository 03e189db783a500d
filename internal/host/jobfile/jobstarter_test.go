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
