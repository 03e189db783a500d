package archive

import (
	"bytes"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/myxce/xce/internal/server/boltfile"
	"github.com/myxce/xce/internal/server/state"
	"github.com/myxce/xce/sched"
)

const (
	maxCachedBytes = 8 << 20
	// idBatch is the number of ids that a listing of the whole archive reads in one transaction.
	idBatch = 1024
)

// Job implements state.Archive. A job is gone once it is due to be pruned, also if a replay has brought it back.
func (a *Archive) Job(id int64) (job *state.EndedJob, err error) {
	a.mu.Lock()
	job = a.jobs[id]
	a.mu.Unlock()
	if job == nil {
		err = a.read(func(r *boltfile.Reader) (err error) {
			job, err = a.stored(r, id)
			return err
		})
	}
	if job == nil || err != nil || job.Ended < a.horizon(time.Now()) {
		return nil, err
	}
	return job, nil
}

// stored returns nil for a job that the file lacks.
func (a *Archive) stored(r *boltfile.Reader, id int64) (*state.EndedJob, error) {
	sealed := r.Get(jobsBucket, numbers(id))
	if sealed == nil {
		return nil, nil
	}
	job, err := a.unseal(r, sealed)
	if err != nil {
		return nil, fmt.Errorf("job %d: %w", id, err)
	}
	return job, nil
}

func (a *Archive) unseal(r *boltfile.Reader, sealed []byte) (*state.EndedJob, error) {
	findBlob := func(h state.Hash) *state.Blob { return a.blob(r, h) }
	findPatch := func(ended, id int64) string {
		key := numbers(ended, id)
		if patch, isSound := payloadOf(patchesBucket, key, r.Get(patchesBucket, key)); isSound {
			return string(patch)
		}
		return ""
	}
	return state.UnsealJob(sealed, findBlob, findPatch)
}

// blob returns nil for a blob that is missing or damaged.
func (a *Archive) blob(r *boltfile.Reader, h state.Hash) *state.Blob {
	a.mu.Lock()
	b := a.cache[h]
	a.mu.Unlock()
	if b != nil {
		return b
	}
	b, err := state.ParseBlob(string(r.Get(blobsBucket, h[:])))
	if err != nil || b.Hash() != h {
		return nil
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.cached += len(b.Data())
	if a.cached > maxCachedBytes {
		a.cache, a.cached = map[state.Hash]*state.Blob{}, len(b.Data())
	}
	a.cache[h] = b
	return b
}

// Element implements state.Archive.
func (a *Archive) Element(ref sched.JobRef) (*state.Element, error) {
	found, err := a.Elements(ref.ID, []int{ref.Index})
	return found[0], err
}

// Elements implements state.Archive.
func (a *Archive) Elements(id int64, indices []int) ([]*state.Element, error) {
	found := make([]*state.Element, len(indices))
	a.mu.Lock()
	for i, index := range indices {
		found[i] = a.elements[sched.JobRef{ID: id, Index: index}]
	}
	a.mu.Unlock()
	if !slices.Contains(found, nil) {
		return found, nil
	}
	return found, a.read(func(r *boltfile.Reader) (err error) {
		for i := 0; i < len(indices) && err == nil; {
			i, err = readElements(r, id, indices, found, i)
		}
		return err
	})
}

// readElements fills in found from place i on, for as long as indices rise and skip no record. It returns the next place.
func readElements(r *boltfile.Reader, id int64, indices []int, found []*state.Element, i int) (next int, err error) {
	start := i
	rises := func() bool { return i < len(indices) && (i == start || indices[i] > indices[i-1]) }
	for key, sealed := range r.Under(elementsBucket, numbers(id), numbers(int64(indices[i]))) {
		index := int(number(key))
		for rises() && indices[i] < index {
			i++
		}
		if !rises() || indices[i] != index {
			return i, nil
		}
		if found[i] == nil {
			if found[i], err = state.UnsealElement(sealed); err != nil {
				return i, fmt.Errorf("job %s: %w", sched.JobRef{ID: id, Index: index}, err)
			}
		}
		i++
		if !rises() {
			return i, nil
		}
	}
	for rises() {
		i++
	}
	return i, nil
}

// unflushed lists the ids of the jobs that are not on disk yet and that match.
// Call it before reading the disk, so that a flush in between hides nothing.
func (a *Archive) unflushed(match func(*state.EndedJob) bool) []int64 {
	a.mu.Lock()
	defer a.mu.Unlock()
	var ids []int64
	for id, r := range a.jobs {
		if match(r) {
			ids = append(ids, id)
		}
	}
	return ids
}

// NextIDs implements state.Archive.
func (a *Archive) NextIDs(first int64, q state.Query) ([]int64, error) {
	if p, ok := periodOf(q); ok {
		return a.idsIn(p, first, q.After.ID <= 0)
	}
	ids := a.unflushed(func(r *state.EndedJob) bool { return q.User == "" || q.User == r.User() })
	stored, last, err := a.storedIDs(first, q)
	ids = slices.DeleteFunc(append(ids, stored...), func(id int64) bool { return id < first || id > last })
	slices.Sort(ids)
	return slices.Compact(ids), err
}

// noLast is the last id of a batch that has all the rest.
const noLast = math.MaxInt64

// storedIDs returns the next ids from first on of the jobs on disk. It has every such id up to last.
func (a *Archive) storedIDs(first int64, q state.Query) (ids []int64, last int64, err error) {
	last = noLast
	err = a.read(func(r *boltfile.Reader) error {
		bucket, prefix := jobsBucket, []byte(nil)
		if q.User != "" {
			bucket, prefix = usersBucket, textKey(q.User)
		}
		for key := range r.Under(bucket, prefix, numbers(first)) {
			ids = append(ids, number(key))
			if len(ids) == idBatch {
				last = number(key)
				break
			}
		}
		return nil
	})
	return ids, last, err
}

// users skips from each user's first key to the next one's.
func users(r *boltfile.Reader) (names []string) {
	for from, found := "", true; found; {
		found = false
		for key := range r.Under(endsBucket, nil, []byte(from)) {
			user, _, _ := bytes.Cut(key, []byte{0})
			names = append(names, string(user))
			from, found = string(user)+"\x01", true
			break
		}
	}
	return names
}

// Named implements state.Archive.
func (a *Archive) Named(user, name string, isPrefix bool, since time.Time) ([]int64, error) {
	from := max(since.UnixNano(), a.horizon(time.Now()))
	ids := a.unflushed(func(r *state.EndedJob) bool {
		return r.User() == user && r.Ended >= from && state.NameMatches(r.Name(), name, isPrefix)
	})
	prefix := []byte(user + "\x00" + name)
	if !isPrefix {
		prefix = append(prefix, 0)
	}
	err := a.read(func(r *boltfile.Reader) error {
		for key, ended := range r.Under(namesBucket, prefix, nil) {
			if number(ended) >= from {
				ids = append(ids, number(key))
			}
		}
		return nil
	})
	return ids, err
}
