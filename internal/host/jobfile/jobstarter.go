package jobfile

import (
	"strings"

	"github.com/myxce/xce/internal/textui"
)

// userCommand marks the job's place in a job starter.
const userCommand = "%USRCMD"

// StarterLine returns the line for sh that runs the job through its starter. The starter gets the job as one word,
// the path of its script, so the user's text is safe from whatever quotes the starter puts round it.
func (j Job) StarterLine(scriptFile string) string {
	line := strings.TrimSpace(j.JobStarter)
	if !strings.Contains(line, userCommand) {
		line += " " + userCommand
	}
	return j.replacingShell(strings.ReplaceAll(line, userCommand, textui.ShellQuote(scriptFile)))
}

// executable returns a script in a form that the kernel runs as interpreter would.
func (j Job) executable(script string) string {
	text := strings.TrimLeft(script, " \t\n")
	first, _, _ := strings.Cut(text, "\n")
	if interpreter, found := strings.CutPrefix(first, "#!"); found && strings.TrimSpace(interpreter) != "" {
		return text
	}
	return "#!" + j.shellPath() + "\n" + script
}
