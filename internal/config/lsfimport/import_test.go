package lsfimport

import (
	"bytes"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"

	"github.com/myxce/xce/internal/config"
)

var update = flag.Bool("update", false, "rewrite the expected results in testdata")

func compareWithFile(t *testing.T, name, got string) {
	t.Helper()
	if *update {
		if err := os.WriteFile(name, []byte(got), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	want, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	if d := cmp.Diff(string(want), got); d != "" {
		t.Errorf("%s (-want +got):\n%s", name, d)
	}
}

// farm returns a copy of the sample site, with each file passed through edit.
func farm(tb testing.TB, edit func([]byte) []byte) fstest.MapFS {
	files, site := fstest.MapFS{}, os.DirFS("testdata/farm")
	err := fs.WalkDir(site, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := fs.ReadFile(site, name)
		files[name] = &fstest.MapFile{Data: edit(data)}
		return err
	})
	if err != nil {
		tb.Fatal(err)
	}
	return files
}

func TestFarm(t *testing.T) {
	for name, edit := range map[string]func([]byte) []byte{
		"clean": bytes.Clone,
		"from Windows": func(b []byte) []byte {
			return append([]byte("\ufeff"), bytes.ReplaceAll(b, []byte("\n"), []byte(" \t\r\n"))...)
		},
	} {
		t.Run(name, func(t *testing.T) {
			text, notes, err := importFS(farm(t, edit), "conf")
			if err != nil {
				t.Fatal(err)
			}
			compareWithFile(t, "testdata/farm.yaml", string(text))
			compareWithFile(t, "testdata/farm.notes", strings.Join(notes, "\n")+"\n")
		})
	}
}

func TestOwnClusterAmongSeveral(t *testing.T) {
	files := farm(t, bytes.Clone)
	files["lsf.shared"].Data = []byte("Begin Cluster\nClusterName\nabroad\nfarm\nEnd Cluster\n")
	files["lsf.cluster.abroad"] = &fstest.MapFile{}
	text, notes, err := importFS(files, "conf")
	if err != nil || !bytes.Contains(text, []byte("cluster: farm\n")) || !strings.Contains(strings.Join(notes, "\n"), "lsf.cluster.farm is read instead") {
		t.Errorf("%v\n%s\n%q", err, text, notes)
	}
}

func TestAnyFileMayBeMissing(t *testing.T) {
	for missing := range farm(t, bytes.Clone) {
		files := farm(t, bytes.Clone)
		delete(files, missing)
		text, _, err := importFS(files, "conf")
		if err != nil {
			t.Fatalf("without %s: %v", missing, err)
		}
		cfg, err := config.Parse("xce.yaml", text)
		if err != nil {
			t.Fatalf("without %s: %v", missing, err)
		}
		if q := cfg.Sched.Queues[0]; path.Base(missing) != "lsb.queues" && (q.Priority != 70 || !strings.Contains(q.Requirement, "vcs=1")) {
			t.Errorf("without %s, the first queue is %+v", missing, q)
		}
	}
}

func TestWrongPlaceIsNamed(t *testing.T) {
	for dir, want := range map[string]string{
		t.TempDir():              "holds no LSF configuration",
		"testdata/farm/lsf.conf": "give the directory",
		"testdata/none":          "no such file",
	} {
		if _, _, err := Import(dir); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", dir, err, want)
		}
	}
}

func TestPublishedConfigurations(t *testing.T) {
	data := os.Getenv("XCE_TESTDATA")
	if data == "" {
		t.Skip("XCE_TESTDATA is not set")
	}
	for set, want := range map[string]string{
		"aws-eda":      "12 resources; verif 15 true select[aws]; sta 15 false select[aws]; spot 15 false select[aws && spot]",
		"lsf-on-aws":   "10 resources; verif 15 true select[aws]; sta 15 false select[aws]",
		"teraproc-ami": "0 resources; batch 30 true ; interactive 43 false ",
	} {
		text, notes, err := Import(filepath.Join(data, "lsf-configs", set))
		if err != nil {
			t.Fatalf("%s: %v", set, err)
		}
		cfg, err := config.Parse(set, text)
		if err != nil {
			t.Fatal(err)
		}
		got := fmt.Sprintf("%d resources", len(cfg.Stated().Resources))
		for _, q := range cfg.Sched.Queues {
			got += fmt.Sprintf("; %s %d %v %s", q.Name, q.Priority, q.Default, q.Requirement)
		}
		if got != want || !strings.Contains(strings.Join(notes, "\n"), "left out MBD_SLEEP_TIME") {
			t.Errorf("%s:\n got %s\nwant %s\nnotes: %q", set, got, want, notes)
		}
		t.Logf("%s\n%s", text, strings.Join(notes, "\n"))
	}
}

// FuzzImport replaces one file of the sample site. Whatever it holds, the result must pass the checks.
func FuzzImport(f *testing.F) {
	site := farm(f, bytes.Clone)
	for name, file := range site {
		f.Add(name, file.Data)
	}
	f.Fuzz(func(t *testing.T, name string, data []byte) {
		original := site[name]
		if original == nil {
			return
		}
		site[name] = &fstest.MapFile{Data: data}
		defer func() { site[name] = original }()
		text, _, err := importFS(site, "conf")
		if err == nil {
			_, err = config.Parse("xce.yaml", text)
		}
		if err != nil {
			t.Fatal(err)
		}
	})
}
