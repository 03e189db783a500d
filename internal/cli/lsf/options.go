package lsf

import (
	"fmt"
	"slices"
	"strings"
)

// options maps each option that was given, without its dash, to its last value.
type options map[string]string

// has reports whether any of the named options was given.
func (o options) has(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { _, ok := o[name]; return ok })
}

// usageError is followed by the command's synopsis.
type usageError struct{ error }

func usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// parseOptions reads args by spec, such as "a noheader J:", and returns the other arguments. Options may be bundled,
// as in -aJ NAME, and a value may be attached. Unless anywhere is set, they end at the first other argument.
func parseOptions(spec string, args []string, anywhere bool) (given options, rest []string, err error) {
	known, given := strings.Fields(spec), options{}
	for len(args) > 0 {
		word := args[0]
		isOption := len(word) > 1 && word[0] == '-'
		switch {
		case word == "--":
			return given, append(rest, args[1:]...), nil
		case !isOption && !anywhere:
			return given, args, nil
		case !isOption:
			rest, args = append(rest, word), args[1:]
		default:
			if args, err = given.take(known, word, args[1:]); err != nil {
				return nil, nil, err
			}
		}
	}
	return given, rest, nil
}

// unsupportedWords are options of LSF's that would otherwise pass for bundles, as -sla does for -s -l -a.
var unsupportedWords = []string{"-Jd", "-alloc", "-app", "-aps", "-gpu", "-gpuload", "-loc", "-ms", "-prio", "-psum", "-rusage", "-sla", "-ss", "-stat", "-user_level"}

// take reads one word of options, and returns what is left of the arguments after it.
func (o options) take(known []string, word string, after []string) ([]string, error) {
	switch takesValue := slices.Contains(known, word[1:]+":"); {
	case takesValue && len(after) == 0:
		return nil, usagef("%s needs a value", word)
	case takesValue:
		o[word[1:]] = after[0]
		return after[1:], nil
	case slices.Contains(unsupportedWords, word) && !slices.Contains(known, word[1:]):
		return nil, usagef("%s is not supported", word)
	}
	for text := word[1:]; text != ""; text = text[1:] {
		if slices.Contains(known, text) && !strings.HasSuffix(text, ":") {
			o[text] = ""
			break
		}
		switch letter, attached := text[:1], strings.TrimSpace(text[1:]); {
		case slices.Contains(known, letter):
			o[letter] = ""
		case !slices.Contains(known, letter+":"):
			return nil, usagef("unknown option %s", word)
		case attached != "":
			o[letter] = attached
			return after, nil
		case len(after) == 0:
			return nil, usagef("-%s needs a value", letter)
		default:
			o[letter] = after[0]
			return after[1:], nil
		}
	}
	return after, nil
}

// atMost refuses more than n arguments.
func (c *call) atMost(n int) error {
	if len(c.args) > n {
		return usagef("unexpected argument %q", c.args[n])
	}
	return nil
}
