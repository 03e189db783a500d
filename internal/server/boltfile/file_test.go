package boltfile

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"
	bolt "go.etcd.io/bbolt"
	"pgregory.net/rapid"

	"github.com/myxce/xce/internal/test/damage"
)

func must(t interface{ Fatal(...any) }, err error) {
	if err != nil {
		t.Fatal(err)
	}
}

func key(n int) []byte { return fmt.Appendf(nil, "%0200d", n) }

func contents(f *File) (map[string]string, error) {
	all := map[string]string{}
	return all, f.View(func(r *Reader) error {
		for item := range r.All {
			all[item.Bucket+string(item.Key)] = string(item.Value)
		}
		return nil
	})
}

func TestReadsWhatBboltWrote(t *testing.T) {
	path := filepath.Join(t.TempDir(), "db")
	rapid.Check(t, func(t *rapid.T) {
		must(t, os.RemoveAll(path))
		f, err := Open(path)
		must(t, err)
		defer f.Close()
		f.db.NoSync, f.db.NoGrowSync = true, true
		model := map[string]string{}
		for range rapid.IntRange(1, 6).Draw(t, "transactions") {
			bucket := rapid.SampledFrom([]string{"a", "z"}).Draw(t, "bucket")
			first, count, step := rapid.IntRange(0, 500).Draw(t, "first"), rapid.IntRange(0, 400).Draw(t, "count"), rapid.IntRange(1, 2).Draw(t, "step")
			size := rapid.SampledFrom([]int{-1, -1, 0, 0, 300, 300, 2500}).Draw(t, "size")
			must(t, f.Update(func(w *Writer) error {
				for i := range count {
					if k := key(first + i*step); size < 0 {
						w.Delete(bucket, k)
						delete(model, bucket+string(k))
					} else {
						model[bucket+string(k)] = string(bytes.Repeat([]byte{byte(i)}, size))
						w.Put(bucket, k, []byte(model[bucket+string(k)]))
					}
				}
				return nil
			}))
			probe := key(rapid.IntRange(0, 900).Draw(t, "probe"))
			must(t, f.View(func(r *Reader) error {
				got := r.Get(bucket, probe)
				if want, ok := model[bucket+string(probe)]; ok != (got != nil) || string(got) != want {
					t.Errorf("got %d bytes, want %d", len(got), len(want))
				}
				return nil
			}))
		}
		got, err := contents(f)
		must(t, err)
		if !maps.Equal(got, model) {
			t.Fatalf("read %d keys, want %d", len(got), len(model))
		}
	})
}

// filled returns a file whose tree has three levels, and which has free pages.
func filled(t *testing.T) (path string, f *File) {
	path = filepath.Join(t.TempDir(), "db")
	f, err := Open(path)
	must(t, err)
	t.Cleanup(func() { f.Close() })
	for _, n := range []int{100, 500, 0} {
		must(t, f.Update(func(w *Writer) error {
			for i := range n {
				w.Put("a", key(i), []byte("value"))
			}
			return nil
		}))
	}
	return path, f
}

func isDamage(err error) bool {
	_, ok := errors.AsType[*DamageError](err)
	return ok
}

func TestDamageIsFoundOrHarmless(t *testing.T) {
	path, sound := filled(t)
	want, err := contents(sound)
	must(t, err)
	data, err := os.ReadFile(path)
	must(t, err)
	path = filepath.Join(t.TempDir(), "db")
	for place := range damage.Sweep(300) {
		must(t, os.WriteFile(path, data[:sound.Size()], 0o600))
		_, what := place.Spoil(t, filepath.Dir(path))
		f, err := Inspect(path)
		var got map[string]string
		if err == nil {
			got, err = contents(f)
			must(t, f.Close())
		}
		if !isDamage(err) && !errors.Is(err, os.ErrNotExist) && !cmp.Equal(got, want) {
			t.Errorf("%s: read %d of %d keys, with error %v", what, len(got), len(want), err)
		}
	}
}

func TestPageThatLeadsToItselfFailsReadsAndWrites(t *testing.T) {
	path, f := filled(t)
	var root node
	must(t, f.View(func(r *Reader) error {
		r.buckets(nil, func(b element) bool { root, _ = r.bucketRoot(b); return false })
		return nil
	}))
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	must(t, err)
	defer file.Close()
	for i := range root.count {
		_, err = file.WriteAt(order.AppendUint64(nil, root.id), int64(root.id*f.latest.Load().size)+int64(headerSize+i*elementSize+8))
		must(t, err)
	}
	<-f.latest.Load().spare // it has the sound page
	for _, k := range [][]byte{key(0), key(499)} {
		read := f.View(func(r *Reader) error { r.Get("a", k); return nil })
		written := f.Update(func(w *Writer) error { w.Put("a", k, nil); return nil })
		if !isDamage(read) || !isDamage(written) {
			t.Errorf("a read gives %v, and a write %v", read, written)
		}
	}
	found := 0
	must(t, Scavenge(path, func(_, value []byte) error {
		found += bytes.Count(value, []byte("value"))
		return nil
	}))
	if found != 500 {
		t.Errorf("scavenged %d of 500 values", found)
	}
}

func TestWriteByAnEarlierReleaseIsSealedAfresh(t *testing.T) {
	path, f := filled(t)
	before := f.Mark()
	must(t, f.Close())
	db, err := bolt.Open(path, 0o600, nil)
	must(t, err)
	must(t, db.Update(func(tx *bolt.Tx) error { return tx.Bucket([]byte("a")).Delete(key(7)) }))
	must(t, db.Close())

	f, err = Open(path)
	must(t, err)
	defer f.Close()
	wasSealed := f.IsSealed()
	must(t, f.Update(func(*Writer) error { return nil }))
	must(t, f.Verify(t.Context()))
	if wasSealed || !f.IsSealed() || !f.Mark().Covers(before) || before.Covers(f.Mark()) {
		t.Errorf("sealed: %v, then %v; the mark went from %v to %v", wasSealed, f.IsSealed(), before, f.Mark())
	}
}
