package recording_test

import (
	"bytes"
	"os"
	"path/filepath"
	"testing"

	"github.com/myxce/xce/wire"
)

// FuzzReader reads arbitrary files, and also sound files whose last frame has a valid checksum and arbitrary content.
func FuzzReader(f *testing.F) {
	sound := must(os.ReadFile(fixture))
	frames := bytes.NewReader(sound[12:])
	for frames.Len() > 0 {
		start := sound[:len(sound)-frames.Len()]
		f.Add(start, must(wire.ReadFrame(frames, len(sound))))
	}
	path := filepath.Join(f.TempDir(), "fuzz.xrec")
	f.Fuzz(func(t *testing.T, start, payload []byte) {
		rewrite(path, must(wire.AppendFrame(bytes.Clone(start), payload)))
		if entries, err := readAll(path); err == nil && len(entries) == 0 {
			t.Error("neither a checkpoint nor an error")
		}
	})
}
