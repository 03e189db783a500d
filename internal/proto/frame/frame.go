// Package frame reads the frames that package wire describes, in two steps, so that a reader can bring its own buffer.
package frame

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"slices"
)

// These are explained in package wire.
const (
	MaxSize    = 64 << 20
	HeaderSize = 12
)

// These are explained in package wire.
var (
	ErrChecksum = errors.New("checksum mismatch")
	ErrTooLarge = errors.New("frame too large")
)

// A Header describes the payload that follows it.
type Header struct {
	size int
	sum  uint32
}

// ReadHeader refuses a payload of more than limit bytes.
func ReadHeader(r io.Reader, limit int) (Header, error) {
	var header [HeaderSize]byte
	if _, err := io.ReadFull(r, header[:]); err != nil {
		return Header{}, err
	}
	if crc32.ChecksumIEEE(header[:8]) != binary.LittleEndian.Uint32(header[8:]) {
		return Header{}, ErrChecksum
	}
	size := int64(binary.LittleEndian.Uint32(header[:]))
	if err := CheckSize(size, limit); err != nil {
		return Header{}, err
	}
	return Header{size: int(size), sum: binary.LittleEndian.Uint32(header[4:])}, nil
}

// ReadPayload uses the room of buffer. It allocates more as bytes arrive, so that a header alone cannot claim much memory.
func (h Header) ReadPayload(r io.Reader, buffer []byte) ([]byte, error) {
	const firstStep = 64 << 10
	payload := buffer[:0]
	for have := 0; have < h.size; have = len(payload) {
		step := min(h.size-have, max(3*have, firstStep))
		payload = slices.Grow(payload, step)[:have+step]
		if _, err := io.ReadFull(r, payload[have:]); errors.Is(err, io.EOF) {
			return nil, io.ErrUnexpectedEOF
		} else if err != nil {
			return nil, err
		}
	}
	if crc32.ChecksumIEEE(payload) != h.sum {
		return nil, ErrChecksum
	}
	return payload, nil
}

// CheckSize refuses a payload over limit, or over MaxSize.
func CheckSize(size int64, limit int) error {
	limit = min(limit, MaxSize)
	if size > int64(limit) {
		return fmt.Errorf("%w: %d bytes, and the limit is %d", ErrTooLarge, size, limit)
	}
	return nil
}
