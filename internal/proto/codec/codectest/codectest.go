// Package codectest checks generated codecs. wiregen writes the tests that call it.
package codectest

import (
	"reflect"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/myxce/xce/internal/proto/codec"
)

// Unions lists the arms of each union, which reflection cannot discover.
type Unions map[reflect.Type][]any

// Message is a codec under test.
type Message struct {
	name      string
	roundTrip func(*rapid.T, Unions)
	example   func(Unions) ([]byte, error)
	decode    func(*testing.T, []byte)
}

var exportAll = cmp.Exporter(func(reflect.Type) bool { return true })

// Of prepares the checks of one codec.
func Of[T any](c *codec.Type[T]) Message {
	return Message{
		name: reflect.TypeFor[T]().Name(),
		roundTrip: func(t *rapid.T, unions Unions) {
			want := Values[T](unions).Draw(t, "value")
			data, err := c.Marshal(&want)
			if err != nil {
				t.Fatal(err)
			}
			if size := codec.Size(&want); 2*size < len(data) {
				t.Fatalf("a message of %d bytes was estimated at %d", len(data), size)
			}
			got, err := c.Unmarshal(data)
			if err != nil {
				t.Fatal(err)
			}
			clear(data) // as the next user of a borrowed buffer would
			if !reflect.DeepEqual(want, got) {
				t.Fatalf("is the codec stale? Run go generate (-sent +received):\n%s", cmp.Diff(want, got, exportAll))
			}
		},
		example: func(unions Unions) ([]byte, error) {
			v := Values[T](unions).Example(1)
			return c.Marshal(&v)
		},
		decode: func(t *testing.T, data []byte) {
			if v, err := c.Unmarshal(data); err == nil {
				if _, err := c.Marshal(&v); err != nil {
					t.Errorf("a decoded %T does not encode: %v", v, err)
				}
			}
		},
	}
}

// RoundTrip checks that any value of each message survives encoding and decoding.
func RoundTrip(t *testing.T, unions Unions, messages []Message) {
	for _, m := range messages {
		t.Run(m.name, rapid.MakeCheck(func(t *rapid.T) { m.roundTrip(t, unions) }))
	}
}

// Fuzz gives arbitrary bytes to each message's decoder.
func Fuzz(f *testing.F, unions Unions, messages []Message) {
	for _, m := range messages {
		data, err := m.example(unions)
		if err != nil {
			f.Fatal(err)
		}
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, m := range messages {
			m.decode(t, data)
		}
	})
}

// Values generates values of T with every field that a codec carries filled in.
func Values[T any](unions Unions) *rapid.Generator[T] {
	return rapid.Custom(func(t *rapid.T) (v T) {
		rapid.Bool().Draw(t, "") // rapid insists on one draw, even for an empty struct
		unions.fill(t, reflect.ValueOf(&v).Elem())
		return v
	})
}

func (u Unions) fill(t *rapid.T, v reflect.Value) {
	switch kind := v.Kind(); {
	case v.Type() == reflect.TypeFor[time.Time]():
		if rapid.Bool().Draw(t, "") {
			v.Set(reflect.ValueOf(time.Unix(rapid.Int64Range(-1e10, 1e12).Draw(t, ""), rapid.Int64Range(0, 1e9-1).Draw(t, ""))))
		}
	case kind == reflect.Bool:
		v.SetBool(rapid.Bool().Draw(t, ""))
	case v.CanInt():
		v.SetInt(rapid.Int64().Draw(t, ""))
	case v.CanUint():
		v.SetUint(rapid.Uint64().Draw(t, ""))
	case v.CanFloat():
		v.SetFloat(rapid.Float64().Draw(t, ""))
	case kind == reflect.String:
		v.SetString(string(rapid.SliceOfN(rapid.Byte(), 0, 9).Draw(t, "")))
	default:
		u.fillComposite(t, v)
	}
}

func (u Unions) fillComposite(t *rapid.T, v reflect.Value) {
	switch v.Kind() {
	case reflect.Slice:
		if n := rapid.IntRange(0, 3).Draw(t, ""); n > 0 {
			v.Set(reflect.MakeSlice(v.Type(), n, n))
		}
		fallthrough
	case reflect.Array:
		for i := range v.Len() {
			u.fill(t, v.Index(i))
		}
	case reflect.Pointer:
		if rapid.Bool().Draw(t, "") {
			v.Set(reflect.New(v.Type().Elem()))
			u.fill(t, v.Elem())
		}
	case reflect.Interface:
		v.Set(u.drawArm(t, reflect.TypeOf(rapid.SampledFrom(u[v.Type()]).Draw(t, ""))))
	case reflect.Struct:
		for i := range v.NumField() {
			if field := v.Field(i); v.Type().Field(i).Tag.Get("wire") != "-" {
				// NewAt makes an unexported field settable.
				u.fill(t, reflect.NewAt(field.Type(), field.Addr().UnsafePointer()).Elem())
			}
		}
	default:
		t.Fatalf("no codec carries a %s", v.Type())
	}
}

func (u Unions) drawArm(t *rapid.T, arm reflect.Type) reflect.Value {
	if arm.Kind() == reflect.Pointer {
		return u.drawArm(t, arm.Elem()).Addr()
	}
	v := reflect.New(arm).Elem()
	u.fill(t, v)
	return v
}
