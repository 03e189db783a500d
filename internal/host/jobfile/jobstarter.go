package jobfile

import (
	"strings"

	"github.com/myxce/xce/internal/textui"
)

// userCommand marks the job's place in a job starter.
const userCommand = "%USRCMD"

// outliveSignals keeps a shell that waits for the job from dying of a signal that the job handles.
const outliveSignals = "trap : HUP INT QUIT ALRM TERM USR1 USR2; "

// StarterLine returns the line for sh that runs the job through its starter. The starter gets the job as one word,
// the path of its script, so the user's text is safe from whatever quotes the starter puts round it.
func (j Job) StarterLine(scriptFile string) string {
	line := strings.TrimSpace(j.JobStarter)
	if !strings.Contains(line, userCommand) {
		line += " " + userCommand
	}
	line = strings.ReplaceAll(line, userCommand, textui.ShellQuote(scriptFile))
	if replacing := j.replacingShell(line); replacing != line {
		return replacing
	}
	return outliveSignals + line
}

// executable returns a script in a form that the kernel runs as interpreter would.
func (j Job) executable(script string) string {
	line, body := j.splitScript(script)
	return "#!" + line + "\n" + body
}
