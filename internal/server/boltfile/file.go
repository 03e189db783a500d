// Package boltfile keeps keys in a bbolt file that may be damaged.
//
// bbolt trusts its pages: one wrong pointer makes it loop or overflow its stack, and a wrong key goes unnoticed.
// So bbolt only writes here. This package reads the pages itself and checks each, also on the way to a key that is
// to be written. Each transaction renews a seal, with a checksum of all the items.
package boltfile

import (
	"context"
	"errors"
	"os"
	"runtime/debug"
	"sync"
	"sync/atomic"

	bolt "go.etcd.io/bbolt"
)

const (
	// growth is the step by which the file grows, small enough for a disk that is nearly full.
	growth = 128 << 10
	// A large mapping keeps a long read, such as a backup's, from holding up a write that grows the file.
	mappingSize = 1 << 30
)

// File is an open file. Goroutines may share it.
type File struct {
	file *os.File
	// db is nil if the file is only read.
	db *bolt.DB
	// writing is held during a write, and until latest has moved on.
	writing sync.Mutex
	latest  atomic.Pointer[version]
}

// A version is the file as a transaction left it.
type version struct {
	pages
	seal seal
	// spare passes a cache from one View to the next, as a listing makes one for each job.
	spare chan nodeCache
}

// Inspect opens a file that nobody writes to, and changes nothing. It checks only the first pages.
func Inspect(path string) (*File, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	f := &File{file: file}
	if err = f.refresh(); err == nil {
		_, _, err = f.latest.Load().free()
	}
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return f, nil
}

// Open is Inspect for writing as well. It makes a file that is missing. One whose seal is missing or
// out of date is checked from end to end, and sealed by the next write.
func Open(path string) (f *File, err error) {
	if _, err := os.Stat(path); errors.Is(err, os.ErrNotExist) {
		if err := create(path); err != nil {
			return nil, err
		}
	}
	if f, err = Inspect(path); err != nil {
		return nil, err
	}
	if !f.IsSealed() {
		err = f.sumUp()
	}
	if err == nil {
		err = guard(func() (err error) {
			f.db, err = bolt.Open(path, 0o600, &bolt.Options{FreelistType: bolt.FreelistMapType, InitialMmapSize: mappingSize})
			return err
		})
	}
	if err != nil {
		return nil, errors.Join(err, f.Close())
	}
	f.db.AllocSize = growth
	return f, nil
}

// create leaves a whole file or none. The caller syncs the directory.
func create(path string) error {
	draft := path + ".tmp"
	if err := os.RemoveAll(draft); err != nil {
		return err
	}
	db, err := bolt.Open(draft, 0o600, nil)
	if err != nil {
		return err
	}
	if err := db.Close(); err != nil {
		return err
	}
	return os.Rename(draft, path)
}

func (f *File) refresh() error {
	info, err := f.file.Stat()
	if err != nil {
		return err
	}
	p, err := readMeta(f.file, info.Size())
	if err != nil {
		return err
	}
	if last := f.latest.Load(); last != nil && p.generation < last.generation {
		return damaged("it has lost its latest write")
	}
	r := &Reader{pages: p}
	next := &version{p, r.seal(), make(chan nodeCache, 1)}
	if r.err == nil {
		f.latest.Store(next)
	}
	return r.err
}

func (f *File) sumUp() error {
	v := *f.latest.Load()
	r := &Reader{pages: v.pages}
	v.seal.Sum = r.scan(func(Item) bool { return true })
	f.latest.Store(&v)
	return r.err
}

// guard turns a panic of bbolt's into an error.
func guard(call func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = damaged("%v", cause)
		}
	}()
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	return call()
}

// Close waits for the transactions that are under way.
func (f *File) Close() (err error) {
	if f.db != nil {
		err = f.db.Close()
	}
	return errors.Join(err, f.file.Close())
}

// Size returns the bytes that a check of the whole may have to read.
func (f *File) Size() int64 {
	v := f.latest.Load()
	return int64(v.end * v.size)
}

// IsSealed is false for a file that is new, or that a release without seals wrote last.
func (f *File) IsSealed() bool {
	v := f.latest.Load()
	return v.seal.ID != 0 && v.seal.Generation == v.generation
}

// Mark returns the present moment of the file, or zero if it has never been sealed.
func (f *File) Mark() Mark {
	v := f.latest.Load()
	if v.seal.ID == 0 {
		return Mark{}
	}
	return Mark{v.seal.ID, v.generation}
}

// View calls read. Damage that the Reader met outranks read's own error.
func (f *File) View(read func(*Reader) error) error {
	v := f.latest.Load()
	if f.db != nil {
		// While a transaction of bbolt's is open, no page of its version or a later one is reused.
		tx, err := f.begin()
		if err != nil {
			return err
		}
		defer tx.Rollback() //nolint:errcheck // it only reads
		if v, err = f.since(uint64(tx.ID())); err != nil {
			return err
		}
	}
	r := &Reader{pages: v.pages}
	select {
	case r.cache = <-v.spare:
	default:
	}
	r.ok(read(r))
	select {
	case v.spare <- r.cache:
	default:
	}
	return r.err
}

func (f *File) begin() (tx *bolt.Tx, err error) {
	if _, sound := metaAt(f.file, 0); !sound {
		// bbolt would panic, and keep its locks, if the other one were damaged too.
		if _, err := readMeta(f.file, f.Size()); err != nil {
			return nil, err
		}
	}
	return f.db.Begin(false)
}

// since returns a version that is no older than generation.
func (f *File) since(generation uint64) (*version, error) {
	if v := f.latest.Load(); v.generation >= generation {
		return v, nil
	}
	f.writing.Lock()
	defer f.writing.Unlock()
	err := f.refresh()
	return f.latest.Load(), err
}

// Verify checks the whole file.
func (f *File) Verify(ctx context.Context) error {
	return f.View(func(r *Reader) error {
		for range r.All {
			if ctx.Err() != nil {
				break
			}
		}
		return ctx.Err()
	})
}

// A Writer changes the file. Its Reader sees the file as it was before.
type Writer struct {
	*Reader
	tx  *bolt.Tx
	sum uint64
}

// Update calls write, and commits unless that fails or meets damage.
func (f *File) Update(write func(*Writer) error) error {
	f.writing.Lock()
	defer f.writing.Unlock()
	v := f.latest.Load()
	w := &Writer{Reader: &Reader{pages: v.pages}, sum: v.seal.Sum}
	if _, err := readMeta(f.file, f.Size()); err != nil {
		return err
	}
	err := guard(func() error {
		return f.db.Update(func(tx *bolt.Tx) error {
			w.tx = tx
			if uint64(tx.ID()) != v.generation+1 {
				return errOutOfStep
			}
			w.ok(write(w))
			w.renew(v.seal)
			return w.err
		})
	})
	if err != nil && !errors.Is(err, errOutOfStep) {
		return err
	}
	return errors.Join(err, f.refresh())
}

// errOutOfStep follows a commit that was reported as failed, and yet took effect.
var errOutOfStep = errors.New("it has changed since it was last read")

func (w *Writer) renew(old seal) {
	next := seal{Mark{old.ID, uint64(w.tx.ID())}, w.sum}
	if next.ID == 0 {
		next.ID = newID()
	}
	w.Put(sealBucket, []byte(sealKey), next.bytes())
}

// bucket checks the way to a key, and takes the key's present value out of the sum. It is nil after an error.
func (w *Writer) bucket(name string, key []byte) *bolt.Bucket {
	w.Get(name, key)
	if w.err != nil {
		return nil
	}
	b, err := w.tx.CreateBucketIfNotExists([]byte(name))
	if !w.ok(err) {
		return nil
	}
	b.FillPercent = 0.9 // keys mostly rise
	if old := b.Get(key); old != nil {
		w.sum -= checksum(name, key, old)
	}
	return b
}

// MakeBucket makes a bucket, unless it is there. Put does so by itself.
func (w *Writer) MakeBucket(name string) { w.bucket(name, nil) }

// Put is fastest for keys in rising order. value must stay as it is until the commit.
func (w *Writer) Put(bucket string, key, value []byte) {
	if value == nil {
		value = []byte{} // until the commit, bbolt would not tell it from a missing key
	}
	if b := w.bucket(bucket, key); b != nil && w.ok(b.Put(key, value)) {
		w.sum += checksum(bucket, key, value)
	}
}

// Delete does nothing if the key is missing.
func (w *Writer) Delete(bucket string, key []byte) {
	if b := w.bucket(bucket, key); b != nil {
		w.ok(b.Delete(key))
	}
}
