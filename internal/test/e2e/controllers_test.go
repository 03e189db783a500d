package e2e

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/myxce/xce/internal/host/agent"
	"github.com/myxce/xce/internal/test/clustertest"
	"github.com/myxce/xce/wire"
)

func TestFollowerServesItsUsersAndItsWorker(t *testing.T) {
	t.Parallel()
	c := clustertest.Start(t, clustertest.Options{NoWorker: true, Args: []string{"--listen", "127.0.0.1:0"}})
	join := []string{"serve", "--listen", "127.0.0.1:0", "--name", "second", "--join", c.Controller.Logged("address")}
	token := func(args ...string) string {
		return strings.TrimSpace(c.Run("xce-controller", append([]string{"token"}, args...)...).Stdout)
	}
	dir := filepath.Join(clustertest.TempDir(t), "second")
	out := c.Run("xce-controller", append(join, "--dir", dir, "--token", token())...)
	wantExit(t, out, 1)
	wantText(t, out.Stderr, "token --controller")

	other := clustertest.Start(t, clustertest.Options{NoWorker: true})
	other.Controller.Stop()
	out = c.Run("xce-controller", append(join, "--dir", other.Dir, "--no-worker", "--token", token("--controller"))...)
	wantExit(t, out, 1)
	wantText(t, out.Stderr, "already holds another cluster")

	clustertest.KillJobsAtEnd(t, dir)
	args := append([]string{clustertest.Binary(t, "xce-controller")}, append(join, "--dir", dir, "--token", token("--controller"))...)
	second := clustertest.StartProcess(t, args...)
	c.Client = clustertest.Connect(t, second, dir)
	job := c.AwaitState(c.Submit(wire.Submission{Command: "echo dir=$XCE_DIR", Stdout: "out"}), wire.Done)
	wantText(t, job.Allocation.Hosts[0].Host+" "+c.ReadFile("out"), "second", "dir="+dir+"\n")
	wantText(t, c.Run("xce-controller", "peers", "--dir", dir).Stdout, "leader", "follower")
}

func TestLostControllerIsReported(t *testing.T) {
	t.Parallel()
	c := clustertest.Start(t, clustertest.Options{NoWorker: true, Args: []string{"--listen", "127.0.0.1:0"}})
	token := strings.TrimSpace(c.Run("xce-controller", "token", "--controller").Stdout)
	var last *clustertest.Process
	var dir string
	for range 2 {
		dir = clustertest.TempDir(t)
		last = clustertest.StartProcess(t, clustertest.Binary(t, "xce-controller"), "serve", "--no-worker", "--dir", dir,
			"--listen", clustertest.OwnAddress(), "--join", c.Controller.Logged("address"), "--token", token)
		last.AwaitLog("joined the other controllers")
	}
	address := last.Logged("address")
	last.Kill()
	c.Controller.AwaitLog(`cannot reach another controller" peer=` + address)
	wantText(t, c.Run("xce-controller", "peers").Stdout, "leader", "follower", "unreachable")
	last.Args = append(last.Args, "--listen", address)
	last.Start()
	c.Controller.AwaitLog("another controller is back")
}

func TestAddressWithoutAPortIsBadUsage(t *testing.T) {
	t.Parallel()
	for _, flag := range []string{"--listen", "--advertise", "--join"} {
		out := clustertest.Run(t, clustertest.Command(t, "xce-controller", "serve", "--dir", t.TempDir(), "--listen", "127.0.0.1:0", flag, "head1"))
		wantExit(t, out, 2)
		wantText(t, out.Stderr, flag+`: "head1" is not HOST:PORT`)
	}
}

func TestBackupOfAStoppedClusterKeepsJobsAndKeys(t *testing.T) {
	c := start(t, "")
	ref := c.Submit(wire.Submission{Command: "exit 3"})
	c.Wait(ref)
	c.Controller.Stop()
	wantExit(t, c.Run("xce-controller", "backup", "saved"), 0)
	if info, err := os.Stat(filepath.Join(c.WorkDir, "saved")); err != nil || info.Mode().Perm() != 0o600 {
		t.Fatalf("got %v and %v, want a private file", info, err)
	}
	wantExit(t, c.Run("xce-controller", "restore", "saved"), 1)
	wantExit(t, c.Run("xce-controller", "backup", "--dir", "nowhere", "unsaved"), 1)
	wantText(t, c.Run("xce-controller", "backup", ".").Stderr, "not a plain file")

	authority := func() string {
		data, err := os.ReadFile(filepath.Join(c.Dir, "authority.pem"))
		must(t, err)
		return string(data)
	}
	before := authority()
	must(t, agent.KillAll(c.Dir))
	must(t, os.RemoveAll(c.Dir))
	wantExit(t, c.Run("xce-controller", "restore", "saved"), 0)
	c.Controller.Start()
	if job := c.Job(ref); job.ExitCode != 3 || authority() != before {
		t.Errorf("got exit code %d, want 3 and the same authority", job.ExitCode)
	}
}

func TestAPIServerShowsNoCommand(t *testing.T) {
	t.Parallel()
	c := clustertest.Start(t, clustertest.Options{NoWorker: true, Args: []string{"--http", "127.0.0.1:0"}})
	c.Submit(wire.Submission{Command: "echo hunter2"})
	for path, status := range map[string]int{"jobs": http.StatusOK, "jobs/1": http.StatusOK, "jobs/2": http.StatusNotFound} {
		response, err := http.Get(c.Controller.Logged("url") + "api/v1/" + path)
		must(t, err)
		body, err := io.ReadAll(response.Body)
		must(t, errors.Join(err, response.Body.Close()))
		if response.StatusCode != status || !json.Valid(body) || strings.Contains(string(body), "hunter2") {
			t.Errorf("%s: got status %d and %s", path, response.StatusCode, body)
		}
	}
}

func TestImportedConfigurationPassesCheck(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	writeFile(t, dir, "lsb.queues", "Begin Queue\nQUEUE_NAME = night\nPRIORITY = 20\nSLOT_POOL = pool\nEnd Queue\n")
	out := clustertest.Run(t, clustertest.Command(t, "xce-controller", "import-lsf", dir))
	wantExit(t, out, 0)
	wantText(t, out.Stdout, "night")
	wantText(t, out.Stderr, "lsb.queues:4", "SLOT_POOL")
	wantExit(t, clustertest.Run(t, clustertest.Command(t, "xce-controller", "check", "--config", writeFile(t, dir, "xce.yaml", out.Stdout))), 0)
}
