package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/myxce/xce/internal/test/clustertest"
)

var fencedBlock = regexp.MustCompile("(?s)```(\\w*)\n(.*?)```")

// TestPolicyPage does each task of the admin's page on a cluster with the configuration that the task shows.
// A command must print the lines that follow it, in order, among any others. One that is followed by none must succeed.
func TestPolicyPage(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile("../../../docs/policy.md")
	must(t, err)
	site := clustertest.TempDir(t)
	must(t, os.CopyFS(site, os.DirFS("../../../examples/policy")))
	for _, task := range strings.Split(strings.ReplaceAll(string(page), "/opt/site", site), "\n## ")[1:] {
		title, _, _ := strings.Cut(task, "\n")
		t.Run(title, func(t *testing.T) {
			if strings.Contains(task, "`bubblewrap`") && exec.Command("bwrap", "--ro-bind", "/", "/", "--unshare-net", "true").Run() != nil {
				t.Skip("bubblewrap is missing, or may not make namespaces here")
			}
			doTask(t, fencedBlock.FindAllStringSubmatch(task, -1))
		})
	}
}

func doTask(t *testing.T, blocks [][]string) {
	if len(blocks) < 2 || blocks[0][1] != "yaml" {
		t.Fatal("a task needs a configuration, and then commands")
	}
	c := start(t, blocks[0][2])
	bin := clustertest.TempDir(t)
	wantExit(t, c.Run("xce", "link", bin), 0)
	path := strings.Join([]string{bin, filepath.Dir(clustertest.Binary(t, "xce")), os.Getenv("PATH")}, ":")
	for _, block := range blocks[1:] {
		if block[1] != "console" {
			t.Fatalf("this block would not be run:\n%s", block[0])
		}
		for _, step := range strings.Split("\n"+block[2], "\n$ ")[1:] {
			line, want, _ := strings.Cut(strings.TrimSpace(step), "\n")
			cmd := clustertest.CommandAt(t, "/bin/sh", "-c", "exec 2>&1; "+line)
			cmd.Dir, cmd.Env = c.WorkDir, append(cmd.Env, "XCE_DIR="+c.Dir, "PATH="+path, "LC_ALL=C")
			if out := clustertest.Run(t, cmd); want == "" && out.Code != 0 || !shows(out.Stdout, want) {
				t.Fatalf("%s\nexited with %d, and printed\n%s\nwhere the page has\n%s", line, out.Code, out.Stdout, want)
			}
		}
	}
	c.Verify()
}

// shows compares without regard to the widths of columns.
func shows(output, want string) bool {
	pattern := "(?m)"
	for line := range strings.Lines(want) {
		words := strings.Fields(strings.ReplaceAll(regexp.QuoteMeta(line), `\.\.\.`, ".*"))
		pattern += `^ *` + strings.Join(words, " +") + ` *$(?s:.*)`
	}
	return regexp.MustCompile(pattern).MatchString(output)
}
