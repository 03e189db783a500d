package cliutil

import (
	"slices"
	"strings"

	"github.com/urfave/cli/v2"

	"github.com/myxce/xce/internal/textui"
)

// commandLine is a command line in the order that urfave/cli reads: commands, flags, "--", positional arguments.
type commandLine struct {
	commands, args []string
}

// level is the program or one of its commands.
type level struct {
	flags    []cli.Flag
	commands []*cli.Command
	// runs says that it has an action of its own, so a word that names no command is an argument.
	runs bool
}

func rootLevel(app *cli.App) level {
	flags := append(slices.Clone(app.Flags), cli.HelpFlag, cli.VersionFlag)
	return level{flags: flags, commands: app.Commands, runs: app.ArgsUsage != ""}
}

func commandLevel(c *cli.Command) level {
	return level{flags: append(slices.Clone(c.Flags), cli.HelpFlag), commands: c.Subcommands, runs: len(c.Subcommands) == 0}
}

func (l level) flag(name string) cli.Flag {
	for _, f := range l.flags {
		if slices.Contains(f.Names(), name) {
			return f
		}
	}
	return nil
}

func (l level) command(name string) *cli.Command {
	for _, c := range l.commands {
		if c.HasName(name) {
			return c
		}
	}
	return nil
}

// flagNames lists the flags as they are typed.
func (l level) flagNames() []string {
	var names []string
	for _, f := range l.flags {
		for _, name := range f.Names() {
			// urfave/cli adds its own flags to a command once that runs.
			if typed := strings.Repeat("-", min(len(name), 2)) + name; !slices.Contains(names, typed) {
				names = append(names, typed)
			}
		}
	}
	return names
}

func (l level) commandNames() []string {
	var names []string
	for _, c := range l.commands {
		if !c.Hidden {
			names = append(names, c.Name)
		}
	}
	return names
}

// arrange moves flags ahead of positional arguments, where urfave/cli would otherwise ignore them.
// A flag of the program that its command also has moves to the command.
func arrange(app *cli.App, args []string) (commandLine, error) {
	var line commandLine
	var flags [][]string
	var positional []string
	at := rootLevel(app)
	for len(args) > 0 {
		word := args[0]
		args = args[1:]
		switch command := at.command(word); {
		case word == "--":
			positional, args = append(positional, args...), nil
		case len(word) > 1 && word[0] == '-':
			flag, err := at.takeFlag(word, args)
			if err != nil {
				return line, err
			}
			flags, args = append(flags, flag), args[len(flag)-1:]
		case command != nil && len(positional) == 0:
			at = commandLevel(command)
			flags = line.descend(word, at, flags)
			if command.SkipFlagParsing {
				line.args = slices.Concat(line.args, slices.Concat(flags...), args)
				return line, nil
			}
		case word == "help" && !at.runs:
			args = append(slices.Clone(args), "--help")
		case !at.runs:
			return line, Usagef("unknown command %q%s", word, textui.DidYouMean(word, at.commandNames()))
		default:
			positional = append(positional, word)
		}
	}
	line.args = append(line.args, slices.Concat(flags...)...)
	asksForHelp := slices.ContainsFunc(flags, func(f []string) bool { return slices.Contains(cli.HelpFlag.Names(), flagName(f[0])) })
	if len(positional) > 0 && !asksForHelp {
		line.args = append(append(line.args, "--"), positional...)
	}
	return line, nil
}

// descend adds a command to the line, after those of flags that are not the command's own, and returns the others.
func (line *commandLine) descend(name string, command level, flags [][]string) (own [][]string) {
	for _, flag := range flags {
		if command.flag(flagName(flag[0])) != nil {
			own = append(own, flag)
		} else {
			line.args = append(line.args, flag...)
		}
	}
	line.args = append(line.args, name)
	line.commands = append(line.commands, name)
	return own
}

// takeFlag returns word and, if that flag needs one, its value from the start of rest.
func (l level) takeFlag(word string, rest []string) ([]string, error) {
	typed, _, hasValue := strings.Cut(word, "=")
	flag := l.flag(flagName(word))
	if flag == nil {
		return nil, Usagef("unknown flag %s%s", typed, textui.DidYouMean(typed, l.flagNames()))
	}
	if doc, ok := flag.(cli.DocGenerationFlag); hasValue || !ok || !doc.TakesValue() {
		return []string{word}, nil
	}
	if len(rest) == 0 {
		return nil, Usagef("%s needs a value", word)
	}
	return []string{word, rest[0]}, nil
}

func flagName(word string) string {
	name, _, _ := strings.Cut(strings.TrimLeft(word, "-"), "=")
	return name
}
