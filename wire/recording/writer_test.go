package recording_test

import (
	"errors"
	"io"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire/recording"
)

func TestRoundsAreNumberedOnAcrossRestarts(t *testing.T) {
	dir := t.TempDir()
	run(dir, recording.Options{}, 1, 2)
	rewrite(dir+"/00000002.xrec.tmp", []byte("left by a crash"))
	run(dir, recording.Options{}, 3, 4)
	wantOutline(t, dir, "start@0 1 2 start@2 3 4")
	wantOutline(t, segments(dir)[1], "start@2 3 4")
}

func TestLargeEntriesSurvive(t *testing.T) {
	dir, want := t.TempDir(), &recording.Round{Number: 1}
	for n := range int64(5000) {
		want.Input.Changes = append(want.Input.Changes, round(n).Input.Changes...)
		want.Outcome.Decisions = append(want.Outcome.Decisions, round(n).Outcome.Decisions...)
	}
	want.Outcome.Warnings, want.Outcome.Wake = []string{"not UTF-8: \xff\x00"}, 7
	w := must(recording.NewWriter(dir, recording.Options{}))
	w.Checkpoint(sched.Checkpoint{Changes: slices.Values(want.Input.Changes)})
	w.Record(want.Input, want.Outcome)
	check(w.Close())

	entries := must(readAll(dir))
	if diff := cmp.Diff(want.Input.Changes, slices.Collect(entries[0].(*recording.Checkpoint).Changes)); diff != "" {
		t.Errorf("checkpoint (-written +read):\n%s", diff)
	}
	if diff := cmp.Diff(want, entries[1]); diff != "" {
		t.Errorf("round (-written +read):\n%s", diff)
	}
}

func TestARoundBecomesReadableWithoutAFlush(t *testing.T) {
	dir := t.TempDir()
	w := must(recording.NewWriter(dir, recording.Options{}))
	defer w.Close()
	w.Checkpoint(checkpoint(0))
	w.Record(round(1).Input, round(1).Outcome)
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(time.Millisecond) {
		if entries, _ := readAll(dir); outline(entries) == "start@0 1" {
			return
		} else if time.Now().After(deadline) {
			t.Fatalf("read only %q", outline(entries))
		}
	}
}

func TestRotationKeepsTheNewestRoundsUnderTheCap(t *testing.T) {
	const maxBytes, rounds = 16 << 10, 600
	dir := t.TempDir()
	run(dir, recording.Options{MaxBytes: maxBytes}, 1, rounds)
	var size int64
	for _, path := range segments(dir) {
		size += must(os.Stat(path)).Size()
	}
	if size > maxBytes || size < maxBytes/2 {
		t.Errorf("the folder has %d bytes, with a cap of %d", size, maxBytes)
	}
	got := outline(must(readAll(dir)))
	if strings.Contains(got, "gap") || strings.Contains(got, "start") || strings.Count(got, "next") < 4 || !strings.Contains(got, " 600") {
		t.Errorf("want continuing segments up to the last round, got %s", got)
	}
}

// hookedFile calls a hook before each write. If that fails, half of the bytes are written.
type hookedFile struct {
	*os.File
	hook func() error
}

func (f hookedFile) Write(p []byte) (int, error) {
	if err := f.hook(); err != nil {
		return must(f.File.Write(p[:len(p)/2])), err
	}
	return f.File.Write(p)
}

func withHook(hook func() error) recording.Options {
	return recording.Options{Create: func(path string) (io.WriteCloser, error) {
		file, err := os.Create(path)
		return hookedFile{file, hook}, err
	}}
}

// recordUntilAsked records rounds from first on until the Writer asks for a checkpoint, and returns the last of them.
func recordUntilAsked(w *recording.Writer, first int64) int64 {
	n := first
	for ; !w.Record(round(n).Input, round(n).Outcome); n++ {
		time.Sleep(5 * time.Millisecond)
	}
	w.Checkpoint(checkpoint(n))
	return n
}

func wantGap(t *testing.T, entries []recording.Entry, first, last int64, cause string) {
	t.Helper()
	want := []recording.Entry{&recording.Gap{First: first, Last: last, Cause: "the recorder failed: " + cause}, round(last + 1)}
	if diff := cmp.Diff(want, []recording.Entry{entries[len(entries)-3], entries[len(entries)-1]}); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	if entries[len(entries)-2].(*recording.Checkpoint).Continues {
		t.Error("the checkpoint after a gap claims to continue")
	}
}

func TestAFailingDiskLeavesAMarkedGap(t *testing.T) {
	var full atomic.Bool
	errFull, dir := errors.New("disk full"), t.TempDir()
	w := must(recording.NewWriter(dir, withHook(func() error { return map[bool]error{true: errFull}[full.Load()] })))
	w.Checkpoint(checkpoint(0))
	record(w, 1, 2)
	full.Store(true)
	n := recordUntilAsked(w, 3)
	if err := w.Flush(); !errors.Is(err, errFull) || len(segments(dir)) != 1 {
		t.Fatalf("with a full disk, Flush = %v and the folder has %v", err, segments(dir))
	}
	full.Store(false)
	n = recordUntilAsked(w, n+1)
	record(w, n+1, n+1)
	check(w.Close())

	wantOutline(t, segments(dir)[0], "start@0 1 2 torn")
	wantGap(t, must(readAll(dir)), 3, n, "disk full")
	wantGap(t, must(readAll(segments(dir)[1])), 3, n, "disk full")
}

func TestAStuckDiskDoesNotBlockRounds(t *testing.T) {
	stuck, release, dir := make(chan struct{}, 1), make(chan struct{}), t.TempDir()
	w := must(recording.NewWriter(dir, withHook(func() error {
		select {
		case stuck <- struct{}{}:
		default:
		}
		<-release
		return nil
	})))
	w.Checkpoint(checkpoint(0))
	<-stuck
	w.Record(sched.Input{Changes: slices.Repeat([]sched.Change{sched.Sweep{}}, 1<<20)}, sched.Outcome{})
	w.Record(round(2).Input, round(2).Outcome)
	close(release)
	if w.Flush() == nil {
		t.Fatal("the backlog has no bound")
	}
	n := recordUntilAsked(w, 3)
	record(w, n+1, n+1)
	check(w.Close())
	wantGap(t, must(readAll(dir)), 2, n, "the disk did not keep up")
}

// BenchmarkRecord reports the whole cost of a job that has a round to itself, on both goroutines.
func BenchmarkRecord(b *testing.B) {
	for name, perFrame := range map[string]int64{"idle": 1, "busy": 20} {
		b.Run(name, func(b *testing.B) {
			dir, n := b.TempDir(), int64(0)
			w := must(recording.NewWriter(dir, recording.Options{}))
			w.Checkpoint(checkpoint(0))
			for b.Loop() {
				n++
				r := round(n)
				w.Record(r.Input, r.Outcome)
				if n%perFrame == 0 {
					check(w.Flush())
				}
			}
			check(w.Close())
			b.ReportMetric(float64(must(os.Stat(segments(dir)[0])).Size())/float64(n), "bytes/job")
		})
	}
}
