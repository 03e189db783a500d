//go:build linux

package xcecmd

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/myxce/xce/internal/test/clustertest"
)

func TestCommands(t *testing.T)    { runScripts(t, "testdata/xce") }
func TestLSFCommands(t *testing.T) { runScripts(t, "testdata/lsf") }

// TestClients runs the command lines of workflow tools, and checks what each tool parses.
func TestClients(t *testing.T) { runScripts(t, "testdata/clients") }

// rig is the cluster of one script.
type rig struct {
	t       testing.TB
	cluster *clustertest.Cluster
}

type rigKey struct{}

func rigOf(ts *testscript.TestScript) *rig { return ts.Value(rigKey{}).(*rig) }

func runScripts(t *testing.T, dir string) {
	t.Parallel()
	bin := filepath.Dir(clustertest.Binary(t, "xce"))
	testscript.Run(t, testscript.Params{
		Dir:                 dir,
		RequireExplicitExec: true,
		Setup: func(env *testscript.Env) error {
			env.Setenv("PATH", bin+":"+os.Getenv("PATH"))
			env.Setenv("XCE_DIR", filepath.Join(env.WorkDir, "no-cluster"))
			env.Setenv("GORACE", "atexit_sleep_ms=0")
			env.Values[rigKey{}] = &rig{t: env.T().(testing.TB)}
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"cluster": startCluster, "controller": controlController, "status": expectStatus, "await": awaitOutput,
		},
	})
}

// startCluster is `cluster HOST...`. It reads xce.yaml if the script has one, links LSF's commands, and sets
// $USER and $CONFIG. By default a host has two slots.
func startCluster(ts *testscript.TestScript, _ bool, hosts []string) {
	r, config := rigOf(ts), "hosts: [{match: default, slots: 2}]\n"
	if text, err := os.ReadFile(ts.MkAbs("xce.yaml")); err == nil {
		config = string(text)
	}
	r.cluster = clustertest.Start(r.t, clustertest.Options{Config: config, NoWorker: true})
	for _, host := range hosts {
		r.cluster.AddWorker(host)
	}
	info, err := r.cluster.Client.Cluster(r.cluster.Context())
	ts.Check(err)
	ts.Setenv("USER", info.Caller)
	ts.Setenv("CONFIG", r.cluster.ConfigFile)
	ts.Check(ts.Exec("sh", "-c", `eval "$(xce link --dir "$0" bin)" && env`, r.cluster.Dir))
	for line := range strings.Lines(ts.ReadFile("stdout")) {
		name, value, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "=")
		ts.Setenv(name, value)
	}
}

// controlController is `controller stop|kill|start`.
func controlController(ts *testscript.TestScript, _ bool, args []string) {
	process := rigOf(ts).cluster.Controller
	map[string]func(){"stop": func() { process.Stop() }, "kill": process.Kill, "start": process.Start}[args[0]]()
}

// expectStatus is `status CODE COMMAND...`: exec, with an exact exit code.
func expectStatus(ts *testscript.TestScript, _ bool, args []string) {
	code, err := 0, ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code, err = exit.ExitCode(), nil
	}
	if ts.Check(err); strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
}

// awaitOutput is `await PATTERN COMMAND...`: exec, again and again until stdout matches.
func awaitOutput(ts *testscript.TestScript, _ bool, args []string) {
	pattern := regexp.MustCompile("(?m)" + args[0])
	clustertest.Eventually(rigOf(ts).t, strings.Join(args, " "), func() bool {
		return ts.Exec(args[1], args[2:]...) == nil && pattern.MatchString(ts.ReadFile("stdout"))
	})
}
