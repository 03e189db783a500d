package journal

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/myxce/xce/internal/proto/agentproto"
	"github.com/myxce/xce/sched"
)

type contents = map[agentproto.Attempt]*agentproto.Finished

type failer interface {
	Helper()
	Fatal(...any)
}

func must(t failer, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t failer, path, boot string) *Journal {
	t.Helper()
	j, err := Open(path, boot)
	must(t, err)
	return j
}

func attempt(id int) agentproto.Attempt {
	return agentproto.Attempt{Job: sched.JobRef{ID: int64(id)}, Number: 1}
}

func contentsOf(j *Journal) contents {
	all := contents{}
	for _, a := range j.Attempts() {
		all[a], _ = j.Find(a)
	}
	return all
}

// A journal that is cut anywhere reads as it was after some record, and is not taken for complete.
func TestCrashLeavesAnEarlierState(t *testing.T) {
	path, copyPath := filepath.Join(t.TempDir(), "journal"), filepath.Join(t.TempDir(), "copy")
	rapid.Check(t, func(t *rapid.T) {
		os.Remove(path)
		j := open(t, path, "boot")
		defer j.Close()
		must(t, j.SetComplete())
		first, model := j.size, contents{}
		states := map[int]contents{first: {}}
		for range rapid.IntRange(1, 30).Draw(t, "records") {
			switch a := attempt(rapid.IntRange(1, 5).Draw(t, "id")); rapid.IntRange(0, 2).Draw(t, "kind") {
			case 0:
				model[a] = nil
				must(t, j.Begin(a))
			case 1:
				model[a] = &agentproto.Finished{Attempt: a, ExitCode: rapid.IntRange(0, 255).Draw(t, "code")}
				must(t, j.End(*model[a]))
			default:
				delete(model, a)
				must(t, j.Forget(a))
			}
			states[j.size] = maps.Clone(model)
		}
		data, err := os.ReadFile(path)
		must(t, err)
		cut := len(data) - rapid.IntRange(0, len(data)-first).Draw(t, "lost")
		if rapid.Bool().Draw(t, "between records") {
			cut = rapid.SampledFrom(slices.Sorted(maps.Keys(states))).Draw(t, "cut")
		}
		must(t, os.WriteFile(copyPath, data[:cut], 0o600))
		whole := cut
		for states[whole] == nil {
			whole--
		}
		read := open(t, copyPath, "boot")
		if diff := cmp.Diff(states[whole], contentsOf(read)); diff != "" || read.Complete() != (cut == len(data)) {
			t.Fatalf("complete is %v, damage is %v (-want +got):\n%s", read.Complete(), read.Damage, diff)
		}
	})
}

func TestFileStaysSmall(t *testing.T) {
	path := filepath.Join(t.TempDir(), "journal")
	j := open(t, path, "boot")
	must(t, j.Begin(attempt(0)))
	for id := 1; id < 200; id++ {
		must(t, j.End(agentproto.Finished{Attempt: attempt(id), Message: strings.Repeat("x", 64<<10)}))
		must(t, j.Forget(attempt(id)))
	}
	if info, err := os.Stat(path); err != nil || info.Size() > slack+1<<20 {
		t.Errorf("the file is %v, %v", info, err)
	}
	if diff := cmp.Diff(contents{attempt(0): nil}, contentsOf(open(t, path, "boot"))); diff != "" {
		t.Error(diff)
	}
	must(t, j.Close())
}

func TestFailedWriteIsMadeGood(t *testing.T) {
	path := filepath.Join(t.TempDir(), "journal")
	j := open(t, path, "boot")
	must(t, j.Begin(attempt(1)))
	j.file.Close()
	end := agentproto.Finished{Attempt: attempt(1), ExitCode: 3}
	if j.End(end) == nil {
		t.Fatal("a write to a closed file succeeded")
	}
	must(t, j.Begin(attempt(2)))
	if diff := cmp.Diff(contents{attempt(1): &end, attempt(2): nil}, contentsOf(open(t, path, "boot"))); diff != "" {
		t.Error(diff)
	}
	must(t, j.Close())
}

func TestFormat1(t *testing.T) {
	j := open(t, "testdata/journal-1", "boot")
	want := contents{attempt(1): nil, attempt(2): {
		Attempt: attempt(2), Ending: agentproto.Killed, ExitCode: 140, Reason: "TERM_RUNLIMIT", Message: "too long",
		Started: time.Unix(1700000000, 0), Ended: time.Unix(1700000060, 0), CPUTime: time.Second, PeakMemory: 1 << 20,
	}}
	if diff := cmp.Diff(want, contentsOf(j)); diff != "" {
		t.Error(diff)
	}
	if diff := cmp.Diff(Holdings{"tag", []string{"/sys/fs/cgroup/xce-tag"}, "/tmp/xce-spool-1"}, j.Holdings()); diff != "" {
		t.Error(diff)
	}
	if j.Damage != nil || !j.Complete() || open(t, "testdata/journal-1", "a later boot").Complete() {
		t.Errorf("damage is %v, and complete is %v", j.Damage, j.Complete())
	}
}

func FuzzOpen(f *testing.F) {
	fixture, err := os.ReadFile("testdata/journal-1")
	must(f, err)
	f.Add(fixture)
	f.Add(fixture[:len(fixture)-1])
	path := filepath.Join(f.TempDir(), "journal")
	f.Fuzz(func(t *testing.T, data []byte) {
		must(t, os.WriteFile(path, data, 0o600))
		if j, err := Open(path, "boot"); err == nil && j.Damage != nil && j.Complete() {
			t.Error("a damaged journal is complete")
		}
	})
}

func TestCopyLeavesTheOriginalsHoldingsAlone(t *testing.T) {
	dir := t.TempDir()
	check := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	original, err := Open(filepath.Join(dir, "original"), "boot")
	check(err)
	check(errors.Join(original.SetHoldings(Holdings{Tag: "tag"}), original.Close()))
	data, err := os.ReadFile(original.path)
	check(err)
	check(os.WriteFile(filepath.Join(dir, "copy"), data, 0o600))
	copied, err := Open(filepath.Join(dir, "copy"), "boot")
	check(err)
	if copied.Holdings().Tag != "" {
		t.Errorf("the copy has %+v", copied.header)
	}
	check(os.Rename(original.path, filepath.Join(dir, "moved")))
	moved, err := Open(filepath.Join(dir, "moved"), "boot")
	check(err)
	if moved.Holdings().Tag != "tag" {
		t.Errorf("the journal that was moved has %+v", moved.header)
	}
}
