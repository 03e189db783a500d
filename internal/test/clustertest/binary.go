package clustertest

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
)

// Root returns the directory of the module's source. The test's cached result then depends on all of it.
func Root(t testing.TB) string {
	t.Helper()
	root, err := moduleRoot()
	if err == nil {
		err = touchSources()
	}
	if err != nil {
		t.Fatal(err)
	}
	return root
}

var moduleRoot = sync.OnceValues(func() (string, error) {
	out, err := exec.Command("go", "env", "GOMOD").Output()
	if err != nil {
		return "", fmt.Errorf("cannot find the module: %w", err)
	}
	return filepath.Dir(strings.TrimSpace(string(out))), nil
})

var built sync.Map // program name to func() (string, error)

// Binary returns the path of one of the programs in cmd, such as "xce", built from the present source.
// Test packages share the file, and every user may run it. Under the race detector it has that too.
func Binary(t testing.TB, name string) string {
	t.Helper()
	once, _ := built.LoadOrStore(name, sync.OnceValues(func() (string, error) { return build(name) }))
	path, err := once.(func() (string, error))()
	if err != nil {
		t.Fatal(err)
	}
	return path
}

func build(name string) (string, error) {
	root, err := moduleRoot()
	if err != nil {
		return "", err
	}
	if err := touchSources(); err != nil {
		return "", err
	}
	flags := []string{"build", "-buildvcs=false", "-ldflags=-w"}
	if info, ok := debug.ReadBuildInfo(); ok && slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		flags = append(flags, "-race")
	}
	dir, err := lockCache(fmt.Sprint(root, flags, os.Getenv("CGO_ENABLED")))
	if err != nil {
		return "", err
	}
	defer dir.Close()
	// The go command leaves an output that is up to date alone, so only the first package pays for the link.
	path := filepath.Join(dir.Name(), name)
	cmd := exec.Command("go", append(flags, "-o", path, "./cmd/"+name)...)
	cmd.Dir = root
	if out, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building %s: %w\n%s", name, err, out)
	}
	return path, os.Chmod(path, 0o755)
}

// lockCache returns the directory for binaries of one kind, locked until it is closed.
func lockCache(kind string) (*os.File, error) {
	sum := sha256.Sum256([]byte(kind))
	path := filepath.Join(os.TempDir(), fmt.Sprintf("xce-test-bin-%d-%x", os.Getuid(), sum[:6]))
	if err := os.MkdirAll(path, 0o755); err != nil {
		return nil, err
	}
	if info, err := os.Lstat(path); err != nil || !info.IsDir() || int(info.Sys().(*syscall.Stat_t).Uid) != os.Getuid() {
		return nil, fmt.Errorf("%s is not a directory of this user's", path)
	}
	dir, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	if err = dir.Chmod(0o755); err == nil {
		err = syscall.Flock(int(dir.Fd()), syscall.LOCK_EX)
	}
	if err != nil {
		dir.Close()
		return nil, err
	}
	return dir, nil
}

// touchSources looks at every source file, which makes go test drop a cached result when one of them changes.
var touchSources = sync.OnceValue(func() error {
	root, err := moduleRoot()
	if err != nil {
		return err
	}
	return filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && path != root && (strings.HasPrefix(entry.Name(), ".") || entry.Name() == "testdata"):
			return fs.SkipDir
		case strings.HasSuffix(path, ".go") && !strings.HasSuffix(path, "_test.go"):
			_, err = os.Stat(path)
		}
		return err
	})
})
