package recording_test

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/myxce/xce/resmgr"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire/recording"
)

const epoch = 1_700_000_000_000_000_000

// round returns the n-th round of a made-up history, in which one job ends and the next arrives and starts.
func round(n int64) *recording.Round {
	now := epoch + n*1_000_003
	return &recording.Round{
		Number: n,
		Input: sched.Input{Now: now, Zone: 3600, Budget: 100, Changes: []sched.Change{
			sched.Finish{Job: sched.JobRef{ID: n - 1}, Done: true},
			sched.Job{ID: n, Name: "sim", User: "user1", Queue: "normal", Slots: 1, Submitted: now, Requirement: "rusage[lic=1]"},
		}},
		Outcome: sched.Outcome{Digest: uint64(n) * 0x9e3779b97f4a7c15, Decisions: []sched.Decision{{
			Kind: sched.Dispatch, Job: sched.JobRef{ID: n},
			Allocation: sched.Allocation{
				Hosts:   []sched.Placement{{Host: "h1", Slots: 1}},
				Charges: []sched.Charge{{Pool: "lic", Resource: "lic", Amount: resmgr.One}},
			},
		}}},
	}
}

var cluster = []sched.Change{sched.Config{Policy: sched.FCFS}, sched.Host{Name: "h1", Slots: 4}}

func checkpoint(after int64) sched.Checkpoint {
	return sched.Checkpoint{Now: epoch + after*1_000_003, Zone: 3600, Digest: uint64(after), Changes: slices.Values(cluster)}
}

func must[T any](v T, err error) T {
	check(err)
	return v
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// record does what a driver does, for the rounds from first to last, with a frame for each.
func record(w *recording.Writer, first, last int64) {
	for n := first; n <= last; n++ {
		if r := round(n); w.Record(r.Input, r.Outcome) {
			w.Checkpoint(checkpoint(n))
		}
		_ = w.Flush() // some tests make it fail
	}
}

// run records one life of a scheduler.
func run(dir string, opts recording.Options, first, last int64) {
	w := must(recording.NewWriter(dir, opts))
	w.Checkpoint(checkpoint(first - 1))
	record(w, first, last)
	check(w.Close())
}

func segments(dir string) []string { return must(filepath.Glob(filepath.Join(dir, "*"))) }

func readAll(path string) ([]recording.Entry, error) {
	r, err := recording.Open(path)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	return drain(r)
}

func drain(r *recording.Reader) (entries []recording.Entry, err error) {
	for {
		entry, err := r.Next()
		if errors.Is(err, io.EOF) {
			return entries, nil
		} else if err != nil {
			return entries, err
		}
		entries = append(entries, entry)
	}
}

// outline shows entries as "start@0 1 2 next@2 gap3-4 torn".
func outline(entries []recording.Entry) string {
	text := ""
	for _, entry := range entries {
		switch e := entry.(type) {
		case *recording.Checkpoint:
			text += fmt.Sprintf(" %s@%d", map[bool]string{false: "start", true: "next"}[e.Continues], e.Round)
		case *recording.Round:
			text += fmt.Sprint(" ", e.Number)
		case *recording.Gap:
			text += fmt.Sprintf(" gap%d-%d", e.First, e.Last)
		case *recording.Torn:
			text += " torn"
		}
	}
	return text[min(1, len(text)):]
}

func wantOutline(t *testing.T, path, want string) {
	t.Helper()
	entries, err := readAll(path)
	if got := outline(entries); got != want || err != nil {
		t.Errorf("read %q, %v; want %q", got, err, want)
	}
}

func rewrite(path string, data []byte) { check(os.WriteFile(path, data, 0o600)) }
