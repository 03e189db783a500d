package jobfile

import (
	"path/filepath"
	"strings"

	"github.com/myxce/xce/internal/textui"
)

const (
	shell = "/bin/sh"
	// maxArgument is a little under the kernel's limit on one argument or variable.
	maxArgument = 120 << 10
)

// Program is something to exec.
type Program struct {
	Path string
	Args []string
}

// Shell returns the program that runs a line.
func Shell(line string) Program { return Program{shell, []string{shell, "-c", line}} }

// ScriptText returns what must be in a file for the job to run, or nothing if Shell can run its Command.
// A script loses its byte order mark, and the CRs of its line ends if the first line has one.
func (j Job) ScriptText() string {
	if j.Script == "" && len(j.Command) > maxArgument {
		return j.Command
	}
	text := strings.TrimPrefix(j.Script, "\ufeff")
	if first, _, _ := strings.Cut(text, "\n"); strings.HasSuffix(first, "\r") {
		text = strings.TrimSuffix(strings.ReplaceAll(text, "\r\n", "\n"), "\r")
	}
	if j.Script != "" && text == "" {
		return "\n"
	}
	return text
}

// Interpreter returns the program that runs the script text, stored at path. It reads the #! line as the kernel
// would, so the file need not be executable, but also after blank lines.
func Interpreter(text, path string) Program {
	first, _, _ := strings.Cut(strings.TrimLeft(text, " \t\n"), "\n")
	line, found := strings.CutPrefix(first, "#!")
	if line = strings.TrimSpace(line); !found || line == "" {
		return Program{shell, []string{shell, path}}
	}
	if end := strings.IndexAny(line, " \t"); end >= 0 {
		return Program{line[:end], []string{line[:end], strings.TrimSpace(line[end:]), path}}
	}
	return Program{line, []string{line, path}}
}

// UnderLoginShell returns the program that runs p once the job's login shell has read its profile.
func (j Job) UnderLoginShell(p Program) Program {
	line := "cd " + textui.ShellQuote(j.WorkDir) + " && exec"
	for _, arg := range p.Args {
		line += " " + textui.ShellQuote(arg)
	}
	// A leading dash makes a login shell of sh and csh alike.
	return Program{under("/bin", j.LoginShell), []string{"-" + filepath.Base(j.LoginShell), "-c", line}}
}
