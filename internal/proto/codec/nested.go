package codec

import (
	"fmt"
	"unsafe"

	"capnproto.org/go/capnp/v3"
)

// Nested carries a struct or a union.
func Nested[T any](s Struct, slot int, v *T, t *Type[T]) {
	if child := s.child(slot, t.size()); child.IsValid() {
		t.carry(Struct{child, s.pass}, v)
	}
}

// Sparse is Nested for a struct that can be compared. It leaves a zero one out, which reads the same and costs less.
func Sparse[T comparable](s Struct, slot int, v *T, t *Type[T]) {
	var zero T
	if s.encoding && *v != zero || !s.encoding && s.raw.HasPtr(uint16(slot)) {
		Nested(s, slot, v, t)
	}
}

// Optional carries a pointer to a struct, which may be nil.
func Optional[T any](s Struct, slot int, v **T, t *Type[T]) {
	if !s.encoding && s.raw.HasPtr(uint16(slot)) && s.spend(int(unsafe.Sizeof(**v))) {
		*v = new(T)
	}
	if *v != nil {
		Nested(s, slot, *v, t)
	}
}

func (s Struct) child(slot int, size capnp.ObjectSize) capnp.Struct {
	if !s.encoding {
		return s.pointer(slot).Struct()
	}
	child, err := capnp.NewStruct(s.raw.Segment(), size)
	if !s.ok(err) || !s.ok(s.raw.SetPtr(uint16(slot), child.ToPtr())) {
		return capnp.Struct{}
	}
	return child
}

// A union is a struct that holds nothing else: its tag comes first, and its arms share the one pointer.
const tagOffset, armSlot = 0, 0

// Arm carries the union v if it holds a T, and reports whether it does.
func Arm[U, T any](s Struct, tag uint16, v *U, t *Type[T]) bool {
	if s.encoding {
		if _, holds := any(*v).(T); !holds {
			return false
		}
		s.raw.SetUint16(tagOffset, tag)
		arm := t.borrow()
		*arm = any(*v).(T)
		Nested(s, armSlot, arm, t)
		t.giveBack(arm)
		return true
	}
	if s.raw.Uint16(tagOffset) != tag {
		return false
	}
	arm := t.borrow()
	if s.spend(int(unsafe.Sizeof(*arm))) {
		Nested(s, armSlot, arm, t)
		*v = any(*arm).(U)
	}
	t.giveBack(arm)
	return true
}

// PointerArm is Arm for a union that holds a *T.
func PointerArm[U, T any](s Struct, tag uint16, v *U, t *Type[T]) bool {
	arm, holds := any(*v).(*T)
	switch {
	case s.encoding && holds && arm != nil:
		s.raw.SetUint16(tagOffset, tag)
	case !s.encoding && s.raw.Uint16(tagOffset) == tag && s.spend(int(unsafe.Sizeof(*arm))):
		arm = new(T)
		*v = any(arm).(U)
	default:
		return false
	}
	Nested(s, armSlot, arm, t)
	return true
}

// NoArm ends a union that no arm matched. That is an error unless the union is nil.
func NoArm[U any](s Struct, v *U) {
	if s.encoding && any(*v) != nil {
		s.ok(fmt.Errorf("%T has no place in the schema", *v))
	}
	if tag := s.raw.Uint16(tagOffset); tag != 0 {
		s.ok(fmt.Errorf("%w (tag %d)", ErrUnknownArm, tag))
	}
}
