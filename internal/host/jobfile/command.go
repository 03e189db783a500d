package jobfile

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/myxce/xce/internal/textui"
)

// maxArgument is a little under the kernel's limit on one argument or variable.
const maxArgument = 120 << 10

// Program is something to exec.
type Program struct {
	Path string
	Args []string
}

// simpleCommand matches a line that is one program with arguments and redirections. It captures the program.
var simpleCommand = regexp.MustCompile(`^ *([\w./+@%,:-]+|'[^']*/[^']*')( (?:[^'"\\;&|()#\n\x60]|>&|'[^']*'|\\'|"[^"\\\x60(]*")*)?$`)

// builtins are the words that dash, ash or bash act on themselves.
var builtins = strings.Fields(`. : alias bg bind break builtin caller case cd chdir command compgen complete continue
	coproc declare dirs disown do done echo elif else enable esac eval exec exit export false fc fg fi for function
	getopts hash help history if in jobs kill let local logout mapfile popd printf pushd pwd read readarray readonly
	return select set shift shopt source suspend test then time times trap true type typeset ulimit umask unalias
	unset until wait while`)

// CommandLine returns the job's Command, as the shell is to read it.
func (j Job) CommandLine() string { return j.replacingShell(j.inOwnShell(j.Command)) }

// replacingShell tells the shell to replace itself if the line is one program.
// Otherwise some shells stay, and die of a signal that the program would have handled.
func (j Job) replacingShell(line string) string {
	match := simpleCommand.FindStringSubmatch(line)
	if match == nil || match[1][0] == '-' || slices.Contains(builtins, match[1]) || j.Getenv(functionPrefix+match[1]+"%%") != "" {
		return line
	}
	return "exec " + line
}

// Program returns what runs the job's command. scriptFile holds the ScriptText, if there is one.
func (j Job) Program(scriptFile string) Program {
	var program Program
	switch {
	case j.JobStarter != "":
		program = j.Shell(j.StarterLine(scriptFile))
	case scriptFile == "":
		program = j.Shell(j.CommandLine())
	default:
		program = j.interpreter(j.ScriptText(), scriptFile)
	}
	if j.LoginShell != "" {
		return j.UnderLoginShell(program)
	}
	return program
}

// ScriptText returns what must be in a file for the job to run, or nothing if Shell can run its Command.
func (j Job) ScriptText() string {
	if j.JobStarter != "" {
		return j.executable(cmp.Or(j.ownScript(), j.CommandLine()))
	}
	return j.ownScript()
}

// ownScript drops a script's byte order mark, and the CRs of its line ends if the first line has one.
func (j Job) ownScript() string {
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

// UnderLoginShell returns the program that runs p once the job's login shell has read its profile.
func (j Job) UnderLoginShell(p Program) Program {
	line := "cd " + textui.ShellQuote(j.WorkDir) + " && exec"
	if suffix := j.pathSuffix(); suffix != "" { // the profile may have set PATH afresh, and sh and csh assign differently
		line += ` /usr/bin/env PATH="$PATH"` + textui.ShellQuote(suffix)
	}
	for _, arg := range p.Args {
		line += " " + textui.ShellQuote(arg)
	}
	// A leading dash makes a login shell of sh and csh alike.
	return Program{under("/bin", j.LoginShell), []string{"-" + filepath.Base(j.LoginShell), "-c", line}}
}
