package state

import (
	"bufio"
	"bytes"
	"testing"

	"github.com/myxce/xce/internal/version"
	"github.com/myxce/xce/wire"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func FuzzDecodeEntry(f *testing.F) {
	seed, err := requestCodec.Marshal(&Request{Command: Act{Action: wire.Action{Verb: wire.Kill}, User: "ann"}})
	must(f, err)
	f.Add(seed)
	f.Add(EncodeEntry(1, 1, 1, nil))
	f.Fuzz(func(t *testing.T, data []byte) {
		_, _ = DecodeEntry(data)
		// Only a payload with a right checksum gets as far as the decoder of requests.
		framed, err := wire.AppendFrame(nil, data)
		must(t, err)
		whole := EncodeEntry(1, 1, 1, [][]byte{framed})
		_, _ = DecodeEntry(whole)
		whole[len(data)*7%len(whole)] ^= 0x10
		if _, err := DecodeEntry(whole); err == nil {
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
		must(t, wire.WriteFrame(&snapshot, append([]byte(snapshotMagic), version.Supported)))
		must(t, wire.WriteFrame(&snapshot, data))
		_, _ = Read(bufio.NewReader(&snapshot), nil)
	})
}
