package runcmd

import (
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/myxce/xce/internal/textui"
	"github.com/myxce/xce/wire"
)

const maxNotes = 10

// printResults prints a table of the jobs, the causes of the first failures, and how to replay the run.
func printResults(w io.Writer, jobs []wire.Job, recording string) error {
	table := textui.NewTable("JOBID", "NAME", "QUEUE", "STATE", "EXIT", "SLOTS", "TIME", "OUTPUT").
		AlignRight("EXIT", "SLOTS", "TIME").Color("STATE", textui.StateColor)
	var notes []string
	for _, job := range jobs {
		row := []string{job.Ref().String(), job.Name, job.Queue, string(job.State)}
		if !job.Started.IsZero() && job.State.Ended() {
			slots := 0
			for _, placement := range job.Allocation.Hosts {
				slots += placement.Slots
			}
			row = append(row, strconv.Itoa(job.ExitCode), strconv.Itoa(slots), textui.Duration(job.Ended.Sub(job.Started)), outputFile(job))
		}
		table.Row(row...)
		if job.ExitMessage != "" && job.Attempt > 0 {
			notes = append(notes, fmt.Sprintf("Job %s: %s", job.Ref(), textui.Safe(job.ExitMessage)))
		}
	}
	if err := table.Write(w); err != nil {
		return err
	}
	if more := len(notes) - maxNotes; more > 0 {
		notes = append(notes[:maxNotes], fmt.Sprintf("and %d more", more))
	}
	if len(notes) > 0 {
		fmt.Fprintf(w, "\n%s\n", strings.Join(notes, "\n"))
	}
	_, err := fmt.Fprintf(w, "\nTo replay this run:\n  %s replay %s\n", simulator(), textui.ShellQuote(recording))
	return err
}

// outputFile returns where a job's output went, from this process's directory if it lies within.
func outputFile(job wire.Job) string {
	path := strings.NewReplacer("%J", strconv.FormatInt(job.ID, 10), "%I", strconv.Itoa(job.Index)).Replace(job.Stdout)
	if here, _ := os.Getwd(); filepath.IsAbs(path) || job.Dir == here {
		return path
	}
	return filepath.Join(job.Dir, path)
}

// simulator returns a command for xce-sim that works from here.
func simulator() string {
	const name = "xce-sim"
	if _, err := exec.LookPath(name); err == nil {
		return name
	}
	if self, err := os.Executable(); err == nil && exists(filepath.Dir(self), name) {
		return textui.ShellQuote(filepath.Join(filepath.Dir(self), name))
	}
	if exists("cmd", name, "main.go") {
		return "go run ./cmd/" + name
	}
	return name
}
