package cliutil

import (
	"errors"
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/urfave/cli/v2"
)

func runTool(t *testing.T, line string) (code int, stdout, stderr string) {
	var out, errOut strings.Builder
	show := func(c *cli.Context) error {
		fmt.Fprintf(&out, "dir=%s all=%t args=%v", c.String("dir"), c.Bool("all"), c.Args().Slice())
		return Args(c, 0, 2)
	}
	app := &cli.App{Name: "my-tool", Writer: &out, ErrWriter: &errOut, Flags: []cli.Flag{DirFlag()}, Commands: []*cli.Command{
		{Name: "list", Flags: []cli.Flag{DirFlag(), &cli.BoolFlag{Name: "all"}}, Action: show},
		{Name: "host", Flags: []cli.Flag{DirFlag()}, Subcommands: []*cli.Command{{Name: "close", Flags: []cli.Flag{DirFlag()}, Action: show}}},
		{Name: "fail", Action: func(*cli.Context) error { return errors.New("broke\x1b") }},
		{Name: "quit", Action: func(*cli.Context) error { return Exit(7) }},
	}}
	code = Run(t.Context(), app, strings.Fields("my-tool "+line))
	return code, out.String(), errOut.String()
}

func TestRun(t *testing.T) {
	for _, c := range []struct {
		line           string
		code           int
		stdout, stderr string
	}{
		{"list 1 --all 2 --dir d", 0, "dir=d all=true args=[1 2]", ""},
		{"--dir=d host close help", 0, "dir=d all=false args=[help]", ""},
		{"list -- --all", 0, "all=false args=[--all]", ""},
		{"list 1 --help", 0, "my-tool list", ""},
		{"help host close", 0, "my-tool host close", ""},
		{"--version", 0, "my-tool version", ""},
		{"", 2, "", "COMMANDS:"},
		{"host", 2, "", "close"},
		{"lsit", 2, "", `unknown command "lsit"; did you mean "list"?`},
		{"list --al", 2, "", "did you mean \"--all\"?\nRun 'my-tool list --help'"},
		{"list --dir", 2, "", "--dir needs a value"},
		{"list --all=maybe", 2, "", "maybe"},
		{"list 1 2 3", 2, "", `unexpected argument "3"`},
		{"fail", 1, "", `my-tool: broke\x1b`},
		{"quit", 7, "", ""},
	} {
		code, stdout, stderr := runTool(t, c.line)
		if code != c.code || !strings.Contains(stdout, c.stdout) || !strings.Contains(stderr, c.stderr) || c.stderr == "" && stderr != "" {
			t.Errorf("%q: exit %d\nstdout: %s\nstderr: %s", c.line, code, stdout, stderr)
		}
	}
}

func TestBashCompletes(t *testing.T) {
	if _, err := exec.LookPath("bash"); err != nil {
		t.Skip("bash is not installed")
	}
	_, script, _ := runTool(t, "completion bash")
	for typed, want := range map[string]string{"li": "list", "host cl": "close", "--dir d list 1 --a": "--all"} {
		press := fmt.Sprintf("COMP_WORDS=(my-tool %s); COMP_CWORD=%d; _my_tool; echo ${COMPREPLY[*]}", typed, len(strings.Fields(typed)))
		out, err := exec.Command("bash", "-c", script+press).CombinedOutput()
		if got := strings.TrimSpace(string(out)); err != nil || got != want {
			t.Errorf("%q completes to %q (%v), want %q", typed, got, err, want)
		}
	}
}

func TestResolveDir(t *testing.T) {
	t.Setenv("HOME", "/home/ann")
	for _, c := range []struct{ given, env, xdg, want string }{
		{"/given", "/env", "/xdg", "/given"},
		{"", "/env", "/xdg", "/env"},
		{"", "", "/xdg", "/xdg/xce"},
		{"", "", "", "/home/ann/.local/state/xce"},
	} {
		t.Setenv("XCE_DIR", c.env)
		t.Setenv("XDG_STATE_HOME", c.xdg)
		if got, err := ResolveDir(c.given); err != nil || got != c.want {
			t.Errorf("%+v: got %q, %v", c, got, err)
		}
	}
}
