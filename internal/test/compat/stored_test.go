package compat

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/myxce/xce/internal/proto/rpc"
	"github.com/myxce/xce/internal/test/clustertest"
	"github.com/myxce/xce/wire/client"
)

func forEachReleasesFixtures(t *testing.T, test func(*testing.T, fixtures)) {
	forEachRelease(t, func(t *testing.T, release clustertest.Release) { test(t, openFixtures(t, string(release))) })
}

// unpack copies folders of the fixtures into one new directory.
func (f fixtures) unpack(folders ...string) string {
	dir := clustertest.TempDir(f.t)
	for _, folder := range folders {
		must(f.t, os.CopyFS(dir, sure(fs.Sub(f, folder))))
	}
	return dir
}

// restore returns a directory into which today's controller has restored the release's backup.
func (f fixtures) restore() string {
	dir, backup := clustertest.TempDir(f.t), filepath.Join(f.t.TempDir(), "backup")
	must(f.t, os.WriteFile(backup, f.read("backup"), 0o600))
	output(f.t, today{}, "xce-controller", "restore", "--dir", dir, backup)
	return dir
}

// backUp returns the backup that today's controller takes of a stopped cluster.
func backUp(t *testing.T, dir string) []byte {
	backup := filepath.Join(t.TempDir(), "backup")
	output(t, today{}, "xce-controller", "backup", "--dir", dir, backup)
	return sure(os.ReadFile(backup))
}

// serve runs today's controller on a directory, with the configuration that is stored there.
func serve(t *testing.T, dir string) (*clustertest.Process, *client.Client) {
	controller := clustertest.StartProcess(t, today{}.Binary(t, "xce-controller"), "serve", "--no-worker", "--dir", dir)
	return controller, clustertest.Connect(t, controller, dir)
}

// A backup shows all that the snapshot, the replayed log and the archive came to, even what no client sees.
func TestStateIsKeptWhole(t *testing.T) {
	forEachReleasesFixtures(t, func(t *testing.T, f fixtures) {
		s := f.schemas()
		released := s.readBackup(f.read("backup"))
		checkSame(t, "the state", released, s.readBackup(backUp(t, f.unpack("controller"))))

		restored := s.readBackup(backUp(t, f.restore()))
		for _, tree := range []Tree{released, restored} {
			delete(tree.Fields["head"].Fields, "lastID") // a restore moves it on
		}
		checkSame(t, "the restored backup", released, restored)
	})
}

func TestClientSeesWhatTheReleasesClientSaw(t *testing.T) {
	forEachReleasesFixtures(t, func(t *testing.T, f fixtures) {
		for name, dir := range map[string]string{"state": f.unpack("controller"), "restored backup": f.restore()} {
			t.Run(name, func(t *testing.T) {
				controller, c := serve(t, dir)
				f := fixtures{f.FS, t}
				f.check("cluster.json", sure(ClusterView(t.Context(), c)))
				// By now today's controller has written to the state too.
				stop(t, controller)
				controller.Start()
				f.check("cluster.json", sure(ClusterView(t.Context(), c)))
			})
		}
	})
}

func TestWorkerReportsWhatTheReleaseJournalled(t *testing.T) {
	forEachReleasesFixtures(t, func(t *testing.T, f fixtures) {
		dir := f.unpack("controller", "worker")
		_, c := serve(t, dir)
		today{}.Binary(t, "xce-worker") // its build must not use up the patience
		ctx, cancel := context.WithTimeout(t.Context(), clustertest.Patience)
		defer cancel()
		ends, err := EndsView(ctx, c, "worker", func() {
			startWorker(t, today{}, "worker", dir, "--join", filepath.Join(dir, rpc.SocketName))
		})
		must(t, err)
		f.check("ends.json", ends)
	})
}

func TestRecordingReadsAndVerifies(t *testing.T) {
	forEachReleasesFixtures(t, func(t *testing.T, f fixtures) {
		view, err := RecordingView(f.unpack("recording"))
		must(t, err)
		f.check("recording.json", view)
		output(t, today{}, "xce-sim", "verify", f.unpack("replay"))
	})
}

// keptElsewhere lists the members of a job's template that the store leaves empty, and keeps in the job's record.
// Only the samples set them.
var keptElsewhere = []string{
	"store.Spec.avoidHosts", "wire.Submission.array", "wire.Submission.command", "wire.Submission.dependency", "wire.Submission.env",
	"wire.Submission.held", "wire.Submission.name", "wire.Submission.script", "wire.Submission.stderr", "wire.Submission.stdout",
}

func TestFixturesSetEveryMemberOfTheSchemas(t *testing.T) {
	forEachReleasesFixtures(t, func(t *testing.T, f fixtures) {
		check := func(what string, got, want []string) {
			if diff := cmp.Diff(want, got); diff != "" {
				t.Errorf("members that are zero throughout %s (-want +got):\n%s", what, diff)
			}
		}
		stored := []string{"store.Request", "store.Spec", "store.Chunk", "store.ArchivedJob", "store.Task"}
		for _, kind := range append(stored, "journal.Record") {
			s := f.schemas()
			for _, message := range f.samples(kind) {
				s.read(kind, message)
			}
			check("the samples of "+kind, s.unset(kind), nil)
		}

		s := f.schemas()
		s.readLog(f.unpack("controller/state/log"))
		s.readBackup(f.read("backup"))
		check("the state", s.unset(stored...), keptElsewhere)

		s = f.schemas()
		for _, segment := range sure(fs.Glob(f, "recording/*.xrec")) {
			s.readSegment(f.read(segment))
		}
		check("the recording", s.unset("recording.Header", "recording.Record"), nil)
	})
}
