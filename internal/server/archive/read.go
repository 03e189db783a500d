package archive

import (
	"bytes"
	"fmt"
	"iter"
	"math"
	"slices"
	"time"

	bolt "go.etcd.io/bbolt"

	"github.com/myxce/xce/internal/server/state"
	"github.com/myxce/xce/sched"
)

const (
	maxCachedBytes = 8 << 20
	// idBatch is the number of ids that a listing of the whole archive reads in one transaction.
	idBatch = 1024
)

// archiveTx reads a bucket that has not been made yet as an empty one.
type archiveTx struct{ *bolt.Tx }

func (tx archiveTx) get(bucket string, key []byte) []byte {
	if b := tx.Bucket([]byte(bucket)); b != nil {
		return b.Get(key)
	}
	return nil
}

// under yields the keys that have a prefix, from the first whose rest is at least from.
func (tx archiveTx) under(bucket string, prefix, from []byte) iter.Seq2[[]byte, []byte] {
	return func(yield func(key, value []byte) bool) {
		if b := tx.Bucket([]byte(bucket)); b != nil {
			c := b.Cursor()
			for key, value := c.Seek(slices.Concat(prefix, from)); key != nil && bytes.HasPrefix(key, prefix) && yield(key, value); {
				key, value = c.Next()
			}
		}
	}
}

// Job implements state.Archive.
func (a *Archive) Job(id int64) (job *state.EndedJob, err error) {
	a.mu.Lock()
	job = a.jobs[id]
	a.mu.Unlock()
	if job != nil {
		return job, nil
	}
	err = a.read(func(tx archiveTx) (err error) {
		sealed := tx.get(jobsBucket, numbers(id))
		if sealed == nil {
			return nil
		}
		if job, err = state.UnsealJob(sealed, func(h state.Hash) *state.Blob { return a.blob(tx, h) }); err != nil {
			return fmt.Errorf("job %d: %w", id, err)
		}
		return nil
	})
	return job, err
}

// blob returns nil for a blob that is missing or damaged.
func (a *Archive) blob(tx archiveTx, h state.Hash) *state.Blob {
	a.mu.Lock()
	b := a.cache[h]
	a.mu.Unlock()
	if b != nil {
		return b
	}
	b, err := state.ParseBlob(string(tx.get(blobsBucket, h[:])))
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
func (a *Archive) Element(ref sched.JobRef) (el *state.Element, err error) {
	a.mu.Lock()
	el = a.elements[ref]
	a.mu.Unlock()
	if el != nil {
		return el, nil
	}
	err = a.read(func(tx archiveTx) (err error) {
		sealed := tx.get(elementsBucket, numbers(ref.ID, int64(ref.Index)))
		if sealed == nil {
			return nil
		}
		if el, err = state.UnsealElement(sealed); err != nil {
			return fmt.Errorf("job %s: %w", ref, err)
		}
		return nil
	})
	return el, err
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
	ids := a.unflushed(func(r *state.EndedJob) bool { return q.User == "" || q.User == r.User() })
	last := int64(math.MaxInt64)
	err := a.read(func(tx archiveTx) error {
		if q.EndedSince.Unix() > 0 {
			ids = tx.appendEnded(ids, q.User, q.EndedSince)
			return nil
		}
		bucket, prefix := jobsBucket, []byte(nil)
		if q.User != "" {
			bucket, prefix = usersBucket, textKey(q.User)
		}
		limit := len(ids) + idBatch
		for key := range tx.under(bucket, prefix, numbers(first)) {
			ids = append(ids, number(key))
			if len(ids) == limit {
				last = number(key)
				break
			}
		}
		return nil
	})
	ids = slices.DeleteFunc(ids, func(id int64) bool { return id < first || id > last })
	slices.Sort(ids)
	return slices.Compact(ids), err
}

// appendEnded adds the jobs of one user, or else of all, that ended in or after the minute of since.
func (tx archiveTx) appendEnded(ids []int64, user string, since time.Time) []int64 {
	users := []string{user}
	if user == "" {
		users = tx.users()
	}
	for _, user := range users {
		for key := range tx.under(endsBucket, textKey(user), numbers(since.Unix()/60)) {
			ids = append(ids, number(key))
		}
	}
	return ids
}

// users skips from each user's first key to the next one's.
func (tx archiveTx) users() (users []string) {
	if b := tx.Bucket([]byte(usersBucket)); b != nil {
		c := b.Cursor()
		for key, _ := c.First(); key != nil; key, _ = c.Seek([]byte(users[len(users)-1] + "\x01")) {
			user, _, _ := bytes.Cut(key, []byte{0})
			users = append(users, string(user))
		}
	}
	return users
}

// Named implements state.Archive.
func (a *Archive) Named(user, name string, isPrefix bool, since time.Time) ([]int64, error) {
	ids := a.unflushed(func(r *state.EndedJob) bool { return r.User() == user && state.NameMatches(r.Name(), name, isPrefix) })
	prefix := []byte(user + "\x00" + name)
	if !isPrefix {
		prefix = append(prefix, 0)
	}
	err := a.read(func(tx archiveTx) error {
		for key, ended := range tx.under(namesBucket, prefix, nil) {
			if number(ended) >= since.UnixNano() {
				ids = append(ids, number(key))
			}
		}
		return nil
	})
	return ids, err
}
