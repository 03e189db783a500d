package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/myxce/xce/internal/test/clustertest"
	"github.com/myxce/xce/wire"
)

// runCommand prepares `xce-controller run` in dir, with its temporary files in a directory that goes with the test.
func runCommand(t *testing.T, dir string, args ...string) *exec.Cmd {
	t.Helper()
	scratch := clustertest.TempDir(t)
	must(t, os.Chmod(scratch, 0o777))
	cmd := clustertest.Command(t, "xce-controller", append([]string{"run"}, args...)...)
	cmd.Dir, cmd.Env = dir, append(cmd.Env, "TMPDIR="+scratch, "XCE_DIR=")
	return cmd
}

func recordingOf(t *testing.T, stdout string) string {
	t.Helper()
	found := regexp.MustCompile(`xce-sim replay (\S+)\n$`).FindStringSubmatch(stdout)
	if found == nil {
		t.Fatalf("no command to replay the run at the end of:\n%s", stdout)
	}
	return found[1]
}

func exampleJobs(t *testing.T) []string {
	t.Helper()
	scripts, err := filepath.Glob(filepath.Join(clustertest.Root(t), "examples", "jobs", "*.lsf"))
	must(t, err)
	return scripts
}

func TestRunExamples(t *testing.T) {
	t.Parallel()
	for name, flags := range map[string][]string{
		"defaults":   nil,
		"configured": {"--config", filepath.Join(clustertest.Root(t), "examples", "xce.yaml")},
		"long path":  {"--dir", filepath.Join(t.TempDir(), strings.Repeat("long", 40))},
	} {
		t.Run(name, func(t *testing.T) {
			dir := clustertest.TempDir(t)
			out := clustertest.Run(t, runCommand(t, dir, append(flags, exampleJobs(t)...)...))
			wantExit(t, out, 0)
			if n := strings.Count(out.Stdout, " DONE "); n != 9 {
				t.Errorf("%d jobs are DONE, want 9:\n%s", n, out.Stdout)
			}
			wantText(t, out.Stderr, "job 1 (hello) RUN")
			total, err := os.ReadFile(filepath.Join(dir, "xce-total.out"))
			must(t, err)
			wantText(t, string(total), "6057 primes up to 60000")
			wantExit(t, clustertest.Run(t, clustertest.Command(t, "xce-sim", "verify", recordingOf(t, out.Stdout))), 0)
		})
	}
}

func TestRunAsOrdinaryUser(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("only root can run a command as another user")
	}
	t.Parallel()
	dir := clustertest.TempDir(t)
	must(t, os.Chmod(dir, 0o777))
	cmd := runCommand(t, dir, writeFile(t, dir, "id.lsf", "#BSUB -o id.out\necho uid=$(id -u)\n"))
	cmd.Env = append(cmd.Env, "HOME=/nonexistent")
	cmd.SysProcAttr = &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 64123, Gid: 64123}}
	wantExit(t, clustertest.Run(t, cmd), 0)
	output, err := os.ReadFile(filepath.Join(dir, "id.out"))
	must(t, err)
	wantText(t, string(output), "uid=64123\n")
}

func TestRunRealScripts(t *testing.T) {
	data := os.Getenv("XCE_TESTDATA")
	if data == "" {
		t.Skip("XCE_TESTDATA is not set")
	}
	t.Parallel()
	site := filepath.Join(data, "bsub-headers", "site.yaml")
	text, err := os.ReadFile(site)
	must(t, err)
	firstLine, _, _ := strings.Cut(string(text), "\n")
	args := []string{"--config", site}
	for _, number := range regexp.MustCompile(`\d{3}`).FindAllString(firstLine, -1) {
		scripts, err := filepath.Glob(filepath.Join(data, "bsub-headers", number+"*"))
		must(t, err)
		args = append(args, scripts...)
	}
	if len(args) != 2+16 {
		t.Fatalf("found %d scripts, want 16", len(args)-2)
	}
	dir := clustertest.TempDir(t)
	must(t, os.Mkdir(filepath.Join(dir, "logs"), 0o755))
	must(t, os.Mkdir(filepath.Join(dir, "tmp"), 0o755))
	out := clustertest.Run(t, runCommand(t, dir, args...))
	wantExit(t, out, 0)
	wantExit(t, clustertest.Run(t, clustertest.Command(t, "xce-sim", "verify", recordingOf(t, out.Stdout))), 0)
}

func TestRunFailsUnlessAllAreDone(t *testing.T) {
	t.Parallel()
	dir := clustertest.TempDir(t)
	out := clustertest.Run(t, runCommand(t, dir,
		writeFile(t, dir, "fails.lsf", "#BSUB -J fails\nexit 3\n"),
		writeFile(t, dir, "after.lsf", "#BSUB -J after -w done(fails)\ntrue\n"),
		writeFile(t, dir, "wide.lsf", "#BSUB -J wide -n 100000\ntrue\n"),
		writeFile(t, dir, "fine.lsf", "true\n")))
	wantExit(t, out, 1)
	wantText(t, out.Stderr, "wide.lsf: warning:", "job 2 (after) waits", "killing 2 jobs", "3 of 4 jobs did not end DONE")
	for _, row := range []string{`1 +fails +normal +EXIT +3 `, `2 +after +normal +EXIT`, `4 +fine.lsf +normal +DONE`} {
		if !regexp.MustCompile(row).MatchString(out.Stdout) {
			t.Errorf("no row %q in:\n%s", row, out.Stdout)
		}
	}
}

func TestRunStopsJobsOnInterrupt(t *testing.T) {
	t.Parallel()
	dir := clustertest.TempDir(t)
	cmd := runCommand(t, dir, writeFile(t, dir, "stubborn.lsf", "trap '' INT TERM\nsleep 600 &\necho $! >pid\nwait\n"))
	var stdout strings.Builder
	cmd.Stdout = &stdout
	must(t, cmd.Start())
	pid := awaitPID(t, dir, "pid")
	must(t, cmd.Process.Signal(os.Interrupt))
	if err := cmd.Wait(); cmd.ProcessState.ExitCode() != 1 {
		t.Errorf("got %v, want exit code 1", err)
	}
	wantText(t, stdout.String(), "EXIT", "xce-sim replay")
	if state := processState(pid); state != "" {
		t.Errorf("the job's child is still there, in state %s", state)
	}
}

func TestRunSubmitsNothingAfterBadInput(t *testing.T) {
	t.Parallel()
	for directive, message := range map[string]string{
		"-q nosuch":               "nosuch",
		`-R "rusage[unheard=1]"`:  "unheard",
		`-R "select[mem > > 10]"`: "column",
	} {
		dir := clustertest.TempDir(t)
		out := clustertest.Run(t, runCommand(t, dir,
			writeFile(t, dir, "good.lsf", "touch ran\n"), writeFile(t, dir, "bad.lsf", "#BSUB "+directive+"\ntrue\n")))
		wantExit(t, out, 1)
		wantText(t, out.Stderr, "bad.lsf", message)
		if files, _ := os.ReadDir(dir); len(files) != 2 || out.Stdout != "" || strings.Count(out.Stderr, "\n") != 1 {
			t.Errorf("%s: want one message and no effect, got files %v and output:\n%s%s", directive, files, out.Stdout, out.Stderr)
		}
	}
}

func TestRunLeavesALastingClusterAlone(t *testing.T) {
	c := start(t, "")
	held := c.Submit(wire.Submission{Command: "true", Held: true})
	script := writeFile(t, c.WorkDir, "job.lsf", "true\n")
	for _, serving := range []bool{true, false} {
		if !serving {
			c.Controller.Stop()
		}
		out := clustertest.Run(t, runCommand(t, c.WorkDir, "--dir", c.Dir, script))
		wantExit(t, out, 1)
		wantText(t, out.Stderr, "would disturb")

		cmd := runCommand(t, c.WorkDir, script)
		cmd.Env = append(cmd.Env, "XCE_DIR="+c.Dir)
		wantExit(t, clustertest.Run(t, cmd), 0)
	}
	c.Controller.Start()
	if jobs := c.Jobs(wire.Filter{Ended: true}); len(jobs) != 1 || jobs[0].Ref() != held || jobs[0].State != wire.Held {
		t.Errorf("the lasting cluster now has %+v", jobs)
	}
}

func TestRunReusesItsOwnDirectory(t *testing.T) {
	t.Parallel()
	dir := clustertest.TempDir(t)
	script := writeFile(t, dir, "job.lsf", "true\n")
	for _, id := range []string{"\n1 ", "\n2 "} {
		out := clustertest.Run(t, runCommand(t, dir, "--dir", "state", script))
		wantExit(t, out, 0)
		wantText(t, out.Stdout, id)
	}
	wantExit(t, clustertest.Run(t, clustertest.Command(t, "xce-sim", "verify", filepath.Join(dir, "state", "recording"))), 0)
}

func TestSubmitExample(t *testing.T) {
	c := start(t, "")
	cmd := exec.CommandContext(t.Context(), "go", "run", "./examples/submit")
	cmd.Dir, cmd.Env = clustertest.Root(t), append(os.Environ(), "XCE_DIR="+c.Dir)
	out := clustertest.Run(t, cmd)
	wantExit(t, out, 0)
	if want := "1[1] DONE, exit code 0\n1[2] DONE, exit code 0\n1[3] EXIT, exit code 1\n"; out.Stdout != want {
		t.Errorf("got:\n%swant:\n%s", out.Stdout, want)
	}
}
