package codec

import (
	"errors"
	"unsafe"

	"capnproto.org/go/capnp/v3"
)

// List carries a slice of structs or of unions.
func List[S ~[]T, T any](s Struct, slot int, v *S, t *Type[T]) {
	list := openList(s, slot, v, func(segment *capnp.Segment, n int32) (capnp.List, error) {
		return capnp.NewCompositeList(segment, t.size(), n)
	})
	for i := 0; i < list.Len() && s.err == nil; i++ {
		t.carry(Struct{list.Struct(i), s.pass}, &(*v)[i])
	}
}

// Strings carries a slice of strings.
func Strings[S ~[]T, T ~string](s Struct, slot int, v *S) {
	list := openList(s, slot, v, capnp.NewDataList)
	for i := 0; i < list.Len() && s.err == nil; i++ {
		if !s.encoding {
			data, err := list.At(i)
			s.ok(err)
			(*v)[i] = T(data)
		} else if s.fits(len((*v)[i])) {
			s.ok(list.Set(i, []byte((*v)[i])))
		}
	}
}

// Ints carries a slice of integers.
func Ints[S ~[]T, T integer](s Struct, slot int, v *S) {
	list := openList(s, slot, v, capnp.NewUInt64List)
	for i := range list.Len() {
		if s.encoding {
			list.Set(i, uint64((*v)[i]))
		} else {
			(*v)[i] = narrow[T](s, list.At(i))
		}
	}
}

// Bools carries a slice of booleans.
func Bools[S ~[]T, T ~bool](s Struct, slot int, v *S) {
	list := openList(s, slot, v, capnp.NewBitList)
	for i := range list.Len() {
		if s.encoding {
			list.Set(i, bool((*v)[i]))
		} else {
			(*v)[i] = T(list.At(i))
		}
	}
}

// Maybe carries a pointer to an integer, boolean or string as a list of one element or none.
func Maybe[T any](s Struct, slot int, v **T, carry func(Struct, int, *[]T)) {
	var list []T
	if *v != nil {
		list = []T{**v}
	}
	carry(s, slot, &list)
	if !s.encoding && len(list) > 0 {
		*v = &list[0]
	}
}

// openList returns the list in a slot, with *v of the same length. It is empty after an error.
func openList[L ~capnp.ListKind, S ~[]T, T any](s Struct, slot int, v *S, create func(*capnp.Segment, int32) (L, error)) L {
	if s.encoding {
		if len(*v) == 0 || !s.fits(len(*v)) {
			return L{}
		}
		list, err := create(s.raw.Segment(), int32(len(*v)))
		if !s.ok(err) || !s.ok(s.raw.SetPtr(uint16(slot), capnp.List(list).ToPtr())) {
			return L{}
		}
		return list
	}
	if !s.raw.HasPtr(uint16(slot)) {
		return L{}
	}
	list := s.pointer(slot).List()
	var element T
	if list.Len() == 0 || !s.spend(list.Len()*int(unsafe.Sizeof(element))) {
		return L{}
	}
	*v = make(S, list.Len())
	return L(list)
}

// spend reports whether decoding may allocate size more bytes.
func (p *pass) spend(size int) bool {
	p.allowance -= size
	if p.allowance < 0 {
		p.ok(errors.New("it claims more elements than it holds"))
	}
	return p.err == nil
}
