package cliutil

import (
	"fmt"
	"io"
	"strings"

	"github.com/urfave/cli/v2"
)

func completionCommand(program string) *cli.Command {
	return &cli.Command{
		Name:        "completion",
		Usage:       "print a shell completion script",
		ArgsUsage:   "bash|zsh|fish",
		Description: fmt.Sprintf("Load the script from your shell's start-up file.\n\nExamples:\n  eval \"$(%[1]s completion bash)\"\n  %[1]s completion fish | source", program),
		Action:      printCompletion,
	}
}

func printCompletion(c *cli.Context) error {
	if err := Args(c, 1, 1); err != nil {
		return err
	}
	var script string
	var err error
	switch shell := c.Args().First(); shell {
	case "bash":
		script = bashCompletion(c.App)
	case "zsh":
		script = "autoload -U +X compinit bashcompinit\n(( $+functions[compdef] )) || compinit\nbashcompinit\n" + bashCompletion(c.App)
	case "fish":
		script, err = c.App.ToFishCompletion()
	default:
		err = Usagef("no completion for %q: choose bash, zsh or fish", shell)
	}
	if err == nil {
		_, err = io.WriteString(c.App.Writer, script)
	}
	return err
}

// bashCompletion holds every word in the script itself, so that a tab never runs the program.
func bashCompletion(app *cli.App) string {
	var paths []string
	var cases strings.Builder
	var walk func(path string, at level)
	walk = func(path string, at level) {
		fmt.Fprintf(&cases, "    '%s') commands='%s' flags='%s' ;;\n",
			path, strings.Join(at.commandNames(), " "), strings.Join(at.flagNames(), " "))
		for _, name := range at.commandNames() {
			paths = append(paths, path+"/"+name)
			walk(path+"/"+name, commandLevel(at.command(name)))
		}
	}
	walk("", rootLevel(app))
	return fmt.Sprintf(`_%[1]s() {
  local at= word commands flags current=${COMP_WORDS[COMP_CWORD]}
  for word in "${COMP_WORDS[@]:1:$((COMP_CWORD-1))}"; do
    case "$at/$word" in %[3]s) at=$at/$word ;; esac
  done
  case "$at" in
%[4]s  esac
  case "$current" in
    -*) COMPREPLY=($(compgen -W "$flags" -- "$current")) ;;
    *) COMPREPLY=($(compgen -W "$commands" -- "$current")) ;;
  esac
}
complete -o default -F _%[1]s %[2]s
`, strings.ReplaceAll(app.Name, "-", "_"), app.Name, strings.Join(paths, "|"), cases.String())
}
