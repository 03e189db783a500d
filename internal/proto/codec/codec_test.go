package codec_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"os/exec"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/myxce/xce/internal/proto/codec"
	"github.com/myxce/xce/internal/proto/codec/sample"
	"github.com/myxce/xce/internal/proto/codec/schedcodec"
	"github.com/myxce/xce/sched"
)

// capnp runs the reference implementation on the sample schema.
func capnp(t *testing.T, conversion string, input []byte) []byte {
	if _, err := exec.LookPath("capnp"); err != nil {
		t.Skip("the capnp compiler is not installed")
	}
	cmd := exec.Command("capnp", "convert", "--short", "--import-path=../../..", conversion, "sample/sample.capnp", "Shapes")
	cmd.Stdin = bytes.NewReader(input)
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	return output
}

func TestTheReferenceImplementationAgrees(t *testing.T) {
	limit := time.Second
	want := sample.Shapes{
		Small: -3, Ratio: 0.5, On: true, State: "RUN", At: time.Unix(0, 0), Words: []string{"a", ""}, Flags: []bool{false, true},
		Limit: &limit, Changes: []sched.Change{sched.Hold{Job: sched.JobRef{ID: 7}, Release: true}},
	}
	data, err := sample.ShapesCodec.Marshal(&want)
	if err != nil {
		t.Fatal(err)
	}
	text := capnp(t, "binary:text", data)
	for _, field := range []string{"small = -3", "ratio = 0.5", `state = "RUN"`, "limit = [1000000000]", "(hold = (job = (id = 7, index = 0), release = true))"} {
		if !strings.Contains(string(text), field) {
			t.Errorf("%s is missing from %s", field, text)
		}
	}
	if got, err := sample.ShapesCodec.Unmarshal(capnp(t, "text:binary", text)); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v; want %+v", got, err, want)
	}
}

// message returns a message of one segment with these words.
func message(words ...uint64) []byte {
	data := binary.LittleEndian.AppendUint64(nil, uint64(len(words))<<32)
	for _, word := range words {
		data = binary.LittleEndian.AppendUint64(data, word)
	}
	return data
}

const oneWord, onePointer = 1 << 32, 1 << 48

func TestFieldsThatAnOlderWriterLackedAreZero(t *testing.T) {
	got, err := schedcodec.Job.Unmarshal(message(oneWord, 12))
	if want := (sched.Job{ID: 12}); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestAnArmFromANewerWriterIsNamedAsSuch(t *testing.T) {
	if _, err := schedcodec.Change.Unmarshal(message(oneWord, 999)); !errors.Is(err, codec.ErrUnknownArm) {
		t.Errorf("got %v", err)
	}
}

func TestMalformedMessagesAreRefused(t *testing.T) {
	const listPointer, ofBits = 1, 1 << 32
	for name, data := range map[string][]byte{
		"empty":                     nil,
		"text":                      []byte("GET / HTTP/1.1\r\n\r\n"),
		"no root":                   message(0),
		"cut short":                 message(oneWord, 12)[:20],
		"a half billion void items": message(onePointer, listPointer|500_000_000<<35),
		"bits posing as structs":    message(append([]uint64{onePointer, listPointer | ofBits | 6400<<35}, make([]uint64, 100)...)...),
	} {
		if _, err := schedcodec.Allocation.Unmarshal(data); !errors.Is(err, codec.ErrMalformed) {
			t.Errorf("%s: %v", name, err)
		}
	}
	if _, err := sample.ShapesCodec.Unmarshal(message(oneWord, 300)); !errors.Is(err, codec.ErrMalformed) {
		t.Errorf("300 in an int8: %v", err)
	}
}

func TestAnOversizedMessageIsRefused(t *testing.T) {
	if _, err := sample.ShapesCodec.Marshal(&sample.Shapes{Raw: make([]byte, codec.MaxSize)}); !errors.Is(err, codec.ErrTooLarge) {
		t.Errorf("got %v", err)
	}
}

func BenchmarkChange(b *testing.B) {
	var change sched.Change = sched.Job{ID: 12, Name: "sim", User: "user1", Queue: "normal", Slots: 1, Requirement: "rusage[mem=100]"}
	data, _ := schedcodec.Change.Marshal(&change)
	b.Run("encode", func(b *testing.B) {
		for b.Loop() {
			_, _ = schedcodec.Change.Marshal(&change)
		}
	})
	b.Run("decode", func(b *testing.B) {
		for b.Loop() {
			_, _ = schedcodec.Change.Unmarshal(data)
		}
	})
}

func TestAStrictCodecRefusesAValueThatItWouldDrop(t *testing.T) {
	type inner struct {
		N    int
		Text string
	}
	type value struct {
		Known, Flag bool
		Word        int
		List        []string
		Inner       inner
	}
	innerCodec := codec.Type[inner]{Words: 1, Pointers: 1, Fields: func(s codec.Struct, v *inner) {
		codec.Int(s, 0, &v.N)
		codec.String(s, 0, &v.Text)
	}}
	newer := codec.Type[value]{Words: 2, Pointers: 2, Fields: func(s codec.Struct, v *value) {
		codec.Bool(s, 0, &v.Known)
		codec.Bool(s, 1, &v.Flag)
		codec.Int(s, 1, &v.Word)
		codec.Strings(s, 0, &v.List)
		codec.Nested(s, 1, &v.Inner, &innerCodec)
	}}
	older := codec.Type[value]{Words: 1, SpareBit: 1, Fields: func(s codec.Struct, v *value) { codec.Bool(s, 0, &v.Known) }}
	listOf := func(item *codec.Type[value], strict bool) codec.Type[[]value] {
		return codec.Type[[]value]{Pointers: 1, Strict: strict, Fields: func(s codec.Struct, v *[]value) { codec.List(s, 0, v, item) }}
	}
	writer, strict, lenient := listOf(&newer, false), listOf(&older, true), listOf(&older, false)
	for _, v := range []value{{Known: true}, {Flag: true}, {Word: 1}, {List: []string{""}}, {Inner: inner{N: 1}}, {Inner: inner{Text: "a"}}} {
		data, err := writer.Marshal(&[]value{v})
		if err != nil {
			t.Fatal(err)
		}
		if _, err := lenient.Unmarshal(data); err != nil {
			t.Errorf("%+v: a lenient codec says %v", v, err)
		}
		if _, err := strict.Unmarshal(data); v.Known && err != nil || !v.Known && !errors.Is(err, codec.ErrUnknownField) {
			t.Errorf("%+v: a strict codec says %v", v, err)
		}
	}
}
