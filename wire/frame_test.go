package wire_test

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/myxce/xce/wire"
)

func framed(payloads ...[]byte) []byte {
	var stream bytes.Buffer
	for _, payload := range payloads {
		if err := wire.WriteFrame(&stream, payload); err != nil {
			panic(err)
		}
	}
	return stream.Bytes()
}

func TestFramesSurvive(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		payloads := rapid.SliceOf(rapid.SliceOf(rapid.Byte())).Draw(t, "payloads")
		payloads = append(payloads, bytes.Repeat([]byte("large"), rapid.IntRange(0, 100_000).Draw(t, "repeats")))
		stream := bytes.NewReader(framed(payloads...))
		for i, want := range payloads {
			if got, err := wire.ReadFrame(stream, len(want)); err != nil || !bytes.Equal(got, want) {
				t.Fatalf("frame %d: %d bytes, %v", i, len(got), err)
			}
		}
		if _, err := wire.ReadFrame(stream, 1); !errors.Is(err, io.EOF) {
			t.Fatalf("at the end: %v", err)
		}
	})
}

func TestDamageIsToldFromACut(t *testing.T) {
	frame := framed([]byte("payload"))
	for i := range frame {
		flipped := slices.Clone(frame)
		flipped[i] ^= 1
		if _, err := wire.ReadFrame(bytes.NewReader(flipped), 100); !errors.Is(err, wire.ErrChecksum) {
			t.Errorf("byte %d flipped: %v", i, err)
		}
		if _, err := wire.ReadFrame(bytes.NewReader(frame[:i]), 100); i > 0 && !errors.Is(err, io.ErrUnexpectedEOF) {
			t.Errorf("cut at %d: %v", i, err)
		}
	}
}

func TestAnOversizedFrameIsRefusedByItsHeader(t *testing.T) {
	header := framed([]byte("payload"))[:wire.FrameHeaderSize]
	if _, err := wire.ReadFrame(bytes.NewReader(header), 6); !errors.Is(err, wire.ErrFrameTooLarge) {
		t.Errorf("reading: %v", err)
	}
	if err := wire.WriteFrame(io.Discard, make([]byte, wire.MaxFrameSize+1)); !errors.Is(err, wire.ErrFrameTooLarge) {
		t.Errorf("writing: %v", err)
	}
}

func FuzzReadFrame(f *testing.F) {
	f.Add(framed([]byte("payload"), nil))
	f.Fuzz(func(t *testing.T, data []byte) {
		if payload, err := wire.ReadFrame(bytes.NewReader(data), 1<<20); err == nil && !bytes.HasPrefix(data, framed(payload)) {
			t.Errorf("read %q from bytes that do not start with its frame", payload)
		}
	})
}
