// Package damage spoils files for the tests that sweep a directory.
package damage

import (
	"flag"
	"fmt"
	"io/fs"
	"iter"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"
)

var (
	places = flag.Int("places", 0, "the number of places at which a sweep damages its directory; 0 is a short sweep")
	seed   = flag.Uint64("places-seed", 1, "the seed of those places")
)

// A Place is one act of damage.
type Place struct {
	// Number counts from 0.
	Number int
	random *rand.Rand
}

// Sweep yields as many places as -places asks for, or else short.
func Sweep(short int) iter.Seq[Place] {
	if *places > 0 {
		short = *places
	}
	return func(yield func(Place) bool) {
		for n := 0; n < short && yield(Place{n, rand.New(rand.NewPCG(*seed, uint64(n)))}); n++ {
		}
	}
}

// Spoil flips a bit in, cuts short or deletes one of the plain files under dir. It returns the file and what it did.
func (p Place) Spoil(t testing.TB, dir string) (path, what string) {
	t.Helper()
	path = p.pickFile(t, dir)
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	switch kind := p.random.IntN(10); {
	case kind == 0 || len(data) == 0:
		what, err = "deleted", os.Remove(path)
	case kind < 4:
		// Pages and frames start at round offsets, where a cut is hardest to notice.
		size := p.random.IntN(len(data)) &^ []int{0, 7, 4095}[kind-1]
		what, err = fmt.Sprintf("cut from %d to %d bytes", len(data), size), os.Truncate(path, int64(size))
	default:
		offset, bit := p.pickOffset(data), p.random.IntN(8)
		data[offset] ^= 1 << bit
		what, err = fmt.Sprintf("flipped at offset %d, bit %d", offset, bit), os.WriteFile(path, data, 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
	return path, fmt.Sprintf("place %d: %s %s", p.Number, path, what)
}

// pickFile gives each folder the same chance, however many files another has. Few tries go to empty files, such as locks.
func (p Place) pickFile(t testing.TB, dir string) string {
	t.Helper()
	var folders [][]string
	index := map[string]int{}
	err := filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		if info, err := entry.Info(); err != nil || info.Size() == 0 && p.random.IntN(10) > 0 {
			return err
		}
		if _, known := index[filepath.Dir(path)]; !known {
			index[filepath.Dir(path)], folders = len(folders), append(folders, nil)
		}
		i := index[filepath.Dir(path)]
		folders[i] = append(folders[i], path)
		return nil
	})
	if err != nil || len(folders) == 0 {
		t.Fatalf("no files in %s: %v", dir, err)
	}
	files := folders[p.random.IntN(len(folders))]
	return files[p.random.IntN(len(files))]
}

// pickOffset keeps near bytes that are in use, and often to the headers at the start of a page.
func (p Place) pickOffset(data []byte) (offset int) {
	const page, headers, word = 4096, 128, 8
	for range 100 {
		offset = p.random.IntN(len(data))
		if len(data) > page && p.random.IntN(3) == 0 {
			offset -= offset % page / headers * headers
		}
		for _, b := range data[offset-offset%word : offset+1] {
			if b != 0 {
				return offset
			}
		}
	}
	return offset
}
