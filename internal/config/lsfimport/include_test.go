package lsfimport

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/myxce/xce/internal/config"
)

// importFiles imports a directory "conf", to which the names are relative. ROOT in a file stands for its parent.
func importFiles(t *testing.T, files map[string]string) (*config.Config, []string) {
	t.Helper()
	root := t.TempDir()
	for name, text := range files {
		name = filepath.Join(root, "conf", name)
		if err := os.MkdirAll(filepath.Dir(name), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(name, []byte(strings.ReplaceAll(text, "ROOT", root)), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	text, notes, err := Import(filepath.Join(root, "conf"))
	if err != nil {
		t.Fatal(err)
	}
	cfg, err := config.Parse("xce.yaml", text)
	if err != nil {
		t.Fatal(err)
	}
	return cfg, notes
}

func noteWith(t *testing.T, notes []string, text string) int {
	t.Helper()
	i := slices.IndexFunc(notes, func(note string) bool { return strings.Contains(note, text) })
	if i < 0 {
		t.Errorf("no note has %q:\n%s", text, strings.Join(notes, "\n"))
	}
	return i
}

func TestIncludes(t *testing.T) {
	files := map[string]string{
		"lsb.queues": "#INCLUDE \"lsb.queues.own\"\n#INCLUDE \"ROOT/common/queues\"\n#INCLUDE \"gone\"\n#include more here\n" +
			"#if time(1:00-2:00)\n#INCLUDE \"night\"\n#endif\n#INCLUDE \"deep0\"\n",
		"lsb.queues.own":   "Begin Queue\nQUEUE_NAME=own\n#INCLUDE ../common/priority\nEnd Queue\n#INCLUDE \"ROOT/conf/lsb.queues\"\n",
		"../common/queues": "Begin Queue\nQUEUE_NAME=common\n#INCLUDE \"priority\"\nPJOB_LIMIT=1\nEnd Queue\n",
		"night":            "Begin Queue\nQUEUE_NAME=night\nEnd Queue\n",

		"../common/priority": "PRIORITY=42\n",
	}
	for i := range maxIncludeDepth + 1 {
		files[fmt.Sprint("deep", i)] = fmt.Sprintf("#INCLUDE deep%d\n", i+1)
	}
	cfg, notes := importFiles(t, files)
	var got string
	for _, q := range cfg.Sched.Queues {
		got += fmt.Sprint(q.Name, " ", q.Priority, ";")
	}
	if got != "own 42;common 42;" {
		t.Errorf("the queues are %s", got)
	}
	for _, want := range []string{
		"/common/queues:4: left out PJOB_LIMIT", `lsb.queues:3: left out #INCLUDE "gone"`, "would include itself",
		`lsb.queues:6: left out #INCLUDE "night"`, "deep9:1: left out #INCLUDE deep10: includes may nest 10 deep",
	} {
		noteWith(t, notes, want)
	}
	if all := strings.Join(notes, "\n"); strings.Contains(all, "whole file") || strings.Contains(all, "more here") {
		t.Errorf("an included file or a comment is said to be left out:\n%s", all)
	}
}

func TestWhatMattersComesFirst(t *testing.T) {
	_, notes := importFiles(t, map[string]string{
		"lsf.conf":           "LSF_LIM_PORT=7869\nLSF_NOVELTY=1\n",
		"lsb.params":         "Begin Parameters\nMBD_SLEEP_TIME=10\nPREEMPT_FOR=LEAST_RUN_TIME\nEnd Parameters\n",
		"lsb.queues":         "Begin Queue\nQUEUE_NAME=q\nSLOT_POOL=p\nEnd Queue\n",
		"lsb.serviceclasses": "",
	})
	var places []int
	for _, text := range []string{
		headings[changesPolicy], "PREEMPT_FOR", "SLOT_POOL", "no guarantees", headings[unjudged], "LSF_NOVELTY", headings[harmless], "MBD_SLEEP_TIME", "LSF_LIM_PORT",
	} {
		places = append(places, noteWith(t, notes, text))
	}
	if !slices.IsSorted(places) {
		t.Errorf("out of order:\n%s", strings.Join(notes, "\n"))
	}
}
