package bsub

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// readPack describes each line of a pack as "NUMBER NAME: COMMAND", or by its error.
func readPack(t *testing.T, text string) (lines []string) {
	t.Helper()
	if err := os.WriteFile("pack", []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	all, err := ReadPack("pack")
	if err != nil {
		return []string{err.Error()}
	}
	for line := range all {
		r, err := line.Read()
		if err != nil {
			lines = append(lines, line.Locate(err).Error())
		} else {
			lines = append(lines, fmt.Sprintf("%d %s: %s", line.Line, r.Name, r.Command+r.Script))
		}
	}
	return lines
}

func TestPackLines(t *testing.T) {
	t.Chdir(t.TempDir())
	for name, text := range map[string]string{"job.lsf": "#BSUB -J filed\ntrue", "waits.lsf": "#BSUB -K\ntrue"} {
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for text, want := range map[string]string{
		`-J "a b" -R select[mem > 1] echo 'x  $y' "$Z" >out; ls # why`: `1 a b: echo 'x  $y' "$Z" >out; ls`,
		`-Jname "make && echo \"a\""`:                                  `1 name: make && echo "a"`,
		`A="x y" run -K $# a#b`:                                        `1 : A="x y" run -K $# a#b`,
		`echo "$(echo "a # b")"`:                                       `1 : echo "$(echo "a # b")"`,
		"\u2013J \u201ca\u201d -- -odd it\u2019s":                      "1 a: -odd it\u2019s",
		"-J a \\\n  echo \\\\":                                         `1 a: echo \\`,
		"job.lsf":                                                      "1 filed: #BSUB -J filed\ntrue",
		"-J mine job.lsf":                                              "1 mine: #BSUB -J filed\ntrue",

		"-K true":                    "pack, line 1: -K is not allowed in a pack",
		"-H -V":                      "pack, line 1: -V is not allowed in a pack",
		"-pack other":                "pack, line 1: -pack is not allowed in a pack",
		"waits.lsf":                  "pack, line 1: waits.lsf, line 1: -K is not allowed in a pack",
		"-q short # true":            "pack, line 1: the line has no command",
		"-q short < job.lsf":         "pack, line 1: a line cannot take its script from <: name the script as the command",
		"-J":                         "pack, line 1: -J needs a value: -J NAME",
		"- true":                     "pack, line 1: a dash stands alone",
		`-J "a true`:                 `pack, line 1: the quote " is not closed`,
		"echo it's":                  "pack, line 1: the quote ' is not closed",
		`""`:                         "pack, line 1: the command is empty",
		"true\n\x00":                 "pack, line 2: the file is not text: it holds a NUL byte",
		strings.Repeat("x", 300<<10): "pack, line 1: the line is too long: the limit is 256 KB",
	} {
		if diff := cmp.Diff([]string{want}, readPack(t, text)); diff != "" {
			t.Errorf("%.60q (-want +got):\n%s", text, diff)
		}
	}
}

func TestABackslashInACommentContinuesNothing(t *testing.T) {
	t.Chdir(t.TempDir())
	for first, want := range map[string][]string{
		`echo a # it's \`:          {"1 : echo a", "2 : b"},
		"echo 'a\\\n' #\\":         {"1 : echo 'a'", "3 : b"},
		`echo $(date) # now \`:     {"1 : echo $(date) # now ", "2 : b"},
		`echo ' #' a#1 \ # $# \`:   {`1 : echo ' #' a#1 \ # $# b`},
		"echo \"a \\\n # \" \\":    {`1 : echo "a  # " b`},
		`echo "$(echo "a # b")" \`: {`1 : echo "$(echo "a # b")" b`},
	} {
		if diff := cmp.Diff(want, readPack(t, first+"\nb\n")); diff != "" {
			t.Errorf("%q (-want +got):\n%s", first, diff)
		}
	}
}

func TestPackReadsAsACleanFile(t *testing.T) {
	t.Chdir(t.TempDir())
	const clean = "-J a echo 1\n\n# a comment \\\n-J b echo 2\n"
	want := []string{"1 a: echo 1", "4 b: echo 2"}
	for _, text := range []string{
		clean,
		strings.TrimSpace(clean),
		"\ufeff" + strings.ReplaceAll(clean, "\n", "\r\n"),
		strings.ReplaceAll(clean, "\n", "\r"),
		strings.ReplaceAll(clean, "\n", " \t\n  "),
		strings.ReplaceAll(clean, " ", "\t  "),
		strings.ReplaceAll(clean, " ", "\u00a0"),
		"\xff\xfe" + strings.Join(strings.Split(clean, ""), "\x00") + "\x00",
	} {
		if diff := cmp.Diff(want, readPack(t, text)); diff != "" {
			t.Errorf("%q (-want +got):\n%s", text, diff)
		}
	}
}
