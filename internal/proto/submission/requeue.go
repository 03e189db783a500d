package submission

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

const lastExitCode = 255

// RequeueCodes are the exit codes on which a job waits again. Elsewhere also keep it off the host.
type RequeueCodes struct{ Anywhere, Elsewhere []int }

// ParseRequeueCodes reads codes, "all", "~CODE" and "EXCLUDE(...)" around any of those. A job that exits with 0 is
// never requeued, so "all" starts at 1.
func ParseRequeueCodes(text string) (codes RequeueCodes, err error) {
	var outside, inside []string
	for {
		before, after, found := strings.Cut(text, "(")
		if !found {
			break
		}
		before, named := strings.CutSuffix(strings.TrimSpace(before), "EXCLUDE")
		group, rest, closed := strings.Cut(after, ")")
		if !named || !closed {
			return codes, errors.New("parentheses must be as in EXCLUDE(9 10)")
		}
		outside, inside, text = append(outside, strings.Fields(before)...), append(inside, strings.Fields(group)...), rest
	}
	if codes.Anywhere, err = readCodes(append(outside, strings.Fields(text)...)); err != nil {
		return codes, err
	}
	codes.Elsewhere, err = readCodes(inside)
	return codes, err
}

func readCodes(words []string) ([]int, error) {
	var codes, spared []int
	for _, word := range words {
		number, spares := strings.CutPrefix(word, "~")
		code, err := strconv.ParseUint(number, 10, 8)
		switch {
		case word == "all":
			for code := 1; code <= lastExitCode; code++ {
				codes = append(codes, code)
			}
		case err != nil:
			return nil, fmt.Errorf("%.40q is none of all, CODE, ~CODE and EXCLUDE(CODE...), with a code up to %d", word, lastExitCode)
		case spares:
			spared = append(spared, int(code))
		default:
			codes = append(codes, int(code))
		}
	}
	slices.Sort(codes)
	return slices.DeleteFunc(slices.Compact(codes), func(code int) bool { return slices.Contains(spared, code) }), nil
}
