package state

import (
	"bytes"

	"github.com/klauspost/compress/zstd"

	"github.com/myxce/xce/wire"
)

// From version.Second, a long request about many jobs is compressed, since those mostly say the same.
const (
	minZippedBytes = 1 << 10
	zipWindow      = 64 << 10
	// zipMagic starts what zstd writes. A Cap'n Proto message starts with its few segments.
	zipMagic = "\x28\xb5\x2f\xfd"
)

// IsBulky reports whether a request is one for EncodeZipped.
func (r Request) IsBulky() bool {
	switch r.Command.(type) {
	case batch, revive:
		return true
	}
	return false
}

// EncodeZipped is EncodeRequest for a bulky request. It needs version.Second.
func EncodeZipped(r Request) ([]byte, error) {
	payload, err := requestCodec.Marshal(&r)
	if err != nil {
		return nil, err
	}
	if len(payload) < minZippedBytes || len(payload) > wire.MaxFrameSize {
		return wire.AppendFrame(nil, payload)
	}
	// An encoder that is kept would be shared among the bubbles of testing/synctest, and making one costs little.
	encoder, err := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1),
		zstd.WithWindowSize(zipWindow), zstd.WithEncoderCRC(false), zstd.WithLowerEncoderMem(true))
	if err != nil {
		return nil, err
	}
	return wire.AppendFrame(nil, encoder.EncodeAll(payload, nil))
}

// readRequest reads a frame that EncodeRequest or EncodeZipped made.
func readRequest(r *bytes.Reader) (Request, error) {
	var start [wire.FrameHeaderSize + len(zipMagic)]byte
	if _, err := r.ReadAt(start[:], r.Size()-int64(r.Len())); err != nil || string(start[wire.FrameHeaderSize:]) != zipMagic {
		return requestCodec.ReadFrame(r, r.Len())
	}
	zipped, err := wire.ReadFrame(r, r.Len())
	if err != nil {
		return Request{}, err
	}
	decoder, err := zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(wire.MaxFrameSize))
	if err != nil {
		return Request{}, err
	}
	defer decoder.Close()
	payload, err := decoder.DecodeAll(zipped, nil)
	if err != nil {
		return Request{}, err
	}
	return requestCodec.Unmarshal(payload)
}
