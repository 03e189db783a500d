package store

import (
	"bytes"
	"flag"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

func mentions(t failer, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Fatalf("got error %v, want one that mentions %q", err, part)
		}
	}
}

func openError(dir string) error {
	s, err := Open(Options{Dir: dir})
	if err == nil {
		return s.Close()
	}
	return err
}

func files(t *testing.T, dir, pattern string) []string {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(dir, stateName, pattern))
	if err != nil || len(paths) == 0 {
		t.Fatalf("no file matches %s", pattern)
	}
	return paths
}

func rewrite(t *testing.T, path string, edit func([]byte) []byte) {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	must(t, os.WriteFile(path, edit(data), privateFile))
}

func flipAt(offset int) func([]byte) []byte {
	return func(data []byte) []byte {
		data[offset] ^= 0x10
		return data
	}
}

// crash stops the store and leaves its files as a power cut during its last write might.
func (f *fixture) crash() {
	path := filepath.Join(f.opts.Dir, stateName, identityName)
	running, err := os.ReadFile(path)
	must(f.t, err)
	f.stop()
	must(f.t, os.WriteFile(path, running, privateFile))
	must(f.t, os.Remove(filepath.Join(f.opts.Dir, stateName, logName, "closed")))
}

func TestSecondControllerIsRefused(t *testing.T) {
	f := open(t, Options{})
	refused(t, openError(f.opts.Dir), ErrLocked)
	refused(t, Restore(f.opts.Dir, strings.NewReader("")), ErrLocked)
	f.submit(wire.Submission{})
}

func TestStateIsPrivate(t *testing.T) {
	f := open(t, Options{})
	f.act(f.submit(wire.Submission{}), wire.Kill)
	f.compact()
	f.stop()
	must(t, filepath.Walk(filepath.Join(f.opts.Dir, stateName), func(path string, info fs.FileInfo, err error) error {
		if err == nil && info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has mode %v", path, info.Mode())
		}
		return err
	}))
}

func TestFailingDisk(t *testing.T) {
	for _, operation := range []string{"write", "sync", "create"} {
		t.Run(operation, func(t *testing.T) {
			var failing atomic.Bool
			f := openWithHost(t, Options{segmentBytes: 4096, fault: func(attempted string) error {
				if failing.Load() && attempted == operation {
					return syscall.ENOSPC
				}
				return nil
			}})
			running := f.running(wire.Submission{})
			failing.Store(true)
			last := running.ID
			for {
				id, err := f.Submit(t.Context(), "", specOf("ann", wire.Submission{}), 0)
				if err != nil {
					refused(t, err, wire.ErrStorage)
					mentions(t, err, "no space left on device")
					break
				}
				last = id
			}
			var acknowledged atomic.Bool
			report := exited(7)
			report.Finished.Attempt = f.get(running).Attempt()
			f.Finish("h1", report, func() { acknowledged.Store(true) })
			f.expect(running, wire.Running)

			failing.Store(false)
			eventually(t, "the report is durable", acknowledged.Load)
			same(t, "the id after the refusal", f.submit(wire.Submission{}).ID, last+1)
			f = f.reopen()
			same(t, "jobs", int64(len(f.list(everything))), last+1)
			same(t, "exit code", f.expect(running, wire.Exited).ExitCode, 7)
		})
	}
}

func TestRefusedJobDoesNotAppearAfterARestart(t *testing.T) {
	var failing atomic.Bool
	f := open(t, Options{fault: func(operation string) error {
		if failing.Load() && operation == "sync" {
			return syscall.EIO
		}
		return nil
	}})
	submit := func(key string) error {
		_, err := f.Submit(t.Context(), key, specOf("ann", wire.Submission{}), 0)
		return err
	}
	must(t, submit("accepted"))
	failing.Store(true)
	refused(t, submit("refused"), wire.ErrStorage)
	must(t, submit("accepted"))
	f.stop()
	failing.Store(false)
	same(t, "jobs", f.reopen().list(everything), []string{"1 PEND"})
}

func TestTornLastWriteIsDropped(t *testing.T) {
	f := open(t, Options{})
	f.submit(wire.Submission{})
	f.submit(wire.Submission{})
	f.crash()
	rewrite(t, files(t, f.opts.Dir, "log/*.wal")[0], func(data []byte) []byte { return data[:len(data)-50] })
	f = open(t, f.opts)
	same(t, "jobs", f.list(everything), []string{"1 PEND"})
	f.submit(wire.Submission{})
	same(t, "jobs", len(f.reopen().list(everything)), 2)
}

func TestDamageIsNamed(t *testing.T) {
	flipLate := func(t *testing.T, path string) {
		rewrite(t, path, func(data []byte) []byte { return flipAt(len(data) - 20)(data) })
	}
	remove := func(t *testing.T, path string) { must(t, os.RemoveAll(path)) }
	overwrite := func(text string) func(*testing.T, string) {
		return func(t *testing.T, path string) { rewrite(t, path, func([]byte) []byte { return []byte(text) }) }
	}
	f := open(t, Options{segmentBytes: 2048, trailingEntries: 1})
	f.act(f.submit(wire.Submission{}), wire.Kill)
	f.compact()
	for range 9 {
		f.submit(wire.Submission{})
	}
	f.stop()
	for name, c := range map[string]struct {
		pattern string
		damage  func(*testing.T, string)
		want    string
	}{
		"a full segment":     {"log/*.wal", flipLate, ".wal is damaged"},
		"a missing segment":  {"log/*.wal", remove, ".wal: no such file"},
		"the segment list":   {"log/wal-meta.db", remove, "wal-meta.db"},
		"a snapshot":         {"snapshots/*/state.bin", flipLate, "state.bin"},
		"a missing snapshot": {"snapshots/*", remove, "no readable snapshot"},
		"the archive":        {archiveName, overwrite("rubbish"), archiveName},
		"a missing archive":  {archiveName, remove, archiveName},
		"a newer format":     {identityName, overwrite("XCE state, format version 99\n"), "format version 99"},
	} {
		t.Run(name, func(t *testing.T) {
			dir := copyDir(t, f.opts.Dir)
			c.damage(t, files(t, dir, c.pattern)[0])
			for range 2 {
				mentions(t, openError(dir), c.want)
			}
		})
	}
}

func copyDir(t *testing.T, from string) string {
	dir := t.TempDir()
	must(t, os.CopyFS(dir, os.DirFS(from)))
	return dir
}

func TestCompactionFreesTheLog(t *testing.T) {
	f := open(t, Options{segmentBytes: 1 << 20, trailingEntries: 1})
	large := wire.Submission{Script: strings.Repeat("#", 1<<20)}
	for range minLogBytes>>20 + 1 {
		f.act(f.submit(large), wire.Kill)
	}
	eventually(t, "the log is compacted", func() bool { return len(files(t, f.opts.Dir, "log/*.wal")) <= 3 })
	same(t, "jobs", len(f.reopen().list(everything)), minLogBytes>>20+1)
}

// fill leaves jobs in every state, partly in a snapshot and partly in the log.
func fill(f *fixture) {
	f.report(f.running(wire.Submission{Name: "first", Script: "exit 3\n", Env: []string{"A=1"}}), exited(3))
	array := f.submit(wire.Submission{Array: upTo(3), Dependency: "ended(first)"})
	f.decide(dispatchTo("h1", at(array, 1)), dispatchTo("h1", at(array, 2)))
	f.report(at(array, 1), exited(0))
	f.compact()
	f.submit(wire.Submission{Held: true, Command: "sleep 9", Env: []string{"B=2"}})
	f.act(f.running(wire.Submission{}), wire.Stop)
}

func checkFilled(t *testing.T, f *fixture) {
	t.Helper()
	same(t, "jobs", f.list(everything), []string{"1 EXIT", "2[1] DONE", "2[2] RUN", "2[3] PEND", "3 PSUSP", "4 USUSP"})
	first, held := f.get(sched.JobRef{ID: 1}), f.get(sched.JobRef{ID: 3})
	same(t, "archived", []any{first.Info(false).ExitCode, first.Spec().Submission.Script, first.Env()}, []any{3, "exit 3\n", []string{"A=1"}})
	same(t, "live", []any{held.User(), held.Queue(), held.Spec().Submission.Command, held.Env()}, []any{"ann", "normal", "sleep 9", []string{"B=2"}})
}

func TestBackupAndRestore(t *testing.T) {
	f := openWithHost(t, Options{})
	fill(f)
	var backup bytes.Buffer
	must(t, f.Backup(&backup))
	later := f.submit(wire.Submission{})

	dir, data := t.TempDir(), backup.Bytes()
	mentions(t, Restore(dir, strings.NewReader("policy: easy\n")), "not a snapshot or backup")
	mentions(t, Restore(dir, bytes.NewReader(data[:len(data)-1])), "cut short")
	mentions(t, Restore(dir, bytes.NewReader(flipAt(len(data)/2)(bytes.Clone(data)))), "checksum")
	must(t, Restore(dir, bytes.NewReader(data)))
	mentions(t, Restore(dir, bytes.NewReader(data)), "exists already")

	restored := open(t, Options{Dir: dir})
	checkFilled(t, restored)
	fresh := restored.submit(wire.Submission{})
	if fresh.ID <= later.ID {
		t.Errorf("id %d was given out again", fresh.ID)
	}
	restored.reopen().expect(fresh, wire.Pending)
}

var writeFixture = flag.Bool("write-fixture", false, "write testdata for the current format version")

func TestOpensFormatVersion1(t *testing.T) {
	const dir, backup = "testdata/v1", "testdata/v1.backup"
	if *writeFixture {
		f := openWithHost(t, Options{Dir: dir, trailingEntries: 1})
		fill(f)
		var data bytes.Buffer
		must(t, f.Backup(&data))
		must(t, os.WriteFile(backup, data.Bytes(), privateFile))
		f.stop()
		must(t, os.Remove(filepath.Join(dir, lockName)))
	}
	// The fixtures' scripts grow old, but none is freed in a store's first hour.
	must(t, Check(t.Context(), dir))
	checkFilled(t, open(t, Options{Dir: copyDir(t, dir)}).reopen())

	data, err := os.ReadFile(backup)
	must(t, err)
	restored := t.TempDir()
	must(t, Restore(restored, bytes.NewReader(data)))
	checkFilled(t, open(t, Options{Dir: restored}))
}
