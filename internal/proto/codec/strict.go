package codec

import (
	"fmt"

	"capnproto.org/go/capnp/v3"
)

// carry is Fields, with the check that a strict pass asks for.
func (t *Type[T]) carry(s Struct, v *T) {
	t.Fields(s, v)
	if s.strict && t.hasUnknownValue(s.raw) {
		s.ok(fmt.Errorf("%w (in a %T)", ErrUnknownField, *v))
	}
}

func (t *Type[T]) hasUnknownValue(raw capnp.Struct) bool {
	if t.SpareBit > 0 && raw.Uint64(capnp.DataOffset(t.SpareBit/64*8))>>(t.SpareBit%64) != 0 {
		return true
	}
	return hasValueFrom(raw, t.Words, t.Pointers)
}

// hasValueFrom reports whether anything is set from a word and a pointer on. A nested struct may be written even if it
// is zero, so it is what that holds that counts.
func hasValueFrom(raw capnp.Struct, word, pointer uint16) bool {
	size := raw.Size()
	for at := capnp.Size(word) * 8; at < size.DataSize; at += 8 {
		if raw.Uint64(capnp.DataOffset(at)) != 0 {
			return true
		}
	}
	for slot := pointer; slot < size.PointerCount; slot++ {
		p, err := raw.Ptr(slot)
		if err != nil || p.List().Len() > 0 || p.Struct().IsValid() && hasValueFrom(p.Struct(), 0, 0) {
			return true
		}
	}
	return false
}
