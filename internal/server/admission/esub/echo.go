package esub

import (
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// The echo of most systems' sh acts on backslashes. So when a script echoes a user's text into a modify file,
// a \n in it starts a line of the user's own, and a \c swallows the script's next line.

var (
	echoEscape = regexp.MustCompile(`\\(\\|[nrtfv]|0?[0-7]{1,3}|x[0-9a-fA-F]{1,2})`)
	// addedLine matches the start of a line within a text, and joinedLine a setting within a line.
	addedLine  = regexp.MustCompile(`\n\W*(?:export\s+)?([A-Za-z_]\w*)\s*=`)
	joinedLine = regexp.MustCompile(`=.*LSB_SUB\w*=`)

	errEchoed = errors.New(`a \n or \c in the job's options would change what the script has written: leave it out`)
)

// maxEchoes is how often a script is taken to pass one text through echo.
const maxEchoes = 4

// checkEchoes refuses what a script has written if the user's text may have changed its lines.
func checkEchoes(shown entries, args []string, out output) error {
	written := out.modify + "\n" + out.modifyEnv
	texts := slices.Clone(args)
	for _, e := range shown {
		texts = append(texts, e.value)
	}
	for _, text := range texts {
		for i := 0; i < maxEchoes && strings.Contains(text, `\`); i++ {
			if strings.Contains(text, `\c`) && joinedLine.MatchString(written) {
				return errEchoed
			}
			text = echoEscape.ReplaceAllStringFunc(text, asEchoed)
			if sharesName(addedNames(text), addedNames("\n"+written)) {
				return errEchoed
			}
		}
	}
	return nil
}

func asEchoed(escape string) string {
	switch code := escape[1:]; code[0] {
	case '\\':
		return code
	case 'n':
		return "\n"
	case 'r', 't', 'f', 'v':
		return " "
	case 'x':
		n, _ := strconv.ParseUint(code[1:], 16, 16) // the pattern has checked both kinds
		return string([]byte{byte(n)})
	default:
		n, _ := strconv.ParseUint(code, 8, 16)
		return string([]byte{byte(n)})
	}
}

func addedNames(text string) map[string]bool {
	names := map[string]bool{}
	for _, m := range addedLine.FindAllStringSubmatch(text, -1) {
		names[m[1]] = true
	}
	return names
}

func sharesName(a, b map[string]bool) bool {
	for name := range a {
		if b[name] {
			return true
		}
	}
	return false
}
