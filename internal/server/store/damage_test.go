package store

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/myxce/xce/internal/server/state"
	"github.com/myxce/xce/internal/test/damage"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

// withHistory has jobs that ended before and after its snapshot, an archive of many pages and a log of several segments.
func withHistory(t *testing.T) *fixture {
	f := openWithHost(t, Options{segmentBytes: 8192, trailingEntries: 1})
	for i := range 40 {
		f.act(f.submit(wire.Submission{Name: fmt.Sprint("old", i), Script: strings.Repeat(fmt.Sprintln("echo", i), 1+i%3*400)}), wire.Kill)
		if i%16 == 0 {
			must(t, f.archive.Flush())
		}
	}
	fill(f)
	for range 5 {
		f.act(f.submit(wire.Submission{}), wire.Kill)
		f.submit(wire.Submission{Dependency: "ended(1)"})
	}
	must(t, f.archive.Flush())
	return f
}

func contentsOf(t *testing.T, dir string) map[string]string {
	contents := map[string]string{}
	must(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		var data []byte
		if err == nil && !entry.IsDir() {
			data, err = os.ReadFile(path)
		}
		contents[path] = string(data)
		return err
	}))
	return contents
}

// everythingIn returns each job with its script.
func everythingIn(f *fixture) (jobs []wire.Job) {
	for job, err := range f.View().Jobs(everything) {
		must(f.t, err)
		info := job.Info(true)
		info.Command += job.Spec().Submission.Script
		jobs = append(jobs, info)
	}
	return jobs
}

// The long form is: go test ./internal/server/store -run DamageSweep -places 1000
func TestDamageSweep(t *testing.T) {
	f := withHistory(t)
	want, lastID := everythingIn(f), f.View().LastID
	var backup bytes.Buffer
	must(t, f.Backup(&backup))
	killed, restored := copyDir(t, f.opts.Dir), t.TempDir()
	must(t, Restore(restored, &backup))
	f.stop()

	sound, outcomes := []string{f.opts.Dir, killed, f.opts.Dir, killed, restored}, map[string]int{}
	for place := range damage.Sweep(60) {
		t.Run(fmt.Sprint(place.Number), func(t *testing.T) {
			dir := copyDir(t, sound[place.Number%len(sound)])
			path, what := place.Spoil(t, filepath.Join(dir, stateName))
			t.Log(what)
			outcomes[survive(t, dir, path, want, lastID)]++
		})
	}
	t.Log(outcomes)
}

// survive opens a directory in which path is damaged, and says how that went.
func survive(t *testing.T, dir, path string, want []wire.Job, lastID int64) (outcome string) {
	before := contentsOf(t, dir)
	verdict := Check(t.Context(), dir)
	same(t, "the files after a check", contentsOf(t, dir), before)
	if verdict == nil {
		f := open(t, Options{Dir: dir})
		same(t, "jobs", everythingIn(f), want)
		checkNewID(f, lastID)
		return "whole"
	}
	named := path
	if _, err := os.Stat(path); err != nil || filepath.Base(filepath.Dir(path)) == logName {
		named = filepath.Dir(path) // a log that ends early cannot tell which file has lost its end
	}
	for _, err := range []error{verdict, openError(dir), openError(dir)} {
		mentions(t, err, named)
	}
	if filepath.Base(path) != archiveName {
		return "refused"
	}
	_, _, err := Salvage(dir)
	must(t, err)
	must(t, Check(t.Context(), dir))
	f := open(t, Options{Dir: dir})
	got := everythingIn(f)
	for _, job := range want {
		i := slices.IndexFunc(got, func(saved wire.Job) bool { return saved.Ref() == job.Ref() })
		if i >= 0 {
			same(t, "a saved job", []any{got[i].State, got[i].ExitCode}, []any{job.State, job.ExitCode})
		} else if f.View().Live(job.ID) || !job.State.Ended() {
			t.Errorf("job %s is missing after a salvage", job.Ref())
		}
	}
	checkNewID(f, lastID)
	return "salvaged"
}

func checkNewID(f *fixture, lastID int64) {
	if id := f.submit(wire.Submission{}).ID; id <= lastID {
		f.t.Errorf("id %d was given out again", id)
	}
}

func TestPartsVouchForEachOther(t *testing.T) {
	f := withHistory(t)
	earlier := copyDir(t, f.opts.Dir)
	f.act(f.submit(wire.Submission{}), wire.Kill)
	f.compact()
	f.submit(wire.Submission{})
	killed := copyDir(t, f.opts.Dir)
	f.stop()
	other := withHistory(t)
	other.stop()

	remove := func(pattern string) func(*testing.T, string) {
		return func(t *testing.T, dir string) {
			for _, path := range files(t, dir, pattern) {
				must(t, os.RemoveAll(path))
			}
		}
	}
	take := func(name, from string) func(*testing.T, string) {
		return func(t *testing.T, dir string) {
			remove(name)(t, dir)
			must(t, os.Rename(filepath.Join(copyDir(t, from), stateName, name), filepath.Join(dir, stateName, name)))
		}
	}
	edit := func(pattern, old, with string) func(*testing.T, string) {
		return func(t *testing.T, dir string) {
			rewrite(t, files(t, dir, pattern)[0], func(data []byte) []byte { return bytes.Replace(data, []byte(old), []byte(with), 1) })
		}
	}
	lastSegment := func(t *testing.T, dir string) { must(t, os.Remove(slices.Max(files(t, dir, "log/*.wal")))) }
	for name, c := range map[string]struct {
		dir    string
		damage func(*testing.T, string)
		want   string
	}{
		"a wrong index":        {killed, edit("snapshots/*/meta.json", `"Index":`, `"Index":1`), "meta.json is damaged"},
		"a wrong voter":        {killed, edit("snapshots/*/meta.json", `"Suffrage":0`, `"Suffrage":1`), "meta.json is damaged"},
		"no log":               {killed, remove(logName), "log is missing"},
		"an emptied log":       {killed, remove("log/*"), "log is missing"},
		"no last segment":      {killed, lastSegment, "had reached entry"},
		"an earlier log":       {f.opts.Dir, take(logName, earlier), "had reached entry"},
		"an earlier snapshot":  {killed, take("snapshots", earlier), "no readable snapshot"},
		"an earlier archive":   {killed, take(archiveName, earlier), "older than the snapshot"},
		"another's archive":    {killed, take(archiveName, other.opts.Dir), "another controller's"},
		"only the identity":    {killed, remove("[als]*"), "log is missing"},
		"all but the identity": {killed, remove(identityName), "identity is missing"},
		"a release's index":    {"testdata/v1", edit("snapshots/*/meta.json", `"Index":12`, `"Index":16`), "meta.json is damaged"},
		"a release's log":      {"testdata/v1", remove(logName), "log is missing"},
		"a release's identity": {"testdata/v1", edit(identityName, "controller ", "controller x"), "identity names controller"},
	} {
		t.Run(name, func(t *testing.T) {
			dir := copyDir(t, c.dir)
			c.damage(t, dir)
			for range 2 {
				mentions(t, openError(dir), c.want)
			}
		})
	}
}

func TestLargeArchiveIsCheckedAfterTheStart(t *testing.T) {
	f := withHistory(t)
	f.stop()
	rewrite(t, files(t, f.opts.Dir, archiveName)[0], func(data []byte) []byte { return bytes.ReplaceAll(data, []byte("echo 2\n"), []byte("echo 3\n")) })
	opts := Options{Dir: f.opts.Dir, quickCheckBytes: 1}
	s, err := Open(opts)
	must(t, err)
	mentions(t, s.Lead(t.Context(), func(*state.View) (Observer, error) { return nil, nil }), archiveName, "salvage")
	must(t, s.Close())
	_, err = Open(opts)
	mentions(t, err, archiveName, "salvage")

	jobs, aside, err := Salvage(opts.Dir)
	must(t, err)
	same(t, "jobs saved", jobs, 46)
	same(t, "the old archive", files(t, opts.Dir, archiveName+".damaged-*"), []string{aside})
	open(t, opts).submit(wire.Submission{})
}

func TestLiveJobsOutlastTheArchive(t *testing.T) {
	f := openWithHost(t, Options{})
	fill(f)
	f.stop()
	must(t, os.Remove(files(t, f.opts.Dir, archiveName)[0]))
	_, _, err := Salvage(f.opts.Dir)
	must(t, err)

	f = open(t, f.opts)
	same(t, "jobs", f.list(everything), []string{"2[1] DONE", "2[2] RUN", "2[3] PEND", "3 PSUSP", "4 USUSP"})
	_, err = f.View().Job(sched.JobRef{ID: 1})
	refused(t, err, wire.ErrNotFound)
	mentions(t, err, "salvage")
	array := sched.JobRef{ID: 2}
	must(t, f.Modify(t.Context(), ann, array.ID, func(e *state.Edit) error { e.Spec.Submission.Name = "renamed"; return nil }))
	f.act(at(array, 1), wire.Requeue)
	f.expect(at(array, 1), wire.Pending)
	same(t, "the next id", f.submit(wire.Submission{}).ID, 5)
}
