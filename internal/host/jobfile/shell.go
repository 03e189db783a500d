package jobfile

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// ShellPath runs command lines, and the scripts that name no interpreter, unless there is a reason for another shell.
const ShellPath = "/bin/sh"

// functionPrefix starts the variables in which bash exports functions. Other shells drop them.
const functionPrefix = "BASH_FUNC_"

// PIDVariable holds the id of the process that a job's command starts as.
const PIDVariable = "LS_JOBPID"

// UsesBash reports whether the job may count on functions that bash has exported, such as module.
func (j Job) UsesBash() bool {
	if j.LoginShell != "" {
		return filepath.Base(j.LoginShell) == "bash"
	}
	return slices.ContainsFunc(j.Env, func(entry string) bool { return strings.HasPrefix(entry, functionPrefix) })
}

// shellPath is the site's shell, or else bash for a job that uses it, or else sh.
func (j Job) shellPath() string { return cmp.Or(j.Extra().Shell, j.Bash, ShellPath) }

// Shell returns the program that runs a line.
func (j Job) Shell(line string) Program {
	shell := j.shellPath()
	return Program{shell, []string{shell, "-c", line}}
}

// inOwnShell lets a line that starts with sh mean the job's shell, as it does where sh is bash.
func (j Job) inOwnShell(line string) string {
	if rest, callsShell := strings.CutPrefix(line, "sh "); callsShell && j.shellPath() != ShellPath {
		return j.shellPath() + " " + rest
	}
	return line
}

// namesSh matches the start of a #! line that asks for sh.
var namesSh = regexp.MustCompile(`^((/usr)?/bin/sh|(/usr)?/bin/env[ \t]+sh)([ \t]|$)`)

// splitScript returns what a script's #! line is to say, and the text after it. It reads that line as the kernel
// would, but also after blank lines.
func (j Job) splitScript(text string) (line, body string) {
	first, body, _ := strings.Cut(strings.TrimLeft(text, " \t\n"), "\n")
	line, found := strings.CutPrefix(first, "#!")
	line = strings.TrimSpace(line)
	if !found || line == "" {
		line, body = j.shellPath(), text
	}
	if sh := namesSh.FindStringSubmatch(line); sh != nil && j.Bash != "" {
		line = j.Bash + line[len(sh[1]):]
	}
	return line, body
}

// interpreter returns the program that runs the script text, stored at path, so the file need not be executable.
func (j Job) interpreter(text, path string) Program {
	line, _ := j.splitScript(text)
	args := []string{line, path}
	if end := strings.IndexAny(line, " \t"); end >= 0 {
		args = []string{line[:end], strings.TrimSpace(line[end:]), path}
	}
	return Program{args[0], args}
}

// TellingPID returns p with its shell told to set PIDVariable, which costs no process. It reports false if p is not
// a line for the job's shell.
func (j Job) TellingPID(p Program) (Program, bool) {
	if len(p.Args) != 3 || p.Args[0] != j.shellPath() || p.Args[1] != "-c" {
		return p, false
	}
	return Program{p.Path, []string{p.Args[0], "-c", "export " + PIDVariable + "=$$; " + p.Args[2]}}, true
}
