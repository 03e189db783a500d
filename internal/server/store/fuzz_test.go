package store

import (
	"bufio"
	"bytes"
	"testing"

	"github.com/myxce/xce/wire"
)

func FuzzDecodeEntry(f *testing.F) {
	seed, err := requestCodec.Marshal(&request{Command: act{Action: wire.Action{Verb: wire.Kill}, User: "ann"}})
	must(f, err)
	f.Add(seed)
	f.Add(encodeEntry(1, 1, nil))
	f.Fuzz(func(t *testing.T, data []byte) {
		_, _ = decodeEntry(data)
		// Only a payload with a right checksum gets as far as the decoder of requests.
		framed, err := wire.AppendFrame(nil, data)
		must(t, err)
		whole := encodeEntry(1, 1, [][]byte{framed})
		_, _ = decodeEntry(whole)
		if _, err := decodeEntry(flipAt(len(data) * 7 % len(whole))(whole)); err == nil {
			t.Error("a flipped bit went unnoticed")
		}
	})
}

func FuzzReadSnapshot(f *testing.F) {
	seed, err := chunkCodec.Marshal(&chunk{Blobs: []string{templateBlob}, Jobs: []jobRecord{{ID: 1}}, End: true})
	must(f, err)
	f.Add(seed)
	f.Fuzz(func(t *testing.T, data []byte) {
		var snapshot bytes.Buffer
		must(t, wire.WriteFrame(&snapshot, append([]byte(snapshotMagic), formatVersion)))
		must(t, wire.WriteFrame(&snapshot, data))
		_, _ = readState(bufio.NewReader(&snapshot), nil)
	})
}

func FuzzScanSegment(f *testing.F) {
	f.Add(append(make([]byte, segmentHeaderSize), 1, 0, 0, 0, 1, 0, 0, 0, 'x', 0, 0, 0, 0, 0, 0, 0, 3, 0, 0, 0, 0, 0, 0, 0))
	f.Fuzz(func(_ *testing.T, data []byte) { isTorn(data, scanSegment(data).size) })
}
