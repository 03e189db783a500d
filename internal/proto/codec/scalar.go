package codec

import (
	"fmt"
	"math"
	"slices"
	"time"

	"capnproto.org/go/capnp/v3"
)

type integer interface {
	~int | ~int8 | ~int16 | ~int32 | ~int64 | ~uint | ~uint8 | ~uint16 | ~uint32 | ~uint64
}

// Int carries an integer of any width as the given 64-bit word.
func Int[T integer](s Struct, word int, v *T) {
	at := capnp.DataOffset(word * 8)
	if s.encoding {
		s.raw.SetUint64(at, uint64(*v))
	} else {
		*v = narrow[T](s, s.raw.Uint64(at))
	}
}

func narrow[T integer](s Struct, n uint64) T {
	if uint64(T(n)) != n {
		s.ok(fmt.Errorf("%d does not fit its field", n))
	}
	return T(n)
}

// Float carries a floating-point number as the given word.
func Float[T ~float64](s Struct, word int, v *T) {
	bits := math.Float64bits(float64(*v))
	Int(s, word, &bits)
	if !s.encoding {
		*v = T(math.Float64frombits(bits))
	}
}

// Bool carries a boolean as the given bit.
func Bool[T ~bool](s Struct, bit int, v *T) {
	if s.encoding {
		s.raw.SetBit(capnp.BitOffset(bit), bool(*v))
	} else {
		*v = T(s.raw.Bit(capnp.BitOffset(bit)))
	}
}

// String carries a string as Data, because Text may not hold every byte.
func String[T ~string](s Struct, slot int, v *T) {
	if s.encoding {
		s.setData(slot, []byte(*v))
	} else if s.raw.HasPtr(uint16(slot)) {
		*v = T(s.pointer(slot).Data())
	}
}

// Bytes carries a slice of bytes.
func Bytes[T ~[]byte](s Struct, slot int, v *T) {
	if s.encoding {
		s.setData(slot, *v)
	} else {
		*v = append(T(nil), s.pointer(slot).Data()...)
	}
}

// Array carries an array of bytes, such as a hash, given as a slice of the whole array.
func Array(s Struct, slot int, v []byte) {
	if s.encoding {
		if slices.ContainsFunc(v, func(b byte) bool { return b != 0 }) {
			s.setData(slot, v)
		}
		return
	}
	data := s.pointer(slot).Data()
	if len(data) != 0 && len(data) != len(v) {
		s.ok(fmt.Errorf("a field of %d bytes has %d", len(v), len(data)))
	}
	copy(v, data)
}

// Time is the codec of time.Time. It is exact for every year, and the zero Time stays zero.
var Time = Type[time.Time]{Words: 2, Fields: func(s Struct, v *time.Time) {
	yearOne := time.Time{}.Unix()
	seconds, nanoseconds := v.Unix()-yearOne, int64(v.Nanosecond())
	Int(s, 0, &seconds)
	Int(s, 1, &nanoseconds)
	if !s.encoding && (seconds != 0 || nanoseconds != 0) {
		*v = time.Unix(seconds+yearOne, nanoseconds)
	}
}}

func (s Struct) setData(slot int, data []byte) {
	if len(data) > 0 && s.fits(len(data)) {
		s.ok(s.raw.SetData(uint16(slot), data))
	}
}

// fits reports whether the message may grow by size bytes.
func (s Struct) fits(size int) bool {
	if len(s.raw.Segment().Data())+size > MaxSize {
		s.ok(ErrTooLarge)
	}
	return s.err == nil
}

func (s Struct) pointer(slot int) capnp.Ptr {
	p, err := s.raw.Ptr(uint16(slot))
	if !s.ok(err) {
		return capnp.Ptr{}
	}
	return p
}
