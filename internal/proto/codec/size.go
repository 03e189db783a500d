package codec

import (
	"iter"
	"reflect"
	"time"
)

const wordSize = 8

var timeType = reflect.TypeFor[time.Time]()

// Size estimates the bytes that v takes in a message, without encoding it. It is never less than half the truth.
func Size[T any](v *T) int { return sizeOf(reflect.ValueOf(v)) }

// sizeOf allows each value a word for itself or its pointer, and text another for its padding.
func sizeOf(v reflect.Value) int {
	size := wordSize
	switch v.Kind() {
	case reflect.String:
		size += wordSize + v.Len()
	case reflect.Pointer, reflect.Interface:
		size += wordSize
		if !v.IsNil() {
			size += sizeOf(v.Elem())
		}
	case reflect.Slice, reflect.Array:
		size += wordSize
		if v.Type().Elem().Kind() == reflect.Uint8 {
			return size + v.Len()
		}
		for i := range v.Len() {
			size += sizeOf(v.Index(i))
		}
	case reflect.Struct:
		if v.Type() == timeType {
			return size + wordSize*int(Time.Words)
		}
		for i := range v.NumField() {
			size += sizeOf(v.Field(i))
		}
	}
	return size
}

// Fitting returns how many of the first items fit in maxItems and maxBytes. One item always fits.
func Fitting[T any](items []T, maxItems, maxBytes int) int {
	items = items[:min(len(items), maxItems)]
	if len(items) == 1 {
		return 1
	}
	for i := range items {
		maxBytes -= Size(&items[i])
		if maxBytes < 0 {
			return max(i, 1)
		}
	}
	return len(items)
}

// Batches cuts items into runs that are each Fitting.
func Batches[T any](items []T, maxItems, maxBytes int) iter.Seq[[]T] {
	return func(yield func([]T) bool) {
		for rest := items; len(rest) > 0; {
			n := Fitting(rest, maxItems, maxBytes)
			if !yield(rest[:n:n]) {
				return
			}
			rest = rest[n:]
		}
	}
}
