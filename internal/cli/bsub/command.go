package bsub

import (
	"os"
	"slices"
	"strings"

	"github.com/myxce/xce/internal/textui"
)

// ShellLine joins the words of a command into a line for sh.
//
// A first word that names no file is shell text, as in `bsub "make && make test"`. Of the other words,
// operators, redirections, $VARIABLES and globs keep their meaning for the job's shell, as in LSF.
// Any other word, and any that names a file, stays one literal argument.
func ShellLine(words []string) string {
	line := make([]string, len(words))
	for i, w := range words {
		line[i] = textui.ShellQuote(w)
		if line[i] != w && w != "" && (i == 0 || isShellSyntax(w)) && !exists(w) {
			line[i] = w
		}
	}
	return strings.Join(line, " ")
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func isShellSyntax(w string) bool {
	if slices.Contains([]string{";", "|", "||", "&", "&&"}, w) {
		return true
	}
	for _, redirection := range []string{"2>&1", "1>&2", ">&2", "2>>", "1>>", ">>", "2>", "1>", ">", "<"} {
		if target, ok := strings.CutPrefix(w, redirection); ok {
			w = target
			break
		}
	}
	for w != "" {
		n := variableLength(w)
		if n == 0 && !strings.Contains("=*?~", w[:1]) && textui.ShellQuote(w[:1]) != w[:1] {
			return false
		}
		w = w[max(n, 1):]
	}
	return true
}

// variableLength is the length of the $NAME or ${NAME} that starts text, or 0.
func variableLength(text string) int {
	if inner, ok := strings.CutPrefix(text, "${"); ok {
		if n := variableNameLength(inner); n > 0 && strings.HasPrefix(inner[n:], "}") {
			return n + len("${}")
		}
	}
	if n := variableNameLength(text[1:]); text[0] == '$' && n > 0 {
		return n + 1
	}
	return 0
}
