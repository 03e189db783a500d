package wire

import (
	"encoding/binary"
	"hash/crc32"
	"io"
	"slices"

	"github.com/myxce/xce/internal/proto/frame"
)

const (
	// MaxFrameSize is the size of the largest payload, in bytes.
	MaxFrameSize = frame.MaxSize
	// FrameHeaderSize is the number of bytes before a frame's payload: its length, its CRC-32, and a CRC-32
	// of those two, each 32 bits and little-endian. The last tells a damaged length from a frame cut short.
	FrameHeaderSize = frame.HeaderSize
)

var (
	// ErrChecksum means that a frame was damaged, or that the bytes are not a frame at all.
	ErrChecksum = frame.ErrChecksum
	// ErrFrameTooLarge is wrapped by errors about a payload over the limit.
	ErrFrameTooLarge = frame.ErrTooLarge
)

// AppendFrame appends a frame that holds payload to dst.
func AppendFrame(dst, payload []byte) ([]byte, error) {
	if err := frame.CheckSize(int64(len(payload)), MaxFrameSize); err != nil {
		return dst, err
	}
	dst = slices.Grow(dst, FrameHeaderSize+len(payload))
	dst = binary.LittleEndian.AppendUint32(dst, uint32(len(payload)))
	dst = binary.LittleEndian.AppendUint32(dst, crc32.ChecksumIEEE(payload))
	dst = binary.LittleEndian.AppendUint32(dst, crc32.ChecksumIEEE(dst[len(dst)-8:]))
	return append(dst, payload...), nil
}

// WriteFrame writes a frame that holds payload, with one call of w.Write.
func WriteFrame(w io.Writer, payload []byte) error {
	framed, err := AppendFrame(nil, payload)
	if err == nil {
		_, err = w.Write(framed)
	}
	return err
}

// ReadFrame returns the payload of the next frame, which may have at most limit bytes.
// The error is io.EOF between frames, and io.ErrUnexpectedEOF within one.
func ReadFrame(r io.Reader, limit int) ([]byte, error) {
	header, err := frame.ReadHeader(r, limit)
	if err != nil {
		return nil, err
	}
	return header.ReadPayload(r, nil)
}
