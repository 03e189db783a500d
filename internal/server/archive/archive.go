// Package archive keeps the jobs and array elements that have ended, in a bbolt file. Each controller has its own.
//
// What is added waits in memory, where readers see it, until the next flush. A crash loses nothing by that:
// the log is replayed, and writing a record again does no harm.
package archive

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"iter"
	"maps"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	bolt "go.etcd.io/bbolt"

	"github.com/myxce/xce/internal/server/state"
	"github.com/myxce/xce/internal/statefile"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

// archiveGrowth is the step by which the file grows, small enough for a disk that is nearly full.
const archiveGrowth = 128 << 10

// The archive's buckets. Numbers in keys are big-endian, so they sort.
const (
	jobsBucket     = "jobs"  // id: archivedJob
	elementsBucket = "tasks" // id, index: state.Element
	blobsBucket    = "blobs" // hash: data
	usedBucket     = "used"  // hash of a script or an environment: when a job last ended with it
	endsBucket     = "ends"  // user, NUL, minute of the end, id
	usersBucket    = "users" // user, NUL, id
	namesBucket    = "names" // user, NUL, name, NUL, id: time of the end
)

var buckets = []string{jobsBucket, elementsBucket, blobsBucket, usedBucket, endsBucket, usersBucket, namesBucket}

// Archive is a state.Archive on disk. Goroutines may share it.
type Archive struct {
	// Disk, if set before first use, may fail the writes.
	Disk statefile.Disk

	db *bolt.DB
	// writing is held by whoever writes to db.
	writing sync.Mutex

	mu       sync.Mutex
	jobs     map[int64]*state.EndedJob
	elements map[sched.JobRef]*state.Element
	// cache holds blobs that were read, which take cached bytes.
	cache  map[state.Hash]*state.Blob
	cached int
}

// Open makes the file if there is none.
func Open(path string) (a *Archive, err error) {
	defer explainArchive(path, &err)
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	// A large mapping keeps a long read, such as a backup's, from holding up a write that grows the file.
	db, err := bolt.Open(path, 0o600, &bolt.Options{FreelistType: bolt.FreelistMapType, InitialMmapSize: 1 << 30})
	if err != nil {
		return nil, err
	}
	db.AllocSize = archiveGrowth
	return &Archive{db: db, jobs: map[int64]*state.EndedJob{}, elements: map[sched.JobRef]*state.Element{}, cache: map[state.Hash]*state.Blob{}}, nil
}

// Close drops what has not been flushed.
func (a *Archive) Close() error { return a.db.Close() }

// explainArchive names the file in an error. bbolt reports a damaged page by panicking.
func explainArchive(path string, err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("it is damaged: %v", cause)
	}
	if *err != nil {
		*err = wire.ErrStorage.Errorf("archive %s: %v", path, *err)
	}
}

func (a *Archive) transact(run func(func(*bolt.Tx) error) error, body func(archiveTx) error) (err error) {
	defer explainArchive(a.db.Path(), &err)
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	return run(func(tx *bolt.Tx) error { return body(archiveTx{tx}) })
}

func (a *Archive) read(body func(archiveTx) error) error { return a.transact(a.db.View, body) }

func (a *Archive) write(body func(archiveTx) error) error {
	if err := statefile.OrReal(a.Disk).Ready(a.db.Path()); err != nil {
		return err
	}
	return a.transact(a.db.Update, body)
}

// AddElement implements state.Archive.
func (a *Archive) AddElement(el *state.Element) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.elements[el.Ref()] = el
}

// AddJob implements state.Archive.
func (a *Archive) AddJob(r *state.EndedJob) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.jobs[r.ID()] = r
}

// Flush writes all that was added before the call.
func (a *Archive) Flush() error {
	a.writing.Lock()
	defer a.writing.Unlock()
	a.mu.Lock()
	jobs, elements := maps.Clone(a.jobs), maps.Clone(a.elements)
	a.mu.Unlock()
	if len(jobs)+len(elements) == 0 {
		return nil
	}
	items, err := archiveItems(jobs, elements)
	if err == nil {
		err = a.put(items)
	}
	if err != nil {
		return err
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.jobs, a.elements = newerThan(a.jobs, jobs), newerThan(a.elements, elements)
	return nil
}

// newerThan returns a new map, since an emptied one would keep the memory of its busiest moment.
func newerThan[K, V comparable](all, written map[K]V) map[K]V {
	rest := map[K]V{}
	for key, value := range all {
		if written[key] != value {
			rest[key] = value
		}
	}
	return rest
}

func archiveItems(jobs map[int64]*state.EndedJob, elements map[sched.JobRef]*state.Element) ([]state.ArchiveItem, error) {
	var items []state.ArchiveItem
	var errs error
	add := func(bucket string, key, value []byte) {
		items = append(items, state.ArchiveItem{Bucket: bucket, Key: key, Value: value})
	}
	for ref, el := range elements {
		value, err := el.Seal()
		errs = errors.Join(errs, err)
		add(elementsBucket, numbers(ref.ID, int64(ref.Index)), value)
	}
	lastUse := map[*state.Blob]int64{}
	for id, r := range jobs {
		value, err := r.Seal()
		errs = errors.Join(errs, err)
		add(jobsBucket, numbers(id), value)
		add(endsBucket, textKey(r.User(), r.Ended/int64(time.Minute), id), nil)
		add(usersBucket, textKey(r.User(), id), nil)
		if r.Name() != "" {
			add(namesBucket, textKey(r.User()+"\x00"+r.Name(), id), numbers(r.Ended))
		}
		for _, b := range r.Blobs() {
			lastUse[b] = max(lastUse[b], r.Ended)
		}
	}
	delete(lastUse, nil)
	for b, at := range lastUse {
		hash := b.Hash()
		add(blobsBucket, hash[:], []byte(b.Data()))
		if !b.IsTemplate() {
			add(usedBucket, hash[:], numbers(at))
		}
	}
	slices.SortFunc(items, byKey)
	return items, errs
}

func byKey(a, b state.ArchiveItem) int { return bytes.Compare(a.Key, b.Key) }

// put is fastest for items in order of key.
func (a *Archive) put(items []state.ArchiveItem) error {
	return a.write(func(tx archiveTx) error {
		for _, item := range items {
			b, err := tx.CreateBucketIfNotExists([]byte(item.Bucket))
			if err != nil {
				return err
			}
			b.FillPercent = 0.9 // keys mostly rise
			if item.Bucket == blobsBucket && bytes.Equal(b.Get(item.Key), item.Value) {
				continue
			}
			if err := b.Put(item.Key, item.Value); err != nil {
				return err
			}
		}
		return nil
	})
}

// Prune frees the scripts and environments that no job has ended with since before.
func (a *Archive) Prune(before time.Time) error {
	a.writing.Lock()
	defer a.writing.Unlock()
	var unused [][]byte
	err := a.read(func(tx archiveTx) error {
		for key, value := range tx.under(usedBucket, nil, nil) {
			if number(value) < before.UnixNano() {
				unused = append(unused, bytes.Clone(key))
			}
		}
		return nil
	})
	if err != nil || len(unused) == 0 {
		return err
	}
	return a.write(func(tx archiveTx) (err error) {
		for _, key := range unused {
			err = errors.Join(err, tx.Bucket([]byte(usedBucket)).Delete(key), tx.Bucket([]byte(blobsBucket)).Delete(key))
		}
		return err
	})
}

// Export writes all that was added before the call. It works even if the archive's own disk is full.
func (a *Archive) Export(out io.Writer) error {
	a.mu.Lock()
	jobs, elements := maps.Clone(a.jobs), maps.Clone(a.elements)
	a.mu.Unlock()
	unflushed, err := archiveItems(jobs, elements)
	if err != nil {
		return err
	}
	var writeErr error
	readErr := a.read(func(tx archiveTx) error {
		writeErr = state.WriteArchive(out, tx.itemsThen(unflushed))
		return nil
	})
	return cmp.Or(readErr, writeErr)
}

// itemsThen yields all that is on disk, and then what is newer.
func (tx archiveTx) itemsThen(newer []state.ArchiveItem) iter.Seq[state.ArchiveItem] {
	return func(yield func(state.ArchiveItem) bool) {
		for _, bucket := range buckets {
			for key, value := range tx.under(bucket, nil, nil) {
				if !yield(state.ArchiveItem{Bucket: bucket, Key: key, Value: value}) {
					return
				}
			}
		}
		slices.Values(newer)(yield)
	}
}

// Import takes in what another archive's Export wrote.
func (a *Archive) Import(r io.Reader) error {
	if err := a.Flush(); err != nil {
		return err
	}
	a.writing.Lock()
	defer a.writing.Unlock()
	return state.ReadArchive(r, a.put)
}

func numbers(values ...int64) []byte {
	key := make([]byte, 0, 8*len(values))
	for _, v := range values {
		key = binary.BigEndian.AppendUint64(key, uint64(v))
	}
	return key
}

func textKey(text string, values ...int64) []byte {
	return append([]byte(text+"\x00"), numbers(values...)...)
}

// number reads the number that ends data.
func number(data []byte) int64 { return int64(binary.BigEndian.Uint64(data[len(data)-8:])) }
