package recording_test

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/myxce/xce/wire/recording"
)

// fixture was written by run(dir, recording.Options{}, 1, 3) in format version 1. Never regenerate it.
const fixture = "testdata/version1.xrec"

func TestVersion1StillOpens(t *testing.T) {
	entries := must(readAll(fixture))
	cp := entries[0].(*recording.Checkpoint)
	if diff := cmp.Diff(cluster, slices.Collect(cp.Changes)); diff != "" || cp.Now != epoch || cp.Zone != 3600 {
		t.Errorf("checkpoint %+v (-want +got):\n%s", cp, diff)
	}
	if diff := cmp.Diff([]recording.Entry{round(1), round(2), round(3)}, entries[1:]); diff != "" {
		t.Errorf("rounds (-want +got):\n%s", diff)
	}
}

func TestWrongFilesAreNamedAsSuch(t *testing.T) {
	newer := must(os.ReadFile(fixture))
	newer[8] = 9
	for name, c := range map[string]struct {
		data []byte
		want error
	}{
		"empty": {nil, recording.ErrNotRecording},
		"text":  {[]byte("; Version: 2.2\n1 0 0 10 4\n"), recording.ErrNotRecording},
		"newer": {newer, recording.ErrNewerFormat},
	} {
		path := filepath.Join(t.TempDir(), name)
		rewrite(path, c.data)
		if _, err := recording.Open(path); !errors.Is(err, c.want) || !strings.Contains(err.Error(), path) {
			t.Errorf("%s: %v, want %v with the path", name, err, c.want)
		}
	}
	if _, err := recording.Open(t.TempDir()); !errors.Is(err, recording.ErrNotRecording) {
		t.Errorf("empty folder: %v", err)
	}
}

func TestEveryFlippedByteIsAnErrorWithItsPlace(t *testing.T) {
	const preamble = 12
	sound, path := must(os.ReadFile(fixture)), filepath.Join(t.TempDir(), "damaged.xrec")
	for i := preamble; i < len(sound); i++ {
		data := slices.Clone(sound)
		data[i] ^= 0x10
		rewrite(path, data)
		_, err := readAll(path)
		if damage, ok := errors.AsType[*recording.DamageError](err); !ok || damage.Path != path || damage.Offset > int64(i) || damage.Offset < preamble {
			t.Fatalf("byte %d: %v", i, err)
		}
	}
}

func TestEveryCutKeepsTheRoundsBeforeIt(t *testing.T) {
	sound, path := must(os.ReadFile(fixture)), filepath.Join(t.TempDir(), "cut.xrec")
	var seen []string
	for size := range len(sound) + 1 {
		rewrite(path, sound[:size])
		entries, err := readAll(path)
		if (err == nil) == (len(entries) == 0) {
			t.Fatalf("%d bytes: %q, %v", size, outline(entries), err)
		}
		seen = append(seen, outline(entries))
	}
	want := []string{"", "start@0", "start@0 torn", "start@0 1", "start@0 1 torn", "start@0 1 2", "start@0 1 2 torn", "start@0 1 2 3"}
	if diff := cmp.Diff(want, slices.Compact(seen)); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	rewrite(path, append(sound[:len(sound)-5], make([]byte, 4096)...))
	wantOutline(t, path, "start@0 1 2 torn")
}

func TestARestartAfterATornFrameReusesItsNumber(t *testing.T) {
	dir, sound := t.TempDir(), must(os.ReadFile(fixture))
	rewrite(dir+"/00000001.xrec", sound[:len(sound)-1])
	run(dir, recording.Options{}, 3, 4)
	wantOutline(t, dir, "start@0 1 2 torn start@2 3 4")
}

func threeSegments(t *testing.T) string {
	dir := filepath.Join(t.TempDir(), "recording")
	for first := int64(1); first < 7; first += 2 {
		run(dir, recording.Options{}, first, first+1)
	}
	return dir
}

func TestAMissingSegmentIsAGap(t *testing.T) {
	dir := threeSegments(t)
	check(os.Remove(segments(dir)[1]))
	wantOutline(t, filepath.Dir(dir), "start@0 1 2 gap3-4 start@4 5 6")
}

func TestACopiedSegmentIsRefused(t *testing.T) {
	dir := threeSegments(t)
	rewrite(dir+"/copy.xrec", must(os.ReadFile(segments(dir)[0])))
	if _, err := readAll(dir); err == nil || !strings.Contains(err.Error(), "copy.xrec") {
		t.Errorf("got %v", err)
	}
}

func TestSeek(t *testing.T) {
	r := must(recording.Open(threeSegments(t)))
	defer r.Close()
	if want := (recording.Mark{Round: 6, Now: round(6).Input.Now}); r.End() != want {
		t.Errorf("End = %v, want %v", r.End(), want)
	}
	for round, want := range map[int64]string{4: "start@2 3 4 start@4 5 6", 5: "start@4 5 6", 99: "start@4 5 6"} {
		r.SeekCheckpoint(round)
		if outline(must(drain(r))) != want {
			t.Errorf("SeekCheckpoint(%d) does not lead to %q", round, want)
		}
	}
	for round, want := range map[int64]string{3: "4 start@4 5 6", 4: "start@4 5 6", 6: ""} {
		check(r.SeekAfter(round))
		if outline(must(drain(r))) != want {
			t.Errorf("SeekAfter(%d) does not lead to %q", round, want)
		}
	}
	if r.SeekAfter(0) == nil || r.SeekAfter(7) == nil {
		t.Error("SeekAfter accepts a round that the recording lacks")
	}
}
