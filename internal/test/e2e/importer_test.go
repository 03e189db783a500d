//go:build linux

package e2e

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/myxce/xce/internal/test/clustertest"
)

// buildCustom builds examples/custom in a module of its own, as an importer would.
func buildCustom(t *testing.T) (program string) {
	root, dir := clustertest.Root(t), clustertest.TempDir(t)
	if err := os.CopyFS(dir, os.DirFS(filepath.Join(root, "examples/custom"))); err != nil {
		t.Fatal(err)
	}
	sums, err := os.ReadFile(filepath.Join(root, "go.sum"))
	module := fmt.Appendf(nil, "module custom\n\ngo 1.26.0\n\nrequire github.com/myxce/xce v0.0.0\n\nreplace github.com/myxce/xce => %q\n", root)
	err = errors.Join(err, os.WriteFile(filepath.Join(dir, "go.sum"), sums, 0o600), os.WriteFile(filepath.Join(dir, "go.mod"), module, 0o600))
	if err != nil {
		t.Fatal(err)
	}
	build := exec.Command("go", "build", "-mod=mod", "-ldflags=-w", "-o", "custom", ".")
	build.Dir = dir
	clustertest.Succeed(t, build)
	return filepath.Join(dir, "custom")
}

func TestAnImportersOwnCluster(t *testing.T) {
	if testing.Short() {
		t.Skip("it builds another module")
	}
	t.Parallel()
	custom := buildCustom(t)
	wantText(t, clustertest.Succeed(t, clustertest.CommandAt(t, custom)),
		"name a project with -P", "job 1 of queue normal takes 2 slots on small", "job 3 is DONE", "was preempted by job 3",
		"the recording verifies under best-fit", "easy: 2000 jobs wait", "best-fit: 2000 jobs wait")

	dir := clustertest.TempDir(t)
	server := clustertest.StartProcess(t, custom, "-serve", dir)
	clustertest.Connect(t, server, dir)
	bsub := func(args ...string) clustertest.Output {
		cmd := clustertest.Command(t, "xce", args...)
		cmd.Args[0], cmd.Dir, cmd.Env = "bsub", dir, append(cmd.Env, "XCE_DIR="+dir)
		return clustertest.Run(t, cmd)
	}
	wantText(t, bsub("true").Stderr, "name a project with -P")
	out := bsub("-P", "demo", "-I", "echo started by $STARTED_BY")
	wantText(t, out.Stdout+out.Stderr, "started by custom", "run limit of one hour")
	if code := server.Stop(); code != 0 {
		t.Errorf("it exits with %d:\n%s", code, server.Log())
	}
}
