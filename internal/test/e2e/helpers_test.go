package e2e

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/myxce/xce/internal/test/clustertest"
	"github.com/myxce/xce/resmgr"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

func slots(n int) string { return fmt.Sprintf("hosts: [{match: default, slots: %d}]\n", n) }

// start runs a cluster beside the other tests.
func start(t *testing.T, config string) *clustertest.Cluster {
	t.Helper()
	t.Parallel()
	return clustertest.Start(t, clustertest.Options{Config: config, Args: []string{"--name", "head"}})
}

// startBare is start without a worker.
func startBare(t *testing.T, config string) *clustertest.Cluster {
	t.Helper()
	t.Parallel()
	return clustertest.Start(t, clustertest.Options{Config: config, NoWorker: true})
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantText(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("want %q in:\n%s", part, text)
		}
	}
}

func wantError(t *testing.T, err error, code wire.Code, parts ...string) {
	t.Helper()
	if !errors.Is(err, code) {
		t.Fatalf("got error %v, want one of the kind %q", err, code)
	}
	wantText(t, err.Error(), parts...)
}

func wantExit(t *testing.T, out clustertest.Output, code int) {
	t.Helper()
	if out.Code != code {
		t.Fatalf("exit code %d, want %d\nstdout:\n%s\nstderr:\n%s", out.Code, code, out.Stdout, out.Stderr)
	}
}

// act does something to one job, and returns the refusal if there is one.
func act(t *testing.T, c *clustertest.Cluster, action wire.Action, ref sched.JobRef) error {
	t.Helper()
	results, err := c.Client.Control(c.Context(), action, wire.Filter{Jobs: []sched.JobRef{ref}})
	must(t, err)
	if results[0].Err != nil {
		return results[0].Err
	}
	return nil
}

func valueOf(values []resmgr.NameValue, name string) string {
	for _, v := range values {
		if v.Name == name {
			return v.Value.String()
		}
	}
	return "-"
}

func writeFile(t *testing.T, dir, name, text string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	must(t, os.WriteFile(path, []byte(text), 0o644))
	return path
}

// awaitPID returns the process id that a job writes to a file.
func awaitPID(t *testing.T, dir, name string) (pid int) {
	t.Helper()
	clustertest.Eventually(t, "a process id in "+name, func() bool {
		data, _ := os.ReadFile(filepath.Join(dir, name))
		text, whole := strings.CutSuffix(string(data), "\n")
		pid, _ = strconv.Atoi(text)
		return whole
	})
	return pid
}

// processState returns the kernel's letter for a process, such as "T" for a stopped one, or "" if it has ended.
func processState(pid int) string {
	data, err := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	if err != nil {
		return ""
	}
	state := strings.Fields(string(data[strings.LastIndexByte(string(data), ')')+1:]))[0]
	return strings.TrimSuffix(state, "Z")
}

func awaitStopped(t *testing.T, pid int, stopped bool) {
	t.Helper()
	clustertest.Eventually(t, fmt.Sprintf("process %d to have stopped=%v", pid, stopped), func() bool {
		state := processState(pid)
		return state != "" && (state == "T") == stopped
	})
}
