// Package archive keeps the jobs and array elements that have ended in a bbolt file, with the ledger of what they
// used, why they waited, and the audit. Each controller has its own.
//
// What is added waits in memory, where readers see it, until the next flush. A crash loses nothing by that:
// the log is replayed, and writing a record again does no harm.
package archive

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"io"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/myxce/xce/internal/server/boltfile"
	"github.com/myxce/xce/internal/server/state"
	"github.com/myxce/xce/internal/statefile"
	"github.com/myxce/xce/sched"
	"github.com/myxce/xce/wire"
)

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

// sharedBuckets travel in a backup, and to a peer.
var sharedBuckets = append([]string{jobsBucket, elementsBucket, blobsBucket, usedBucket, endsBucket, usersBucket, namesBucket}, entryBuckets...)

// templatesBucket is usedBucket for templates. Under the key everyTemplate it has a time that stands for the uses that
// are not known, because another release or controller wrote the jobs.
const (
	templatesBucket = "templates"
	everyTemplate   = "*"
)

// Archive is a state.Archive on disk. Goroutines may share it.
type Archive struct {
	// Disk, if set before first use, may fail the writes.
	Disk statefile.Disk
	// Keep, if set before first use, says how long a job is kept after its end. 0 is for ever.
	Keep func() time.Duration

	path string
	file *boltfile.File
	// writing is held by whoever writes to file.
	writing sync.Mutex
	// catchingUp is held during a step of CatchUp.
	catchingUp sync.Mutex
	isCaughtUp atomic.Bool

	mu       sync.Mutex
	jobs     map[int64]*state.EndedJob
	elements map[sched.JobRef]*state.Element
	// entries is only added to, or replaced.
	entries []state.ArchiveItem
	surveys surveys
	// cache holds blobs that were read, which take cached bytes.
	cache  map[state.Hash]*state.Blob
	cached int
}

// Open makes the file if there is none. It reads little of it, unless a release without seals wrote it last.
func Open(path string) (*Archive, error) { return open(path, boltfile.Open) }

// Inspect is Open for an archive that exists and will only be read.
func Inspect(path string) (*Archive, error) { return open(path, boltfile.Inspect) }

func open(path string, openFile func(string) (*boltfile.File, error)) (*Archive, error) {
	a := &Archive{path: path, jobs: map[int64]*state.EndedJob{}, elements: map[sched.JobRef]*state.Element{}, cache: map[state.Hash]*state.Blob{}}
	var err error
	if a.file, err = openFile(path); err != nil {
		return nil, a.explain(err)
	}
	return a, nil
}

// Close drops what has not been flushed.
func (a *Archive) Close() error { return a.file.Close() }

// Advice ends a message about an archive that is damaged.
const Advice = "stop the controller, and set the archive aside with `xce-controller salvage`, or restore a backup"

func (a *Archive) explain(err error) error {
	if _, isDamage := errors.AsType[*boltfile.DamageError](err); isDamage {
		return wire.ErrStorage.Errorf("archive %s: %v; %s", a.path, err, Advice)
	} else if err != nil {
		return wire.ErrStorage.Errorf("archive %s: %v", a.path, err)
	}
	return nil
}

func (a *Archive) read(body func(*boltfile.Reader) error) error { return a.explain(a.file.View(body)) }

// write needs a.writing.
func (a *Archive) write(body func(*boltfile.Writer) error) error {
	if err := statefile.OrReal(a.Disk).Ready(a.path); err != nil {
		return err
	}
	isForeign := !a.file.IsSealed()
	return a.explain(a.file.Update(func(w *boltfile.Writer) error {
		if isForeign {
			w.Put(templatesBucket, []byte(everyTemplate), numbers(time.Now().UnixNano()))
			w.Delete(progressBucket, []byte(caughtUpKey))
		}
		return body(w)
	}))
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
	a.surveys.noteLate(r)
}

// Flush writes all that was added before the call.
func (a *Archive) Flush() error {
	a.writing.Lock()
	defer a.writing.Unlock()
	a.mu.Lock()
	jobs, elements, entries := maps.Clone(a.jobs), maps.Clone(a.elements), a.entries
	a.mu.Unlock()
	if len(jobs)+len(elements)+len(entries) == 0 && a.file.IsSealed() {
		return nil
	}
	items, err := archiveItems(jobs, elements, entries)
	if err == nil {
		err = a.put(items)
	}
	if err != nil {
		return err
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.jobs, a.elements = newerThan(a.jobs, jobs), newerThan(a.elements, elements)
	a.entries = append([]state.ArchiveItem(nil), a.entries[len(entries):]...)
	return nil
}

// maxBacklog ended jobs and elements may wait in memory before Throttle holds their source up.
const maxBacklog = 500_000

// Throttle is for a caller that ends jobs faster than they are written. Past maxBacklog, it waits for the write under way.
func (a *Archive) Throttle() {
	a.mu.Lock()
	backlog := len(a.jobs) + len(a.elements)
	a.mu.Unlock()
	if backlog > maxBacklog {
		a.writing.Lock()
		defer a.writing.Unlock()
	}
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

func archiveItems(jobs map[int64]*state.EndedJob, elements map[sched.JobRef]*state.Element, entries []state.ArchiveItem) ([]state.ArchiveItem, error) {
	items := make([]state.ArchiveItem, 0, 3*len(jobs)+len(elements)+len(entries))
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
		items = append(items, indexItems(r)...)
		if patch := r.EnvPatch(); patch != "" {
			items = append(items, newEntry(patchesBucket, numbers(r.Ended, id), []byte(patch)))
		}
		for _, b := range r.Blobs() {
			lastUse[b] = max(lastUse[b], r.Ended)
		}
	}
	delete(lastUse, nil)
	for b, at := range lastUse {
		hash := b.Hash()
		add(blobsBucket, hash[:], []byte(b.Data()))
		add(usesOf(b), hash[:], numbers(at))
	}
	slices.SortFunc(items, byKey)
	// Of two entries with one key, the later must be put last.
	items = append(items, entries...)
	slices.SortStableFunc(items[len(items)-len(entries):], byKey)
	return items, errs
}

// usesOf returns the bucket that says when a blob was last used.
func usesOf(b *state.Blob) string {
	if b.IsTemplate() {
		return templatesBucket
	}
	return usedBucket
}

// indexItems returns the keys by which a job is found, other than its id. The first is that of its end.
func indexItems(r *state.EndedJob) []state.ArchiveItem {
	items := []state.ArchiveItem{
		{Bucket: endsBucket, Key: textKey(r.User(), r.Ended/int64(time.Minute), r.ID())},
		{Bucket: usersBucket, Key: textKey(r.User(), r.ID())},
	}
	if r.Name() != "" {
		items = append(items, state.ArchiveItem{Bucket: namesBucket, Key: textKey(r.User()+"\x00"+r.Name(), r.ID()), Value: numbers(r.Ended)})
	}
	return items
}

func byKey(a, b state.ArchiveItem) int { return bytes.Compare(a.Key, b.Key) }

// put is fastest for items in order of key.
func (a *Archive) put(items []state.ArchiveItem) error {
	return a.write(func(w *boltfile.Writer) error {
		for _, item := range items {
			if isNews(w.Reader, item) {
				w.Put(item.Bucket, item.Key, item.Value)
			}
		}
		return nil
	})
}

// isNews is false for a blob that is there already, and for a time before the last. So it is for a use that is there,
// since one that is worked out again from a history may have less detail.
func isNews(r *boltfile.Reader, item state.ArchiveItem) bool {
	switch item.Bucket {
	case blobsBucket:
		return !bytes.Equal(r.Get(item.Bucket, item.Key), item.Value)
	case ledgerBucket:
		return r.Get(item.Bucket, item.Key) == nil
	case usedBucket, templatesBucket, gapsBucket:
		return bytes.Compare(r.Get(item.Bucket, item.Key), item.Value) < 0
	}
	return true
}

// Export writes all that was added before the call. It works even if the archive's own disk is full.
func (a *Archive) Export(out io.Writer) error {
	a.mu.Lock()
	jobs, elements, entries := maps.Clone(a.jobs), maps.Clone(a.elements), a.entries
	a.mu.Unlock()
	unflushed, err := archiveItems(jobs, elements, entries)
	if err != nil {
		return err
	}
	var writeErr error
	readErr := a.read(func(r *boltfile.Reader) error {
		// Reading all of it checks it, so no damage passes into a copy.
		writeErr = state.WriteArchive(out, func(yield func(state.ArchiveItem) bool) {
			share := func(item state.ArchiveItem) bool { return !slices.Contains(sharedBuckets, item.Bucket) || yield(item) }
			for item := range r.All {
				if !share(state.ArchiveItem(item)) {
					return
				}
			}
			slices.Values(unflushed)(share)
		})
		return nil
	})
	return cmp.Or(readErr, writeErr)
}

// Import takes in what another archive's Export wrote.
func (a *Archive) Import(r io.Reader) error {
	if err := a.Flush(); err != nil {
		return err
	}
	a.writing.Lock()
	defer a.writing.Unlock()
	if err := a.put([]state.ArchiveItem{{Bucket: templatesBucket, Key: []byte(everyTemplate), Value: numbers(time.Now().UnixNano())}}); err != nil {
		return err
	}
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

// number reads the number that ends data, or 0 if damage has left it too short.
func number(data []byte) int64 {
	if len(data) < 8 {
		return 0
	}
	return int64(binary.BigEndian.Uint64(data[len(data)-8:]))
}
