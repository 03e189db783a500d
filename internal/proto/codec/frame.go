package codec

import (
	"io"

	"github.com/myxce/xce/internal/proto/frame"
	"github.com/myxce/xce/internal/proto/scratch"
	"github.com/myxce/xce/wire"
)

// AppendFrame appends a frame that holds v to dst.
func (t *Type[T]) AppendFrame(dst []byte, v *T) ([]byte, error) {
	var header [wire.FrameHeaderSize]byte
	framed, err := t.Append(append(dst, header[:]...), v)
	if err != nil {
		return dst, err
	}
	// The payload is in its place already.
	return wire.AppendFrame(framed[:len(dst)], framed[len(dst)+len(header):])
}

// WriteFrame writes a frame that holds v, with one call of w.Write.
func (t *Type[T]) WriteFrame(w io.Writer, v *T) (err error) {
	framed := scratch.Borrow()
	defer framed.Return()
	if framed.Bytes, err = t.AppendFrame(framed.Bytes, v); err == nil {
		_, err = w.Write(framed.Bytes)
	}
	return err
}

// ReadFrame decodes the next frame, whose payload may have at most limit bytes. It reads nothing beyond it.
func (t *Type[T]) ReadFrame(r io.Reader, limit int) (v T, err error) {
	// No buffer is borrowed before there is something to read, as thousands of connections may be idle.
	header, err := frame.ReadHeader(r, limit)
	if err != nil {
		return v, err
	}
	payload := scratch.Borrow()
	defer payload.Return()
	if payload.Bytes, err = header.ReadPayload(r, payload.Bytes); err != nil {
		return v, err
	}
	return t.Unmarshal(payload.Bytes)
}
