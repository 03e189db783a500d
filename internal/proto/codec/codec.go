// Package codec is the run-time half of XCE's Cap'n Proto codecs. The other half is written by wiregen.
//
// A generated [Type] lists a struct's fields once, and that one list serves to encode and to decode,
// so the two cannot disagree. Empty slices decode as nil, and times decode in the local zone.
package codec

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"sync"

	"capnproto.org/go/capnp/v3"
)

// MaxSize is the size of the largest message, in bytes.
const MaxSize = 64 << 20

// maxExpansion bounds the memory that lists may take once decoded, as a multiple of the message's size.
const maxExpansion = 16

var (
	// ErrTooLarge means that a message would exceed MaxSize.
	ErrTooLarge = errors.New("message is larger than the limit of 64 MiB")
	// ErrMalformed is wrapped by errors about bytes that are not a message of the expected type.
	ErrMalformed = errors.New("malformed message")
	// ErrUnknownArm is wrapped by errors about a union's arm that this release does not know.
	ErrUnknownArm = errors.New("unknown kind of message, perhaps from a newer release")
	// ErrUnknownField is wrapped by a strict codec's errors about a field that this release does not know.
	ErrUnknownField = errors.New("unknown field, perhaps from a newer release")
)

// Type is the codec of T. Goroutines may share it.
type Type[T any] struct {
	// Words and Pointers are the sizes of the struct's two sections.
	Words, Pointers uint16
	// SpareBit is the first unused bit of the word that holds the last Bool, or 0 if there is none.
	SpareBit int
	// Strict refuses a message that has a value in an unknown field at any depth. Others skip that field.
	Strict bool
	// Fields passes each field of v to this package's function for its type.
	Fields func(s Struct, v *T)

	spare sync.Pool
}

// borrow lends a zero T to pass to Fields. A local one would move to the heap, since that is called through a pointer.
func (t *Type[T]) borrow() *T {
	if v, ok := t.spare.Get().(*T); ok {
		return v
	}
	return new(T)
}

func (t *Type[T]) giveBack(v *T) {
	var zero T
	*v = zero
	t.spare.Put(v)
}

// Struct is a struct in a message that is being encoded or decoded.
type Struct struct {
	raw capnp.Struct
	*pass
}

// pass is the state of one encoding or decoding. It keeps the first error, so that fields need not return one.
type pass struct {
	encoding, strict bool
	allowance        int
	err              error
	// message is the one that is being encoded.
	message capnp.Message
}

var passes = sync.Pool{New: func() any { return new(pass) }}

func (p *pass) end() {
	p.message.Release()
	p.encoding, p.strict, p.err = false, false, nil
	passes.Put(p)
}

func (p *pass) ok(err error) bool {
	if p.err == nil {
		p.err = err
	}
	return p.err == nil
}

func (t *Type[T]) size() capnp.ObjectSize {
	return capnp.ObjectSize{DataSize: capnp.Size(t.Words) * 8, PointerCount: t.Pointers}
}

// Marshal returns v as a message in Cap'n Proto's standard stream encoding.
func (t *Type[T]) Marshal(v *T) ([]byte, error) { return t.Append(nil, v) }

// Append is Marshal onto the end of dst.
func (t *Type[T]) Append(dst []byte, v *T) ([]byte, error) {
	p := passes.Get().(*pass)
	defer p.end()
	segment, err := p.message.Reset(capnp.SingleSegment(nil))
	if err != nil {
		return nil, err
	}
	root, err := capnp.NewRootStruct(segment, t.size())
	if err != nil {
		return nil, err
	}
	held := t.borrow()
	defer t.giveBack(held)
	*held, p.encoding = *v, true
	t.Fields(Struct{root, p}, held)
	if p.err != nil {
		return nil, p.err
	}
	// The header of a message of one segment: the count less one, and the size in words.
	const headerSize = 8
	data := segment.Data()
	if headerSize+len(data) > MaxSize {
		return nil, ErrTooLarge
	}
	dst = binary.LittleEndian.AppendUint64(slices.Grow(dst, headerSize+len(data)), uint64(len(data)/8)<<32)
	return append(dst, data...), nil
}

// Unmarshal decodes a message. The result shares no memory with data.
func (t *Type[T]) Unmarshal(data []byte) (T, error) {
	var zero T
	if len(data) > MaxSize {
		return zero, ErrTooLarge
	}
	v := t.borrow()
	defer t.giveBack(v)
	switch err := decode(data, t.Strict, func(s Struct) { t.carry(s, v) }); {
	case err == nil:
		return *v, nil
	case errors.Is(err, ErrUnknownArm), errors.Is(err, ErrUnknownField):
		return zero, err
	default:
		return zero, fmt.Errorf("%w: %w", ErrMalformed, err)
	}
}

func decode(data []byte, strict bool, fields func(Struct)) (err error) {
	// The library panics on some pointers that no encoder writes.
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%v", cause)
		}
	}()
	msg, err := capnp.Unmarshal(data)
	if err != nil {
		return err
	}
	defer msg.Release()
	// Each object is read once, so only pointers that share a target can spend more than this.
	msg.ResetReadLimit(2 * uint64(len(data)))
	root, err := msg.Root()
	if err != nil {
		return err
	}
	if !root.Struct().IsValid() {
		return errors.New("its root is not a struct")
	}
	p := passes.Get().(*pass)
	defer p.end()
	p.strict, p.allowance = strict, maxExpansion*len(data)+4096
	fields(Struct{root.Struct(), p})
	return p.err
}
