package wire

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"slices"
)

const (
	// MaxFrameSize is the size of the largest payload, in bytes.
	MaxFrameSize = 64 << 20
	// FrameHeaderSize is the number of bytes before a frame's payload: its length, its CRC-32, and a CRC-32
	// of those two, each 32 bits and little-endian. The last tells a damaged length from a frame cut short.
	FrameHeaderSize = 12
)

var (
	// ErrChecksum means that a frame was damaged, or that the bytes are not a frame at all.
	ErrChecksum = errors.New("checksum mismatch")
	// ErrFrameTooLarge is wrapped by errors about a payload over the limit.
	ErrFrameTooLarge = errors.New("frame too large")
)

// AppendFrame appends a frame that holds payload to dst.
func AppendFrame(dst, payload []byte) ([]byte, error) {
	if len(payload) > MaxFrameSize {
		return dst, frameTooLarge(int64(len(payload)), MaxFrameSize)
	}
	dst = slices.Grow(dst, FrameHeaderSize+len(payload))
	dst = binary.LittleEndian.AppendUint32(dst, uint32(len(payload)))
	dst = binary.LittleEndian.AppendUint32(dst, crc32.ChecksumIEEE(payload))
	dst = binary.LittleEndian.AppendUint32(dst, crc32.ChecksumIEEE(dst[len(dst)-8:]))
	return append(dst, payload...), nil
}

// WriteFrame writes a frame that holds payload, with one call of w.Write.
func WriteFrame(w io.Writer, payload []byte) error {
	frame, err := AppendFrame(nil, payload)
	if err == nil {
		_, err = w.Write(frame)
	}
	return err
}

// ReadFrame returns the payload of the next frame, which may have at most limit bytes.
// The error is io.EOF between frames, and io.ErrUnexpectedEOF within one.
func ReadFrame(r io.Reader, limit int) ([]byte, error) {
	var header [FrameHeaderSize]byte
	if _, err := io.ReadFull(r, header[:]); err != nil {
		return nil, err
	}
	if crc32.ChecksumIEEE(header[:8]) != binary.LittleEndian.Uint32(header[8:]) {
		return nil, ErrChecksum
	}
	size := int64(binary.LittleEndian.Uint32(header[:]))
	if limit = min(limit, MaxFrameSize); size > int64(limit) {
		return nil, frameTooLarge(size, limit)
	}
	payload, err := readPayload(r, int(size))
	if err != nil {
		return nil, err
	}
	if crc32.ChecksumIEEE(payload) != binary.LittleEndian.Uint32(header[4:]) {
		return nil, ErrChecksum
	}
	return payload, nil
}

// readPayload allocates as bytes arrive, so that a header alone cannot claim much memory.
func readPayload(r io.Reader, size int) ([]byte, error) {
	const firstStep = 64 << 10
	var payload []byte
	for have := 0; have < size; have = len(payload) {
		step := min(size-have, max(3*have, firstStep))
		payload = slices.Grow(payload, step)[:have+step]
		if _, err := io.ReadFull(r, payload[have:]); errors.Is(err, io.EOF) {
			return nil, io.ErrUnexpectedEOF
		} else if err != nil {
			return nil, err
		}
	}
	return payload, nil
}

func frameTooLarge(size int64, limit int) error {
	return fmt.Errorf("%w: %d bytes, and the limit is %d", ErrFrameTooLarge, size, limit)
}
