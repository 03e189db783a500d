package codec

import (
	"io"

	"github.com/myxce/xce/internal/proto/scratch"
	"github.com/myxce/xce/wire"
)

// AppendFrame appends a frame that holds v to dst.
func (t *Type[T]) AppendFrame(dst []byte, v *T) ([]byte, error) {
	payload := scratch.Borrow()
	defer payload.Return()
	var err error
	if payload.Bytes, err = t.Append(payload.Bytes, v); err != nil {
		return dst, err
	}
	return wire.AppendFrame(dst, payload.Bytes)
}

// WriteFrame writes a frame that holds v, with one call of w.Write.
func (t *Type[T]) WriteFrame(w io.Writer, v *T) error {
	frame, err := t.AppendFrame(nil, v)
	if err == nil {
		_, err = w.Write(frame)
	}
	return err
}

// ReadFrame decodes the next frame, whose payload may have at most limit bytes. It reads nothing beyond it.
func (t *Type[T]) ReadFrame(r io.Reader, limit int) (v T, err error) {
	payload, err := wire.ReadFrame(r, limit)
	if err != nil {
		return v, err
	}
	return t.Unmarshal(payload)
}
