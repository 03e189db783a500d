package bsub

import (
	"errors"
	"fmt"
	"slices"
	"strings"
)

// envRule says which variables a job gets. The zero rule passes all of them.
type envRule struct {
	onlyNamed     bool
	keep, exclude []string
	set           []string // NAME=value
}

// parseEnvRule reads a list of "all", "none", NAME, ~NAME and NAME=value. A value with commas is quoted.
func parseEnvRule(list string) (envRule, error) {
	rule := envRule{onlyNamed: true}
	items, err := splitList(list)
	if err != nil {
		return rule, err
	}
	for _, item := range items {
		name, _, assigns := strings.Cut(item, "=")
		name, excludes := strings.CutPrefix(name, "~")
		switch {
		case item == "all":
			rule.onlyNamed = false
		case item == "none":
		case !isVariableName(name) || excludes && assigns:
			return rule, fmt.Errorf("%s is none of all, none, NAME, ~NAME and NAME=value", quote(item))
		case excludes:
			rule.exclude = append(rule.exclude, name)
		case assigns:
			rule.exclude, rule.set = append(rule.exclude, name), append(rule.set, item)
		default:
			rule.keep = append(rule.keep, name)
		}
	}
	return rule, nil
}

// splitList splits at commas, but not inside a value that starts with a quote, and drops those quotes.
func splitList(list string) ([]string, error) {
	var items []string
	for list != "" {
		item, rest, _ := strings.Cut(list, ",")
		name, value, _ := strings.Cut(item, "=")
		if item = strings.TrimSpace(item); value != "" && (value[0] == '\'' || value[0] == '"') {
			quoted, after, closed := strings.Cut(list[len(name)+2:], value[:1])
			if !closed {
				return nil, errors.New("a quote is not closed")
			}
			item, rest = strings.TrimSpace(name)+"="+quoted, after
		}
		if list = rest; item != "" {
			items = append(items, item)
		}
	}
	return items, nil
}

func isVariableName(name string) bool {
	return name != "" && variableNameLength(name) == len(name)
}

// variableNameLength is the length of the variable name that starts text, or 0.
func variableNameLength(text string) int {
	for i, c := range []byte(text) {
		if letter := c == '_' || c|0x20 >= 'a' && c|0x20 <= 'z'; !letter && (i == 0 || c < '0' || c > '9') {
			return i
		}
	}
	return len(text)
}

func (rule envRule) apply(environ []string) []string {
	kept := slices.DeleteFunc(slices.Clone(environ), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(rule.exclude, name) || rule.onlyNamed && !slices.Contains(rule.keep, name)
	})
	return append(kept, rule.set...)
}
