package main

import (
	"bytes"
	"debug/elf"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"time"
)

var programs = []string{"xce", "xce-controller", "xce-sim", "xce-worker"}

func run(t *testing.T, dir string, command ...string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), command[0], command[1:]...)
	cmd.Dir = dir
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", strings.Join(command, " "), err, output)
	}
	return string(output)
}

func write(t *testing.T, path string, content []byte) {
	t.Helper()
	if err := os.WriteFile(path, content, 0o666); err != nil {
		t.Fatal(err)
	}
}

func TestPackKeepsModesAndRepeatsItself(t *testing.T) {
	files := fstest.MapFS{"bin/tool": {Data: []byte("#!/bin/sh\necho packed\n"), Mode: 0o700}, "left-out": {}}
	first, err := pack(tree{files, []string{"bin"}, "top"})
	if err != nil {
		t.Fatal(err)
	}
	files["bin/tool"].ModTime = time.Now()
	if second, _ := pack(tree{files, []string{"bin"}, "top"}); !bytes.Equal(first, second) {
		t.Error("a file's time changed the archive")
	}
	dir := t.TempDir()
	write(t, filepath.Join(dir, "a.tar.gz"), first)
	if got := run(t, dir, "tar", "xvzf", "a.tar.gz"); !strings.HasSuffix(got, "top/bin/tool\n") || strings.Count(got, "\n") != 1 {
		t.Errorf("the archive holds %q, want only top/bin/tool", got)
	}
	if got := run(t, dir, "./top/bin/tool"); got != "packed\n" {
		t.Errorf("the unpacked tool printed %q", got)
	}
}

func TestEveryLinkedModuleBringsItsLicence(t *testing.T) {
	t.Chdir("../../..")
	trees, err := licences(t.Context(), "amd64", "licenses")
	if err != nil {
		t.Fatal(err)
	}
	if !slices.ContainsFunc(trees, func(t tree) bool { return strings.HasPrefix(t.prefix, "licenses/github.com/hashicorp/raft@") }) {
		t.Errorf("raft's is not among %v", trees)
	}
}

// moduleRoot skips the tests that build everything again, unless they are asked for.
func moduleRoot(t *testing.T) string {
	if os.Getenv("XCE_TEST_RELEASE") == "" || runtime.GOOS != "linux" {
		t.Skip("set XCE_TEST_RELEASE=1, on Linux, to build and try a release")
	}
	root, err := filepath.Abs("../../..")
	if err != nil {
		t.Fatal(err)
	}
	return root
}

// runMainJob runs the example jobs in an empty folder, and then verifies and simulates their recording.
func runMainJob(t *testing.T, bin, examples string) {
	t.Helper()
	dir := t.TempDir()
	scripts, _ := filepath.Glob(filepath.Join(examples, "jobs", "*.lsf"))
	if output := run(t, dir, append([]string{filepath.Join(bin, "xce-controller"), "run", "--dir", "state"}, scripts...)...); !strings.Contains(output, "DONE") {
		t.Errorf("no job is DONE:\n%s", output)
	}
	run(t, dir, filepath.Join(bin, "xce-sim"), "verify", "state/recording")
	run(t, dir, filepath.Join(bin, "xce-sim"), "run", "--report", "report.html", "state/recording")
}

func TestArchives(t *testing.T) {
	out := t.TempDir()
	run(t, moduleRoot(t), "go", "run", "./internal/tools/release", "--tag", "v9.8.7", "--out", out)
	run(t, out, "sha256sum", "--check", "SHA256SUMS")
	for arch, machine := range map[string]elf.Machine{"amd64": elf.EM_X86_64, "arm64": elf.EM_AARCH64} {
		name := "xce-v9.8.7-linux-" + arch
		run(t, out, "tar", "xzf", name+".tar.gz")
		for _, program := range programs {
			wantStatic(t, filepath.Join(out, name, "bin", program), machine)
		}
	}
	unpacked := filepath.Join(out, "xce-v9.8.7-linux-"+runtime.GOARCH)
	for _, program := range programs {
		if got := run(t, unpacked, "./bin/"+program, "--version"); !strings.Contains(got, "v9.8.7") {
			t.Errorf("%s --version printed %q", program, got)
		}
		run(t, unpacked, "./bin/"+program, "--help")
	}
	if got := run(t, unpacked, "./bin/xce", "completion", "fish"); !strings.Contains(got, "submit") {
		t.Errorf("the completion script is %q", got)
	}
	runMainJob(t, filepath.Join(unpacked, "bin"), filepath.Join(unpacked, "examples"))
}

func wantStatic(t *testing.T, path string, machine elf.Machine) {
	binary, err := elf.Open(path)
	if err != nil {
		t.Fatal(err)
	}
	defer binary.Close()
	dynamic := slices.ContainsFunc(binary.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP })
	if dynamic || binary.Machine != machine {
		t.Errorf("%s is for %v, dynamic: %v; want a static binary for %v", path, binary.Machine, dynamic, machine)
	}
}

func TestInstallFromAClone(t *testing.T) {
	root, dir := moduleRoot(t), t.TempDir()
	run(t, dir, "git", "clone", "--quiet", "file://"+root, "xce")
	t.Setenv("GOBIN", filepath.Join(dir, "bin"))
	run(t, filepath.Join(dir, "xce"), "go", "install", "./cmd/...")
	runMainJob(t, filepath.Join(dir, "bin"), filepath.Join(dir, "xce", "examples"))
}

func TestASeparateModuleImportsTheLibraries(t *testing.T) {
	root, dir := moduleRoot(t), t.TempDir()
	if err := os.CopyFS(dir, os.DirFS("testdata/importer")); err != nil {
		t.Fatal(err)
	}
	write(t, filepath.Join(dir, "go.mod"), fmt.Appendf(nil,
		"module importer\n\ngo 1.26.0\n\nrequire github.com/myxce/xce v0.0.0\n\nreplace github.com/myxce/xce => %q\n", root))
	run(t, dir, "cp", filepath.Join(root, "go.sum"), ".")
	run(t, dir, "go", "build", "-mod=mod", "-o", "importer", ".")
	if got, want := run(t, dir, "./importer"), "live: DISPATCH PEND\nsimulated: 1m0s\n"; got != want {
		t.Errorf("the importer printed %q, want %q", got, want)
	}
	for dependency := range strings.FieldsSeq(run(t, dir, "go", "list", "-deps", ".")) {
		if dependency == "net/http" || strings.Contains(dependency, "hashicorp/raft") {
			t.Errorf("the importer builds %s", dependency)
		}
	}
}
