package bsub

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/myxce/xce/internal/textui"
)

// setting is one use of an option.
type setting struct {
	option *Option
	value  string
	place  Place
}

// holdsVariable reports whether a directive's value has a $ that no shell will ever see.
func (s setting) holdsVariable() bool {
	return s.place.Line > 0 && strings.Contains(s.value, "$") && s.option.Value != "COMMAND"
}

// hint ends a message about the value with the likely cause of its fault, if one shows.
func (s setting) hint() string {
	switch {
	case s.holdsVariable() && s.place.inPack:
		return " (variables are not expanded in the options of a pack)"
	case s.holdsVariable():
		return " (variables are not expanded in #BSUB lines)"
	case s.place.Line == 0 && plainPunctuation(s.value) != s.value:
		return " (it has typographic quotes or dashes, which the shell does not know: type them again)"
	}
	return ""
}

// word is one argument, or one word of a directive.
type word struct {
	text  string
	place Place
}

func commandWords(args []string) []word {
	words := make([]word, len(args))
	for i, arg := range args {
		words[i].text = arg
	}
	return words
}

// dashes are what word processors and web pages make of "-".
const dashes = "\u2010\u2011\u2012\u2013\u2014\u2015\u2212"

// optionText returns w with a plain dash, and whether it has the form of an option.
func optionText(w string) (string, bool) {
	if first, size := utf8.DecodeRuneInString(w); strings.ContainsRune(dashes, first) {
		w = "-" + w[size:]
	}
	return w, len(w) > 1 && w[0] == '-'
}

// takeOption reads the option that starts words, and returns the words after it.
func takeOption(words []word) (found []setting, rest []word, err error) {
	text, _ := optionText(words[0].text)
	place, rest := words[0].place, words[1:]
	option := lookup(text)
	switch {
	case option == nil:
		if found = splitWord(text, place); found == nil {
			return nil, nil, unknownOption(text, place)
		}
		return found, rest, nil
	case text == "-pack":
		return nil, nil, place.errorf(packGoesAlone)
	case option.refused:
		return nil, nil, place.errorf("%s is not supported: give the job's options on the command line or as #BSUB lines", text)
	case option.Value == "":
		return []setting{{option, "", place}}, rest, nil
	case len(rest) == 0 || lookup(rest[0].text) != nil:
		return nil, nil, place.errorf("%s needs a value: %s %s", text, text, option.Value)
	}
	return []setting{{option, rest[0].text, place}}, rest[1:], nil
}

// splitWord reads an option with its value attached, as in -M8000, or several without values, as in -BN.
// A plain word such as -frobnicate is not taken for -f with a value.
func splitWord(text string, place Place) []setting {
	afterLetters := strings.TrimLeftFunc(text[1:], unicode.IsLetter)
	name := strings.TrimSuffix(text, afterLetters)
	if o := lookup(name); o != nil && o.Value != "" && !o.refused && !strings.HasPrefix(afterLetters, "=") {
		return []setting{{o, strings.TrimSpace(afterLetters), place}}
	}
	if o := lookup(text[:2]); o != nil && o.Value != "" {
		isWord := afterLetters == "" || strings.ContainsRune("=-_", rune(afterLetters[0])) && !strings.ContainsAny(afterLetters, "./%")
		if text[2] != '=' && name != "-queue" && (o.wordy || !isWord) {
			return []setting{{o, text[2:], place}}
		}
	}
	var bundle []setting
	for _, letter := range text[1:] {
		o := lookup("-" + string(letter))
		if o == nil || o.Value != "" {
			return nil
		}
		bundle = append(bundle, setting{o, "", place})
	}
	return bundle
}

func unknownOption(text string, place Place) error {
	name, _, _ := strings.Cut(text, "=")
	if o := lookup("-" + strings.TrimLeft(name, "-")); o != nil {
		return place.errorf("unknown option %s; write it as %s", quote(text), strings.TrimSpace(o.Name+" "+o.Value))
	}
	var names []string
	for _, o := range Options() {
		if min(len(name), len(o.Name)) > 3 { // every short name is near every other
			names = append(names, o.Name)
		}
	}
	return place.errorf("unknown option %s%s", quote(text), textui.DidYouMean(name, names))
}

// override returns the script's settings that the command line leaves alone, and then the command line's.
func override(script, commandLine []setting) []setting {
	given := map[string]bool{}
	for _, s := range commandLine {
		given[s.option.key()] = true
	}
	kept := slices.DeleteFunc(script, func(s setting) bool { return given[s.option.key()] })
	return append(kept, commandLine...)
}

// winners marks the settings that count when an option repeats: every -R, the first -M, and otherwise the last.
func winners(settings []setting) []bool {
	wins, chosen := make([]bool, len(settings)), map[string]int{}
	for i, s := range settings {
		earlier, repeated := chosen[s.option.key()]
		if repeated && s.option.Name == "-M" {
			continue
		}
		if repeated && s.option.Name != "-R" {
			wins[earlier] = false
		}
		wins[i], chosen[s.option.key()] = true, i
	}
	return wins
}
