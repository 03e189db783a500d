package faulttest

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/myxce/xce/internal/host/agent"
	"github.com/myxce/xce/internal/proto/agentproto"
	"github.com/myxce/xce/internal/test/clustertest"
	"github.com/myxce/xce/internal/test/damage"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

// The long form is: go test ./internal/test/faulttest -run DamagedWorker -places 1000
func TestDamagedWorkerRunsNothingTwice(t *testing.T) {
	c := clustertest.Start(t, clustertest.Options{
		Config: "allow_remote_root: true\nhosts: [{match: default, slots: 2}]\n", NoWorker: true, Args: []string{"--listen", "127.0.0.1:0"},
	})
	c.Controller.AwaitLog("msg=listening")
	address := regexp.MustCompile(`msg=listening address=(\S+)`).FindStringSubmatch(c.Controller.Log())[1]
	token := strings.TrimSpace(output(t, "xce-controller", "token", "--dir", c.Dir))
	w := clustertest.StartWorker(t, "w", "--join", address, "--token", token)
	c.AwaitHost("w", "")
	w.Args = w.Args[:len(w.Args)-2]

	refusals := 0
	for place := range damage.Sweep(6) {
		runs := fmt.Sprint("runs", place.Number)
		begun := func() []string {
			text, _ := os.ReadFile(filepath.Join(c.WorkDir, runs)) // it may not exist yet
			return slices.Sorted(strings.FieldsSeq(string(text)))
		}
		gate := clustertest.NewGate(t)
		jobs := []sched.JobRef{
			c.Submit(wire.Submission{Command: "echo a >>" + runs + "; exec sleep 1000", Stdout: os.DevNull}),
			c.Submit(wire.Submission{Command: "echo b >>" + runs + "; " + gate.Command() + "; exit 7", Stdout: os.DevNull}),
		}
		clustertest.Eventually(t, "two jobs to start", func() bool { return len(begun()) == 2 })
		w.Kill()
		gate.Open()
		sound := readFiles(t, w.Dir)
		must(t, agent.KillAll(w.Dir))
		for path, data := range sound { // as a kill of the supervisor would have left them
			must(t, os.WriteFile(path, data, 0o600))
		}
		path, what := place.Spoil(t, w.Dir)

		logged := len(w.Log())
		w.Start()
		clustertest.Eventually(t, "a refusal or both ends, after "+what, func() bool { return !w.Running() || len(c.Jobs(wire.Filter{})) == 0 })
		if !w.Running() {
			refusals++
			if said := w.Log()[logged:]; w.Wait() != 1 || !strings.Contains(said, path) && !strings.Contains(said, "--token") {
				t.Fatalf("%s: the worker exited with code %d, saying:\n%s", what, w.Wait(), said)
			}
			must(t, os.WriteFile(path, sound[path], 0o600))
			w.Start()
		}
		for _, ref := range jobs {
			if job := c.Wait(ref); job.ExitCode != 7 && job.ExitReason != agentproto.ReasonZombie {
				t.Errorf("%s: job %s ended with code %d: %s", what, ref, job.ExitCode, job.ExitMessage)
			}
		}
		if got := begun(); !slices.Equal(got, []string{"a", "b"}) {
			t.Fatalf("%s: the jobs began as %v", what, got)
		}
		if filepath.Base(path) == "host.pem" { // harmless damage must not add up
			must(t, os.WriteFile(path, sound[path], 0o600))
		}
	}
	t.Logf("the worker refused to start %d times", refusals)
}

func readFiles(t *testing.T, dir string) map[string][]byte {
	files := map[string][]byte{}
	must(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			files[path], err = os.ReadFile(path)
		}
		return err
	}))
	return files
}
