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

// TestPolicyPage runs the commands of the admin's page in order, on a new cluster for each configuration that it shows.
func TestPolicyPage(t *testing.T) {
	t.Parallel()
	page, err := os.ReadFile("../../../docs/policy.md")
	must(t, err)
	site := clustertest.TempDir(t)
	must(t, os.CopyFS(site, os.DirFS("../../../examples/policy")))
	var runs []string
	for _, task := range strings.Split(strings.ReplaceAll(string(page), "/opt/site", site), "\n## ")[1:] {
		if strings.Contains(task, "```yaml") {
			runs = append(runs, "")
		}
		runs[len(runs)-1] += task
	}
	for _, tasks := range runs {
		title, _, _ := strings.Cut(tasks, "\n")
		t.Run(title, func(t *testing.T) { doTasks(t, tasks) })
	}
}

func doTasks(t *testing.T, tasks string) {
	t.Parallel()
	if strings.Contains(tasks, "`bubblewrap`") && exec.Command("bwrap", "--ro-bind", "/", "/", "--unshare-net", "true").Run() != nil {
		t.Skip("bubblewrap is missing, or may not make namespaces here")
	}
	blocks := fencedBlock.FindAllStringSubmatch(tasks, -1)
	config := blocks[0][2]
	if !strings.Contains("\n"+config, "\nhosts:") {
		config += slots(2)
	}
	c := clustertest.Start(t, clustertest.Options{Config: config, Args: []string{"--name", "h1"}})
	if strings.Contains(tasks, "h2") {
		c.AddWorker("h2")
	}
	bin := clustertest.TempDir(t)
	wantExit(t, c.Run("xce", "link", bin), 0)
	path := strings.Join([]string{bin, filepath.Dir(clustertest.Binary(t, "xce")), os.Getenv("PATH")}, ":")
	run := func(script string) clustertest.Output {
		cmd := clustertest.CommandAt(t, "/bin/sh", "-ec", "exec 2>&1; "+script)
		cmd.Dir, cmd.Env = c.WorkDir, append(cmd.Env, "XCE_DIR="+c.Dir, "PATH="+path, "LC_ALL=C")
		return clustertest.Run(t, cmd)
	}
	for _, block := range blocks[1:] {
		switch language, text := block[1], block[2]; language {
		case "sh":
			wantExit(t, run("set -x; "+text), 0)
		case "console":
			checkTranscript(t, text, run)
		default:
			t.Fatalf("this block would not be run:\n%s", block[0])
		}
	}
	c.Verify()
}

// checkTranscript wants each command to print the lines that follow it, in order, among any others.
func checkTranscript(t *testing.T, transcript string, run func(string) clustertest.Output) {
	for _, step := range strings.Split("\n"+transcript, "\n$ ")[1:] {
		line, want, _ := strings.Cut(strings.TrimSpace(step), "\n")
		if out := run(line); want == "" && out.Code != 0 || !shows(out.Stdout, want) {
			t.Fatalf("%s\nexited with %d, and printed\n%s\nwhere the page has\n%s", line, out.Code, out.Stdout, want)
		}
	}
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
