package clustertest

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// Release is an earlier version of XCE, named by its commit.
type Release string

// Source returns a directory with the release's files, taken from git history and kept between runs.
// Where history lacks the commit it skips the test, or fails it if XCE_TEST_HISTORY is set.
func (r Release) Source(t testing.TB) string {
	t.Helper()
	root := Root(t)
	if err := runIn(root, "git", "cat-file", "-e", string(r)+"^{commit}"); err != nil {
		if os.Getenv("XCE_TEST_HISTORY") != "" {
			t.Fatalf("XCE_TEST_HISTORY is set, but git history lacks release %s: %v", r, err)
		}
		t.Skipf("needs release %s in git history: %v", r, err)
	}
	return r.cached(t, "source", func(draft string) error {
		const unpack = `mkdir "$2" && git archive --output "$2.tar" "$1" && tar -xmf "$2.tar" -C "$2" && rm "$2.tar"`
		return runIn(root, "sh", "-c", unpack, "sh", string(r), draft)
	})
}

// Binary returns the path of one of the release's programs, such as "xce". It is kept between runs.
func (r Release) Binary(t testing.TB, name string) string {
	t.Helper()
	source := r.Source(t)
	return r.cached(t, name, func(draft string) error {
		if err := runIn(source, "go", "build", "-buildvcs=false", "-ldflags=-w", "-o", draft, "./cmd/"+name); err != nil {
			return err
		}
		return os.Chmod(draft, 0o755)
	})
}

// cached returns a path in the release's cache. If nothing is there yet, create makes it under another name first.
func (r Release) cached(t testing.TB, name string, create func(draft string) error) string {
	t.Helper()
	dir, err := lockCache("release " + string(r))
	if err != nil {
		t.Fatal(err)
	}
	defer dir.Close()
	path := filepath.Join(dir.Name(), name)
	if _, err := os.Stat(path); err == nil {
		return path
	}
	draft := path + ".draft"
	err = os.RemoveAll(draft)
	if err == nil {
		err = create(draft)
	}
	if err == nil {
		err = os.Rename(draft, path)
	}
	if err != nil {
		t.Fatalf("%s of release %s: %v", name, r, err)
	}
	return path
}

func runIn(dir string, args ...string) error {
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Dir = dir
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%q: %w\n%s", args, err, out)
	}
	return nil
}
