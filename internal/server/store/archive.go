package store

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"maps"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	bolt "go.etcd.io/bbolt"

	"github.com/myxce/xce/internal/proto/codec"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

// payloadLife is how long the archive keeps a script or an environment after the last job that used it ended.
const payloadLife = 7 * 24 * time.Hour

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

type archivedJob struct {
	Job     jobRecord
	Outcome outcome
	Ended   int64
}

// An archiveItem is one key of the archive, as it travels.
type archiveItem struct {
	Bucket     string
	Key, Value []byte
}

// archive holds the jobs and elements that have ended. Each controller has its own.
//
// What is added waits in memory, where readers see it, until the next flush. A crash loses nothing by that:
// the log is replayed, and writing a record again does no harm.
type archive struct {
	db *bolt.DB
	// writing is held by whoever writes to db.
	writing sync.Mutex

	mu       sync.Mutex
	jobs     map[int64]*endedJob
	elements map[sched.JobRef]*Element
	// cache holds blobs that were read, which take cached bytes.
	cache  map[hash]*blob
	cached int
}

func openArchive(path string) (a *archive, err error) {
	defer explainArchive(path, &err)
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	// A large mapping keeps a long read, such as a backup's, from holding up a write that grows the file.
	db, err := bolt.Open(path, privateFile, &bolt.Options{FreelistType: bolt.FreelistMapType, InitialMmapSize: 1 << 30})
	if err != nil {
		return nil, err
	}
	db.AllocSize = archiveGrowth
	return &archive{db: db, jobs: map[int64]*endedJob{}, elements: map[sched.JobRef]*Element{}, cache: map[hash]*blob{}}, nil
}

// explainArchive names the file in an error. bbolt reports a damaged page by panicking.
func explainArchive(path string, err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("it is damaged: %v", cause)
	}
	if *err != nil {
		*err = wire.ErrStorage.Errorf("archive %s: %v", path, *err)
	}
}

func (a *archive) transact(run func(func(*bolt.Tx) error) error, body func(archiveTx) error) (err error) {
	defer explainArchive(a.db.Path(), &err)
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	return run(func(tx *bolt.Tx) error { return body(archiveTx{tx}) })
}

func (a *archive) read(body func(archiveTx) error) error { return a.transact(a.db.View, body) }

func (a *archive) write(body func(archiveTx) error) error { return a.transact(a.db.Update, body) }

func (a *archive) addElement(el *Element) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.elements[el.ref()] = el
}

func (a *archive) addJob(r endedJob) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.jobs[r.job.id] = &r
}

// flush writes all that was added before the call.
func (a *archive) flush() error {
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

func archiveItems(jobs map[int64]*endedJob, elements map[sched.JobRef]*Element) ([]archiveItem, error) {
	var items []archiveItem
	var errs error
	add := func(bucket string, key, value []byte) { items = append(items, archiveItem{bucket, key, value}) }
	for ref, el := range elements {
		value, err := seal(&elementCodec, el)
		errs = errors.Join(errs, err)
		add(elementsBucket, numbers(ref.ID, int64(ref.Index)), value)
	}
	lastUse := map[*blob]int64{}
	for id, r := range jobs {
		value, err := seal(&archivedJobCodec, &archivedJob{Job: r.job.record(), Outcome: r.outcome, Ended: r.ended})
		errs = errors.Join(errs, err)
		add(jobsBucket, numbers(id), value)
		add(endsBucket, textKey(r.job.user(), r.ended/int64(time.Minute), id), nil)
		add(usersBucket, textKey(r.job.user(), id), nil)
		if r.job.name != "" {
			add(namesBucket, textKey(r.job.user()+"\x00"+r.job.name, id), numbers(r.ended))
		}
		for _, b := range r.job.blobs() {
			lastUse[b] = max(lastUse[b], r.ended)
		}
	}
	delete(lastUse, nil)
	for b, at := range lastUse {
		if add(blobsBucket, b.hash[:], []byte(b.data)); b.spec == nil {
			add(usedBucket, b.hash[:], numbers(at))
		}
	}
	return items, errs
}

func (a *archive) put(items []archiveItem) error {
	slices.SortFunc(items, func(a, b archiveItem) int { return bytes.Compare(a.Key, b.Key) })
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

// prune frees the scripts and environments that no job has ended with since before.
func (a *archive) prune(before time.Time) error {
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

// writeTo writes all that was added before the call. It works even if the archive's own disk is full.
func (a *archive) writeTo(out io.Writer) error {
	a.mu.Lock()
	jobs, elements := maps.Clone(a.jobs), maps.Clone(a.elements)
	a.mu.Unlock()
	unflushed, err := archiveItems(jobs, elements)
	w := &chunkWriter{w: out, err: err}
	add := func(item archiveItem) {
		w.Archive = append(w.Archive, item)
		w.added(len(item.Key) + len(item.Value))
	}
	err = a.read(func(tx archiveTx) error {
		for _, bucket := range buckets {
			for key, value := range tx.under(bucket, nil, nil) {
				if add(archiveItem{bucket, key, value}); w.err != nil {
					break
				}
			}
		}
		// The items point into the transaction's memory. The flush also keeps the newer ones apart.
		w.flush()
		return nil
	})
	if err != nil {
		return err
	}
	for _, item := range unflushed {
		add(item)
	}
	return w.end()
}

// merge takes in what another archive's writeTo wrote.
func (a *archive) merge(r io.Reader) error {
	if err := a.flush(); err != nil {
		return err
	}
	a.writing.Lock()
	defer a.writing.Unlock()
	return readChunks(r, func(c *chunk) error { return a.put(c.Archive) })
}

// seal encodes a value with a checksum, which bbolt does not keep.
func seal[T any](c *codec.Type[T], v *T) ([]byte, error) {
	payload, err := c.Marshal(v)
	if err != nil {
		return nil, err
	}
	return wire.AppendFrame(nil, payload)
}

func unseal[T any](c *codec.Type[T], sealed []byte) (*T, error) {
	payload, err := wire.ReadFrame(bytes.NewReader(sealed), len(sealed))
	if err != nil {
		return nil, err
	}
	v, err := c.Unmarshal(payload)
	return &v, err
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
