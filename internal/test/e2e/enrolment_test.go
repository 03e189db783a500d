package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/myxce/xce/internal/proto/pki"
	"github.com/myxce/xce/internal/test/clustertest"
	"github.com/myxce/xce/wire"
)

// startListening is startBare with a TCP address, which the controller keeps when it restarts.
func startListening(t *testing.T, config string) (c *clustertest.Cluster, address string) {
	t.Helper()
	t.Parallel()
	return listen(t, config)
}

func listen(t *testing.T, config string) (c *clustertest.Cluster, address string) {
	t.Helper()
	c = clustertest.Start(t, clustertest.Options{Config: config, NoWorker: true, Args: []string{"--listen", clustertest.OwnAddress()}})
	c.Controller.AwaitLog("msg=listening")
	address = regexp.MustCompile(`msg=listening address=(\S+)`).FindStringSubmatch(c.Controller.Log())[1]
	c.Controller.Args[slices.Index(c.Controller.Args, "--listen")+1] = address
	return c, address
}

func token(t *testing.T, c *clustertest.Cluster) string {
	t.Helper()
	out := c.Run("xce-controller", "token")
	wantExit(t, out, 0)
	return strings.TrimSpace(out.Stdout)
}

func joinRemotely(t *testing.T, c *clustertest.Cluster, name, address, token string) *clustertest.Worker {
	t.Helper()
	w := clustertest.StartWorker(t, name, "--join", address, "--token", token)
	w.AwaitLog("joined the cluster")
	c.AwaitHost(name, "")
	return w
}

func wantRefusal(t *testing.T, w *clustertest.Worker, cause string) {
	t.Helper()
	if code := w.Wait(); code != 1 {
		t.Errorf("the worker exited with %d", code)
	}
	lines := strings.Split(strings.TrimSpace(w.Log()), "\n")
	wantText(t, lines[len(lines)-1], cause)
}

func TestWorkerEnrolsOnceAndOutlastsOutages(t *testing.T) {
	c, address := startListening(t, "allow_remote_root: true\n")
	w := joinRemotely(t, c, "remote", address, token(t, c))
	gate := clustertest.NewGate(t)
	job := c.Submit(wire.Submission{Command: "echo $$ >pid; " + gate.Command() + "; echo $XCE_DIR >dir; exit 3"})
	awaitPID(t, c.WorkDir, "pid")
	w.Kill()
	c.Controller.Kill()
	gate.Open()
	w.Args = w.Args[:slices.Index(w.Args, "--token")]
	w.Start()
	c.Controller.Start()

	relayed, err := clustertest.Connect(t, w.Process, w.Dir).Wait(c.Context(), job)
	must(t, err)
	if relayed.ExitCode != 3 || relayed.Attempt != 1 {
		t.Errorf("the job ended as %+v", relayed)
	}
	wantText(t, c.ReadFile("dir"), w.Dir)
	out := c.Run("xce", "submit", "--dir", w.Dir, "-I", "echo through the relay; exit 4")
	wantExit(t, out, 4)
	wantText(t, out.Stdout, "through the relay\n")
	c.Verify()
}

func TestStrangersAreRefused(t *testing.T) {
	c, address := startListening(t, "")
	other, otherAddress := listen(t, "")
	forged, err := pki.ParseToken(token(t, c))
	must(t, err)
	forged.Seal[0]++
	for given, cause := range map[string]string{
		"": "pass --token", "letmein": "token is malformed", forged.String(): "token is wrong", token(t, other): "token is wrong",
	} {
		wantRefusal(t, clustertest.StartWorker(t, "stranger", "--join", address, "--token", given), cause)
	}

	foreign := joinRemotely(t, other, "stranger", otherAddress, token(t, other))
	foreign.Stop()
	foreign.Args = append(foreign.Args[:slices.Index(foreign.Args, "--join")], "--join", address)
	foreign.Start()
	wantRefusal(t, foreign, "another cluster")
	if hosts := c.Hosts(); len(hosts) != 0 {
		t.Errorf("the cluster has the hosts %v", hosts)
	}

	first := joinRemotely(t, c, "taken", address, token(t, c))
	wantRefusal(t, clustertest.StartWorker(t, "taken", "--join", address, "--token", token(t, c)), "already enrolled")
	first.Stop()
	must(t, os.Rename(filepath.Join(first.Dir, "workers/taken"), filepath.Join(first.Dir, "workers/alias")))
	first.Args = append(first.Args, "--name", "alias")
	first.Start()
	wantRefusal(t, first, `that of host "taken"`)
}

func TestRevokedHostStaysOutUntilItGetsANewToken(t *testing.T) {
	c, address := startListening(t, "")
	w := joinRemotely(t, c, "remote", address, token(t, c))
	wantExit(t, c.Run("xce-controller", "host", "revoke", "remote"), 0)
	wantRefusal(t, w, "revoked")
	c.Controller.Kill()
	c.Controller.Start()
	w.Start()
	wantRefusal(t, w, "revoked after this join token")
	c.AwaitHost("remote", "unavail")

	w.Args = append(w.Args, "--token", token(t, c))
	w.Start()
	c.AwaitState(c.Submit(wire.Submission{Command: "true"}), wire.Done)
}

func TestReturningHostKillsItsJobsIfRemovedButNotIfRevoked(t *testing.T) {
	c, address := startListening(t, "")
	w := joinRemotely(t, c, "remote", address, token(t, c))
	c.Submit(wire.Submission{Command: "echo $$ >pid; " + clustertest.NewGate(t).Command()})
	pid := awaitPID(t, c.WorkDir, "pid")
	w.Kill()
	for _, verb := range []string{"revoke", "remove"} {
		wantExit(t, c.Run("xce-controller", "host", verb, "remote"), 0)
		w.Start()
		wantRefusal(t, w, "revoked after this join token")
		if runs := processState(pid) != ""; runs != (verb == "revoke") {
			t.Errorf("after %s, the job's running is %v", verb, runs)
		}
	}
}

func TestWithdrawnTokenAdmitsNobody(t *testing.T) {
	c, address := startListening(t, "")
	c.Controller.Stop()
	offline, other := token(t, c), token(t, c)
	c.Controller.Start()
	joined := joinRemotely(t, c, "early", address, offline)
	wantExit(t, c.Run("xce-controller", "token", "--withdraw", offline), 0)
	wantExit(t, c.Run("xce-controller", "token", "--withdraw", ""), 1)
	c.Controller.Kill()
	c.Controller.Start()
	wantRefusal(t, clustertest.StartWorker(t, "late", "--join", address, "--token", offline), "withdrawn")
	joinRemotely(t, c, "second", address, other)

	wantExit(t, c.Run("xce-controller", "token", "--withdraw", "all"), 0)
	wantRefusal(t, clustertest.StartWorker(t, "late", "--join", address, "--token", other), "withdrawn")
	joinRemotely(t, c, "third", address, token(t, c))
	if !joined.Running() {
		t.Error("a worker that had joined has exited")
	}
}
